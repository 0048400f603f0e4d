"""Words with a label at some of their positions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from abacist.words import Array

UNLABELLED = -1


@dataclass(frozen=True, eq=False)
class Labelled:
    tokens: Array
    """(words, positions): BOS, then ids from 1, then 0 after the end of the word."""
    labels: Array
    """Of the same shape: 0, 1 or UNLABELLED."""

    @classmethod
    def of(cls, rows: Array, labels: Array, start: Array | int) -> "Labelled":
        """From padded rows without BOS. `start` is the label of the empty prefix."""
        shape = len(rows), rows.shape[1] + 1
        made = cls(np.zeros(shape, rows.dtype), np.zeros(shape, np.int8))
        made.tokens[:, 1:] = rows
        made.labels[:, 1:] = labels
        made.labels[:, 0] = start
        return made

    def __len__(self) -> int:
        return len(self.tokens)

    def __getitem__(self, rows: Array) -> "Labelled":
        size = self.lengths[rows].max(initial=0) + 1
        return Labelled(self.tokens[rows, :size], self.labels[rows, :size])

    @cached_property
    def lengths(self) -> Array:
        return np.asarray(np.count_nonzero(self.tokens, axis=1))

    @cached_property
    def final(self) -> Array:
        """The label of each whole word."""
        return self.labels[np.arange(len(self)), self.lengths]
