"""Accuracy against the number of layers and the number of blocks, beside the line that theory draws."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from abacist.plotting.style import ORANGE, Inches, new_figure
from abacist.report.figures import Plot
from abacist.report.sections import Section
from abacist.report.summary import BIN, SweepResults, bins, cells, chosen, grouped, how_chosen, label
from abacist.training.sweep.records import Record

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LAYERS = "model.layers"
BLOCKS = "task.blocks"
THEORY = (
    "In theory, d layers predict L_k exactly when k ≤ d + 2: the cells on and below the orange line. High accuracy "
    "above the line is no contradiction, since typical words seldom test the last level of counting."
)


class GridPoint(NamedTuple):
    """A model of so many layers, trained on L_k with k blocks."""

    layers: int
    blocks: int

    @classmethod
    def of(cls, record: Record) -> GridPoint:
        return cls(record.config[LAYERS], record.config[BLOCKS])

    @property
    def is_deep_enough(self) -> bool:
        return self.blocks <= most_blocks(self.layers)


def most_blocks(layers: int) -> int:
    """The greatest k for which so many layers, without position encoding, can predict the next token of L_k."""
    return layers + 2


def sections(sweeps: Sequence[SweepResults]) -> list[Section]:
    """A figure for each sweep on L_k, or several if it varies more than layers and blocks."""
    found = []
    for sweep in sweeps:
        on_blocks = [record for record in sweep.done if record.config["task.name"] == "blocks" and bins([record])]
        other_axes = [key for key in sweep.axes if key not in (LAYERS, BLOCKS)]
        for number, (cell, runs) in enumerate(cells(on_blocks, other_axes).items(), 1):
            title = "The depth hierarchy"
            name = f"{sweep.figure_prefix}depth"
            if other_axes:
                title += f": {label(other_axes, cell)}"
                name += f"-{number}"
            seeds = grouped(runs, GridPoint.of)
            best = {point: chosen(alike) for point, alike in seeds.items()}
            found.append(Section(title, [THEORY, how_chosen(seeds.values())], [_heat_maps(name, best)]))
    return found


def _heat_maps(name: str, best: Mapping[GridPoint, Record]) -> Plot:
    depths = sorted({point.layers for point in best})
    sizes = sorted({point.blocks for point in best})
    spans = bins(best.values())
    panel = Inches(max(2.4, 0.9 + 0.3 * len(depths)), max(2, 0.9 + 0.27 * len(sizes)))
    with new_figure(panel, len(spans), columns=3) as (figure, panels):
        for axes, span in zip(panels, spans, strict=True):
            per_cent = {
                point: 100 * run.metrics[BIN + span] for point, run in best.items() if BIN + span in run.metrics
            }
            _draw_heat_map(axes, per_cent, depths, sizes)
            axes.set(title=f"lengths {span}", xlabel="layers", ylabel="blocks, k")
    return Plot.of(figure, name, "Per cent of test words that are right, rounded down, for each range of lengths.")


def _draw_heat_map(axes: Axes, per_cent: Mapping[GridPoint, float], depths: list[int], sizes: list[int]) -> None:
    grid = np.full((len(sizes), len(depths)), np.nan)
    for point, value in per_cent.items():
        x = depths.index(point.layers)
        y = sizes.index(point.blocks)
        grid[y, x] = value
        rounded_down = math.floor(round(value, 6))  # so that 100 means every word
        colour = "white" if value > 60 else "black"
        axes.text(x, y, str(rounded_down), ha="center", va="center", fontsize=7.5, color=colour)
    axes.pcolormesh(range(len(depths)), range(len(sizes)), grid, cmap="Blues", vmin=0, vmax=110)
    heights = [np.searchsorted(sizes, most_blocks(depth), "right") - 0.5 for depth in depths]
    axes.stairs(heights, np.arange(len(depths) + 1) - 0.5, baseline=None, color=ORANGE, linewidth=2.5)
    axes.set_xticks(range(len(depths)), map(str, depths))
    axes.set_yticks(range(len(sizes)), map(str, sizes))
