"""Random words of L_k: k alternating blocks, none of them empty."""

import numpy as np

from abacist.words import Array


def sample_blocks(rng: "np.random.Generator", blocks: int, lengths: range, count: int) -> Array:
    """The number of each position's block, from 1, with 0 after the end of the word.

    The length is uniform, and the cuts are a uniform subset of the gaps between positions.
    """
    inside = np.arange(lengths[-1]) < rng.integers(lengths.start, lengths.stop, size=(count, 1))
    # Blocks start at the positions with the least random keys: always at the first, and never past the end.
    keys = np.where(inside, rng.random(inside.shape), 2)
    keys[:, 0] = -1
    starts = keys <= np.partition(keys, blocks - 1, axis=1)[:, blocks - 1, None]
    numbers: Array = np.where(inside, starts.cumsum(axis=1, dtype=np.int16), 0)
    return numbers
