"""Which prefixes a probe is fitted on, and which it is scored on. No prefix is in two parts."""

from dataclasses import dataclass

import numpy as np

from abacist.sources import Domain, Source
from abacist.words import BOS, Alphabet, Array, Words

_SHARES = (0.55, 0.15, 0.3)
"""Of the words, for fitting, for validation and held out."""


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


def split_prefixes(words: Words, longer: Words, domain: Domain, rng: np.random.Generator) -> PrefixSplit:
    """Whole words are dealt to the parts, since neighbouring prefixes of one word are much alike.

    A prefix that several words share counts once, for one of them. Of `longer`, only those prefixes count that are
    longer than all of `words`. A prefix that breaks a promise does not count, and nor does the empty one.
    """
    both = Words.from_flat(np.concatenate((words.ids, longer.ids)))
    longer_part = len(_SHARES)
    dealt = np.append(rng.choice(len(_SHARES), len(words), p=_SHARES), np.full(len(longer), longer_part))
    parts = np.repeat(dealt, np.diff(both.starts))
    long_enough = np.where(parts == longer_part, both.offsets > words.lengths.max(), both.offsets > 0)
    candidates = rng.permutation(np.flatnonzero(long_enough & domain.keeps_promises(both)))
    _, firsts = np.unique(prefix_numbers(both)[candidates], return_index=True)
    distinct = np.sort(candidates[firsts])
    rows = distinct[np.argsort(parts[distinct], kind="stable")]
    ends = np.bincount(parts[rows], minlength=longer_part + 1).cumsum().tolist()
    return PrefixSplit(domain.alphabet, both, rows, *map(slice, [0, *ends], ends))


def prefix_numbers(words: Words) -> Array:
    """A number at each position. Two positions have the same one exactly if the same prefix ends at both."""
    children: dict[tuple[int, int], int] = {}
    numbers = []
    node = 0
    for symbol in words.ids.tolist():
        node = 0 if symbol == BOS else children.setdefault((node, symbol), len(children) + 1)
        numbers.append(node)
    return np.array(numbers)
