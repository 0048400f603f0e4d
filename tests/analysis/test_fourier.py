"""The fast transform, against the definition."""

import numpy as np
import pytest

from abacist.analysis import fourier


def by_definition(table):
    size = len(table)
    sets, signs = np.arange(size), 1 - 2 * table.astype(int)
    coefficients = (-1.0) ** np.bitwise_count(sets[:, None] & sets) @ signs / size
    flips = [np.mean(table != table[sets ^ (1 << bit)]) for bit in range(size.bit_length() - 1)]
    return coefficients, np.bincount(np.bitwise_count(sets), coefficients**2), flips


@pytest.mark.parametrize("block", [4, 32, 1 << 16])
@pytest.mark.parametrize("length", [1, 3, 9])
def test_the_transform_matches_the_definition(length, block, monkeypatch):
    monkeypatch.setattr(fourier, "_BLOCK", block)
    monkeypatch.setattr(fourier, "_ROW_BITS", block.bit_length() - 1)
    table = np.random.default_rng(length).random(2**length) < 0.4
    coefficients = fourier.transform(table)
    np.testing.assert_equal((coefficients / 2**length, *fourier.summarise(coefficients)), by_definition(table))
