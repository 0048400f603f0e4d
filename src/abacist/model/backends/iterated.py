"""The backend for the paper's iterated rounding. Values are the codes of `rounding.py`."""

import numpy as np

from abacist.errors import AbacistError
from abacist.model.backends import iterated_kernels as rounding
from abacist.model.backends.arrays import ArrayBackend, PreparedMap
from abacist.model.backends.number_set import NumberSet
from abacist.model.features import ITERATED_FEATURES
from abacist.model.model import Iterated
from abacist.model.network import Head
from abacist.words import Array

_SCORES = 1 << 20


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

    def from_real(self, x: Array) -> Array:
        if not self.form[2]:
            return np.ldexp(x, self.form[1]).astype(np.int64)
        return rounding.to_codes(x.astype(np.float64).ravel(), self.form).reshape(x.shape)

    def to_real(self, x: Array) -> Array:
        """Exact up to s = 26, past which a member can have more bits than float64."""
        return rounding.to_reals(x.ravel(), self.form).reshape(x.shape)

    def plus(self, x: Array, y: Array) -> Array:
        if not self.form[2]:
            x += y
            return x.clip(-self.form[3], self.form[3], out=x)
        sums = x.flatten()
        rounding.accumulate(sums, self.set.code(1), np.broadcast_to(y, x.shape).flatten(), self.form)
        return sums.reshape(x.shape)

    def prepare(self, weight: Array, bias: Array) -> PreparedMap:
        rows, columns = np.nonzero(weight)
        starts = rows.searchsorted(np.arange(len(bias) + 1))
        columns = columns.copy()  # contiguous, for the kernel
        weights = self.from_real(weight[rows, columns])
        biases = self.from_real(bias)
        return lambda x: rounding.affine(starts, columns, weights, biases, np.ascontiguousarray(x), self.form)

    def softmax(self, queries: Array, keys: Array, values: Array, head: Head, lengths: Array | None = None) -> Array:
        earlier, step = keys.shape[2] - queries.shape[2], max(1, _SCORES // keys[0].size)
        parts, stored = [], _whole_rows(values)
        for start in range(0, queries.shape[2], step):
            shares = self._shares(queries[..., start : start + step], keys[..., : earlier + start + step])
            parts.append(rounding.mix(shares, stored, self.form))
        return np.concatenate(parts, axis=2)

    def weights(self, queries: Array, keys: Array, head: Head) -> Array:
        return self.to_real(self._shares(queries, keys))

    def rank(self, x: Array) -> Array:
        """Algorithm 6 chooses by the rounded softmax, in which scores that differ can tie."""
        terms = self.set.exp_codes(x.transpose(1, 2, 0))
        if rounding.normalise(terms.reshape(-1, len(x)), 1, self.form) >= 0:
            raise AbacistError(f"the softmax over output tokens has a zero denominator in {self.set}.")
        return terms

    def _shares(self, queries: Array, keys: Array) -> Array:
        length, size = queries.shape[2], keys.shape[2]
        terms = self.set.exp_codes(rounding.scores(np.ascontiguousarray(queries), _whole_rows(keys), size, self.form))
        if (row := rounding.normalise(terms.reshape(-1, size), length, self.form)) >= 0:
            position = size - length + row % length
            raise AbacistError(f"position {position}: every exp rounds to 0 in {self.set}, a zero denominator.")
        return terms


def _whole_rows(x: Array) -> Array:
    """The first positions of a cache, with the unused ones after them. That is contiguous, and saves a copy a step."""
    features, words, _ = x.shape
    if x.base is not None and x.base.ndim == 3 and x.base.flags.c_contiguous and x.strides == x.base.strides:
        whole = np.lib.stride_tricks.as_strided(x, (features, words, x.base.shape[2]))
        if whole.flags.c_contiguous:
            return whole
    return np.ascontiguousarray(x)
