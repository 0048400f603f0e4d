"""Position encodings: the vectors that are added to the input, rotary angles, and the slopes of ALiBi."""

from collections.abc import Callable
from typing import Protocol, Self, TypeVar

import numpy as np

from abacist.errors import AbacistError
from abacist.model.network import Periodic, Polynomial, Positions, Table
from abacist.words import Array

BASE = 10_000.0


class Matrix(Protocol):
    """What a NumPy array and a torch tensor have in common."""

    def __len__(self) -> int: ...

    def __getitem__(self, index: slice | tuple[Array, Array], /) -> Self: ...

    def __matmul__(self, other: Self, /) -> Self: ...


M = TypeVar("M", bound=Matrix)


def encode_positions(encoding: Positions[M], positions: range, width: int, from_array: Callable[[Array], M]) -> M:
    """The vector of each position, of shape (positions, width). `from_array` makes a tensor like the weights."""
    if isinstance(encoding, Table):
        if positions.stop > len(encoding.rows):
            raise AbacistError(f"the model has a table of {len(encoding.rows):,} positions, and this input needs more.")
        return encoding.rows[positions.start : positions.stop]
    places = np.arange(positions.start, positions.stop)
    if isinstance(encoding, Periodic):
        return encoding.rows[places[:, None] % encoding.periods, np.arange(width)]
    if isinstance(encoding, Polynomial):
        powers = np.tile(places[:, None], len(encoding.rows)).cumprod(axis=1, dtype=np.float64)
        return from_array(powers) @ encoding.rows
    return from_array(sinusoids(places, width))


def turns(positions: Array, width: int) -> tuple[Array, Array]:
    """Cosines and sines, of shape (positions, width / 2). Coordinate i turns with coordinate i + width / 2."""
    angles = positions[:, None] * BASE ** (-np.arange(0, width, 2) / width)
    return np.cos(angles), np.sin(angles)


def sinusoids(positions: Array, width: int) -> Array:
    return np.hstack(turns(positions, width))[:, :width]


def alibi_slopes(heads: int) -> list[float]:
    return [2 ** (-8 * (head + 1) / heads) for head in range(heads)]
