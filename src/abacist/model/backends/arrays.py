"""What the NumPy backends share. A value has the shape (features, words, positions).

Features come first so that narrow models still get long inner loops, and so that a map can skip the
rows and columns that are zero, which in a constructed model is nearly all of them.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from abacist.errors import AbacistError
from abacist.model.forward import Cache
from abacist.model.network import NORM_EPSILON, Affine, Attention, Head, Norm, is_uniform
from abacist.model.positions import turns
from abacist.words import Array

P = TypeVar("P")


@dataclass(frozen=True)
class _Trimmed(Generic[P]):
    rows: Array | slice
    columns: Array | slice
    prepared: P


class ArrayBackend(ABC, Generic[P]):
    """An arithmetic supplies the abstract methods. P is a map in the form that it computes with."""

    dtype: DTypeLike
    averages = True
    """Whether a head whose scores are all zero gives the mean, which `mean` then computes in linear time."""
    threaded = False
    """Whether batches gain from a thread for each core."""

    def __init__(self) -> None:
        self._trimmed: dict[tuple[Affine[Array], bool], _Trimmed[P]] = {}
        self._heads: dict[Attention[Array], list[tuple[Head, slice, slice, bool]]] = {}
        self._tables: dict[int, tuple[Array, Array, Array]] = {}

    @abstractmethod
    def prepare(self, weight: Array, bias: Array) -> P: ...

    @abstractmethod
    def apply(self, prepared: P, x: Array) -> Array:
        """For x of shape (inputs, n)."""

    def mean(self, values: Array, earlier: Array | None, counts: Array) -> tuple[Array, Array]:
        """A uniform head's results, and its running sums, which continue from `earlier`."""
        sums = values.astype(np.float64)
        if earlier is not None:
            sums[..., :1] += earlier
        np.cumsum(sums, axis=2, out=sums)
        return sums / counts, sums

    @abstractmethod
    def softmax(self, queries: Array, keys: Array, values: Array, head: Head) -> Array:
        """A general head's results. The queries belong to the last positions of the keys."""

    @abstractmethod
    def weights(self, queries: Array, keys: Array, head: Head) -> Array:
        """A head's attention, of shape (words, queries, keys)."""

    def from_real(self, x: Array) -> Array:
        return x

    def to_real(self, x: Array) -> Array:
        return x

    def plus(self, x: Array, y: Array) -> Array:
        """x + y, in the memory of x."""
        x += y
        return x

    def linear(self, affine: Affine[Array], x: Array) -> Array:
        return self._map(self._trim(affine, all_rows=True), x)

    def add(self, stream: Array, affine: Affine[Array], x: Array) -> Array:
        trimmed = self._trim(affine, all_rows=False)
        stream[trimmed.rows] = self.plus(self._map(trimmed, x), stream[trimmed.rows])
        return stream

    def activate(self, x: Array) -> Array:
        np.maximum(x, 0, out=x)
        return x

    def squash(self, x: Array) -> Array:
        np.tanh(x, out=x)
        return x

    def binarise(self, x: Array) -> Array:
        return np.where(x >= 0, 1, -1).astype(x.dtype)

    def normalise(self, norm: Norm, x: Array) -> Array:
        if norm == "layer":
            x = x - x.mean(axis=0)
        return x if norm == "none" else x / np.sqrt(np.einsum("fwp,fwp->wp", x, x) / len(x) + NORM_EPSILON)

    def embed(self, table: Array, tokens: Array) -> Array:
        if id(table) not in self._tables:  # the entry keeps the table alive, so its id stays its own
            columns = self.from_real(table).T
            used = np.flatnonzero(columns.any(axis=1))
            self._tables[id(table)] = table, used, np.ascontiguousarray(columns[used])
        _, used, columns = self._tables[id(table)]
        if len(used) == table.shape[1]:
            return columns.take(tokens, axis=1)
        stream = np.zeros((table.shape[1], *tokens.shape), columns.dtype)
        stream[used] = columns.take(tokens, axis=1)
        return stream

    def shift(self, x: Array, rows: Array) -> Array:
        return self.plus(x.copy(), self.from_real(rows).T[:, None])

    def size(self, x: Array) -> tuple[int, int, int]:
        return x.shape[1], x.shape[2], x.shape[0]

    def span(self, x: Array, positions: slice) -> Array:
        return x[..., positions]

    def numbers(self, x: Array) -> Array:
        return self.to_real(x).transpose(1, 2, 0)

    def rank(self, x: Array) -> Array:
        return x.transpose(1, 2, 0)

    def attend(self, attention: Attention[Array], x: Array, cache: Cache, skip: int = 0) -> Array:
        heads, seen = self._describe(attention), cache.get("seen", 0)
        cache["seen"] = seen + x.shape[2]
        values = self.linear(attention.value, x)
        if not all(uniform for *_, uniform in heads):
            queries = self.project(attention, attention.query, x[..., skip:], seen + skip)
            keys = _extend(cache, "keys", seen, self.project(attention, attention.key, x, seen))
            history = _extend(cache, "values", seen, values)
        results = np.empty_like(values[..., skip:])
        for index, (head, key_rows, rows, uniform) in enumerate(heads):
            if head.offset is not None:
                results[rows] = _delayed(cache, index, values[rows], head.offset)[..., skip:]
            elif uniform:
                counts = np.arange(seen + 1, cache["seen"] + 1, dtype=np.float64)
                means, sums = self.mean(values[rows], cache.get(index), counts)
                results[rows], cache[index] = means[..., skip:], sums[..., -1:].copy()
            else:
                try:
                    results[rows] = self.softmax(queries[key_rows], keys[key_rows], history[rows], head)
                except AbacistError as error:
                    raise AbacistError(f"head {index}, {error}") from None
        return results

    def pattern(self, attention: Attention[Array], x: Array) -> Array:
        """Each head's attention on one word, of shape (heads, queries, keys)."""
        queries, keys = (self.project(attention, affine, x, 0) for affine in (attention.query, attention.key))
        return np.concatenate(
            [
                self.weights(queries[k], keys[k], head)
                if head.offset is None
                else np.eye(x.shape[2], k=-head.offset)[None]
                for head, k, _, _ in self._describe(attention)
            ]
        )

    def project(self, attention: Attention[Array], affine: Affine[Array], x: Array, start: int) -> Array:
        """Queries or keys, for positions from `start`."""
        result = self.linear(affine, x)
        for head, rows, _, _ in self._describe(attention) if attention.rotary else ():
            cos, sin = (self.from_real(t).T[:, None] for t in turns(np.arange(x.shape[2]) + start, head.key_width))
            first, second = np.split(result[rows], 2)
            result[rows] = np.concatenate((first * cos - second * sin, first * sin + second * cos))
        return result

    def _describe(self, attention: Attention[Array]) -> list[tuple[Head, slice, slice, bool]]:
        """Each head, its key rows and value rows, and whether it is uniform."""
        if attention not in self._heads:
            spans = zip(attention.heads, attention.spans(), strict=True)
            self._heads[attention] = [
                (head, k, v, self.averages and is_uniform(attention, head, k)) for head, (k, v) in spans
            ]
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


