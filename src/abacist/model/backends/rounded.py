"""The backend for the slides' rounded arithmetic, exact for any finite weights.

Values are mantissas: whole numbers, held in floats so that BLAS can sum them. A sum that could outgrow the
float's 24 or 53 bits is done in a wider float, or else in Python's integers.
"""

import math
from dataclasses import dataclass
from decimal import Decimal, localcontext

import numpy as np

from abacist.model.backends.arrays import ArrayBackend, multiply
from abacist.model.model import Rounded
from abacist.model.network import Head
from abacist.words import Array

_SCORE_LIMIT = 100.0
"""Past +-100, exp(score) * value saturates, or floors to 0 or -1, whatever the score is exactly."""
_DOUBT = 1e-13
"""A bound on the relative error of exp(score) * value in float64, for scores within the limit."""


@dataclass(frozen=True)
class _Map:
    """An affine map times 2^shift, which makes it whole. The bias is in units of the mantissa."""

    weight: Array
    bias: Array
    shift: int
    safe: bool
    """Whether sums stay exact in the type of `weight` for every input, and not just for small ones."""


class RoundedBackend(ArrayBackend[_Map]):
    def __init__(self, arithmetic: Rounded) -> None:
        super().__init__()
        self.point = arithmetic.fraction_bits
        self.limit = 1 << (arithmetic.bits - 1)
        self.dtype = np.float32 if arithmetic.bits <= 23 else np.float64

    def from_real(self, x: Array) -> Array:
        return self.saturate(np.floor(np.ldexp(x.astype(np.float64), self.point))).astype(self.dtype)

    def to_real(self, x: Array) -> Array:
        real: Array = np.ldexp(x, -self.point) if self.point else x
        return real

    def saturate(self, x: Array) -> Array:
        return x.clip(-self.limit, self.limit - 1, out=x)

    def plus(self, x: Array, y: Array) -> Array:
        return self.saturate(super().plus(x, y))

    def prepare(self, weight: Array, bias: Array) -> _Map:
        shift = max(_fraction_bits(weight), _fraction_bits(bias) - self.point)
        with np.errstate(over="ignore"):
            whole = np.ldexp(weight.astype(np.float64), shift)
            offset = np.ldexp(bias.astype(np.float64), shift + self.point)[:, None]
            size = np.abs(whole).sum(axis=1, keepdims=True)
            largest = (size * self.limit + np.abs(offset)).max(initial=0)
        if (size + np.abs(offset)).max(initial=0) >= 2**53 or shift > 100:
            return _Map(_integers(weight, shift), _integers(bias, shift + self.point)[:, None], shift, True)
        dtype = self.dtype if largest < 2**24 else np.float64
        return _Map(whole.astype(dtype), offset.astype(dtype), shift, bool(largest < 2**53))

    def apply(self, prepared: _Map, x: Array) -> Array:
        weight, bias = prepared.weight, prepared.bias
        if weight.dtype == object or (
            not prepared.safe and (np.abs(weight) @ np.abs(x).max(axis=1)[:, None] + np.abs(bias)).max() >= 2**53
        ):
            result = (_integers(weight) @ _integers(x) + _integers(bias)) >> prepared.shift
        else:
            result = multiply(weight, x)
            result += bias
            if prepared.shift:
                result = np.floor(np.ldexp(result, -prepared.shift))
        return self.saturate(result).astype(self.dtype, copy=False)

    def mean(self, values: Array, earlier: Array | None, counts: Array) -> tuple[Array, Array]:
        sums = self._running(values, earlier, int(counts[-1]))
        return _floor_divide(sums, counts), sums

    def softmax(self, queries: Array, keys: Array, values: Array, head: Head) -> Array:
        """Positions with equal queries share their running sums, so few distinct queries mean linear time."""
        results = np.empty((len(values), *queries.shape[1:]), self.dtype)
        earlier = keys.shape[2] - queries.shape[2]
        for word in range(queries.shape[1]):
            distinct, group = np.unique(queries[:, word].T, axis=0, return_inverse=True)
            members = np.split(np.argsort(group.ravel(), kind="stable"), np.bincount(group.ravel()).cumsum())
            for query, places in zip(distinct, members[:-1], strict=True):
                seen = earlier + places[-1] + 1
                results[:, word, places] = self._attend(
                    query, keys[:, word, :seen], values[:, word, :seen], earlier + places
                )
        return results

    def weights(self, queries: Array, keys: Array, head: Head) -> Array:
        """Each rounded exp(score) over their sum; uniform where that sum is zero."""
        _, words, length = queries.shape
        weights = np.zeros((words, length, keys.shape[2]))
        for word, row in np.ndindex(words, length):
            seen = keys.shape[2] - length + row + 1
            unit = np.full((1, seen), float(1 << self.point))
            terms = self.terms(queries[:, word, row], keys[:, word, :seen], unit)[0]
            weights[word, row, :seen] = terms / terms.sum() if terms.any() else 1 / seen
        return weights

    def _attend(self, query: Array, keys: Array, values: Array, places: Array) -> Array:
        """rd(sum of rd(exp(s) v) / sum of rd(exp(s))) at `places`, or the plain mean where that is 0 / 0."""
        seen = values.shape[1]
        terms = self.terms(query, keys, np.vstack((values, np.full(seen, float(1 << self.point)))))
        sums = self._running(terms, None, seen << self.point)[:, places]
        numerators, denominators = sums[:-1] * (1 << self.point), sums[-1]
        if (empty := denominators == 0).any():
            numerators[:, empty] = self._running(values, None, seen)[:, places[empty]]
            denominators[empty] = places[empty] + 1
        return self.saturate(_floor_divide(numerators, denominators))

    def terms(self, query: Array, keys: Array, values: Array) -> Array:
        """rd(exp(query . key) * value) for each column."""
        if len(query) * self.limit**2 < 2**53:
            scores = query.astype(np.float64) @ keys
        else:
            scores = _integers(query) @ _integers(keys)
        real = np.ldexp(scores.astype(np.float64), -2 * self.point).clip(-_SCORE_LIMIT, _SCORE_LIMIT)
        products = np.exp(real) * values
        terms: Array = np.floor(products)
        size = np.abs(products)
        doubtful = (np.abs(products - np.rint(products)) < _DOUBT * size) & (size < 2 * self.limit) & (real != 0)
        for row, column in np.argwhere(doubtful):
            terms[row, column] = _floor_exp(int(scores[column]), 2 * self.point, int(values[row, column]))
        return self.saturate(terms)

    def _running(self, terms: Array, earlier: Array | None, most: int) -> Array:
        """Exact running sums along the last axis, of at most `most` mantissas."""
        sums = terms.astype(np.int64)
        if most * self.limit >= 2**52:
            sums = sums.astype(object)
        if earlier is not None:
            sums[..., :1] += earlier
        return np.cumsum(sums, axis=-1, out=sums)


