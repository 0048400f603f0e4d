"""The folder of a sweep: which runs belong to it, and their results as a table."""

import csv
import hashlib
import io
import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout

from abacist import files, settings
from abacist.errors import AbacistError, plural, shorten
from abacist.training.config import INCIDENTAL, Config
from abacist.training.sweep.grid import Grid, fingerprints
from abacist.training.sweep.run_folder import FAILURE, MODEL, RESULT, Run, read_json

INDEX, TABLE, RUNS = "sweep.json", "results.csv", "runs"
FORMAT_VERSION = 1
_FIRST = ("accuracy", "loss", "chance", "seconds")


@dataclass
class _Index:
    format: Literal["abacist-sweep"] = "abacist-sweep"
    format_version: int = FORMAT_VERSION
    axes: list[str] = field(default_factory=list)
    runs: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By folder: every key, with the fingerprint of a file in place of its path."""
    labels: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By folder: the values that `runs` has a fingerprint for."""
    tables: list[str] = field(default_factory=list)
    """Checksums of the last two tables that were written, one of which is on disk unless it was edited."""


@dataclass(frozen=True)
class Record:
    """One run as it stands on disk."""

    name: str
    config: dict[str, Any]
    result: dict[str, Any] | None
    error: str | None

    @property
    def metrics(self) -> dict[str, float]:
        return dict(self.result["metrics"]) if self.result else {}

    @property
    def status(self) -> str:
        return "done" if self.result else "failed" if self.error else "unfinished"


class Sweep:
    def __init__(self, path: Path) -> None:
        self.path, self._done = path, dict[str, Record]()
        self._index = _read_index(path / INDEX) if (path / INDEX).exists() else _Index()

    @classmethod
    @contextmanager
    def claim(cls, path: Path, grid: Grid) -> Iterator["Sweep"]:
        """Hold the folder, with a run planned for each config. Runs that it has already are kept."""
        if path.exists() and not path.is_dir():
            raise AbacistError(f"{path} is a file, and a folder is needed. Choose another name.")
        path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(path / ".lock").acquire(blocking=False)
        except Timeout:
            raise AbacistError(f"another command is training in {path}. Wait for it, or use another folder.") from None
        with lock:
            sweep = cls(path)
            sweep._adopt(grid)
            yield sweep

    @property
    def axes(self) -> list[str]:
        return self._index.axes

    @property
    def runs(self) -> list[Run]:
        return [Run(self.path / RUNS / name) for name in self._index.runs]

    def records(self) -> list[Record]:
        return [self._done.get(run.path.name) or self.record(run) for run in self.runs]

    def rows(self) -> list[dict[str, Any]]:
        """The rows of results.csv."""
        records = self.records()
        metrics = dict.fromkeys([*_FIRST, *(key for record in records for key in record.metrics)])
        return [
            {key: record.config.get(key) for key in (*self.axes, "seed")}
            | {key: record.metrics.get(key) for key in metrics}
            | {
                "model": record.result and f"{RUNS}/{record.name}/{MODEL}",
                "status": record.status,
                "error": record.error,
            }
            for record in records
        ]

    def write_table(self) -> None:
        self._check_table()
        rows, text = self.rows(), io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([rows[0], *(map(_cell, row.values()) for row in rows)])
        data = text.getvalue().encode()
        self._index.tables = [*self._table_on_disk(), hashlib.sha256(data).hexdigest()]
        files.write_file(self.path / INDEX, json.dumps(vars(self._index)).encode())
        files.write_file(self.path / TABLE, data)

    def record(self, run: Run) -> Record:
        name, result, failure = run.path.name, run.read(RESULT) if run.finished else None, run.read(FAILURE)
        if result is not None and not (
            isinstance(result.get("metrics"), dict) and result["metrics"].keys() >= {*_FIRST}
        ):
            raise AbacistError(f"{run.path / RESULT} is damaged. Delete it, and train again to restore it.")
        config = self._index.runs[name] | self._index.labels.get(name, {})
        record = Record(name, config, result, None if result or not failure else str(failure.get("error")))
        return self._done.setdefault(name, record) if result else record

    def _adopt(self, grid: Grid) -> None:
        if not (self.path / INDEX).exists() and os.path.lexists(self.path / RUNS):
            raise files.NotOurs(self.path / RUNS)
        self._check_table()
        wanted = [_identity(config) for config in grid.configs]
        defaults = {config.task_name.rpartition(":")[2]: config.defaults() for config in grid.configs}
        old = {
            _key(defaults.get(str(values.get("task.name")).rpartition(":")[2], {}) | values): name
            for name, values in self._index.runs.items()
        }
        keys = list(map(_key, wanted))
        if lost := [old[key] for key in old.keys() - keys if Run(self.path / RUNS / old[key]).has_work]:
            raise self._changed(self._index.runs[min(lost)], wanted, len(lost))
        taken = [*self._index.runs, *(path.name for path in self.path.glob(f"{RUNS}/*"))]
        number = max((int(match[0]) for name in taken if (match := re.match("[0-9]+", name))), default=0)
        self._index.axes, self._index.runs, self._index.labels, plans = grid.axes, {}, {}, {}
        for key, (config, identity) in dict(zip(keys, zip(grid.configs, wanted, strict=True), strict=True)).items():
            flat, number = config.flat(), number + (key not in old)
            name = old.get(key) or f"{number:03}-{_slug({axis: flat[axis] for axis in (*grid.axes, 'seed')})}"
            self._index.runs[name], plans[name] = identity, config
            self._index.labels[name] = {key: flat[key] for key in identity if flat[key] != identity[key]}
        self.write_table()
        for run in self.runs:
            if not run.finished:
                run.plan(plans[run.path.name])

    def _changed(self, old: dict[str, Any], wanted: list[dict[str, Any]], count: int) -> AbacistError:
        differences = ([key for key in new if key in old and new[key] != old[key]] for new in wanted)
        key = (min(differences, key=len) or ["task.name"])[0]
        on_disk = any(key in labels for labels in self._index.labels.values())
        return AbacistError(
            f"{self.path} has {plural(count, 'run')} that this config leaves out, such as one with "
            + (
                f"other contents in the file of {key}"
                if on_disk
                else f"{key} = {shorten(_cell(old[key])) or 'its default'}"
            )
            + (". Use another folder." if on_disk else ". Use another folder, or list both values to keep both.")
        )

    def _table_on_disk(self) -> list[str]:
        return [hashlib.sha256((self.path / TABLE).read_bytes()).hexdigest()] if (self.path / TABLE).exists() else []

    def _check_table(self) -> None:
        if (self.path / TABLE).is_symlink() or not {*self._table_on_disk()} <= {*self._index.tables}:
            raise files.NotOurs(self.path / TABLE)


