"""The backend for the paper's iterated rounding. Values are the codes of `iterated_kernels.py`."""

import numpy as np

from abacist.errors import AbacistError
from abacist.model.backends import iterated_kernels as kernels
from abacist.model.backends.arrays import ArrayBackend, PreparedMap
from abacist.model.backends.number_set import NumberSet
from abacist.model.features import ITERATED_FEATURES
from abacist.model.model import Iterated
from abacist.model.network import Head
from abacist.words import Array

_SCORES = 1 << 20
"""How many attention scores are held at once."""


class IteratedBackend(ArrayBackend):
    features = ITERATED_FEATURES
    dtype = np.int64
    averages = False  # the denominator saturates
    threaded = True

    def __init__(self, arithmetic: Iterated) -> None:
        super().__init__()
        self.name = str(arithmetic)
        self.set = NumberSet(arithmetic.e, arithmetic.s)
        self.form = self.set.form
        self._is_fixed_point = arithmetic.e == 0
        self._one = self.set.code(1)
        self._largest = np.int64(self.form.max_code)  # `clip` is slower with Python's integers

    def from_real(self, x: Array) -> Array:
        if self._is_fixed_point:
            return np.ldexp(x, self.form.point).astype(np.int64)
        return kernels.to_codes(x.astype(np.float64).ravel(), self.form).reshape(x.shape)

    def to_real(self, x: Array) -> Array:
        """Exact up to s = 26, past which a member can have more bits than float64."""
        return kernels.to_reals(x.ravel(), self.form).reshape(x.shape)

    def plus(self, x: Array, y: Array) -> Array:
        if self._is_fixed_point:
            x += y
            return x.clip(-self._largest, self._largest, out=x)
        sums = x.flatten()
        kernels.accumulate(sums, self._one, np.broadcast_to(y, x.shape).flatten(), self.form)
        return sums.reshape(x.shape)

    def prepare(self, weight: Array, bias: Array) -> PreparedMap:
        rows, columns = np.nonzero(weight)
        starts = rows.searchsorted(np.arange(len(bias) + 1))
        columns = columns.copy()  # contiguous, for the kernel
        weights = self.from_real(weight[rows, columns])
        biases = self.from_real(bias)
        return lambda x: kernels.affine(starts, columns, weights, biases, np.ascontiguousarray(x), self.form)

    def softmax(self, queries: Array, keys: Array, values: Array, head: Head, lengths: Array | None = None) -> Array:
        earlier = keys.shape[2] - queries.shape[2]
        step = max(1, _SCORES // keys[0].size)
        values = _contiguous(values)
        parts = []
        for start in range(0, queries.shape[2], step):
            weights = self._weights(queries[..., start : start + step], keys[..., : earlier + start + step])
            parts.append(kernels.mix(weights, values, self.form))
        return np.concatenate(parts, axis=2)

    def weights(self, queries: Array, keys: Array, head: Head) -> Array:
        return self.to_real(self._weights(queries, keys))

    def rank(self, x: Array) -> Array:
        """Algorithm 6 chooses by the rounded softmax, in which scores that differ can tie."""
        terms = self.set.exp_codes(x.transpose(1, 2, 0))
        if kernels.normalise(terms.reshape(-1, len(x)), 1, self.form) != kernels.NO_ROW:
            raise AbacistError(f"the softmax over output tokens has a zero denominator in {self.set}.")
        return terms

    def exp_scores(self, queries: Array, keys: Array) -> Array:
        """The rounded exp of each score, of shape (words, queries, keys), before the mask is applied."""
        scores = kernels.scores(np.ascontiguousarray(queries), _contiguous(keys), keys.shape[2], self.form)
        return self.set.exp_codes(scores)

    def _weights(self, queries: Array, keys: Array) -> Array:
        count = queries.shape[2]
        length = keys.shape[2]
        terms = self.exp_scores(queries, keys)
        zero_row = kernels.normalise(terms.reshape(-1, length), count, self.form)
        if zero_row != kernels.NO_ROW:
            position = length - count + zero_row % count
            raise AbacistError(f"position {position}: every exp rounds to 0 in {self.set}, a zero denominator.")
        return terms


def _contiguous(x: Array) -> Array:
    """A contiguous array that has the positions of x first, and perhaps others after them, which no kernel reads.

    Keys and values are views of a cache that has room to spare. Taking in that room saves a copy at each step.
    """
    features, words, _ = x.shape
    store = x.base
    if store is not None and store.ndim == 3 and store.flags.c_contiguous and x.strides == store.strides:
        with_room = np.lib.stride_tricks.as_strided(x, (features, words, store.shape[2]))
        if with_room.flags.c_contiguous:
            return with_room
    return np.ascontiguousarray(x)
