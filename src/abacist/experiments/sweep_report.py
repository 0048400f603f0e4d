"""The report on a folder of sweeps. Each experiment contributes the sections that apply to them."""

import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from abacist.errors import AbacistError, plural
from abacist.experiments.depth import generalisation, hierarchy
from abacist.experiments.life import bottleneck, predicted_boards
from abacist.experiments.study import STUDY_MARKER
from abacist.experiments.thinking import modes
from abacist.report import pages
from abacist.report.figures import Plot, in_parts
from abacist.report.sections import Section
from abacist.report.summary import SweepResults, bins, cells, shown, summarise, summary_notes
from abacist.report.sweep_plots import metric_figure, training_figure
from abacist.report.table import Table
from abacist.training.sweep.index import INDEX, RUNS

Contribution = Callable[[Sequence[SweepResults]], list[Section]]
"""Gives no section for sweeps that are not of its kind."""

LINES_IN_A_FIGURE = 14
ROWS_IN_A_FIGURE = 50
ROWS_SHOWN_AT_ONCE = 30


def write_report(folder: str | os.PathLike[str]) -> Path:
    """Write report.html, and its figures as PDF and SVG. Returns the path of the page.

    Args:
        folder: The output of `train`, or a folder with several of them below it. They then share one page.

    >>> tiny = {"thinking.bottleneck": 8, "train.steps": 5, "test.words": 20}
    >>> trained = abacist.train("life-4", "out", tiny, progress=False)
    >>> abacist.write_report("out").name
    'report.html'
    """
    root = Path(folder)
    if (root / STUDY_MARKER).exists():
        raise AbacistError(f"{root} holds a study, whose page this would replace. Name its training folder.")
    sweeps = _read_sweeps(root)
    if not sweeps:
        raise AbacistError(f"{root} holds no sweep. Name a folder that training wrote, or its parent.")
    sections = [section for contribution in CONTRIBUTIONS for section in contribution(sweeps)]
    return pages.write(root, f"Training report: {root.resolve().name}", sections)


def _read_sweeps(root: Path) -> list[SweepResults]:
    """Where there are several, each is named by its path below `root`."""
    folders = _sweep_folders(root)
    if len(folders) == 1:
        return [SweepResults.read(folders[0])]
    sweeps = []
    prefixes = Counter[str]()
    for folder in folders:
        name = root.resolve().name if folder == root else folder.relative_to(root).as_posix()
        prefix = re.sub(r"\W", "-", name)
        prefixes[prefix] += 1
        if prefixes[prefix] > 1:
            prefix += f".{prefixes[prefix]}"
        sweeps.append(replace(SweepResults.read(folder), name=name, figure_prefix=f"{prefix}-"))
    return sweeps


def _sweep_folders(root: Path) -> list[Path]:
    """At any depth, but not in hidden folders. A link counts if it leads straight to a sweep."""
    found = []
    for parent, subfolders, names in os.walk(root):
        if INDEX in names:
            found.append(Path(parent))
        subfolders[:] = [name for name in subfolders if not (name.startswith(".") or (name == RUNS and INDEX in names))]
        links = [Path(parent, name) for name in subfolders if Path(parent, name).is_symlink()]
        found += [link for link in links if (link / INDEX).exists()]
    return sorted(found)


def _results_and_settings(sweeps: Sequence[SweepResults]) -> list[Section]:
    """What every sweep gets."""
    return [section for sweep in sweeps for section in (_results(sweep), _settings(sweep))]


def _results(sweep: SweepResults) -> Section:
    statuses = Counter(record.status for record in sweep.records)
    counts = ", ".join(f"{plural(count, 'run')} {status}" for status, count in sorted(statuses.items()))
    text = f"{counts}. Figures are means over seeds, free-running on the test split."
    summary = summarise(sweep.axes, sweep.records)
    tables = [summary]
    if failed := [record for record in sweep.records if record.status == "failed"]:
        tables.append(Table(["failed run", "cause"], [[record.name, str(record.error)] for record in failed]))
    folded = len(summary.rows) > ROWS_SHOWN_AT_ONCE
    return Section(
        f"Results: {sweep.name}", [text, *summary_notes(sweep.records)], _plots(sweep), tables, folded=folded
    )


def _plots(sweep: SweepResults) -> list[Plot]:
    groups = cells(sweep.records, sweep.axes)
    plots = []
    accuracy_is_drawn_above = bottleneck.WIDTH in sweep.axes or bins(sweep.records)
    if len(groups) > 1 and not accuracy_is_drawn_above:
        caption = "A dot for each seed, on a pale bar for its 95% interval. The grey mark is chance."
        for name, part in in_parts(f"{sweep.figure_prefix}accuracy", list(groups), ROWS_IN_A_FIGURE).items():
            plots.append(Plot.of(metric_figure(sweep.axes, {cell: groups[cell] for cell in part}), name, caption))
    for name, part in in_parts(f"{sweep.figure_prefix}training", list(groups), LINES_IN_A_FIGURE).items():
        figure = training_figure(sweep.axes, {cell: groups[cell] for cell in part})
        plots.append(Plot.of(figure, name, "Training loss of the first seed."))
    return plots


def _settings(sweep: SweepResults) -> Section:
    """Every key, with all the values that it takes."""
    keys = dict.fromkeys(key for record in sweep.records for key in record.config)
    lines = []
    for key in keys:
        values = dict.fromkeys(shown(record.config[key]) for record in sweep.records if key in record.config)
        lines.append(f"{key} = {', '.join(values)}")
    return Section(f"Settings: {sweep.name}", code="\n".join(lines), folded=True)


CONTRIBUTIONS: tuple[Contribution, ...] = (
    bottleneck.sections,
    modes.sections,
    hierarchy.sections,
    generalisation.sections,
    _results_and_settings,
    predicted_boards.sections,
)
"""In the order of the page."""
