"""What a source says of a word. Results of every kind are compared with ==, and printed by the functions here.

Results for a batch are a NumPy array: of bools, of integers, or of objects for the other kinds.
"""

from collections.abc import Iterable, Sequence
from enum import Enum
from itertools import compress

import numpy as np

from abacist.words import Array

END = ""
"""Stands in a set of next symbols where the word may end. No symbol is empty, so it is none of them."""


class NextSymbols(frozenset[str]):
    """The symbols that may come next, with END among them if the word may stop here.

    >>> abacist.load("next:dyck1").result("()")
    {( <end>}
    """

    __slots__ = ()

    @property
    def symbols(self) -> list[str]:
        return sorted(self - {END})

    @property
    def may_end(self) -> bool:
        return END in self

    def __repr__(self) -> str:
        names = [*self.symbols, "<end>"] if self.may_end else self.symbols
        return "{" + " ".join(names) + "}"


HALTED = "halted"
"""The result of a machine that stops in a state which neither accepts nor rejects."""
RUNNING = "running"
"""The result of a machine that has not stopped within its limit of steps."""

Value = bool | int | float | str
Result = bool | int | tuple[Value, ...] | NextSymbols | str


class Kind(Enum):
    """The kinds of result. Each value is how messages speak of it."""

    TRUTH = "true or false"
    INTEGER = "a count"
    SEQUENCE = "a sequence"
    NEXT_SYMBOLS = "a set of next symbols"


def as_array(results: Iterable[Result]) -> Array:
    """An array with one object for each result, even where those are tuples of one length."""
    return np.fromiter(results, object)


def next_symbol_sets(allowed: Array, symbols: Sequence[str]) -> Array:
    """A set for each row of a Boolean matrix that has a column for each of `symbols`. Equal rows share one set."""
    packed = np.ascontiguousarray(np.packbits(allowed, axis=1))
    keys = packed[:, 0] if packed.shape[1] == 1 else packed.view(f"V{packed.shape[1]}")[:, 0]
    _, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
    sets: Array = as_array(NextSymbols(compress(symbols, row)) for row in allowed[firsts].tolist())[which]
    return sets


def show(result: Result) -> str:
    """A result as one line of text."""
    if isinstance(result, bool):
        return "true" if result else "false"
    if isinstance(result, tuple):
        return "[" + " ".join(str(value) if isinstance(value, float) else show(value) for value in result) + "]"
    return str(result)


def for_json(result: Result) -> object:
    if isinstance(result, NextSymbols):
        return {"next": result.symbols, "may_end": result.may_end}
    return list(result) if isinstance(result, tuple) else result
