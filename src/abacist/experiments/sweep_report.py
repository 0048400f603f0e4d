"""The report on a folder of sweeps."""

import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from statistics import fmean

from abacist.errors import AbacistError, plural
from abacist.experiments.depth import hierarchy as depth
from abacist.experiments.life import bottleneck
from abacist.report import pages
from abacist.report.figures import GREY, Plot, drawing, series
from abacist.report.sections import Section
from abacist.report.summary import bins, cells, label, scores, shown, summarise
from abacist.report.table import Table
from abacist.training.sweep.index import INDEX, Sweep
from abacist.training.sweep.records import Record

MOST_LINES = 14


def write_report(folder: str | PathLike[str]) -> Path:
    """Write report.html, and its figures as PDF and SVG, from the sweeps in `folder` and its subfolders."""
    root = Path(folder)
    sweeps = [Sweep(index.parent) for index in (*root.glob(INDEX), *sorted(root.glob(f"*/{INDEX}")))]
    if (root / pages.STUDY).exists():
        raise AbacistError(f"{root} holds a study, whose page this would replace. Name its training folder.")
    if not sweeps:
        raise AbacistError(f"{root} holds no sweep. Name a folder that `abacist train` wrote, or its parent.")
    return pages.write(root, f"Training report: {root.resolve().name}", sweep_sections(sweeps))


def sweep_sections(sweeps: Sequence[Sweep]) -> list[Section]:
    found = bottleneck.sections(sweeps)
    for sweep in sweeps:
        records, name = sweep.records(), sweep.path.resolve().name
        prefix = re.sub(r"\W", "-", name) + "-" if len(sweeps) > 1 else ""
        by_status = _by_status(records)
        counts = (plural(len(runs), "run") + f" {status}" for status, runs in by_status.items() if runs)
        text = f"{', '.join(counts).capitalize()}. Figures are means over seeds, free-running on the test split."
        results = Section(f"Results: {name}", [text], tables=[summarise(sweep.axes, records)])
        groups = cells(records, sweep.axes)
        results.folded = len(groups) > 30
        if len(groups) > 1 and bottleneck.WIDTH not in sweep.axes and not bins(records):
            results.plots.append(_comparison(f"{prefix}accuracy", sweep.axes, groups))
        if 0 < len(groups) <= MOST_LINES:
            results.plots.append(_losses(f"{prefix}training", sweep.axes, groups))
        if failed := by_status["failed"]:
            results.tables.append(Table(["failed run", "cause"], [[run.name, str(run.error)] for run in failed]))
        fixed = (
            f"{key} = {shown(value)}" for key, value in records[0].config.items() if key not in (*sweep.axes, "seed")
        )
        found += [*depth.sections(prefix, sweep.axes, records), results]
        found.append(Section(f"Settings: {name}", code="\n".join(fixed), folded=True))
    return found + bottleneck.board_sections(sweeps)


def _by_status(records: list[Record]) -> dict[str, list[Record]]:
    return {status: [run for run in records if run.status == status] for status in ("done", "failed", "unfinished")}


def _comparison(name: str, keys: Sequence[str], groups: dict[tuple[str, ...], list[Record]]) -> Plot:
    plot = Plot(name, "A dot for each seed. The grey mark is the accuracy of the best constant answer.")
    with drawing(plot, panel=(7, 0.8 + 0.3 * min(len(groups), 100))) as ((axes,),):
        for row, runs in enumerate(groups.values()):
            axes.plot([100 * score for score in scores(runs, "accuracy")], [row] * len(runs), linewidth=0, **series(0))
            axes.plot(100 * fmean(scores(runs, "chance")), row, marker="|", markersize=14, color=GREY)
        axes.set_yticks(range(len(groups)), [label(keys, values) for values in groups])
        axes.set(xlim=(0, 102), ylim=(len(groups) - 0.5, -0.5), xlabel="accuracy (%)")
    return plot


def _losses(name: str, keys: Sequence[str], groups: dict[tuple[str, ...], list[Record]]) -> Plot:
    plot = Plot(name, "Training loss of the first seed.")
    with drawing(plot, panel=(7, 3)) as ((axes,),):
        for index, (values, runs) in enumerate(groups.items()):
            if curve := runs[0].result and runs[0].result.curve:
                axes.plot(*zip(*curve, strict=True), label=label(keys, values), markevery=20, **series(index))
        axes.set(xlabel="step", ylabel="loss", yscale="log")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter("")
        if keys and axes.lines:
            axes.figure.legend(loc="outside right center", fontsize=8)
    return plot
