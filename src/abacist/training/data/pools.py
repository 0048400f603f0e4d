"""Splitting a fixed set of labelled words, and finding where two such sets meet."""

from collections.abc import Iterator, Sequence

import numpy as np

from abacist.errors import AbacistError
from abacist.tasks.labelled_words import UNLABELLED, Labelled
from abacist.training.data import splits
from abacist.words import Array

CHUNK = 2**22
"""About how many prefixes are hashed at a time."""


def hold_out(words: Labelled, held: Sequence[splits.Split], origin: str) -> dict[splits.Split, Labelled]:
    """An eighth of the distinct words of each class for each split in `held`, and the rest for training."""
    keys = splits.hashes(words.tokens)
    parts = np.zeros(len(words), np.intp)
    for label in np.unique(words.final):
        in_class = words.final == label
        distinct, rank = np.unique(keys[in_class], return_inverse=True)
        if len(distinct) <= len(held):
            raise AbacistError(
                f"{origin}: fewer than {len(held) + 1} different words are labelled {label}, which is too few to keep "
                f"{', '.join(held)} and training words apart."
            )
        eighth = max(1, len(distinct) // splits.PARTS)
        parts[in_class] = np.minimum(rank // eighth, len(held))
    names: list[splits.Split] = [*held, "train"]
    return {split: by_length(words[np.flatnonzero(parts == index)]) for index, split in enumerate(names)}


def by_length(words: Labelled) -> Labelled:
    return words[np.argsort(words.lengths, kind="stable")]


def balanced(words: Labelled, rng: np.random.Generator) -> Labelled:
    """The same words with the smaller class repeated up to the size of the larger."""
    classes = [rng.permutation(np.flatnonzero(words.final == label)) for label in (0, 1)]
    size = max(map(len, classes))
    return words[np.sort(np.concatenate([np.resize(rows, size) for rows in classes]))]


def without_labels_of(words: Labelled, hidden: Sequence[Labelled]) -> Labelled:
    """`words`, without the label of any prefix that is itself one of the `hidden` words."""
    if not hidden:
        return words
    keys = np.concatenate([splits.hashes(part.tokens) for part in hidden])
    leaks = np.vstack([np.isin(splits.prefix_hashes(words.tokens[rows]), keys) for rows in _chunks(words)])
    return Labelled(words.tokens, np.where(leaks, UNLABELLED, words.labels).astype(np.int8))


def labelled_in(words: Labelled, taught: Labelled) -> Array:
    """Which of `words` have a label in `taught`, as a word or as a prefix of one."""
    keys = splits.hashes(words.tokens)
    found = np.zeros(len(words), bool)
    for rows in _chunks(taught):
        prefixes = splits.prefix_hashes(taught.tokens[rows])
        found |= np.isin(keys, prefixes[taught.labels[rows] != UNLABELLED])
    return found


def _chunks(words: Labelled) -> Iterator[slice]:
    size = max(1, CHUNK // words.tokens.shape[1])
    return (slice(start, start + size) for start in range(0, len(words), size))
