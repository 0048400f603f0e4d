"""What the NumPy backends share. A value has the shape (features, words, positions).

Features come first so that narrow models still get long inner loops, and so that a map can skip the
rows and columns that are zero, which in a constructed model is nearly all of them.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from abacist.errors import AbacistError
from abacist.model.features import Feature
from abacist.model.forward import AttentionCache
from abacist.model.network import NORM_EPSILON, Affine, Attention, Bidirectional, Head, Norm, Positions, is_uniform
from abacist.model.positions import encode_positions, turns
from abacist.words import Array

PreparedMap = Callable[[Array], Array]
"""An affine map in some arithmetic, from shape (inputs, n) to shape (outputs, n)."""


@dataclass(frozen=True)
class _TrimmedMap:
    """An affine map that reads only some features and writes only some. The rest of its weights are zero."""

    rows: Array | slice
    columns: Array | slice
    prepared: PreparedMap

    def apply(self, x: Array) -> Array:
        _, words, positions = x.shape
        used = x[self.columns]
        result = self.prepared(used.reshape(len(used), words * positions))
        return result.reshape(len(result), words, positions)


@dataclass(frozen=True)
class _TrimmedEmbedding:
    """An embedding without the features that are zero for every token."""

    table: Array
    """The original. Holding it keeps its id from passing to another array."""
    features: Array
    vectors: Array
    """(features, tokens)"""


@dataclass(frozen=True)
class _PlacedHead:
    """A head, and where it lies in the stacked queries, keys and values of its layer."""

    head: Head
    keys: slice
    values: slice
    is_mean: bool
    """Whether it takes a plain mean of what it sees, and so needs no queries or keys."""


class ArrayBackend(ABC):
    """A backend on NumPy arrays. An arithmetic supplies the abstract methods, and overrides what it rounds."""

    name: str
    features: frozenset[Feature]
    dtype: DTypeLike
    averages = True
    """Whether a head whose scores are all zero gives the mean, which `mean` then computes in linear time."""
    threaded = False
    """Whether batches gain from a thread for each core."""

    def __init__(self) -> None:
        self._whole_maps: dict[Affine[Array], _TrimmedMap] = {}
        self._added_maps: dict[Affine[Array], _TrimmedMap] = {}
        self._embeddings: dict[int, _TrimmedEmbedding] = {}
        self._heads: dict[Attention[Array], list[_PlacedHead]] = {}

    # What differs between arithmetics.

    @abstractmethod
    def prepare(self, weight: Array, bias: Array) -> PreparedMap:
        """The affine map with these real weights."""

    @abstractmethod
    def softmax(self, queries: Array, keys: Array, values: Array, head: Head, lengths: Array | None = None) -> Array:
        """The results of one head. The queries belong to the last positions of the keys.

        A bidirectional head sees only the first `lengths` keys of each word, if those are given.
        """

    @abstractmethod
    def weights(self, queries: Array, keys: Array, head: Head) -> Array:
        """The attention of one head, of shape (words, queries, keys)."""

    def mean(self, values: Array, earlier: Array | None, counts: Array) -> tuple[Array, Array]:
        """The mean and the sum of the values up to each position. The sums continue from `earlier`."""
        sums = values.astype(np.float64)
        if earlier is not None:
            sums[..., :1] += earlier
        np.cumsum(sums, axis=2, out=sums)
        return sums / counts, sums

    def from_real(self, x: Array) -> Array:
        """Real numbers in the form that this arithmetic computes with."""
        return x

    def to_real(self, x: Array) -> Array:
        return x

    def plus(self, x: Array, y: Array) -> Array:
        """x + y, in the memory of x."""
        x += y
        return x

    # The operations of `forward.Backend`.

    def linear(self, affine: Affine[Array], x: Array) -> Array:
        if affine not in self._whole_maps:
            self._whole_maps[affine] = self._trim(affine, slice(None))
        return self._whole_maps[affine].apply(x)

    def add(self, stream: Array, affine: Affine[Array], x: Array) -> Array:
        if affine not in self._added_maps:
            written = affine.weight.any(axis=1) | (affine.bias != 0)
            self._added_maps[affine] = self._trim(affine, _selection(written))
        trimmed = self._added_maps[affine]
        stream[trimmed.rows] = self.plus(trimmed.apply(x), stream[trimmed.rows])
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
        if norm == "none":
            return x
        if norm == "layer":
            x = x - x.mean(axis=0)
        mean_square = np.einsum("fwp,fwp->wp", x, x) / len(x)
        normalised: Array = x / np.sqrt(mean_square + NORM_EPSILON)
        return normalised

    def embed(self, table: Array, tokens: Array) -> Array:
        if id(table) not in self._embeddings:
            vectors = self.from_real(table).T
            features = np.flatnonzero(vectors.any(axis=1))
            self._embeddings[id(table)] = _TrimmedEmbedding(table, features, np.ascontiguousarray(vectors[features]))
        embedding = self._embeddings[id(table)]
        width = table.shape[1]
        if len(embedding.features) == width:
            return embedding.vectors.take(tokens, axis=1)
        stream = np.zeros((width, *tokens.shape), embedding.vectors.dtype)
        stream[embedding.features] = embedding.vectors.take(tokens, axis=1)
        return stream

    def positions(self, encoding: Positions[Array], positions: range, width: int) -> Array:
        return encode_positions(encoding, positions, width, np.asarray)

    def shift(self, x: Array, rows: Array) -> Array:
        return self.plus(x.copy(), self.from_real(rows).T[:, None])

    def size(self, x: Array) -> tuple[int, int, int]:
        features, words, positions = x.shape
        return words, positions, features

    def span(self, x: Array, positions: slice) -> Array:
        return x[..., positions]

    def select(self, x: Array, words: Array) -> Array:
        return x.take(words, axis=1)

    def numbers(self, x: Array) -> Array:
        return self.to_real(x).transpose(1, 2, 0)

    def rank(self, x: Array) -> Array:
        return x.transpose(1, 2, 0)

    def attend(self, attention: Attention[Array], x: Array, cache: AttentionCache[Array], skip: int = 0) -> Array:
        heads = self._placed_heads(attention)
        values = self.linear(attention.value, x)
        if not all(placed.is_mean for placed in heads):
            queries = self.project(attention, attention.query, x[..., skip:], cache.seen + skip)
            all_keys = _append(cache.keys, cache.seen, self.project(attention, attention.key, x, cache.seen))
            all_values = _append(cache.values, cache.seen, values)
        results = np.empty_like(values[..., skip:])
        for index, placed in enumerate(heads):
            head = placed.head
            rows = placed.values
            if head.offset is not None:
                waiting = cache.waiting.setdefault(index, [])
                results[rows] = _delay(waiting, cache.seen, values[rows], head.offset)[..., skip:]
            elif placed.is_mean and isinstance(head.mask, Bidirectional):
                results[rows] = self._mean_of_word(values[rows], cache.lengths)
            elif placed.is_mean:
                results[rows] = self._mean_so_far(values[rows], cache, index)[..., skip:]
            else:
                try:
                    keys = all_keys[placed.keys]
                    results[rows] = self.softmax(queries[placed.keys], keys, all_values[rows], head, cache.lengths)
                except AbacistError as error:
                    raise AbacistError(f"head {index}, {error}") from None
        cache.seen += x.shape[2]
        return results

    # Parts of attention.

    def pattern(self, attention: Attention[Array], x: Array) -> Array:
        """The attention of each head, of shape (words, heads, queries, keys)."""
        _, words, length = x.shape
        queries = self.project(attention, attention.query, x, 0)
        keys = self.project(attention, attention.key, x, 0)
        patterns = []
        for placed in self._placed_heads(attention):
            if placed.head.offset is None:
                patterns.append(self.weights(queries[placed.keys], keys[placed.keys], placed.head))
            else:
                patterns.append(np.broadcast_to(np.eye(length, k=-placed.head.offset), (words, length, length)))
        return np.stack(patterns, axis=1)

    def project(self, attention: Attention[Array], affine: Affine[Array], x: Array, start: int) -> Array:
        """Queries or keys, for positions from `start`."""
        result = self.linear(affine, x)
        if attention.rotary:
            for placed in self._placed_heads(attention):
                result[placed.keys] = self._rotate(result[placed.keys], start)
        return result

    def _rotate(self, x: Array, start: int) -> Array:
        width, _, length = x.shape
        cos, sin = (self.from_real(wave).T[:, None] for wave in turns(np.arange(start, start + length), width))
        first, second = np.split(x, 2)
        return np.concatenate((first * cos - second * sin, first * sin + second * cos))

    def _mean_so_far(self, values: Array, cache: AttentionCache[Array], head: int) -> Array:
        counts = np.arange(cache.seen + 1, cache.seen + values.shape[2] + 1, dtype=np.float64)
        means, sums = self.mean(values, cache.sums.get(head), counts)
        cache.sums[head] = sums[..., -1:].copy()
        return means

    def _mean_of_word(self, values: Array, lengths: Array | None) -> Array:
        """The mean of each whole word, of shape (features, words, 1). It is the mean so far at the last position."""
        _, words, length = values.shape
        means, _ = self.mean(values, None, np.arange(1, length + 1, dtype=np.float64))
        last = length - 1 if lengths is None else lengths - 1
        return means[:, np.arange(words), last][..., None]

    def _placed_heads(self, attention: Attention[Array]) -> list[_PlacedHead]:
        if attention not in self._heads:
            self._heads[attention] = [
                _PlacedHead(head, rows.keys, rows.values, self.averages and is_uniform(attention, head, rows.keys))
                for head, rows in zip(attention.heads, attention.spans(), strict=True)
            ]
        return self._heads[attention]

    def _trim(self, affine: Affine[Array], rows: Array | slice) -> _TrimmedMap:
        columns = _selection(affine.weight.any(axis=0))
        return _TrimmedMap(rows, columns, self.prepare(affine.weight[rows][:, columns], affine.bias[rows]))


def multiply(matrix: Array, x: Array) -> Array:
    """matrix @ x. With one column that is an outer product, for which NumPy's matmul is slow."""
    product: Array = matrix * x if matrix.shape[1] == 1 else matrix @ x
    return product


