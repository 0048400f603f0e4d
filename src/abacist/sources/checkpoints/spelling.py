"""How a word becomes a checkpoint's tokens."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from abacist.sources.models.codecs import PromptCodec
from abacist.words import Array, Words


@dataclass(frozen=True)
class Spelt:
    """The tokens of a batch of words, laid end to end."""

    tokens: Array
    lengths: Array
    """How many tokens each word has, with those before and after it."""

    @cached_property
    def _starts(self) -> Array:
        starts: Array = self.lengths.cumsum() - self.lengths
        return starts

    def batches(self, most_tokens: int, padded: bool) -> Iterator[Array]:
        """The words' indices, in groups of about one length. Unless they are `padded`, of exactly one."""
        order = np.argsort(self.lengths, kind="stable")
        lengths = self.lengths[order]
        start = int(lengths.searchsorted(1))  # there is nothing to run on a word without tokens
        while start < len(order):
            shortest = int(lengths[start])
            longest = shortest + shortest // 8 + 1 if padded else shortest
            stop = min(int(lengths.searchsorted(longest, side="right")), start + max(1, most_tokens // longest))
            yield order[start:stop]
            start = stop

    def rows(self, chosen: Array) -> Array:
        """A row for each chosen word. Shorter ones are padded with their last token."""
        lengths = self.lengths[chosen, None]
        starts = self._starts[chosen, None]
        rows: Array = self.tokens[starts + np.minimum(np.arange(lengths.max()), lengths - 1)]
        return rows


class Spelling(Protocol):
    def spell(self, words: Words) -> Spelt: ...

    def places(self, words: Words) -> Array:
        """Aligned with `words.ids`: the position of the last token that spells each symbol.

        In BOS's place stands that of the last token before the word, or -1 if there is none.
        """


@dataclass(frozen=True)
class TokenTable:
    """Each symbol is one token, whatever stands next to it."""

    tokens: Array
    """For each id of the alphabet. That for BOS is not used."""
    before: tuple[int, ...] = ()
    after: tuple[int, ...] = ()

    def spell(self, words: Words) -> Spelt:
        lengths = words.lengths + len(self.before) + len(self.after)
        stops = lengths.cumsum()
        starts = stops - lengths
        tokens = np.empty(lengths.sum(), np.int64)
        tokens[starts[:, None] + np.arange(len(self.before))] = self.before
        tokens[stops[:, None] + np.arange(-len(self.after), 0)] = self.after
        is_symbol = words.offsets > 0
        flat_places = np.repeat(starts, words.lengths + 1) + self.places(words)
        tokens[flat_places[is_symbol]] = self.tokens[words.ids[is_symbol]]
        return Spelt(tokens, lengths)

    def places(self, words: Words) -> Array:
        return words.offsets + (len(self.before) - 1)


@dataclass(frozen=True)
class PromptLayout:
    """Words of one length, with a token for each symbol at each place."""

    codec: PromptCodec

    def spell(self, words: Words) -> Spelt:
        prompts = self.codec.tokens(words.rows(self.codec.length) - 1)
        return Spelt(prompts.ravel(), np.full(len(words), len(self.codec.prompt)))

    def places(self, words: Words) -> Array:
        return np.tile([self.codec.places[0] - 1, *self.codec.places], len(words))