def _read_index(path: Path) -> _Index:
    values = read_json(path)
    if values.get("format") != _Index.format:
        raise files.NotOurs(path)
    if isinstance(version := values.get("format_version"), int) and version > FORMAT_VERSION:
        raise AbacistError(f"{path} has format version {version}, which is newer than this Abacist reads. Upgrade it.")
    try:
        index = settings.build(_Index, values)
    except AbacistError as error:
        raise AbacistError(f"{path} is damaged: {error}") from None
    if not all(re.fullmatch(r"[0-9]+-[\w.=-]*", name) for name in index.runs):
        raise AbacistError(f"{path} is damaged: it names a run outside {RUNS}.")
    return index


def _identity(config: Config) -> dict[str, Any]:
    """All that decides a run's numbers."""
    return {key: value for key, value in (config.flat() | fingerprints(config)).items() if key != INCIDENTAL}


def _key(identity: Mapping[str, Any]) -> str:
    return json.dumps(identity, sort_keys=True)


def _slug(values: Mapping[str, Any]) -> str:
    parts = (f"{key.rpartition('.')[2]}={Path(_cell(value)).name[:20]}" for key, value in values.items())
    return re.sub(r"[^\w.=-]", "_", "-".join(parts), flags=re.ASCII)[:100]


def _cell(value: object) -> str:
    """Text that a spreadsheet would take for a formula gets an apostrophe."""
    if isinstance(value, str):
        return "'" * value.startswith(("=", "+", "-", "@", "\t", "\r")) + value
    return "" if value is None else json.dumps(round(value, 12) if isinstance(value, float) else value)
