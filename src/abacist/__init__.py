"""A workbench for what transformers can compute.

>>> import abacist
>>> model = abacist.compile("dyck1")
>>> model.accepts("(())")
True
"""

from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING, Any

from abacist.analysis.compare import Comparison, compare
from abacist.errors import AbacistError
from abacist.logic import Program, parse
from abacist.problems import Shape, Solution, Task
from abacist.report.trace import Trace
from abacist.report.trace import trace as _trace
from abacist.sources import Source, SourceLike, load
from abacist.words import Word
from abacist.workflows.compiling import Compiled, compile

if TYPE_CHECKING:
    from abacist.report.sweeps import write_report
    from abacist.workflows.training import Trained, train

_LATE = {"train": "workflows.training", "Trained": "workflows.training", "write_report": "report.sweeps"}
"""Names whose modules take time to import, and are loaded on first use."""

__version__ = "0.1.0"
__all__ = [
    "AbacistError",
    "Comparison",
    "Compiled",
    "Program",
    "Shape",
    "Solution",
    "Source",
    "Task",
    "Trace",
    "Trained",
    "compile",
    "load",
    "parse",
    "trace",
    "train",
    "verify",
    "write_report",
]


def __getattr__(name: str) -> Any:
    if name not in _LATE:
        raise AttributeError(f"module 'abacist' has no attribute {name!r}")
    return getattr(import_module(f"abacist.{_LATE[name]}"), name)


def __dir__() -> list[str]:
    return __all__


def verify(a: SourceLike, b: SourceLike, *, seed: int = 0, effort: float = 1.0) -> Comparison:
    """Compare two sources on their common domain. `effort` scales the number and length of words tried."""
    return compare(load(a), load(b), seed, effort)


def trace(source: SourceLike, words: str | Iterable[Word]) -> Trace:
    """Every named value of `source` by position, on one word or a list of them."""
    return _trace(load(source), [words] if isinstance(words, str) else list(words))
