"""The backend for the slides' rounded arithmetic, exact for any finite weights.

Values are mantissas: whole numbers, held in floats so that BLAS can sum them. A sum that could outgrow the
float's 24 or 53 bits is done in a wider float, or else in Python's integers.
"""

import math
from dataclasses import dataclass
from decimal import Decimal, localcontext
from functools import partial

import numpy as np

from abacist.model.backends.arrays import ArrayBackend, PreparedMap, multiply
from abacist.model.backends.rounded_attention import RoundedAttention
from abacist.model.features import ROUNDED_FEATURES
from abacist.model.model import Rounded
from abacist.model.network import Bidirectional, Head
from abacist.words import Array

_SCORE_LIMIT = 100.0
"""Past +-100, exp(score) * value saturates, or floors to 0 or -1, whatever the score is exactly."""
_DOUBT = 1e-13
"""A bound on the relative error of exp(score) * value in float64, for scores within the limit."""


@dataclass(frozen=True)
class _WholeMap:
    """An affine map times 2^shift, which makes it whole. The bias is in units of the mantissa."""

    weight: Array
    bias: Array
    shift: int
    always_exact: bool
    """Whether sums stay exact in the type of `weight` for every input, and not just for small ones."""

    def is_exact_in_floats(self, x: Array) -> bool:
        if self.weight.dtype == object:
            return False
        if self.always_exact:
            return True
        largest_sums = np.abs(self.weight) @ np.abs(x).max(axis=1)[:, None] + np.abs(self.bias)
        return bool(largest_sums.max() < 2**53)


