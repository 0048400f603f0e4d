"""Keeps test, validation and training words apart, by a hash of each word."""

from collections.abc import Callable
from functools import cache
from typing import Literal

import numpy as np

from abacist.errors import AbacistError
from abacist.words import Array

Split = Literal["test", "validation", "train"]
SPLITS: tuple[Split, ...] = ("test", "validation", "train")
PARTS = 8
"""One part is for tests, one for validation, and the rest for training."""
ATTEMPTS = 40


def fixed_rng(split: Split, *more: int) -> np.random.Generator:
    """Test and validation words are the same for every seed."""
    return np.random.default_rng([2**40, SPLITS.index(split), *more])


def hashes(rows: Array) -> Array:
    """One number for each row. Zeros on the right do not change it."""
    return _mix(rows.astype(np.uint64) @ _multipliers(rows.shape[1]))


def prefix_hashes(rows: Array) -> Array:
    """The hash of each prefix of each row."""
    return _mix((rows.astype(np.uint64) * _multipliers(rows.shape[1])).cumsum(axis=1))


def draw(sample: Callable[[int], Array], split: Split, count: int) -> Array:
    """`count` rows of the split, from a sampler whose rows all have one size."""
    share = (PARTS - 2) / PARTS if split == "train" else 1 / PARTS
    found: list[Array] = []
    for attempt in range(ATTEMPTS):
        missing = count - sum(map(len, found))
        if missing <= 0:
            return np.concatenate(found)[:count]
        # Ask for a little more than should be enough, and for ever more if the split turns out to be rare.
        rows = sample(min(int(missing / share * (1.2 + attempt)) + 4, 16 * count + 512))
        split_of_row = np.minimum(hashes(rows) % PARTS, SPLITS.index("train"))
        found.append(rows[split_of_row == SPLITS.index(split)])
    raise AbacistError(f"the task has too few different words to keep a {split} split apart. Make its words longer.")


@cache
def _multipliers(length: int) -> Array:
    return _mix(np.arange(1, length + 1, dtype=np.uint64))


def _mix(x: Array) -> Array:
    """SplitMix64"""
    x = x + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        x = (x ^ (x >> np.uint64(shift))) * np.uint64(factor)
    return x
