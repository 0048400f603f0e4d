"""A workbench for what transformers can compute.

>>> import abacist
>>> model = abacist.compile("dyck1")
>>> model.accepts("(())")
True
"""

from collections.abc import Iterable

from abacist.analysis.compare import Comparison, compare
from abacist.errors import AbacistError
from abacist.logic import Program, parse
from abacist.report.trace import Trace
from abacist.report.trace import trace as _trace
from abacist.sources import Source, SourceLike, load
from abacist.words import Word
from abacist.workflows.compiling import Compiled, compile

__version__ = "0.1.0"
__all__ = [
    "AbacistError",
    "Comparison",
    "Compiled",
    "Program",
    "Source",
    "Trace",
    "compile",
    "load",
    "parse",
    "trace",
    "verify",
]


def verify(a: SourceLike, b: SourceLike, *, seed: int = 0, effort: float = 1.0) -> Comparison:
    """Compare two sources on their common domain. `effort` scales the number and length of words tried."""
    return compare(load(a), load(b), seed, effort)


def trace(source: SourceLike, words: str | Iterable[Word]) -> Trace:
    """Every named value of `source` by position, on one word or a list of them."""
    return _trace(load(source), [words] if isinstance(words, str) else list(words))
