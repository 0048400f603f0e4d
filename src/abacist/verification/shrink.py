"""Makes a word shorter while it keeps a property."""

from collections.abc import Callable, Iterator
from itertools import combinations, islice

import numpy as np

from abacist.words import Array, Words, runs_of

_BATCH = 1 << 18


def shrink(word: Array, shortest: Callable[[Words], Array | None], positions: int) -> Array:
    """`shortest` gives the shortest word or prefix of a batch with the property. About `positions` are tried."""
    size = len(word) // 2  # how much to take out at once
    while size and positions > 0:
        count = max(8, min(_BATCH, positions // 8) // len(word))
        batch = Words.join(islice(_candidates(word, size), count))
        positions -= len(batch.ids)
        found = shortest(batch)
        if found is None:
            size //= 2
        else:
            word = found
            size = min(2 * size, max(1, len(word) // 2), len(word))
    return word


def _candidates(word: Array, size: int) -> Iterator[Array]:
    """Words with about `size` symbols fewer. Balanced deletions come first, since they keep equal counts equal."""
    symbols, runs = runs_of(word)
    if (runs > size).any():
        yield np.repeat(symbols, np.where(runs > size, runs - size, runs))
    places = [np.flatnonzero(word == symbol) for symbol in np.unique(word)[:6]]
    for number in range(len(places), 0, -1):
        for chosen in combinations(places, number):
            yield np.delete(word, np.concatenate([where[:size] for where in chosen]))
            yield np.delete(word, np.concatenate([where[-size:] for where in chosen]))
    for start in range(0, len(word), size):
        yield np.delete(word, slice(start, start + size))
    for first, second in combinations(range(0, len(word), size), 2):
        yield np.delete(word, np.r_[first : first + size, second : min(second + size, len(word))])
