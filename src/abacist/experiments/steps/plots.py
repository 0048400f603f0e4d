"""Steps of thought against size."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from abacist.report.figures import GREY, Plot, drawing, series
from abacist.report.sections import Section
from abacist.report.table import Table
from abacist.words import Array


class Measure(NamedTuple):
    series: str
    x: int
    steps: int
    width: int
    hidden: int
    arithmetic: str


def steps_section(
    title: str,
    name: str,
    axis: str,
    measures: Sequence[Measure],
    paragraphs: Sequence[str] = (),
    bound: tuple[str, Callable[[Array], Array]] | None = None,
) -> Section:
    """`bound` is the shape of a lower bound for token thought."""
    caveat = " The dashed line is only the shape of an asymptotic lower bound for tokens: its height is arbitrary."
    plot, xs = Plot(name, "Thoughts before the answer." + caveat * bool(bound)), np.unique([m.x for m in measures])
    with drawing(plot, panel=(6.5, 4)) as ((axes,),):
        for index, label in enumerate(dict.fromkeys(measure.series for measure in measures)):
            steps = [measure.steps for measure in measures if measure.series == label]
            axes.plot(xs, steps, label=label, linestyle=("-", "-", ":")[index], **series(index))
        if bound:
            shape, token = (
                bound[1](xs),
                [measure.steps for measure in measures if measure.series.startswith("token, eq")],
            )
            axes.plot(xs, shape * 0.7 * (token / shape).min(), "--", color=GREY, label=f"{bound[0]}, asymptotic")
        axes.set(xscale="log", xlabel=axis, ylabel="steps")
        axes.set_yscale("symlog", base=2, linthresh=1)
        axes.set_ylim(0.7 * min(measure.steps for measure in measures), 1.5 * max(m.steps for m in measures))
        axes.set_xticks(xs, xs)
        axes.minorticks_off()
        axes.yaxis.set_major_formatter("{x:g}")
        axes.figure.legend(loc="outside lower center", ncols=2)
    table = Table(
        ["thought", axis, "steps", "model width", "hidden units", "numbers"], [list(map(str, m)) for m in measures]
    )
    return Section(title, list(paragraphs), [plot], [table])
