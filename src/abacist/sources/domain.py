"""The words that a source speaks of."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from abacist.words import Alphabet, Array, Words


class Promise(Protocol):
    """A language that holds the words which are meant. Results on other words are computed, but stand for nothing."""

    name: str
    domain: "Domain"

    def values(self, words: Words) -> Array:
        """At each position, whether the prefix that ends there is known to be in the language."""


@dataclass(frozen=True)
class Domain:
    alphabet: Alphabet
    min_length: int = 0
    max_length: int | None = None
    promises: tuple[Promise, ...] = ()

    @property
    def has_one_length(self) -> bool:
        return self.min_length == self.max_length

    def has_length(self, length: int) -> bool:
        return self.min_length <= length and (self.max_length is None or length <= self.max_length)

    def keeps_promises(self, words: Words) -> Array:
        """For each position of `words`, whether the prefix that ends there is one that is meant."""
        kept = np.ones(len(words.ids), bool)
        for promise in self.promises:
            kept &= promise.values(self.alphabet.translate(words, promise.domain.alphabet))
        return kept

    def __str__(self) -> str:
        if self.has_one_length:
            lengths = f"of length {self.max_length:,}"
        elif self.max_length is None:
            lengths = "of any length"
        else:
            lengths = f"of length up to {self.max_length:,}"
        names = " and ".join(promise.name for promise in self.promises)
        promised = f", that satisfy {names}" if names else ""
        return f"words over {self.alphabet}, {lengths}{promised}"