class RoundedBackend(ArrayBackend):
    features = ROUNDED_FEATURES

    def __init__(self, arithmetic: Rounded) -> None:
        super().__init__()
        self.name = str(arithmetic)
        self.attention = RoundedAttention.of(arithmetic)
        self.point = arithmetic.fraction_bits
        self.limit = self.attention.limit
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

    def prepare(self, weight: Array, bias: Array) -> PreparedMap:
        return partial(self._apply, self._whole_map(weight, bias))

    def _whole_map(self, weight: Array, bias: Array) -> _WholeMap:
        """The map in the narrowest type that holds its sums."""
        shift = max(_fraction_bits(weight), _fraction_bits(bias) - self.point)
        with np.errstate(over="ignore"):
            whole_weight = np.ldexp(weight.astype(np.float64), shift)
            whole_bias = np.ldexp(bias.astype(np.float64), shift + self.point)[:, None]
            row_sizes = np.abs(whole_weight).sum(axis=1, keepdims=True)
            largest_sum = (row_sizes * self.limit + np.abs(whole_bias)).max(initial=0)
        largest_sum_of_ones = (row_sizes + np.abs(whole_bias)).max(initial=0)
        if largest_sum_of_ones >= 2**53 or shift > 100:
            return _WholeMap(_integers(weight, shift), _integers(bias, shift + self.point)[:, None], shift, True)
        dtype = self.dtype if largest_sum < 2**24 else np.float64
        return _WholeMap(whole_weight.astype(dtype), whole_bias.astype(dtype), shift, bool(largest_sum < 2**53))

    def _apply(self, affine: _WholeMap, x: Array) -> Array:
        if affine.is_exact_in_floats(x):
            result = multiply(affine.weight, x)
            result += affine.bias
            if affine.shift:
                result = np.floor(np.ldexp(result, -affine.shift))
        else:
            result = (_integers(affine.weight) @ _integers(x) + _integers(affine.bias)) >> affine.shift
        return self.saturate(result).astype(self.dtype, copy=False)

    def mean(self, values: Array, earlier: Array | None, counts: Array) -> tuple[Array, Array]:
        sums = self._running_sums(values, earlier, int(counts[-1]))
        return _floor_divide(sums, counts), sums

    def softmax(self, queries: Array, keys: Array, values: Array, head: Head, lengths: Array | None = None) -> Array:
        """Positions with equal queries share their running sums, so few distinct queries mean linear time."""
        _, words, count = queries.shape
        results = np.empty((len(values), words, count), self.dtype)
        for word in range(words):
            last_keys = _last_keys(head, count, keys.shape[2], None if lengths is None else lengths[word])
            word_values = self.with_one(values[:, word])
            distinct, which = np.unique(queries[:, word].T, axis=0, return_inverse=True)
            groups = np.split(np.argsort(which.ravel(), kind="stable"), np.bincount(which.ravel()).cumsum()[:-1])
            for query, group in zip(distinct, groups, strict=True):
                results[:, word, group] = self._attend(query, keys[:, word], word_values, last_keys[group])
        return results

    def weights(self, queries: Array, keys: Array, head: Head) -> Array:
        """Each rounded exp(score) over their sum; uniform where that sum is zero."""
        _, words, count = queries.shape
        weights = np.zeros((words, count, keys.shape[2]))
        last_keys = _last_keys(head, count, keys.shape[2], None)
        for word, row in np.ndindex(words, count):
            seen = last_keys[row] + 1
            ones = np.full((1, seen), float(self.attention.one))
            terms = self.terms(queries[:, word, row], keys[:, word, :seen], ones)[0]
            weights[word, row, :seen] = terms / terms.sum() if terms.any() else 1 / seen
        return weights

    def with_one(self, values: Array) -> Array:
        """Values of shape (features, positions), with a last feature that is 1 everywhere."""
        return np.vstack((values, np.full(values.shape[1], float(self.attention.one))))

    def terms(self, query: Array, keys: Array, values: Array) -> Array:
        """rd(exp(query . key) * value) for each column."""
        if len(query) * self.limit**2 < 2**53:
            scores = query.astype(np.float64) @ keys
        else:
            scores = _integers(query) @ _integers(keys)
        real_scores = np.ldexp(scores.astype(np.float64), -2 * self.point).clip(-_SCORE_LIMIT, _SCORE_LIMIT)
        products = np.exp(real_scores) * values
        terms: Array = np.floor(products)
        # Near a whole number, float64 may be on the wrong side, unless the term saturates or exp(0) made it exact.
        sizes = np.abs(products)
        nearly_whole = np.abs(products - np.rint(products)) < _DOUBT * sizes
        for row, column in np.argwhere(nearly_whole & (sizes < 2 * self.limit) & (real_scores != 0)):
            terms[row, column] = _floor_exp(int(scores[column]), 2 * self.point, int(values[row, column]))
        return self.saturate(terms)

    def _attend(self, query: Array, keys: Array, values: Array, last_keys: Array) -> Array:
        """The results for one query, where it sees the keys up to each of `last_keys`, which do not decrease."""
        seen = int(last_keys[-1]) + 1

        def sums(terms: Array) -> Array:
            return self._running_sums(terms, None, seen * self.attention.one)[:, last_keys]

        values = values[:, :seen]
        return self.attention.result(sums(self.terms(query, keys[:, :seen], values)), lambda: sums(values))

    def _running_sums(self, terms: Array, earlier: Array | None, most: int) -> Array:
        """Exact running sums along the last axis, in a type that has room for the sum of `most` mantissas."""
        sums = terms.astype(np.int64)
        if most * self.limit >= 2**52:
            sums = sums.astype(object)
        if earlier is not None:
            sums[..., :1] += earlier
        return np.cumsum(sums, axis=-1, out=sums)


def _last_keys(head: Head, queries: int, keys: int, length: int | None) -> Array:
    """The last key that each query sees, in a word that has `length` positions before its padding, if it has any."""
    if isinstance(head.mask, Bidirectional):
        return np.full(queries, (keys if length is None else length) - 1)
    return np.arange(keys - queries, keys)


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
    fractions = set(x[x != np.floor(x)].tolist())
    denominator = max((value.as_integer_ratio()[1] for value in fractions), default=1)
    return denominator.bit_length() - 1


def _integers(x: Array, shift: int = 0) -> Array:
    """x * 2^shift, which must be whole, as Python's integers."""
    if x.dtype == object:
        return x
    if not shift and np.abs(x).max(initial=0) < 2**62:
        return x.astype(np.int64).astype(object)
    ratios = (value.as_integer_ratio() for value in x.ravel().tolist())
    return np.array([(numerator << shift) // denominator for numerator, denominator in ratios], object).reshape(x.shape)
