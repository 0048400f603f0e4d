"""A source on words of one length over two symbols, as a Boolean function.

Bit 0 stands for the first of the two symbols. In a truth table, the start of a word is the lowest bit of its index.
"""

from collections.abc import Callable

import numpy as np

from abacist.errors import AbacistError, option
from abacist.logic.evaluator import Evaluator
from abacist.results import HALTED, RUNNING, Kind
from abacist.sources import Source
from abacist.sources.abilities import IsProgram
from abacist.words import Alphabet, Array, Words

MAX_LENGTH = 1_024

_WORDS_AT_ONCE = 1 << 16


class Cube:
    """A source as a Boolean function of `length` bits."""

    def __init__(self, source: Source, length: int | None, symbols: Alphabet | None = None) -> None:
        self.source = source
        self.length = _checked_length(source, length)
        self.symbols = _two_symbols(source, symbols)
        self.ids = source.domain.alphabet.encode([self.symbols])[0]

    def words(self, bits: Array) -> Words:
        """The word for each row of bits."""
        return Words.from_rows(self.ids.take(bits))

    def __call__(self, bits: Array) -> Array:
        """Whether the source accepts the word for each row of bits."""
        results = self.source.final_values(self.words(bits))
        if results.dtype == object:  # a machine may give neither true nor false
            self._refuse_any(results == RUNNING, bits, "is still running at its limit of steps")
            advice = f" Name the states that accept with {option('accepting')}."
            self._refuse_any(results == HALTED, bits, "halts in a state that neither accepts nor rejects", advice)
        return results.astype(bool)

    def points(self, start: int, stop: int) -> Array:
        """The bits of the words that have these indices in the truth table."""
        index_bytes = np.arange(start, stop, dtype="<u4").view(np.uint8).reshape(-1, 4)
        return np.unpackbits(index_bytes, axis=1, count=self.length, bitorder="little")

    def table(self, on_progress: Callable[[int], None] = lambda words: None) -> Array:
        """The truth table. `on_progress` is called now and then with the number of words so far."""
        if isinstance(self.source, IsProgram) and not self.source.program.looks_ahead:
            program = self.source.program
            return Evaluator([program.result], program.alphabet).all_words(self.ids, self.length)
        table = np.empty(2**self.length, bool)
        for start in range(0, len(table), _WORDS_AT_ONCE):
            stop = min(len(table), start + _WORDS_AT_ONCE)
            table[start:stop] = self(self.points(start, stop))
            on_progress(stop)
        return table

    def _refuse_any(self, undecided: Array, bits: Array, cause: str, advice: str = "") -> None:
        if undecided.any():
            separator = "" if all(len(symbol) == 1 for symbol in self.symbols) else " "
            word = separator.join(self.symbols[bit] for bit in bits[undecided.argmax()])
            raise AbacistError(
                f"a spectrum needs true or false on every word, and on {word!r}, {self.source.name} {cause}.{advice}"
            )


def _checked_length(source: Source, length: int | None) -> int:
    domain = source.domain
    if length is None:
        if not domain.has_one_length:
            raise AbacistError(f"{source.name} reads words of many lengths. Choose one with {option('length')}.")
        length = domain.min_length
    if not 1 <= length <= MAX_LENGTH:
        raise AbacistError(f"the length must be between 1 and {MAX_LENGTH:,}.")
    if not domain.has_length(length):
        raise AbacistError(source.wrong_length(length))
    return length


def _two_symbols(source: Source, chosen: Alphabet | None) -> tuple[str, ...]:
    need = "a spectrum needs true or false on two symbols."
    if source.kind is not Kind.TRUTH:
        raise AbacistError(f"{need} {source.name} gives {source.kind.value}.")
    own = source.domain.alphabet
    if chosen:
        symbols = chosen.symbols
    elif len(own.symbols) > 1:
        symbols = own.symbols
    else:  # in an open alphabet, the token for all other symbols serves as the second
        symbols = own.tokens[1:]
    if len(symbols) != 2:
        raise AbacistError(f"{need} {source.name} reads {own}: choose two with {option('alphabet')}.")
    return symbols
