"""Runs a Python file that a user has named, and explains what goes wrong inside it."""

import sys
import traceback
import types
from functools import cache
from pathlib import Path

from abacist import files
from abacist.errors import AbacistError, shorten

_LOADED: set[str] = set()


def load_module(path: str) -> types.ModuleType:
    """The file as a module. It may import its neighbours, and is run again only if it has changed."""
    return _run(path, files.read_text(Path(path)))


def explain(error: BaseException) -> str:
    """An exception in one line, with the last place in a user's file that it passed through."""
    if isinstance(error, AbacistError):
        return str(error)
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in _LOADED]
    place = f"{frames[-1].filename}:{frames[-1].lineno}: " if frames else ""
    return f"{place}{type(error).__name__}: {shorten(' '.join(str(error).split()), 400)}"


@cache
def _run(path: str, text: str) -> types.ModuleType:
    module = types.ModuleType(f"abacist_user_{len(sys.modules)}")
    module.__file__ = path
    sys.modules[module.__name__] = module  # dataclasses look their module up
    _LOADED.add(path)
    folder = str(Path(path).resolve().parent)
    if folder not in sys.path:
        sys.path.append(folder)
    try:
        exec(compile(text, path, "exec"), module.__dict__)
    except (Exception, SystemExit) as error:
        raise AbacistError(f"{path} cannot be loaded. {explain(error)}") from None
    return module
