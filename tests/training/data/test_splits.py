"""Splits by hash."""

import numpy as np

from abacist.training.data import splits


def test_splits_are_disjoint():
    rng = np.random.default_rng(0)
    drawn = [splits.draw(lambda n: rng.integers(2, size=(n, 8)), split, 3000) for split in splits.SPLITS]
    sets = [set(map(bytes, rows)) for rows in drawn]
    assert sum(map(len, sets)) == len(set.union(*sets)) == 256
