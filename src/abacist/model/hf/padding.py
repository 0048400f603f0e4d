"""Affine maps padded with zeros, to fit the sizes of a stock architecture."""

import numpy as np
from numpy.typing import DTypeLike

from abacist.model.network import Affine
from abacist.words import Array


def zeros(rows: int, columns: int, dtype: DTypeLike = np.float64) -> Affine[Array]:
    return Affine(np.zeros((rows, columns), dtype), np.zeros(rows, dtype))


def place(affine: Affine[Array], rows: int, columns: int, row: int = 0, column: int = 0) -> Affine[Array]:
    """A larger map that is zero except for `affine`, whose corner is at (row, column)."""
    outputs, inputs = affine.weight.shape
    placed = zeros(rows, columns, affine.weight.dtype)
    placed.weight[row : row + outputs, column : column + inputs] = affine.weight
    placed.bias[row : row + outputs] = affine.bias
    return placed


def add_columns(matrix: Array, count: int) -> Array:
    return np.pad(matrix, ((0, 0), (0, count)))