def _selection(wanted: Array | np.bool) -> Array | slice:
    """An index for the true places: a slice where there are no gaps, since that selects without copying."""
    places = np.flatnonzero(wanted)
    if len(places) and places[-1] - places[0] + 1 == len(places):
        return slice(places[0], places[-1] + 1)
    return places


def _delay(waiting: list[Array], seen: int, values: Array, offset: int) -> Array:
    """The values of `offset` positions ago, or 0 where there are none. `waiting` queues those not yet due."""
    waiting.append(values)
    length = values.shape[2]
    results = np.zeros_like(values)
    filled = max(0, offset - seen)  # the positions before `offset` keep their zeros
    while filled < length:
        oldest = waiting.pop(0)
        taken = min(oldest.shape[2], length - filled)
        results[..., filled : filled + taken] = oldest[..., :taken]
        filled += taken
        if taken < oldest.shape[2]:
            waiting.insert(0, oldest[..., taken:])
    return results


def _append(stores: dict[int, Array], seen: int, new: Array) -> Array:
    """Add keys or values to the cache, and give those of all positions so far.

    All heads share one store. It grows by half at a time, so that a step seldom copies it.
    """
    if not seen:
        stores[0] = new
        return new
    length = seen + new.shape[2]
    if length > stores[0].shape[2]:
        larger = _empty_store(new, length + length // 2)
        larger[..., :seen] = stores[0][..., :seen]
        stores[0] = larger
    stores[0][..., seen:length] = new
    return stores[0][..., :length]


def _empty_store(like: Array, positions: int) -> Array:
    """NumPy's inner loop follows memory, so floats get the longer axis last. The kernels on codes need C order."""
    features, words, _ = like.shape
    if like.dtype.kind == "f" and words > positions:
        return np.empty((features, positions, words), like.dtype).transpose(0, 2, 1)
    return np.empty((features, words, positions), like.dtype)
