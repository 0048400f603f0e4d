"""The backend for float32 and float64."""

import numpy as np

from abacist.model.backends.arrays import ArrayBackend, PreparedMap, multiply
from abacist.model.features import FLOAT_FEATURES
from abacist.model.model import Floating
from abacist.model.network import Causal, Head
from abacist.words import Array

_SCORES = 1 << 20
"""How many attention scores are held at once."""


class FloatBackend(ArrayBackend):
    features = FLOAT_FEATURES

    def __init__(self, arithmetic: Floating) -> None:
        super().__init__()
        self.name = str(arithmetic)
        self.dtype = np.dtype(arithmetic.dtype)

    def from_real(self, x: Array) -> Array:
        return x.astype(self.dtype, copy=False)

    def prepare(self, weight: Array, bias: Array) -> PreparedMap:
        matrix = self.from_real(weight)
        column = self.from_real(bias)[:, None]

        def apply(x: Array) -> Array:
            result = multiply(matrix, x)
            result += column
            return result

        return apply

    def softmax(self, queries: Array, keys: Array, values: Array, head: Head, lengths: Array | None = None) -> Array:
        _, words, count = queries.shape
        earlier = keys.shape[2] - count
        if count == 1:  # one step of thought: a matrix product for each word would be all overhead
            weights = self._weights(queries, keys, head, earlier, lengths)
            mixed: Array = np.einsum("fwk,wk->fw", values, weights[:, 0])
            return mixed[..., None]
        values = np.ascontiguousarray(values.transpose(1, 2, 0))
        step = max(1, _SCORES // (words * keys.shape[2]))
        parts = []
        for start in range(0, count, step):
            seen = earlier + start + step if isinstance(head.mask, Causal) else keys.shape[2]
            weights = self._weights(
                queries[..., start : start + step], keys[..., :seen], head, earlier + start, lengths
            )
            parts.append(weights @ values[:, :seen])
        return np.concatenate(parts, axis=1).transpose(2, 0, 1)

    def weights(self, queries: Array, keys: Array, head: Head) -> Array:
        return self._weights(queries, keys, head, keys.shape[2] - queries.shape[2], None)

    def _weights(self, queries: Array, keys: Array, head: Head, first: int, lengths: Array | None) -> Array:
        """The attention of queries that start at position `first`."""
        scores = self._scores(queries, keys, head, first, lengths)
        if head.choice == "rightmost":
            last_best = keys.shape[2] - 1 - scores[..., ::-1].argmax(axis=2, keepdims=True)
            return self.from_real(np.arange(keys.shape[2]) == last_best)
        scores -= scores.max(axis=2, keepdims=True)
        weights = np.exp(scores, out=scores) if head.choice == "softmax" else self.from_real(scores == 0)
        weights /= weights.sum(axis=2, keepdims=True)
        return weights

    def _scores(self, queries: Array, keys: Array, head: Head, first: int, lengths: Array | None) -> Array:
        """Of shape (words, queries, keys), and minus infinity where the query does not see the key."""
        count = queries.shape[2]
        if count == 1:
            scores: Array = np.einsum("fw,fwk->wk", queries[..., 0], keys)[:, None]
        else:
            scores = queries.transpose(1, 2, 0) @ keys.transpose(1, 0, 2)
        if isinstance(head.mask, Causal):
            if count > 1:  # the keys end where the queries do
                scores[..., first:] += np.triu(np.full((count, count), -np.inf, self.dtype), 1)
        elif lengths is not None:
            is_padding = np.arange(keys.shape[2]) >= lengths[:, None, None]
            np.copyto(scores, -np.inf, where=is_padding)
        if head.slope:
            distances = np.abs(np.arange(first, first + count)[:, None] - np.arange(keys.shape[2]))
            scores -= self.from_real(head.slope * distances)
        return scores
