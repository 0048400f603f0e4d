"""Steps of thought against size."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from abacist.plotting.style import GREY, Inches, new_figure, series, shared_legend
from abacist.report.figures import Plot
from abacist.report.sections import Section
from abacist.report.table import Table
from abacist.words import Array

LATENT = "latent"
TOKEN = "token, equal precision and width"
"""The two series that every figure compares."""


class Measure(NamedTuple):
    """One model. Its fields are the columns of the table."""

    series: str
    size: int
    """The value on the horizontal axis."""
    steps: int
    width: int
    hidden: int
    arithmetic: str


class LowerBound(NamedTuple):
    """An asymptotic lower bound on the steps of token thought."""

    formula: str
    shape: Callable[[Array], Array]
    """Its value at each size, up to a constant factor."""


def steps_section(
    *,
    title: str,
    name: str,
    axis: str,
    measures: Sequence[Measure],
    findings: Sequence[str] = (),
    bound: LowerBound | None = None,
) -> Section:
    """`name` is that of the figure, and `axis` says what a measure's size is."""
    headers = ["thought", axis, "steps", "model width", "hidden units", "numbers"]
    table = Table(headers, [[str(value) for value in measure] for measure in measures])
    return Section(title, list(findings), [_plot(name, axis, measures, bound)], [table])


def _plot(name: str, axis: str, measures: Sequence[Measure], bound: LowerBound | None) -> Plot:
    sizes = np.unique([measure.size for measure in measures])
    steps: dict[str, list[int]] = {}
    for measure in measures:
        steps.setdefault(measure.series, []).append(measure.steps)
    caption = "Thoughts before the answer."
    with new_figure(Inches(6.5, 4)) as (figure, (axes,)):
        for index, (label, counts) in enumerate(steps.items()):
            axes.plot(sizes, counts, label=label, linestyle="-" if label in (LATENT, TOKEN) else ":", **series(index))
        if bound:
            shape = bound.shape(sizes)
            factor = 0.7 * (steps[TOKEN] / shape).min()  # puts it a little below the tokens' line
            axes.plot(sizes, factor * shape, "--", color=GREY, label=f"{bound.formula}, asymptotic")
            caption += (
                " The dashed line is only the shape of an asymptotic lower bound for tokens: its height is arbitrary."
            )
        axes.set(xscale="log", xlabel=axis, ylabel="steps")
        axes.set_yscale("symlog", base=2, linthresh=1)
        all_steps = [measure.steps for measure in measures]
        axes.set_ylim(0.7 * min(all_steps), 1.5 * max(all_steps))
        axes.set_xticks(sizes, map(str, sizes))
        axes.minorticks_off()
        axes.yaxis.set_major_formatter("{x:g}")
        shared_legend(figure, columns=2)
    return Plot.of(figure, name, caption)
