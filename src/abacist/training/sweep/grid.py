"""From a preset or a TOML file, with overrides, to the configs of a sweep. A list makes its key an axis."""

import hashlib
import itertools
import math
import os
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from abacist import files
from abacist.errors import AbacistError, shorten
from abacist.logic.builtins import builtin
from abacist.training.config import Config
from abacist.training.data.corpora import Data
from abacist.training.data.task_names import neighbours
from abacist.training.sweep.presets import preset_names, preset_text
from abacist.training.unused_keys import refuse_unused

MAX_RUNS = 10_000
_PATH_KEYS = (
    "task.name",
    "task.source",
    "task.words",
    "task.labels",
    "task.test_words",
    "task.test_labels",
    "task.validation_words",
    "task.validation_labels",
)
"""The keys whose value may name a file."""

Settings = dict[str, Any]
"""Values by dotted key, such as {"model.width": 64}. Which keys there are depends on the task."""


@dataclass(frozen=True)
class Grid:
    axes: list[str]
    """The keys that were given as lists, except the seed."""
    configs: list[Config]


class _Layer(NamedTuple):
    values: Settings
    is_preset: bool


class _FileReference(NamedTuple):
    path: str
    member: str
    """The ":CLASS" of FILE.py:CLASS, or nothing."""


def read_grid(name: str, overrides: Mapping[str, Any]) -> Grid:
    """One config for each combination of the values that are listed."""
    values: Settings = {}
    users_keys: list[str] = []
    for layer in (*_read(name, Path()), _Layer(_normalised(overrides, Path()), is_preset=False)):
        values |= layer.values
        if not layer.is_preset:
            users_keys += layer.values
    axes = {key: value for key, value in values.items() if isinstance(value, list)}
    _check_size(axes)
    # The seed varies slowest, so that every cell gets its first seed before any gets a second.
    order = sorted(axes, key=lambda key: key != "seed")
    distinct = {}
    for combination in itertools.product(*(axes[key] for key in order)):
        config = Config.of(values | dict(zip(order, combination, strict=True)))
        distinct[repr(config.flat())] = config
    configs = list(distinct.values())
    refuse_unused(users_keys, configs)
    return Grid([key for key in axes if key != "seed"], configs)


def fingerprints(config: Config) -> dict[str, str]:
    """The SHA-256 of what each key names on disk. A run is known by these contents, and not by their paths."""
    values = config.flat()
    if isinstance(config.task, Data):
        values |= config.task.paths()
    found = {}
    for key in _PATH_KEYS:
        reference = _file_reference(key, values.get(key))
        if reference is None:
            continue
        path = Path(reference.path)
        if not (path.is_absolute() and path.exists()):
            continue
        parts = sorted(path.iterdir()) if path.is_dir() else [path]
        if key == "task.name":
            parts += neighbours(path)
        contents = b"".join(part.read_bytes() for part in parts if part.is_file())
        found[key] = hashlib.sha256(contents).hexdigest() + reference.member
    return found


def _check_size(axes: Mapping[str, list[Any]]) -> None:
    for key, options in axes.items():
        if not options:
            raise AbacistError(f"{key} is an empty list, which leaves nothing to run.")
    size = math.prod(len(options) for options in axes.values())
    if size > MAX_RUNS:
        raise AbacistError(f"the grid has {size:,} runs, and the limit is {MAX_RUNS:,}. Shorten a list.")


def _read(name: str, base: Path, extended_by: tuple[str, ...] = ()) -> list[_Layer]:
    """The settings of a preset or a file, after those that it extends. Paths are relative to `base`."""
    if name in preset_names():
        origin = name
        text = preset_text(name)
    elif os.path.isfile(base / name):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        origin = str((base / name).resolve())
        text = files.read_text(base / name)
        base = (base / name).parent
    else:
        known = ", ".join(preset_names())
        raise AbacistError(f"{shorten(name, 200)!r} is not a file or a preset. The presets: {known}.")
    if origin in extended_by:
        raise AbacistError(f"{name} extends itself.")
    try:
        values = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise AbacistError(f"{name} is not TOML: {error}.") from None
    inherited = _read(str(values.pop("extends")), base, (*extended_by, origin)) if "extends" in values else []
    return [*inherited, _Layer(_normalised(values, base), is_preset=name in preset_names())]


def _normalised(values: Mapping[str, Any], base: Path) -> Settings:
    """With dotted keys, plain Python values and absolute paths."""
    settings = {}
    for key, value in _dotted(values):
        if key in settings:
            raise AbacistError(f"{key} is set twice. Give it once.")
        settings[key] = _plain_value(key, value, base)
    return settings


def _plain_value(key: str, value: object, base: Path) -> object:
    if isinstance(value, list | tuple | range | np.ndarray):
        return [_plain_value(key, item, base) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    reference = _file_reference(key, value)
    if reference is None or (key == "task.source" and builtin(reference.path)):
        return value
    path = base / Path(reference.path).expanduser()
    return str(path.resolve()) + reference.member if os.path.exists(path) else value  # noqa: PTH110 (as above)


def _file_reference(key: str, value: object) -> _FileReference | None:
    """The file that a value would name, if its key can name one."""
    if key not in _PATH_KEYS or not isinstance(value, str) or not value:
        return None
    if key != "task.name":
        return _FileReference(value, "")
    path, _, member = value.rpartition(":")
    return _FileReference(path, f":{member}") if path else None


def _dotted(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
