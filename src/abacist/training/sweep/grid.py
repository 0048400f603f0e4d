"""From a preset or a TOML file, with overrides, to the configs of a sweep. A list makes its key an axis."""

import hashlib
import itertools
import math
import os
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from abacist import files
from abacist.errors import AbacistError, shorten
from abacist.logic.builtins import builtin
from abacist.training.config import Config
from abacist.training.data.corpora import Data
from abacist.training.data.task_names import neighbours

MAX_RUNS = 10_000
_PRESETS = resources.files("abacist.training") / "presets"
_PATH_KEYS = ("task.name", "task.source", "task.words", "task.labels", "task.test_words", "task.test_labels")


@dataclass(frozen=True)
class Grid:
    axes: list[str]
    """The keys that were given as lists, but for the seed."""
    configs: list[Config]


def presets() -> dict[str, str]:
    """Each preset, with the comment on its first line."""
    texts = {path.name.removesuffix(".toml"): path.read_text("utf-8") for path in _PRESETS.iterdir()}
    return {name: texts[name].partition("\n")[0].lstrip("# ") for name in sorted(texts)}


def read_grid(name: str, overrides: Mapping[str, Any]) -> Grid:
    values = _read(name, Path(), ()) | _anchored(overrides, Path())
    axes = {key: value for key, value in values.items() if isinstance(value, list)}
    for key in (key for key, options in axes.items() if not options):
        raise AbacistError(f"{key} is an empty list, which leaves nothing to run.")
    if (size := math.prod(map(len, axes.values()))) > MAX_RUNS:
        raise AbacistError(f"the grid has {size:,} runs, and the limit is {MAX_RUNS:,}. Shorten a list.")
    order = sorted(axes, key=lambda key: key != "seed")  # every cell gets its first seed before any gets a second
    cells = (dict(zip(order, cell, strict=True)) for cell in itertools.product(*(axes[key] for key in order)))
    configs = {repr(config.flat()): config for config in (Config.of(values | cell) for cell in cells)}
    return Grid([key for key in axes if key != "seed"], list(configs.values()))


def fingerprints(config: Config) -> dict[str, str]:
    """The SHA-256 of what each key names on disk. A run is known by these contents, and not by their paths."""
    values = config.flat() | (config.task.paths() if isinstance(config.task, Data) else {})
    found = {}
    for key in _PATH_KEYS:
        path, member = _split(key, values.get(key))
        if path and Path(path).is_absolute() and Path(path).exists():
            parts = sorted(Path(path).iterdir()) if Path(path).is_dir() else [Path(path)]
            parts += neighbours(Path(path)) if key == "task.name" else []
            data = b"".join(part.read_bytes() for part in parts if part.is_file())
            found[key] = hashlib.sha256(data).hexdigest() + member
    return found


def _read(name: str, base: Path, parents: tuple[str, ...]) -> dict[str, Any]:
    if name in presets():
        origin, text = name, (_PRESETS / f"{name}.toml").read_text("utf-8")
    elif os.path.isfile(base / name):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        origin, text, base = str((base / name).resolve()), files.read_text(base / name), (base / name).parent
    else:
        raise AbacistError(f"{shorten(name, 200)!r} is not a file or a preset. The presets: {', '.join(presets())}.")
    if origin in parents:
        raise AbacistError(f"{name} extends itself.")
    try:
        values = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise AbacistError(f"{name} is not TOML: {error}.") from None
    inherited = _read(str(values.pop("extends")), base, (*parents, origin)) if "extends" in values else {}
    return inherited | _anchored(values, base)


def _anchored(values: Mapping[str, Any], base: Path) -> dict[str, Any]:
    """Dotted keys, with each path made absolute."""

    def anchor(key: str, value: Any) -> Any:
        if isinstance(value, list | tuple | range | np.ndarray):
            return [anchor(key, item) for item in value]
        path, member = _split(key, os.fspath(value) if isinstance(value, os.PathLike) else value)
        if path and os.path.exists(base / Path(path).expanduser()) and not (key == "task.source" and builtin(path)):  # noqa: PTH110
            return str((base / Path(path).expanduser()).resolve()) + member
        return value.item() if isinstance(value, np.generic) else value

    return {key: anchor(key, value) for key, value in _dotted(values, "")}


def _split(key: str, value: object) -> tuple[str, str]:
    """The path in a value, if it may hold one, and what follows that."""
    if key not in _PATH_KEYS or not isinstance(value, str):
        return "", ""
    path, colon, member = value.rpartition(":")
    return (path, colon + member) if key == "task.name" else (value, "")


def _dotted(values: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        yield from _dotted(value, f"{prefix}{key}.") if isinstance(value, Mapping) else [(f"{prefix}{key}", value)]
