"""Runs a model against its specification, confirms wrong words, and remembers where it came close to one."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from abacist.sources.abilities import HasMargins, HasModel, guide_of, reads_prefixes
from abacist.sources.scores import Scores
from abacist.verification.floats.prices import Prices
from abacist.verification.floats.state_table import StateTable
from abacist.verification.pair import Pair
from abacist.words import Array, Words

THIN = 1e-3
"""With a margin below this, the result may depend on the batch or the cache that a word was read in."""
_MOST_RERUNS = 256
"""How many words that seem right, by a thin margin, a search runs again alone."""
_BATCH_OPERATIONS = 2e10
"""About how much arithmetic one batch takes at most, so that progress can be shown."""
_CACHED_NUMBERS = 1 << 25


class CloseCall(NamedTuple):
    """A word on which the model is right, and by how much."""

    margin: float
    word: Array


def is_inexact(source: object) -> bool:
    """Whether it reads its results off logits, with weights that were not built from a program."""
    if not isinstance(source, HasMargins):
        return False
    return not isinstance(source, HasModel) or source.model.trained or guide_of(source) is None


class Judge:
    """The state of one search. Every position that the model reads passes through here."""

    def __init__(self, pair: Pair, longest: int, on_progress: Callable[[int], None] | None = None) -> None:
        """If both sides have margins, an inexact one is the model, and the other is its specification."""
        self.pair = pair
        self.domain = pair.domain
        self.source, self.specification = sorted(
            pair.sources, key=lambda side: (not is_inexact(side), not isinstance(side, HasMargins))
        )
        assert isinstance(self.source, HasMargins)
        self.model: HasMargins = self.source
        self.table = StateTable(self.specification, pair.domain)
        self.reads_prefixes = reads_prefixes(self.source)
        self.cost = pair.a.cost + pair.b.cost
        self.prices = Prices(self.source, pair.domain)
        self.on_progress = on_progress

        self.longest = longest
        """Of the words that are still of use. Once a word is wrong, only a shorter one is."""
        self.wrong: Array | None = None
        """The shortest wrong word so far."""
        self.positions = 0
        """How many the model has read."""
        self.first_found_after: int | None = None
        """How many it had read when a word was first wrong."""
        self.covered = pair.domain.min_length - 1
        """No word up to this length is wrong."""
        self.words = 0
        self.longest_tried = 0
        self.closest: CloseCall | None = None
        self.close_calls: dict[tuple[int, int], CloseCall] = {}
        """The closest for each scale of length and each last symbol."""
        self._reruns_left = _MOST_RERUNS

    @property
    def is_finished(self) -> bool:
        """Whether every word that is still of use is known to be right."""
        return self.covered >= self.longest

    def most_cached(self, length: int) -> int:
        """How many words of this length may share a cache. A position's keys and values are about sqrt(cost)."""
        by_memory = _CACHED_NUMBERS / ((length + 1) * math.sqrt(self.source.cost))
        return max(1, int(min(by_memory, _BATCH_OPERATIONS / self.cost / self.prices.on_cache)))

    def spend(self, positions: int) -> None:
        self.positions += positions
        if self.on_progress:
            self.on_progress(self.positions)

    def scores(self, words: Words) -> Scores:
        """From a plain forward pass."""
        scores = self.model.scores(self.domain.alphabet.translate(words, self.source.domain.alphabet))
        self.prices.note(scores.results)
        self.spend(int(words.lengths.sum()) + len(words) * self.prices.alone(0))
        return scores

    def expected(self, words: Words, places: Array) -> Array:
        """The specification's result for the prefix that ends at each of these positions."""
        source = self.specification
        words = self.domain.alphabet.translate(words, source.domain.alphabet)
        if reads_prefixes(source):
            values: Array = source.values(words)[places]
            return values
        starts = places + 1 - words.offsets[places]
        prefixes = (words.ids[start : place + 1] for start, place in zip(starts, places, strict=True))
        return self.specification.final_values(Words.join(prefixes))

    def try_words(self, words: Words) -> Array | None:
        """Judge the words, and their prefixes if the model reads those. Gives the wrong word if it is a new one."""
        known = self.wrong
        for batch in self._batches(words):
            self._try_batch(batch)
        return None if self.wrong is known else self.wrong

    def weigh(self, scores: Scores, expected: Array, word_at: Callable[[int], Array], groups: Array) -> None:
        """Take note of results for words that are meant. `groups` marks off the words to keep a close call from."""
        self.words += len(expected)
        differs = scores.results != expected
        thin = np.flatnonzero(~differs & (scores.margins < THIN))[: self._reruns_left]
        self._reruns_left -= len(thin)
        for word in sorted(map(word_at, [*np.flatnonzero(differs).tolist(), *thin.tolist()]), key=len):
            if len(word) <= self.longest:
                self.confirm(word)
        margins = np.where(differs, np.inf, scores.margins)
        order = np.lexsort((margins, groups))
        for index in order[np.diff(groups[order], prepend=-1) != 0].tolist():
            if not differs[index]:
                self._remember(CloseCall(float(margins[index]), word_at(index)))

    def confirm(self, word: Array) -> bool:
        """Whether the word is wrong when it is read alone, as `run` reads it. If so, it is the one to beat."""
        alone = Words.join([word])
        first, second = (
            side.final_values(self.domain.alphabet.translate(alone, side.domain.alphabet)) for side in self.pair.sources
        )
        if first[0] == second[0]:
            self.spend(self.prices.alone(len(word)))
            return False
        if self.first_found_after is None:
            self.first_found_after = self.positions
        self.spend(self.prices.alone(len(word)))
        self.wrong = word.copy()
        self.longest = len(word) - 1
        return True

    def _batches(self, words: Words) -> Iterator[Words]:
        """Batches grow with what has been spent, so that little is wasted after the first wrong word."""
        spent = words.starts + np.arange(len(words) + 1) * (self.prices.alone(0) - 1)
        first = 0
        while first < len(words):
            size = min(self.positions // 4, _BATCH_OPERATIONS / self.cost)
            last = max(first + 1, int(spent.searchsorted(spent[first] + size, side="right")) - 1)
            starts = words.starts[first : last + 1]
            yield Words(words.ids[starts[0] : starts[-1]], starts - starts[0])
            first = last

    def _try_batch(self, words: Words) -> None:
        words = self._useful_part(words)
        if not len(words):
            return
        places = np.flatnonzero(self._is_meant(words)) if self.reads_prefixes else words.ends
        scores = self.scores(words)
        if self.reads_prefixes:
            scores = Scores(scores.results[places], scores.margins[places])
        lengths = words.offsets[places]
        self.longest_tried = max(self.longest_tried, int(lengths.max()))

        def word_at(index: int) -> Array:
            return words.ids[places[index] + 1 - lengths[index] : places[index] + 1]

        groups = _scale(lengths) * self.domain.alphabet.other + words.ids[places]
        self.weigh(scores, self.expected(words, places), word_at, groups)

    def _is_meant(self, words: Words) -> Array:
        in_range = (words.offsets >= self.domain.min_length) & (words.offsets <= self.longest)
        meant: Array = in_range & self.domain.keeps_promises(words)
        return meant

    def _useful_part(self, words: Words) -> Words:
        """Each word up to its last prefix that is meant and not yet covered. A word without one is left out."""
        words = Words.from_flat(words.ids[words.offsets <= self.longest])
        if not len(words):
            return words
        useful = self._is_meant(words) & (words.offsets > self.covered)
        lengths = np.maximum.reduceat(np.where(useful, words.offsets, -1), words.starts[:-1])
        return Words.from_flat(words.ids[words.offsets <= np.repeat(lengths, words.lengths + 1)])

    def _remember(self, call: CloseCall) -> None:
        if self.closest is None or call.margin < self.closest.margin:
            self.closest = call
        if len(call.word):
            key = int(_scale(len(call.word))), int(call.word[-1])
            if key not in self.close_calls or call.margin < self.close_calls[key].margin:
                self.close_calls[key] = CloseCall(call.margin, call.word.copy())


def _scale(lengths: Array | int) -> Array:
    """Lengths of one scale differ by less than a fifth."""
    return np.asarray(4 * np.log2(lengths + 1), np.intp)
