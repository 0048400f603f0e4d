"""The Fourier spectrum of a source on words of one length over two symbols.

A word is a point of {-1, 1}^n and a result is -1 for true. The average sensitivity is the sum of |S| f(S)^2, with no
factor 4. In a truth table, the first symbol is the lowest bit of the index.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from abacist.errors import AbacistError
from abacist.logic.evaluator import Evaluator
from abacist.results import Kind
from abacist.sources import Source
from abacist.sources.abilities import IsProgram
from abacist.words import Alphabet, Array, Words

MAX_EXACT, MAX_LENGTH = 26, 1_024
MAX_SAMPLES = 100_000_000
_RADIX, _BLOCK = 4, 1 << 16
_Z = 1.96

Interval = tuple[float, float]


@dataclass(frozen=True, repr=False)
class Spectrum:
    source: str
    length: int
    symbols: tuple[str, ...]
    exact: bool
    weights: list[float]
    """By level, from 0 to the length. They add up to 1."""
    influences: list[float]
    """For each position, the chance that flipping it changes the result."""
    average_sensitivity: float
    samples: int | None = None
    weights_interval: list[Interval] | None = None
    """For sampled figures, 95% intervals."""
    influences_interval: list[Interval] | None = None
    average_sensitivity_interval: Interval | None = None

    def __repr__(self) -> str:
        def bars(values: list[float], intervals: list[Interval] | None, first: int) -> list[str]:
            ranges = [f"  [{low:.4f}, {high:.4f}]" for low, high in intervals or []] or [""] * len(values)
            rows = enumerate(zip(values, ranges, strict=True), first)
            return [f"{i:>8}  {value:.6f}{span}  {'#' * round(40 * value)}".rstrip() for i, (value, span) in rows]

        span = self.average_sensitivity_interval
        method = "exact" if self.exact else f"from {self.samples:,} sampled words, with 95% intervals"
        return "\n".join(
            [
                f"{self.source} on words of length {self.length} over {' '.join(self.symbols)}: {method}",
                f"average sensitivity {self.average_sensitivity:.6g}"
                + (f" [{span[0]:.4g}, {span[1]:.4g}]" if span else ""),
                *("", "   level  weight", *bars(self.weights, self.weights_interval, 0)),
                *("", "position  influence", *bars(self.influences, self.influences_interval, 0)),
            ]
        )


class Cube:
    """A source as a Boolean function of `length` bits."""

    def __init__(self, source: Source, length: int | None, symbols: Alphabet | None = None) -> None:
        domain, own = source.domain, source.domain.alphabet
        if length is None and domain.min_length != domain.max_length:
            raise AbacistError(f"{source.name} reads words of many lengths. Choose one with --length.")
        self.source, self.length = source, domain.min_length if length is None else length
        if not 1 <= self.length <= MAX_LENGTH:
            raise AbacistError(f"the length must be between 1 and {MAX_LENGTH:,}.")
        if not domain.min_length <= self.length <= (domain.max_length or MAX_LENGTH):
            raise AbacistError(source.wrong_length(self.length))
        self.symbols = symbols.symbols if symbols else own.symbols if len(own.symbols) > 1 else own.tokens[1:]
        if source.kind is not Kind.TRUTH or len(self.symbols) != 2:
            raise AbacistError(
                f"a spectrum needs true or false on two symbols. {source.name} "
                + (
                    f"gives {source.kind.value}."
                    if source.kind is not Kind.TRUTH
                    else f"reads {own}: choose two with --alphabet."
                )
            )
        self.ids = own.encode([self.symbols])[0]

    def __call__(self, bits: Array) -> Array:
        results = self.source.final_values(Words.from_rows(self.ids.take(bits)))
        if results.dtype == object and (results == "running").any():
            raise AbacistError(f"{self.source.name} does not halt on every word within its limit of steps.")
        return np.asarray(results == True, bool)  # noqa: E712

    def points(self, start: int, stop: int) -> Array:
        indices = np.arange(start, stop, dtype="<u4").view(np.uint8).reshape(-1, 4)
        return np.unpackbits(indices, axis=1, count=self.length, bitorder="little")

    def table(self, tell: Callable[[int], None]) -> Array:
        source, size = self.source, 2**self.length
        if isinstance(source, IsProgram) and not source.program.looks_ahead:
            return Evaluator([source.program.result], source.program.alphabet).all_words(self.ids, self.length)
        table = np.empty(size, bool)
        for start in range(0, size, _BLOCK):
            table[start : start + _BLOCK] = self(self.points(start, min(size, start + _BLOCK)))
            tell(start)
        return table


def exact(cube: Cube, tell: Callable[[int], None] = lambda words: None) -> Spectrum:
    weights, influences = summarise(transform(cube.table(tell)))
    return Spectrum(
        cube.source.name,
        cube.length,
        cube.symbols,
        True,
        weights.tolist(),
        influences.tolist(),
        float(influences.sum()),
    )


def transform(table: Array) -> Array:
    """2^n times each coefficient. The Walsh-Hadamard transform runs as small matrix products, in place.

    The first rounds stay inside blocks that fit the cache. Sums of 2^k signs are even, so float32 is exact to n = 25.
    """
    length = len(table).bit_length() - 1
    values, low = np.empty(len(table), np.float32 if length <= 25 else np.float64), min(len(table), _BLOCK)
    for block, signs in zip(values.reshape(-1, low), table.reshape(-1, low), strict=True):
        block[:] = _butterflies((1 - 2 * signs.view(np.int8)).astype(values.dtype), low)
    rows = values.reshape(-1, low)
    step = max(1, _BLOCK // len(rows))
    for start in range(0, low if len(rows) > 1 else 0, step):
        rows[:, start : start + step] = (
            _butterflies(rows[:, start : start + step].ravel(), len(rows)).reshape(-1, len(rows)).T
        )
    return values


def _butterflies(x: Array, size: int) -> Array:
    """Transforms the leading axis, of this size, which ends up last."""
    while size > 1:
        part = min(size, 2**_RADIX)
        signs = np.bitwise_count(np.arange(part)[:, None] & np.arange(part)) % 2
        x, size = (x.reshape(part, -1).T @ (1 - 2 * signs.astype(x.dtype))).ravel(), size // part
    return x


def summarise(coefficients: Array) -> tuple[Array, Array]:
    """Weights by level and influences. The squares are whole and add up to at most 2^52, so the sums are exact."""
    length = len(coefficients).bit_length() - 1
    low = min(length, 14)
    levels, rows = np.bitwise_count(np.arange(2**low)), coefficients.reshape(-1, 2**low)
    by_level, totals = np.zeros((length - low + 1, 2**low)), np.empty(len(rows))
    for index, row in enumerate(rows):
        squares = np.square(row, dtype=np.float64)
        by_level[index.bit_count()] += squares
        totals[index] = squares.sum()
    weights = np.bincount((np.arange(len(by_level))[:, None] + levels).ravel(), by_level.ravel())
    parts = (by_level.sum(axis=0), low), (totals, length - low)
    influences = np.array([sums.reshape(-1, 2, 2**bit)[:, 1].sum() for sums, bits in parts for bit in range(bits)])
    return weights / 4.0**length, influences / 4.0**length


def sampled(
    cube: Cube, samples: int, rng: "np.random.Generator", tell: Callable[[int], None] = lambda words: None
) -> Spectrum:
    """From walks that start at a random word and flip each position once, in a random order."""
    n, walks = cube.length, max(30, samples // (cube.length + 1))
    agreement, flips, step = np.empty((walks, n + 1)), np.empty((walks, n), bool), max(1, 2**22 // n**2)
    for start in range(0, walks, step):
        count = min(step, walks - start)
        times = rng.permuted(np.tile(np.arange(n), (count, 1)), axis=1)  # when each position flips
        bits = rng.integers(2, size=(count, 1, n), dtype=np.uint8) ^ (times[:, None] < np.arange(n + 1)[:, None])
        signs = 1.0 - 2 * cube(bits.reshape(-1, n)).reshape(count, n + 1)
        flips[start : start + count] = np.take_along_axis(signs[:, 1:] != signs[:, :-1], times, axis=1)
        lagged = np.fft.irfft(np.abs(np.fft.rfft(signs, 2 * n + 2)) ** 2)[:, : n + 1].round()
        agreement[start : start + count] = lagged / np.arange(n + 1, 0, -1)
        tell(start * (n + 1))
    sensitivity, bounds = _mean(flips.sum(axis=1, keepdims=True), 1, n)
    influences, spans = _mean(flips, 1, 1)
    weights, intervals = _levels(agreement, bounds[0])
    figures = weights, influences.tolist(), float(sensitivity[0]), walks * (n + 1), intervals, spans, bounds[0]
    return Spectrum(cube.source.name, n, cube.symbols, False, *figures)


def _mean(draws: Array, unseen: Array | float, most: float) -> tuple[Array, list[Interval]]:
    """Column means and their intervals. `unseen` is the size of a rare event that the draws may have missed."""
    mean = draws.mean(axis=0)
    error = _Z * np.hypot(draws.std(axis=0, ddof=1) / len(draws) ** 0.5, _Z * unseen / len(draws))
    return mean, list(zip((mean - error).clip(0, most).tolist(), (mean + error).clip(0, most).tolist(), strict=True))


def _levels(agreement: Array, sensitivity: Interval) -> tuple[list[float], list[Interval]]:
    """The mean of f(x) f(y) at distance d is the sum over k of W_k K_k(d) / C(n, k), for Krawtchouk's K.

    Inverting that gives the intervals. In the middle levels it amplifies noise past use, and only the bounds from the
    total and from the sensitivity are left. The estimates are the most likely weights that are positive and add up to
    1.
    """
    n = agreement.shape[1] - 1
    distances, table = np.arange(n + 1).astype(object), [np.zeros(n + 1, object), np.ones(n + 1, object)]
    for k in range(n):
        table.append(((n - 2 * distances) * table[-1] - (n - k + 1) * table[-2]) // (k + 1))
    exact_table = np.array(table[1:])
    inverse = (exact_table * exact_table[:, 0] / 2**n).astype(float).clip(-1e100, 1e100)
    low, high = np.array(_mean(agreement @ inverse.T, 2 * np.abs(inverse).max(axis=1), 1)[1]).T
    noisy = 2 * _Z**2 * np.abs(inverse).max(axis=1) / len(agreement) > 0.5
    low[noisy], high[noisy], levels = 0, 1, np.arange(n + 1)
    caps = (
        1 - low.sum() + low,
        sensitivity[1] / np.maximum(levels, 1e-9),
        (n - sensitivity[0] + 1e-9) / np.maximum(n - levels, 1e-9),
    )
    high = np.maximum(low, np.min([high, *caps], axis=0))

    odd, differ = (1 - (exact_table / exact_table[:, :1]).astype(float)) / 2, (1 - agreement.mean(axis=0)) / 2
    weights, pairs = np.full(n + 1, 1 / (n + 1)), np.arange(n + 1, 0, -1) / ((n + 1) * (n + 2) / 2)
    outcomes, seen = np.hstack((odd, 1 - odd)), np.append(pairs * differ, pairs * (1 - differ))
    for _ in range(max(500, min(20_000, 100_000_000 // n**2))):  # expectation-maximisation
        weights *= outcomes @ (seen / np.maximum(weights @ outcomes, 1e-100))
    return weights.tolist(), list(
        zip(np.minimum(low, weights).tolist(), np.maximum(high, weights).tolist(), strict=True)
    )