def _floor_divide(numerators: Array, denominators: Array) -> Array:
    """Below 2^52, float division never rounds a quotient up to the next whole number."""
    if numerators.dtype == object:
        quotients: Array = numerators // _integers(denominators)
        return quotients
    quotients = numerators / denominators
    np.floor(quotients, out=quotients)
    return quotients


def _floor_exp(score: int, point: int, value: int) -> int:
    """floor(exp(score / 2^point) * value). The product is irrational, so enough digits always decide."""
    digits = 60
    while True:
        with localcontext(prec=digits):
            product = (Decimal(score) / (1 << point)).exp() * value
            error = abs(product).scaleb(6 - digits)
            if math.floor(product - error) == math.floor(product + error):
                return math.floor(product)
        digits *= 2


def _fraction_bits(x: Array) -> int:
    """The fewest doublings that make every entry whole."""
    broken = x[x != np.floor(x)]
    return max((value.as_integer_ratio()[1].bit_length() - 1 for value in set(broken.tolist())), default=0)


def _integers(x: Array, shift: int = 0) -> Array:
    """x * 2^shift, which must be whole, as Python's integers."""
    if x.dtype == object:
        return x
    if not shift and np.abs(x).max(initial=0) < 2**62:
        return x.astype(np.int64).astype(object)
    ratios = (value.as_integer_ratio() for value in x.ravel().tolist())
    return np.array([(top << shift) // bottom for top, bottom in ratios], object).reshape(x.shape)