def _delayed(cache: Cache, index: int, values: Array, offset: int) -> Array:
    """The values of `offset` positions ago. Those that are not due yet wait in the cache."""
    waiting, held = cache.get(index, ((), 0))
    waiting, size = [*waiting, values], values.shape[2]
    due, results = max(0, min(size, held + size - offset)), np.zeros_like(values)
    filled = size - due
    while filled < size:
        taken, rest = np.split(waiting[0], [size - filled], axis=2)
        results[..., filled : filled + taken.shape[2]] = taken
        filled, waiting[:1] = filled + taken.shape[2], [rest] * bool(rest.size)
    cache[index] = waiting, held + size - due
    return results


def _extend(cache: Cache, name: str, seen: int, new: Array) -> Array:
    """All positions so far. The store grows by half at a time, so that a step seldom copies it."""
    store: Array = cache.setdefault(name, new)
    size = seen + new.shape[2]
    if size > store.shape[2]:
        features, words, room = *new.shape[:2], size + size // 2
        if new.dtype.kind == "f" and words > room:  # NumPy's inner loop follows memory, and should be the longer axis
            cache[name] = np.empty((features, room, words), new.dtype).transpose(0, 2, 1)
        else:
            cache[name] = np.empty((features, words, room), new.dtype)
        cache[name][..., :seen] = store[..., :seen]
        store = cache[name]
    if seen:
        store[..., seen:size] = new
    return store[..., :size]
