"""Figures that suit any sweep."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import TYPE_CHECKING

from abacist.plotting.style import GREY, Inches, log_y_axis, new_figure, series
from abacist.report.summary import Cell, label, scores
from abacist.training.sweep.records import Record

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def metric_figure(keys: Sequence[str], groups: Mapping[Cell, Sequence[Record]], metric: str = "accuracy") -> Figure:
    """A row for each cell of the grid, with a dot for each seed. Accuracy has its interval and chance too."""
    is_share = "accuracy" in metric
    scale = 100 if is_share else 1
    with new_figure(Inches(7, 0.9 + 0.3 * len(groups))) as (figure, (axes,)):
        for row, runs in enumerate(groups.values()):
            values = [scale * score for score in scores(runs, metric)]
            axes.plot(values, [row] * len(values), linewidth=0, **series(0))
            if metric != "accuracy":
                continue
            for low, high in zip(scores(runs, "interval_low"), scores(runs, "interval_high"), strict=True):
                axes.plot([100 * low, 100 * high], [row, row], color=series(0)["color"], alpha=0.3, linewidth=3)
            if chances := scores(runs, "chance"):
                axes.plot(100 * fmean(chances), row, marker="|", markersize=14, color=GREY)
        axes.set_yticks(range(len(groups)), [label(keys, cell) for cell in groups])
        axes.set(ylim=(len(groups) - 0.5, -0.5), xlabel=metric)
        if is_share:
            axes.set(xlim=(-2, 102), xlabel=f"{metric} (%)")
    return figure


def training_figure(keys: Sequence[str], groups: Mapping[Cell, Sequence[Record]]) -> Figure:
    """The training loss of each cell's first seed."""
    with new_figure(Inches(7, max(3, 0.2 * len(groups)))) as (figure, (axes,)):
        for index, (cell, runs) in enumerate(groups.items()):
            curve = runs[0].result.curve if runs[0].result else []
            if curve:
                steps = [point.step for point in curve]
                losses = [point.loss for point in curve]
                axes.plot(steps, losses, label=label(keys, cell), markevery=20, **series(index))
        axes.set(xlabel="step", ylabel="training loss")
        if axes.lines:
            log_y_axis(axes)
        if keys and axes.lines:
            figure.legend(loc="outside right center", fontsize=8)
    return figure
