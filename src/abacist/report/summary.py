"""Runs that differ only in their seed, taken together."""

import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from pathlib import Path
from statistics import fmean
from typing import TypeVar

from abacist.report.table import Table
from abacist.training.sweep.index import Record

K = TypeVar("K", bound=Hashable)
BIN = "accuracy_"


def grouped(records: Iterable[Record], key: Callable[[Record], K]) -> dict[K, list[Record]]:
    groups = defaultdict(list)
    for record in records:
        groups[key(record)].append(record)
    return dict(groups)


def cells(records: Iterable[Record], keys: Sequence[str]) -> dict[tuple[str, ...], list[Record]]:
    """The finished runs, by their values for `keys`."""
    return grouped(
        (r for r in records if r.result), lambda record: tuple(shown(record.config.get(key)) for key in keys)
    )


def scores(records: Iterable[Record], metric: str) -> list[float]:
    return [record.metrics[metric] for record in records if metric in record.metrics]


def chosen(records: Iterable[Record]) -> Record:
    """The best seed, by the validation words alone."""
    return max(records, key=lambda record: (record.metrics["validation_accuracy"], -record.metrics["validation_loss"]))


def bins(records: Iterable[Record]) -> list[str]:
    names = {key.removeprefix(BIN) for record in records for key in record.metrics if key.startswith(BIN)}
    return sorted(names, key=lambda name: list(map(int, name.split("-"))))


def shown(value: object) -> str:
    if isinstance(value, str):
        return os.path.relpath(value) if Path(value).is_absolute() else value
    return "default" if value is None else str(value).lower()


def label(keys: Sequence[str], values: Sequence[str]) -> str:
    return ", ".join(f"{key.rpartition('.')[2]} {value}" for key, value in zip(keys, values, strict=True))


def summarise(axes: Sequence[str], records: Sequence[Record]) -> Table:
    """Means over seeds."""
    lengths, rows = bins(records), []
    for values, runs in cells(records, axes).items():
        accuracies = scores(runs, "accuracy")
        rows.append(
            [
                *values,
                str(len(runs)),
                f"{fmean(accuracies):.2%}",
                f"{min(accuracies):.1%} to {max(accuracies):.1%}",
                *(f"{fmean(found):.1%}" if (found := scores(runs, BIN + name)) else "" for name in lengths),
                f"{fmean(scores(runs, 'chance')):.1%}",
                f"{fmean(scores(runs, 'loss')):.3g}",
                f"{fmean(scores(runs, 'seconds')):,.1f}",
            ]
        )
    return Table([*axes, "seeds", "accuracy", "range", *lengths, "chance", "loss", "seconds"], rows)
