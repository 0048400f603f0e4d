"""How models of a language do on longer words, and the shortest words that they get wrong."""

import math
from collections.abc import Sequence
from itertools import groupby

from abacist.errors import shorten
from abacist.plotting.style import Inches, new_figure, series, shared_legend
from abacist.report.figures import Plot, in_parts
from abacist.report.sections import Section
from abacist.report.summary import BIN, SweepResults, bins, cell_of, cells, chosen, how_chosen, label
from abacist.report.table import Table
from abacist.training.sweep.records import Record

PANELS_IN_A_FIGURE = 24
ROWS_SHOWN_AT_ONCE = 30
SEARCH = (
    "For each model, the shortest wrong word that a search finds among those that the task allows. "
    "That none is found is no proof that there is none."
)


def sections(sweeps: Sequence[SweepResults]) -> list[Section]:
    found = []
    for sweep in sweeps:
        which = f": {sweep.name}" if len(sweeps) > 1 else ""
        if bins(sweep.done):
            text = how_chosen(cells(sweep.done, sweep.axes).values())
            found.append(Section(f"Accuracy against length{which}", [text], _length_plots(sweep)))
        if searched := [record for record in sweep.done if "wrong_word" in record.findings]:
            table = _wrong_words([*sweep.axes, "seed"], searched)
            folded = len(searched) > ROWS_SHOWN_AT_ONCE
            found.append(Section(f"Shortest wrong words{which}", [SEARCH], tables=[table], folded=folded))
    return found


def wrong_word(record: Record) -> list[str] | None:
    """The symbols of the shortest wrong word that the run's search found."""
    symbols: list[str] | None = record.findings["wrong_word"]
    return symbols


def as_powers(word: Sequence[str]) -> str:
    """With each run of one symbol written as a power, as in a^3 b."""
    powers = []
    for symbol, run in groupby(word):
        length = len(list(run))
        powers.append(symbol if length == 1 else f"{symbol}^{length}")
    return shorten(" ".join(powers), 120) or "the empty word"


def _wrong_words(keys: Sequence[str], records: Sequence[Record]) -> Table:
    rows = []
    for record in records:
        word = wrong_word(record)
        found = ["", "none found"] if word is None else [f"{len(word):,}", as_powers(word)]
        rows.append([*cell_of(record, keys), *found])
    return Table([*keys, "length", "word"], rows)


def _length_plots(sweep: SweepResults) -> list[Plot]:
    """A panel for each task, with a line for each model."""
    task_axes = [key for key in sweep.axes if key.startswith("task.")]
    model_axes = [key for key in sweep.axes if key not in task_axes]
    by_task = cells(sweep.done, task_axes)
    models = list(cells(sweep.done, model_axes))
    spans = bins(sweep.done)
    plots = []
    for name, tasks in in_parts(f"{sweep.figure_prefix}lengths", list(by_task), PANELS_IN_A_FIGURE).items():
        is_crowded = len(tasks) > 1
        panel = Inches(3, 2.7) if is_crowded else Inches(6, 3.4)
        with new_figure(panel, len(tasks), columns=4, sharey=True) as (figure, panels):
            for axes, task in zip(panels, tasks, strict=True):
                for model, seeds in cells(by_task[task], model_axes).items():
                    metrics = chosen(seeds).metrics
                    per_cent = [100 * metrics.get(BIN + span, math.nan) for span in spans]
                    axes.plot(per_cent, label=label(model_axes, model), **series(models.index(model)))
                axes.set_xticks(range(len(spans)), spans, rotation=30 if is_crowded else 0, fontsize=8)
                axes.set(title=label(task_axes, task), ylim=(-3, 103), xlabel="length")
            panels[0].set_ylabel("accuracy (%)")
            shared_legend(figure, columns=5 if len(model_axes) == 1 else 2)
        plots.append(Plot.of(figure, name, "Per cent of test words that are right."))
    return plots
