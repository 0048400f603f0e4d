"""From `task.name` to a class: one of ours, or one in the user's own file."""

import ast
from collections.abc import Iterator
from dataclasses import is_dataclass
from pathlib import Path

from abacist import files
from abacist.errors import AbacistError, shorten
from abacist.tasks import TASKS, Task
from abacist.training.data.corpora import Blocks, Corpus, Data, Language
from abacist.user_code import load_module

AnyTask = Task | Corpus

_NAMED: dict[str, type[AnyTask]] = {**TASKS, "blocks": Blocks, "language": Language, "data": Data}


def task_class(name: object) -> type[AnyTask]:
    path, _, member = str(name).rpartition(":")
    if path.endswith(".py"):
        return _users_class(path, member)
    if not isinstance(name, str) or name not in _NAMED:
        problem = "needs a value" if name is None else f"cannot be {shorten(repr(name))}"
        raise AbacistError(f"task.name {problem}. There are {', '.join(_NAMED)}, and FILE.py:CLASS for your own.")
    return _NAMED[name]


def neighbours(path: Path) -> list[Path]:
    """The files beside a task's own that it imports, directly or through each other."""
    found = [path]
    for file in found:  # the list grows as it is read
        for name in _imported_names(file):
            package = path.parent / name.partition(".")[0]
            candidates = [package.with_suffix(".py"), *sorted(package.rglob("*.py"))]
            found += [candidate for candidate in candidates if candidate.is_file() and candidate not in found]
    return found[1:]


def _users_class(path: str, member: str) -> type[Task]:
    kind = getattr(load_module(path), member, None)
    if not (isinstance(kind, type) and issubclass(kind, Task) and is_dataclass(kind)):
        raise AbacistError(f"task.name: {path} has no dataclass {shorten(member)} that extends abacist.Task.")
    if missing := sorted(kind.__abstractmethods__):
        raise AbacistError(f"task.name: {member} in {path} needs to define {' and '.join(missing)}.")
    return kind


def _imported_names(file: Path) -> Iterator[str]:
    for node in ast.walk(ast.parse(files.read_text(file))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
