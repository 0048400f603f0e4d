"""The position encodings that are formulas."""

import numpy as np

from abacist.words import Array

BASE = 10_000.0


def turns(positions: Array, width: int) -> tuple[Array, Array]:
    """Cosines and sines, of shape (positions, width / 2). Coordinate i turns with coordinate i + width / 2."""
    angles = positions[:, None] * BASE ** (-np.arange(0, width, 2) / width)
    return np.cos(angles), np.sin(angles)


def sinusoids(positions: Array, width: int) -> Array:
    return np.hstack(turns(positions, width))[:, :width]


def alibi_slopes(heads: int) -> list[float]:
    return [2 ** (-8 * (head + 1) / heads) for head in range(heads)]
