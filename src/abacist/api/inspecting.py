"""Comparing two sources, and looking inside one."""

from collections.abc import Iterable

from abacist.report import trace as tracing
from abacist.sources import SourceLike, load
from abacist.verification import proofs
from abacist.verification.compare import MACHINE_STEPS, Comparison
from abacist.words import Word


def verify(
    a: SourceLike,
    b: SourceLike,
    *,
    seed: int = 0,
    effort: float = 1.0,
    max_steps: int = MACHINE_STEPS,
    length: int = 32,
    alphabet: str | None = None,
) -> Comparison:
    """Compare two sources on their common domain.

    `effort` scales the number and length of words tried. Machines run for `max_steps`, and z3 searches up to `length`.
    """
    return proofs.verify(load(a, alphabet), load(b, alphabet), seed, effort, max_steps, length)


def trace(source: SourceLike, words: str | Iterable[Word]) -> tracing.Trace:
    """Every named value of `source` by position or by step, on one word or a list of them."""
    return tracing.trace(load(source), [words] if isinstance(words, str) else list(words))
