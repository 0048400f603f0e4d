"""From a model's logits to its results, each with a margin: how far the logits are from giving another result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from abacist.model.reader import SequenceReader
from abacist.results import next_symbol_sets
from abacist.words import Array

V = TypeVar("V")


class Scores(NamedTuple):
    results: Array
    margins: Array
    """Never negative. A small one means that the model nearly said something else."""


def truth_scores(logits: Array) -> Scores:
    """True where the logit is above 0."""
    return Scores(logits > 0, np.abs(logits))


def next_symbol_scores(logits: Array, symbols: Sequence[str]) -> Scores:
    """From a row of logits for each prefix: one for each of `symbols`, which is allowed where that is above 0."""
    return Scores(next_symbol_sets(logits > 0, symbols), np.abs(logits).min(axis=1))


@dataclass(frozen=True)
class CachedPrefixes(Generic[V]):
    """Words of one length that a model has read. Going on by a symbol costs one position, as the cache is shared."""

    reader: SequenceReader[V]
    state: V
    """At the last position."""
    tokens: Array
    """The model's token for each id of the source's alphabet."""
    answer: Callable[[SequenceReader[V], V], Scores]
    """From a reader and its last state. It must leave the reader as it is."""

    def scores(self) -> Scores:
        return self.answer(self.reader, self.state)

    def extend(self, rows: Array, ids: Array) -> "CachedPrefixes[V]":
        reader = self.reader.select(rows)
        return CachedPrefixes(reader, reader.read(self.tokens[ids][:, None]), self.tokens, self.answer)
