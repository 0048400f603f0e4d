"""The backend for float32 and float64."""

import numpy as np

from abacist.model.arrays import ArrayBackend, multiply
from abacist.model.model import Floating
from abacist.words import Array

_SCORES = 1 << 20
"""How many attention scores are held at once."""


class FloatBackend(ArrayBackend[tuple[Array, Array]]):
    def __init__(self, arithmetic: Floating) -> None:
        super().__init__()
        self.dtype = np.dtype(arithmetic.dtype)

    def from_real(self, x: Array) -> Array:
        return x.astype(self.dtype, copy=False)

    def prepare(self, weight: Array, bias: Array) -> tuple[Array, Array]:
        return self.from_real(weight), self.from_real(bias)[:, None]

    def apply(self, prepared: tuple[Array, Array], x: Array) -> Array:
        result = multiply(prepared[0], x)
        result += prepared[1]
        return result

    def mean(self, values: Array, earlier: Array | None, counts: Array) -> tuple[Array, Array]:
        sums = values.astype(np.float64)
        if earlier is not None:
            sums[..., :1] += earlier
        np.cumsum(sums, axis=2, out=sums)
        return sums / counts, sums

    def softmax(self, queries: Array, keys: Array, values: Array) -> Array:
        _, words, length = queries.shape
        earlier, step = keys.shape[2] - length, max(1, _SCORES // (words * keys.shape[2]))
        values = np.ascontiguousarray(values.transpose(1, 2, 0))
        parts = []
        for start in range(0, length, step):
            seen = earlier + start + step
            parts.append(self.weights(queries[..., start : start + step], keys[..., :seen]) @ values[:, :seen])
        return np.concatenate(parts, axis=1).transpose(2, 0, 1)

    def weights(self, queries: Array, keys: Array) -> Array:
        scores: Array = queries.transpose(1, 2, 0) @ keys.transpose(1, 0, 2)
        length = scores.shape[1]
        scores[..., -length:] += np.triu(np.full((length, length), -np.inf, self.dtype), 1)
        scores -= scores.max(axis=2, keepdims=True)
        np.exp(scores, out=scores)
        scores /= scores.sum(axis=2, keepdims=True)
        return scores
