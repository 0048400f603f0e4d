"""How many positions a model reads for a word. A prompt round the word counts, and so does what the model writes."""

from typing import Protocol, runtime_checkable

import numpy as np

from abacist.results import Kind
from abacist.sources import Domain, Source
from abacist.words import Array, Word


@runtime_checkable
class _HasPrompt(Protocol):
    def prompt(self, word: Word) -> Array: ...


class Prices:
    def __init__(self, source: Source, domain: Domain) -> None:
        self._writes = source.kind is Kind.SEQUENCE
        self._around = 1
        self._after = 0
        self._written = 0.0
        """The mean length of the latest results, for a model that writes them."""
        if isinstance(source, _HasPrompt) and source.domain.has_length(length := max(1, domain.min_length)):
            symbols = domain.alphabet.symbols
            first, last = (source.prompt([symbol] * length) for symbol in (symbols[0], symbols[-1]))
            self._around = max(1, len(first) - length)
            self._after = min(self._around - 1, _common_ending(first, last))

    def note(self, results: Array) -> None:
        if self._writes and len(results):
            self._written = sum(map(len, results)) / len(results)

    @property
    def on_cache(self) -> int:
        """For a word that is one symbol longer than one in the cache."""
        return 1 + self._after + round(self._written)

    def alone(self, length: int) -> int:
        """For a word that is read from its start."""
        return length + self._around + round(self._written)


def _common_ending(first: Array, second: Array) -> int:
    size = min(len(first), len(second))
    same = first[::-1][:size] == second[::-1][:size]
    return int(np.append(same, False).argmin())
