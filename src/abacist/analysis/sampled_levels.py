"""Estimates of a spectrum from random walks, for words that are too long to list.

A walk starts at a random word and flips each position once, in a random order. So each of its steps is a random edge
of the cube, and two of its words that lie d steps apart are a random pair at distance d.

The mean of f(x) f(y) over such pairs is the sum over levels k of W_k K_k(d) / C(n, k), for the weights W and the
Krawtchouk polynomials K. That is a linear system for the weights.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from abacist.analysis.cube import Cube
from abacist.words import Array

Interval = tuple[float, float]

_Z = 1.96
"""A 95% interval reaches this many standard deviations to each side."""
_BITS_AT_ONCE = 1 << 22


@dataclass(frozen=True, eq=False)
class Estimates:
    """Some figures, each with the ends of its 95% interval."""

    values: Array
    low: Array
    high: Array

    def intervals(self) -> list[Interval]:
        return list(zip(self.low.tolist(), self.high.tolist(), strict=True))


@dataclass(frozen=True, eq=False)
class Walks:
    """What some walks found, with a row for each."""

    changed: Array
    """For each position, whether flipping it changed the result."""
    agreement: Array
    """For each distance from 0 to n, the mean of f(x) f(y) over the walk's pairs at that distance."""

    def influences(self) -> Estimates:
        return _column_means(self.changed, unseen=1, most=1)

    def average_sensitivity(self) -> Estimates:
        """One figure."""
        return _column_means(self.changed.sum(axis=1, keepdims=True), unseen=1, most=self.changed.shape[1])

    def weights(self) -> Estimates:
        """The weight at each level."""
        polynomials = _krawtchouk(self.changed.shape[1])
        low, high = _weight_bounds(self.agreement, polynomials, self.average_sensitivity())
        likeliest = _likeliest_weights(self.agreement, polynomials)
        return Estimates(likeliest, np.minimum(low, likeliest), np.maximum(high, likeliest))


def walk(cube: Cube, count: int, rng: "np.random.Generator", on_progress: Callable[[int], None]) -> Walks:
    """Take `count` walks. `on_progress` is called now and then with the number of words so far."""
    n = cube.length
    changed = np.empty((count, n), bool)
    agreement = np.empty((count, n + 1))
    step = max(1, _BITS_AT_ONCE // n**2)
    for start in range(0, count, step):
        stop = min(count, start + step)
        walks = stop - start
        flip_times = rng.permuted(np.tile(np.arange(n), (walks, 1)), axis=1)
        first_words = rng.integers(2, size=(walks, 1, n), dtype=np.uint8)
        flipped = flip_times[:, None] < np.arange(n + 1)[:, None]  # (walks, times, positions)
        accepted = cube((first_words ^ flipped).reshape(-1, n)).reshape(walks, n + 1)
        changed[start:stop] = np.take_along_axis(accepted[:, 1:] != accepted[:, :-1], flip_times, axis=1)
        agreement[start:stop] = _autocorrelation(np.where(accepted, -1.0, 1.0))
        on_progress(stop * (n + 1))
    return Walks(changed, agreement)


def _autocorrelation(signs: Array) -> Array:
    """For each row and each distance, the mean product of two signs that lie so far apart."""
    length = signs.shape[1]
    power = np.abs(np.fft.rfft(signs, 2 * length)) ** 2
    sums = np.fft.irfft(power)[:, :length].round()
    pairs = np.arange(length, 0, -1)
    means: Array = sums / pairs
    return means


def _column_means(draws: Array, unseen: Array | float, most: float) -> Estimates:
    """For figures from 0 to `most`. `unseen` is the size of a rare event that the draws may have missed."""
    means = draws.mean(axis=0)
    standard_errors = draws.std(axis=0, ddof=1) / len(draws) ** 0.5
    margins = _Z * np.hypot(standard_errors, _Z * unseen / len(draws))
    return Estimates(means, (means - margins).clip(0, most), (means + margins).clip(0, most))


def _krawtchouk(n: int) -> Array:
    """K_k(d) at row k and column d, in Python's integers. The first column is C(n, k)."""
    distances = np.arange(n + 1).astype(object)
    rows = [np.zeros(n + 1, object), np.ones(n + 1, object)]  # K_-1 and K_0
    for k in range(n):
        rows.append(((n - 2 * distances) * rows[-1] - (n - k + 1) * rows[-2]) // (k + 1))
    return np.array(rows[1:])


def _weight_bounds(agreement: Array, polynomials: Array, sensitivity: Estimates) -> tuple[Array, Array]:
    """The low and the high end of each weight's interval, from the inverse of the linear system.

    In the middle levels the inverse amplifies noise past all use. There only two facts bound the weights: they add up
    to 1, and their mean level is the average sensitivity.
    """
    n = len(polynomials) - 1
    inverse = (polynomials * polynomials[:, 0] / 2**n).astype(float).clip(-1e100, 1e100)
    amplification = np.abs(inverse).max(axis=1)
    solved = _column_means(agreement @ inverse.T, unseen=2 * amplification, most=1)
    too_noisy = 2 * _Z**2 * amplification / len(agreement) > 0.5
    low = np.where(too_noisy, 0, solved.low)
    high = np.where(too_noisy, 1, solved.high)

    levels = np.arange(n + 1)
    tiny = 1e-9  # in place of a zero divisor, at the first level and the last
    left_by_the_others = 1 - low.sum() + low
    by_markov = sensitivity.high / np.maximum(levels, tiny)
    by_markov_from_the_top = (n - sensitivity.low + tiny) / np.maximum(n - levels, tiny)
    high = np.min([high, left_by_the_others, by_markov, by_markov_from_the_top], axis=0)
    return low, np.maximum(low, high)


def _likeliest_weights(agreement: Array, polynomials: Array) -> Array:
    """The most likely weights that are positive and add up to 1, by expectation-maximisation.

    Read the weights as the chances of a hidden level. Given the level, a pair at each distance differs with a known
    chance. An outcome is a distance, and whether the pair differs.
    """
    n = len(polynomials) - 1
    differs_by_level = (1 - (polynomials / polynomials[:, :1]).astype(float)) / 2
    outcomes_by_level = np.hstack((differs_by_level, 1 - differs_by_level))
    differs = (1 - agreement.mean(axis=0)) / 2
    share_of_pairs = np.arange(n + 1, 0, -1) / ((n + 1) * (n + 2) / 2)
    observed = np.append(share_of_pairs * differs, share_of_pairs * (1 - differs))
    weights = np.full(n + 1, 1 / (n + 1))
    rounds = max(500, min(20_000, 100_000_000 // n**2))
    for _ in range(rounds):
        expected = np.maximum(weights @ outcomes_by_level, 1e-100)
        weights *= outcomes_by_level @ (observed / expected)
    return weights
