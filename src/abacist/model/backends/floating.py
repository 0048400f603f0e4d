"""The backend for float32 and float64."""

import numpy as np

from abacist.model.backends.arrays import ArrayBackend, multiply
from abacist.model.model import Floating
from abacist.model.network import Head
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

    def softmax(self, queries: Array, keys: Array, values: Array, head: Head) -> Array:
        _, words, length = queries.shape
        if length == 1:  # one step of thought: a matrix product for each word would be all overhead
            mixed: Array = np.einsum("fwk,wk->fw", values, self.weights(queries, keys, head)[:, 0])
            return mixed[..., None]
        earlier, step = keys.shape[2] - length, max(1, _SCORES // (words * keys.shape[2]))
        values = np.ascontiguousarray(values.transpose(1, 2, 0))
        parts = []
        for start in range(0, length, step):
            seen = earlier + start + step
            weights = self.weights(queries[..., start : start + step], keys[..., :seen], head)
            parts.append(weights @ values[:, :seen])
        return np.concatenate(parts, axis=1).transpose(2, 0, 1)

    def weights(self, queries: Array, keys: Array, head: Head) -> Array:
        length = queries.shape[2]
        if length == 1:
            scores: Array = np.einsum("fw,fwk->wk", queries[..., 0], keys)[:, None]
        else:
            scores = queries.transpose(1, 2, 0) @ keys.transpose(1, 0, 2)
            scores[..., -length:] += np.triu(np.full((length, length), -np.inf, self.dtype), 1)
        if head.slope:
            places = np.arange(keys.shape[2])
            scores -= self.from_real(head.slope * (places[-length:, None] - places))
        if head.choice == "rightmost":
            last = keys.shape[2] - 1 - scores[..., ::-1].argmax(axis=2, keepdims=True)
            return self.from_real(np.arange(keys.shape[2]) == last)
        scores -= scores.max(axis=2, keepdims=True)
        scores = np.exp(scores, out=scores) if head.choice == "softmax" else self.from_real(scores == 0)
        scores /= scores.sum(axis=2, keepdims=True)
        return scores
