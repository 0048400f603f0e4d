"""Looking inside a source."""

from collections.abc import Iterable

from abacist.report import trace as tracing
from abacist.sources import SourceLike, load
from abacist.words import Word


def trace(source: SourceLike, words: str | Iterable[Word]) -> tracing.Trace:
    """Every named value of `source` by position or by step, on `words`: one word, or a list of them.

    >>> print(abacist.trace('cr:height = #"(" - #")"', "(()"))
    // Trace of cr:height = #"(" - #")"
    <BLANKLINE>
    ( ( ): 1
    position  0  1  2
    token     (  (  )
    height    1  2  1
    """
    return tracing.trace(load(source), [words] if isinstance(words, str) else list(words))
