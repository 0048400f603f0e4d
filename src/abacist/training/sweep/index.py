"""The folder of a sweep: which runs belong to it, and their results as a table."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout

from abacist import files, settings
from abacist.errors import AbacistError, plural, shorten
from abacist.spreadsheet import to_csv, value_text
from abacist.training.config import INCIDENTAL, Config
from abacist.training.sweep.grid import Grid, Settings, fingerprints
from abacist.training.sweep.records import MAIN_METRICS, Record, read_json
from abacist.training.sweep.run_folder import MODEL, Run

INDEX = "sweep.json"
TABLE = "results.csv"
RUNS = "runs"
FORMAT_VERSION = 1

Row = dict[str, Any]
"""A row of results.csv, by column."""


@dataclass
class _Index:
    """sweep.json"""

    format: Literal["abacist-sweep"] = "abacist-sweep"
    format_version: int = FORMAT_VERSION
    axes: list[str] = field(default_factory=list)
    runs: dict[str, Settings] = field(default_factory=dict)
    """By the name of its folder, each run's identity: every key, with a file's fingerprint in place of its path."""
    labels: dict[str, Settings] = field(default_factory=dict)
    """By the same names, the paths that those fingerprints stand for."""
    tables: list[str] = field(default_factory=list)
    """Checksums of the last two tables that were written, one of which is on disk unless it was edited."""


@dataclass(frozen=True)
class _Wanted:
    """A run that the grid asks for."""

    config: Config
    identity: Settings


class Sweep:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._index = _read_index(path / INDEX) if (path / INDEX).exists() else _Index()
        self._done: dict[str, Record] = {}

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
            sweep._plan(grid)
            yield sweep

    @property
    def axes(self) -> list[str]:
        return self._index.axes

    @property
    def runs(self) -> list[Run]:
        return [self._run(name) for name in self._index.runs]

    def record(self, run: Run) -> Record:
        if run.name in self._done:
            return self._done[run.name]
        config = self._index.runs[run.name] | self._index.labels.get(run.name, {})
        if not run.ended:
            return Record(run.name, config)
        result = run.result()
        if result is None:
            return Record(run.name, config, error=run.error())
        self._done[run.name] = Record(run.name, config, result)
        return self._done[run.name]

    def records(self) -> list[Record]:
        return [self.record(run) for run in self.runs]

    def done(self) -> list[Record]:
        """The records of the runs that have a result."""
        return [record for record in self.records() if record.result]

    def model_folder(self, record: Record) -> Path:
        return self._run(record.name).path / MODEL

    def rows(self) -> list[Row]:
        """The rows of results.csv."""
        records = self.records()
        metric_names = dict.fromkeys([*MAIN_METRICS, *(name for record in records for name in record.metrics)])
        rows = []
        for record in records:
            metrics = record.metrics
            row = {key: record.config.get(key) for key in (*self.axes, "seed")}
            row |= {name: metrics.get(name) for name in metric_names}
            model = f"{RUNS}/{record.name}/{MODEL}" if record.result else None
            rows.append(row | {"model": model, "status": record.status, "error": record.error})
        return rows

    def write_table(self) -> None:
        """Write results.csv, and sweep.json with its checksum."""
        self._check_table_is_ours()
        rows = self.rows()
        table = to_csv([rows[0].keys(), *(row.values() for row in rows)]).encode()
        self._index.tables = [hashlib.sha256(table).hexdigest()]
        if on_disk := self._table_checksum():  # it stays ours if we are stopped between the two writes
            self._index.tables.insert(0, on_disk)
        files.write_file(self.path / INDEX, json.dumps(asdict(self._index)).encode())
        files.write_file(self.path / TABLE, table)

    def _run(self, name: str) -> Run:
        return Run(self.path / RUNS / name)

    def _plan(self, grid: Grid) -> None:
        """Make the index list the grid's runs, under their old names where the folder has them already."""
        if not (self.path / INDEX).exists() and os.path.lexists(self.path / RUNS):
            raise files.NotOurs(self.path / RUNS)
        self._check_table_is_ours()
        asked = [_Wanted(config, _identity(config)) for config in grid.configs]
        wanted = {_lookup_key(run.identity): run for run in asked}
        names = self._names_by_identity(grid)
        if left_out := [name for key, name in names.items() if key not in wanted and self._run(name).has_work]:
            raise self._refusal(left_out, asked)

        number = self._last_number()
        self._index = _Index(axes=grid.axes, tables=self._index.tables)
        for key, run in wanted.items():
            values = run.config.flat()
            if key not in names:
                number += 1
                names[key] = _folder_name(number, {axis: values[axis] for axis in (*grid.axes, "seed")})
            self._index.runs[names[key]] = run.identity
            self._index.labels[names[key]] = {k: values[k] for k in run.identity if values[k] != run.identity[k]}
        self.write_table()
        for key, run in wanted.items():
            if not self._run(names[key]).finished:
                self._run(names[key]).plan(run.config)

    def _names_by_identity(self, grid: Grid) -> dict[str, str]:
        """The runs that the index has. One that was saved before a key existed had that key's default."""
        defaults = {_task_class_name(config.task_name): config.defaults() for config in grid.configs}
        names = {}
        for name, identity in self._index.runs.items():
            task = _task_class_name(str(identity.get("task.name")))
            names[_lookup_key(defaults.get(task, {}) | identity)] = name
        return names

    def _last_number(self) -> int:
        taken = [*self._index.runs, *(path.name for path in self.path.glob(f"{RUNS}/*"))]
        return max((int(match[0]) for name in taken if (match := re.match("[0-9]+", name))), default=0)

    def _refusal(self, left_out: list[str], wanted: list[_Wanted]) -> AbacistError:
        """Names a key in which a run that is left out differs from the nearest one that is wanted."""
        old = self._index.runs[min(left_out)]
        differences = [[key for key, value in run.identity.items() if old.get(key, value) != value] for run in wanted]
        fewest = min(differences, key=len)
        key = fewest[0] if fewest else "task.name"
        problem = f"{self.path} has {plural(len(left_out), 'run')} that this config leaves out, such as one with"
        if any(key in paths for paths in self._index.labels.values()):
            return AbacistError(f"{problem} other contents in the file of {key}. Use another folder.")
        value = shorten(value_text(old[key])) or "its default"
        return AbacistError(f"{problem} {key} = {value}. Use another folder, or list both values to keep both.")

    def _table_checksum(self) -> str | None:
        table = self.path / TABLE
        return hashlib.sha256(table.read_bytes()).hexdigest() if table.exists() else None

    def _check_table_is_ours(self) -> None:
        if (self.path / TABLE).is_symlink() or self._table_checksum() not in (None, *self._index.tables):
            raise files.NotOurs(self.path / TABLE)


