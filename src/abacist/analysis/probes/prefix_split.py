"""Which prefixes a probe is fitted on, and which it is scored on. No prefix is in two parts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from abacist.sources import Domain, Source
from abacist.words import BOS, Alphabet, Array, Words

_SHARES = (0.55, 0.15, 0.3)
"""Of the words, for fitting, for validation and held out."""
_DEALS = 32
FEWEST_EXAMPLES = 3
"""A score needs two classes with this many prefixes each."""


@dataclass(frozen=True, eq=False)
class PrefixSplit:
    alphabet: Alphabet
    words: Words
    rows: Array
    """Where in `words.ids` each distinct prefix ends. The slices below cut this list into parts."""
    fitting: slice
    validation: slice
    """These choose the penalty of a probe."""
    held_out: slice
    longer: slice

    @property
    def lengths(self) -> Array:
        lengths: Array = self.words.offsets[self.rows]
        return lengths

    @property
    def tokens(self) -> Array:
        """For each prefix, its last symbol as a one-hot row."""
        return np.asarray(self.words.ids[self.rows, None] == np.arange(1, len(self.alphabet.tokens)), float)

    def for_source(self, source: Source, words: Words) -> Words:
        """The words in the ids that `source` reads."""
        return self.alphabet.translate(words, source.domain.alphabet)


def split_prefixes(
    words: Words, length: int, domain: Domain, classes: Sequence[Array], rng: np.random.Generator
) -> PrefixSplit:
    """Whole words are dealt to the parts, since neighbouring prefixes of one word are much alike.

    A prefix that several words share counts once, for one of them. Of a word that is longer than `length`, only the
    prefixes past that count. A prefix that breaks a promise does not count, and nor does the empty one.

    `classes` has arrays with a class at each position. A sparse language has few members, so the words are dealt
    several times, and the deal is kept that comes nearest to giving each part a few prefixes of each class.
    """
    sizes = np.diff(words.starts)
    is_longer = words.lengths > length
    shortest = np.repeat(np.where(is_longer, length + 1, 1), sizes)
    candidates = np.flatnonzero((words.offsets >= shortest) & domain.keeps_promises(words))
    numbers = prefix_numbers(words)

    def deal() -> PrefixSplit:
        parts = np.repeat(np.where(is_longer, len(_SHARES), rng.choice(len(_SHARES), len(words), p=_SHARES)), sizes)
        shuffled = rng.permutation(candidates)
        _, firsts = np.unique(numbers[shuffled], return_index=True)
        distinct = np.sort(shuffled[firsts])
        rows = distinct[np.argsort(parts[distinct], kind="stable")]
        ends = np.bincount(parts[rows], minlength=len(_SHARES) + 1).cumsum().tolist()
        return PrefixSplit(domain.alphabet, words, rows, *map(slice, [0, *ends], ends))

    return max((deal() for _ in range(_DEALS)), key=lambda split: _coverage(split, classes))


def _coverage(split: PrefixSplit, classes: Sequence[Array]) -> int:
    """The number of prefixes of each class in each part, counted only up to what that part needs."""
    needs = [(split.fitting, FEWEST_EXAMPLES + 1), (split.validation, 1), (split.held_out, FEWEST_EXAMPLES)]
    return sum(
        int(np.bincount(each[split.rows[part]]).clip(max=need).sum()) for each in classes for part, need in needs
    )


def prefix_numbers(words: Words) -> Array:
    """A number at each position. Two positions have the same one exactly if the same prefix ends at both."""
    children: dict[tuple[int, int], int] = {}
    numbers = []
    node = 0
    for symbol in words.ids.tolist():
        node = 0 if symbol == BOS else children.setdefault((node, symbol), len(children) + 1)
        numbers.append(node)
    return np.array(numbers)
