"""Runs that differ only in their seed, taken together."""

import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import TypeVar

from abacist.errors import plural
from abacist.report.table import Table
from abacist.training.sweep.index import Sweep
from abacist.training.sweep.records import CONSTANT_ANSWER, Record

K = TypeVar("K", bound=Hashable)

BIN = "accuracy_"
"""Starts the name of the metric for a range of lengths, as in accuracy_201-250."""
Cell = tuple[str, ...]
"""A place in a grid: the value of each of some keys, as text."""


@dataclass(frozen=True)
class SweepResults:
    """A sweep, as a report sees it."""

    name: str
    axes: Sequence[str]
    records: Sequence[Record]
    figure_prefix: str = ""
    """Keeps the names of its figures apart from those of other sweeps on the page."""

    @classmethod
    def read(cls, folder: Path) -> "SweepResults":
        sweep = Sweep(folder)
        return cls(folder.resolve().name, sweep.axes, sweep.records())

    @property
    def done(self) -> list[Record]:
        return [record for record in self.records if record.result]


@dataclass(frozen=True)
class _Column:
    header: str
    metric: str
    format: str = ".1%"

    def mean(self, runs: Sequence[Record]) -> str:
        found = scores(runs, self.metric)
        return format(fmean(found), self.format) if found else ""


def grouped(records: Iterable[Record], key: Callable[[Record], K]) -> dict[K, list[Record]]:
    groups = defaultdict(list)
    for record in records:
        groups[key(record)].append(record)
    return dict(groups)


def cell_of(record: Record, keys: Sequence[str]) -> Cell:
    return tuple(shown(record.config.get(key)) for key in keys)


def cells(records: Iterable[Record], keys: Sequence[str]) -> dict[Cell, list[Record]]:
    """The finished runs, by their values for `keys`."""
    finished = [record for record in records if record.result]
    return grouped(finished, lambda record: cell_of(record, keys))


def scores(records: Iterable[Record], metric: str) -> list[float]:
    """From each run that has the metric."""
    return [record.metrics[metric] for record in records if metric in record.metrics]


def chosen(records: Iterable[Record]) -> Record:
    """The best seed, by the validation words alone."""
    return max(records, key=lambda record: (record.metrics["validation_accuracy"], -record.metrics["validation_loss"]))


def how_chosen(groups: Iterable[Sequence[Record]]) -> str:
    """The caveat for figures that come from the `chosen` run of each group."""
    seeds = max(len(runs) for runs in groups)
    if seeds == 1:
        origin = "Each figure comes from one seed."
    else:
        origin = f"Each figure is that of the best of {seeds} seeds, chosen on the validation words."
    return f"{origin} A word counts only if all its labels are right."


def bins(records: Iterable[Record]) -> list[str]:
    """The ranges of length that were scored, such as 201-250, from the shortest."""
    names = {key.removeprefix(BIN) for record in records for key in record.metrics if key.startswith(BIN)}
    return sorted(names, key=lambda name: [int(end) for end in name.split("-")])


def shown(value: object) -> str:
    """A setting's value as text."""
    if isinstance(value, str):
        return os.path.relpath(value) if Path(value).is_absolute() else value
    return "default" if value is None else str(value).lower()


def label(keys: Sequence[str], cell: Cell) -> str:
    """Such as "layers 2, width 16"."""
    return ", ".join(f"{key.rpartition('.')[2]} {value}" for key, value in zip(keys, cell, strict=True))


def summarise(axes: Sequence[str], records: Sequence[Record]) -> Table:
    """A row for each cell of the grid, with means over its seeds. A column that no run has is left out."""
    groups = cells(records, axes)
    runs_by_row = list(groups.values())
    columns = {
        "seeds": [str(len(runs)) for runs in runs_by_row],
        "accuracy": [f"{fmean(scores(runs, 'accuracy')):.2%}" for runs in runs_by_row],
        "range": [_span(runs, "accuracy", "accuracy") if len(runs) > 1 else "" for runs in runs_by_row],
        "95% interval": [_span(runs, "interval_low", "interval_high") for runs in runs_by_row],
    }
    for column in _mean_columns(bins(records)):
        columns[column.header] = [column.mean(runs) for runs in runs_by_row]
    columns = {header: texts for header, texts in columns.items() if any(texts) or header in ("seeds", "accuracy")}
    rows = [[*cell, *(texts[row] for texts in columns.values())] for row, cell in enumerate(groups)]
    return Table([*axes, *columns], rows)


def summary_notes(records: Sequence[Record]) -> list[str]:
    """What a reader must know before trusting the summary."""
    notes = []
    if any(scores(records, "overlap")):
        notes.append(
            "Some test words also occur in training. Overlap is their share of the test set, "
            "and unseen is the accuracy on the others."
        )
    if earlier := scores(records, CONSTANT_ANSWER):
        notes.append(
            f"Chance is left out for {plural(len(earlier), 'run')} that Abacist 0.1.0 scored, whose figure could be "
            "too low. Train into a new folder to measure it."
        )
    return notes


def _mean_columns(lengths: Sequence[str]) -> list[_Column]:
    return [
        _Column("chance", "chance"),
        _Column("words", "words", ",.0f"),
        _Column("members", "member_accuracy"),
        _Column("non-members", "non_member_accuracy"),
        _Column("overlap", "overlap"),
        _Column("unseen", "unseen_accuracy"),
        *(_Column(span, BIN + span) for span in lengths),
        _Column("loss", "loss", ".3g"),
        _Column("seconds", "seconds", ",.1f"),
    ]


def _span(runs: Sequence[Record], low: str, high: str) -> str:
    """From the least value of the metric `low` to the greatest of `high`."""
    if not scores(runs, low):
        return ""
    return f"{100 * min(scores(runs, low)):.1f}-{max(scores(runs, high)):.1%}"