def _read_index(path: Path) -> _Index:
    try:
        values = read_json(path)
    except AbacistError:
        raise AbacistError(f"{path} is damaged: it is not a JSON object. Restore it, or use another folder.") from None
    if values.get("format") != _Index.format:
        raise files.NotOurs(path)
    version = values.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise AbacistError(f"{path} has format version {version}, which is newer than this Abacist reads. Upgrade it.")
    try:
        index = settings.build(_Index, values)
    except AbacistError as error:
        raise AbacistError(f"{path} is damaged: {error}") from None
    if not all(re.fullmatch(r"[0-9]+-[\w.=-]*", name) for name in index.runs):
        raise AbacistError(f"{path} is damaged: it names a run outside {RUNS}.")
    return index


def _identity(config: Config) -> Settings:
    """All that decides a run's numbers."""
    return {key: value for key, value in (config.flat() | fingerprints(config)).items() if key != INCIDENTAL}


def _lookup_key(identity: Settings) -> str:
    return json.dumps(identity, sort_keys=True)


def _task_class_name(task_name: str) -> str:
    """FILE.py:CLASS without its file, which an identity has as a fingerprint."""
    return task_name.rpartition(":")[2]


def _folder_name(number: int, values: Mapping[str, object]) -> str:
    """Such as 007-layers=2-seed=0."""
    parts = [f"{key.rpartition('.')[2]}={Path(value_text(value)).name[:20]}" for key, value in values.items()]
    safe = re.sub(r"[^\w.=-]", "_", "-".join(parts), flags=re.ASCII)
    return f"{number:03}-{safe[:100]}"
