"""The Walsh-Hadamard transform of a truth table, and the weights and influences that follow from it.

A word is a point of {-1, 1}^n, and a result is -1 for true. The index of a coefficient has a bit for each position in
its set S.
"""

from typing import NamedTuple

import numpy as np

from abacist.words import Array

_BLOCK = 1 << 16
"""How many numbers are transformed together, so that they stay in the processor's cache."""
_RADIX = 1 << 4
"""The size of the Hadamard matrix in each product."""
_ROW_BITS = 14
"""Squares are summed in rows of 2^14."""


class Summary(NamedTuple):
    weights: Array
    """For each level k, the sum of f(S)^2 over the sets of size k."""
    influences: Array
    """For each position, the sum of f(S)^2 over the sets that hold it."""


def transform(table: Array) -> Array:
    """2^n times each coefficient.

    The transform acts on each bit of the index separately. So with the table as a matrix, it is the transform of each
    row and then of each column. Sums of 2^k signs are even, so float32 is exact up to n = 25.
    """
    length = len(table).bit_length() - 1
    row_size = min(len(table), _BLOCK)
    matrix = np.empty((len(table) // row_size, row_size), np.float32 if length <= 25 else np.float64)
    for row, truths in zip(matrix, table.reshape(matrix.shape), strict=True):
        signs = 1 - 2 * truths.view(np.int8)
        row[:] = _transform_first_axis(signs.astype(matrix.dtype), row_size)
    rows = len(matrix)
    if rows > 1:
        step = max(1, _BLOCK // rows)
        for start in range(0, row_size, step):
            columns = matrix[:, start : start + step]
            columns[:] = _transform_first_axis(columns.ravel(), rows).reshape(-1, rows).T
    return matrix.ravel()


def _transform_first_axis(x: Array, size: int) -> Array:
    """For a flattened matrix with `size` rows, the transform of each column, transposed and flattened.

    Each product transforms the highest bits of the index, and moves them to the lowest place.
    """
    while size > 1:
        part = min(size, _RADIX)
        parities = np.bitwise_count(np.arange(part)[:, None] & np.arange(part)) % 2
        hadamard = 1 - 2 * parities.astype(x.dtype)
        x = (x.reshape(part, -1).T @ hadamard).ravel()
        size //= part
    return x


def summarise(coefficients: Array) -> Summary:
    """From what `transform` gives. The squares are whole and add up to at most 2^52, so their sums are exact.

    An index is split into its low bits, which give a column, and its high bits, which give a row.
    """
    length = len(coefficients).bit_length() - 1
    low_bits = min(length, _ROW_BITS)
    high_bits = length - low_bits
    by_high_level = np.zeros((high_bits + 1, 2**low_bits))
    row_sums = np.empty(2**high_bits)
    for index, row in enumerate(coefficients.reshape(-1, 2**low_bits)):
        squares = np.square(row, dtype=np.float64)
        by_high_level[index.bit_count()] += squares
        row_sums[index] = squares.sum()
    levels = np.arange(high_bits + 1)[:, None] + np.bitwise_count(np.arange(2**low_bits))
    weights = np.bincount(levels.ravel(), by_high_level.ravel())
    influences = np.array([*_sums_by_bit(by_high_level.sum(axis=0)), *_sums_by_bit(row_sums)])
    return Summary(weights / 4.0**length, influences / 4.0**length)


def _sums_by_bit(x: Array) -> list[float]:
    """For each bit, the sum of the entries in whose index it is set."""
    return [x.reshape(-1, 2, 2**bit)[:, 1].sum() for bit in range(len(x).bit_length() - 1)]
