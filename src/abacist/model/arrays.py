"""What the NumPy backends share. A value has the shape (features, words, positions).

Features come first so that narrow models still get long inner loops, and so that a map can skip the
rows and columns that are zero, which in a constructed model is nearly all of them.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from abacist.model.forward import Cache
from abacist.model.network import Affine, Attention, is_uniform
from abacist.words import Array

P = TypeVar("P")


@dataclass(frozen=True)
class _Trimmed(Generic[P]):
    rows: Array | slice
    columns: Array | slice
    prepared: P


class ArrayBackend(ABC, Generic[P]):
    """An arithmetic supplies the five abstract methods. P is a map in the form that it computes with."""

    def __init__(self) -> None:
        self._trimmed: dict[tuple[Affine[Array], bool], _Trimmed[P]] = {}
        self._heads: dict[Attention[Array], list[tuple[slice, slice, bool]]] = {}

    @abstractmethod
    def prepare(self, weight: Array, bias: Array) -> P: ...

    @abstractmethod
    def apply(self, prepared: P, x: Array) -> Array:
        """For x of shape (inputs, n)."""

    @abstractmethod
    def mean(self, values: Array, earlier: Array | None, counts: Array) -> tuple[Array, Array]:
        """A uniform head's results, and its running sums, which continue from `earlier`."""

    @abstractmethod
    def softmax(self, queries: Array, keys: Array, values: Array) -> Array:
        """A general head's results. The queries belong to the last positions of the keys."""

    @abstractmethod
    def weights(self, queries: Array, keys: Array) -> Array:
        """A head's attention, of shape (words, queries, keys)."""

    def from_real(self, x: Array) -> Array:
        return x

    def to_real(self, x: Array) -> Array:
        return x

    def saturate(self, x: Array) -> Array:
        return x

    def linear(self, affine: Affine[Array], x: Array) -> Array:
        return self._map(self._trim(affine, all_rows=True), x)

    def add(self, stream: Array, affine: Affine[Array], x: Array) -> Array:
        trimmed = self._trim(affine, all_rows=False)
        update = self._map(trimmed, x)
        update += stream[trimmed.rows]
        stream[trimmed.rows] = self.saturate(update)
        return stream

    def activate(self, x: Array) -> Array:
        np.maximum(x, 0, out=x)
        return x

    def attend(self, attention: Attention[Array], x: Array, cache: Cache) -> Array:
        heads, seen = self.heads(attention), cache.get("seen", 0)
        cache["seen"] = seen + x.shape[2]
        values = self.linear(attention.value, x)
        if not all(uniform for _, _, uniform in heads):
            queries = self.linear(attention.query, x)
            keys = _extend(cache, "keys", self.linear(attention.key, x))
            history = _extend(cache, "values", values)
        results = np.empty_like(values)
        for index, (key_rows, rows, uniform) in enumerate(heads):
            if uniform:
                counts = np.arange(seen + 1, cache["seen"] + 1, dtype=np.float64)
                results[rows], sums = self.mean(values[rows], cache.get(index), counts)
                cache[index] = sums[..., -1:].copy()
            else:
                results[rows] = self.softmax(queries[key_rows], keys[key_rows], history[rows])
        return results

    def heads(self, attention: Attention[Array]) -> list[tuple[slice, slice, bool]]:
        """Each head's key rows and value rows, and whether it is uniform."""
        if attention not in self._heads:
            self._heads[attention] = [(k, v, is_uniform(attention, k)) for k, v in attention.spans()]
        return self._heads[attention]

    def _map(self, trimmed: _Trimmed[P], x: Array) -> Array:
        used = x[trimmed.columns]
        result = self.apply(trimmed.prepared, used.reshape(len(used), x.shape[1] * x.shape[2]))
        return result.reshape(len(result), *x.shape[1:])

    def _trim(self, affine: Affine[Array], all_rows: bool) -> _Trimmed[P]:
        if (affine, all_rows) not in self._trimmed:
            rows = _selection(affine.weight.any(axis=1) | (affine.bias != 0) | all_rows)
            columns = _selection(affine.weight.any(axis=0))
            prepared = self.prepare(affine.weight[rows][:, columns], affine.bias[rows])
            self._trimmed[affine, all_rows] = _Trimmed(rows, columns, prepared)
        return self._trimmed[affine, all_rows]


def multiply(matrix: Array, x: Array) -> Array:
    """matrix @ x. With one column that is an outer product, for which NumPy's matmul is slow."""
    product: Array = matrix * x if matrix.shape[1] == 1 else matrix @ x
    return product


def _selection(wanted: Array | np.bool) -> Array | slice:
    """A slice where there are no gaps, since that selects without copying."""
    places = np.flatnonzero(wanted)
    return slice(places[0], places[-1] + 1) if len(places) and np.ptp(places) < len(places) else places


def _extend(cache: Cache, name: str, new: Array) -> Array:
    whole: Array = np.concatenate((cache[name], new), axis=2) if name in cache else new
    cache[name] = whole
    return whole
