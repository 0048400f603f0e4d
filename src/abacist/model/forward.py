"""The forward pass, written once over a backend. Each arithmetic is a backend, and so is torch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Generic, Protocol, Self, TypeVar

import numpy as np

from abacist.errors import AbacistError, plural
from abacist.model.features import Feature, check_features
from abacist.model.network import Affine, Attention, Block, Network, Norm, Positions
from abacist.model.reader import SequenceReader
from abacist.words import Array

T = TypeVar("T")
V = TypeVar("V")
C = TypeVar("C")
C_contra = TypeVar("C_contra", contravariant=True)


@dataclass
class AttentionCache(Generic[V]):
    """What the attention of one layer knows of a batch. The tables are keyed by the number of a head."""

    seen: int = 0
    """How many positions have been read."""
    lengths: Array | None = None
    """The length of each word without its padding, if there is any padding."""
    keys: dict[int, V] = field(default_factory=dict)
    """The keys so far. Heads that a backend stores together go under the first of them."""
    values: dict[int, V] = field(default_factory=dict)
    sums: dict[int, V] = field(default_factory=dict)
    """For a head that takes a plain mean, the sum of the values so far."""
    waiting: dict[int, list[V]] = field(default_factory=dict)
    """For a head with an offset, the values that are not due yet, in pieces, from the oldest."""

    def map(self, function: Callable[[V], V]) -> "AttentionCache[V]":
        """A new cache with `function(x)` in place of each stored array."""
        return AttentionCache(
            seen=self.seen,
            keys={head: function(x) for head, x in self.keys.items()},
            values={head: function(x) for head, x in self.values.items()},
            sums={head: function(x) for head, x in self.sums.items()},
            waiting={head: [function(x) for x in pieces] for head, pieces in self.waiting.items()},
        )


class BlockBackend(Protocol[T, V, C_contra]):
    """What a block needs: operations on weights of type T, on values of type V, which hold vectors, and on a cache."""

    def linear(self, affine: Affine[T], x: V) -> V: ...

    def add(self, stream: V, affine: Affine[T], x: V) -> V:
        """stream + linear(affine, x). May reuse the memory of `stream`."""

    def activate(self, x: V) -> V: ...

    def attend(self, attention: Attention[T], x: V, cache: C_contra, skip: int = 0) -> V:
        """The heads' results side by side, for all but the first `skip` positions. All of x joins the cache."""

    def normalise(self, norm: Norm, x: V) -> V: ...

    def span(self, x: V, positions: slice) -> V: ...


class Backend(BlockBackend[T, V, AttentionCache[V]], Protocol[T, V]):
    """What reading and thinking need as well. A value holds a vector for each word and position."""

    @property
    def name(self) -> str:
        """What a message calls it."""

    @property
    def features(self) -> frozenset[Feature]:
        """What it implements. A network that uses anything else is refused."""

    def squash(self, x: V) -> V:
        """tanh"""

    def binarise(self, x: V) -> V:
        """1 from zero up, and -1 below."""

    def embed(self, table: T, tokens: Array) -> V: ...

    def positions(self, encoding: Positions[T], positions: range, width: int) -> T:
        """The vector that encodes each of these positions."""

    def shift(self, x: V, rows: T) -> V:
        """A new value: x with row i added at position i of each word."""

    def select(self, x: V, words: Array) -> V:
        """A copy of the chosen words of a value, or of an array in a cache."""

    def size(self, x: V) -> tuple[int, int, int]:
        """Words, positions and features."""

    def numbers(self, x: V) -> Array:
        """The value as an array of shape (words, positions, features)."""

    def rank(self, x: V) -> Array:
        """For scores of tokens, an array like `numbers` that is largest for the most likely."""


def run_block(ops: BlockBackend[T, V, C], block: Block[T], stream: V, cache: C, skip: int = 0) -> V:
    """The residual stream after the block, at all but the first `skip` positions."""
    mixed = ops.attend(block.attention, ops.normalise(block.norm, stream), cache, skip)
    stream = ops.add(ops.span(stream, slice(skip, None)) if skip else stream, block.attention.output, mixed)
    if block.feedforward:
        hidden = ops.normalise(block.norm, stream)
        for affine in block.feedforward[:-1]:
            hidden = ops.activate(ops.linear(affine, hidden))
        stream = ops.add(stream, block.feedforward[-1], hidden)
    return stream


def chain(ops: BlockBackend[T, V, C], maps: Sequence[Affine[T]], between: Callable[[V], V], x: V) -> V:
    """Apply the maps in turn, with `between` between each two."""
    for index, affine in enumerate(maps):
        x = ops.linear(affine, between(x) if index else x)
    return x


@dataclass
class Reader(SequenceReader[V], Generic[T, V]):
    """A network part of the way through a batch of sequences. `SequenceReader` explains its methods."""

    ops: Backend[T, V]
    network: Network[T]
    position: int = 0
    hook: Callable[[int, V], V] = lambda layer, stream: stream
    """Sees the stream after the embedding, which is layer 0, and after each layer. What it returns is read on."""
    caches: dict[int, AttentionCache[V]] = field(default_factory=dict)
    """One for each layer, even where layers run the same block."""
    words: int | None = None
    """The size of the batch, once anything has been read."""
    padded: bool = False
    """Whether what has been read ends in padding."""

    def __post_init__(self) -> None:
        check_features(self.network, self.ops.features, self.ops.name)

    def embed(self, tokens: Array) -> V:
        return self.ops.embed(self.network.embedding, tokens)

    def read(self, tokens: Array, skip: int = 0, lengths: Array | None = None) -> V:
        return self.feed(self.embed(tokens), skip, lengths)

    def feed(self, inputs: V, skip: int = 0, lengths: Array | None = None) -> V:
        ops = self.ops
        layers = self.network.layers
        self._admit(inputs, lengths)
        stream = self.hook(0, self.place(inputs))
        for index, block in enumerate(layers):
            if index not in self.caches:
                self.caches[index] = AttentionCache()
            cache = self.caches[index]
            cache.lengths = lengths if self.padded else None
            # Only the last layer can leave positions out: each other one feeds the keys and values of the next.
            is_last = index == len(layers) - 1
            try:
                stream = run_block(ops, block, stream, cache, skip if is_last else 0)
            except AbacistError as error:
                raise AbacistError(f"block {index}, {error}") from None
            stream = self.hook(index + 1, stream)
        if not layers:
            stream = ops.span(stream, slice(skip, None))
        return ops.normalise(self.network.norm, stream)

    def logits(self, states: V) -> V:
        return self.ops.linear(self.network.readout, states)

    def numbers(self, x: V) -> Array:
        return self.ops.numbers(x)

    def rank(self, logits: V) -> Array:
        return self.ops.rank(logits)

    def branch(self) -> Self:
        return replace(self, caches={}) if self.words is None else self.select(np.arange(self.words))

    def select(self, rows: Array) -> Self:
        if self.words is None:
            raise AbacistError("the reader has no rows to select, because it has read nothing yet.")
        rows = np.asarray(rows)
        if rows.ndim != 1 or rows.dtype.kind not in "iu" or not np.all((rows >= 0) & (rows < self.words)):
            raise AbacistError(f"the rows to select must be a list of whole numbers from 0 to {self.words - 1}.")
        caches = {index: cache.map(lambda x: self.ops.select(x, rows)) for index, cache in self.caches.items()}
        return replace(self, caches=caches, words=len(rows))

    def forget(self) -> None:
        """Hide all that has been read from what comes next. The position goes on counting."""
        self.caches.clear()

    def place(self, inputs: V) -> V:
        """The inputs with the encodings of the next positions, which they take up."""
        _, length, width = self.ops.size(inputs)
        placed = inputs if self.network.positions is None else self.ops.shift(inputs, self.rows(length, width))
        self.position += length
        return placed

    def rows(self, length: int, width: int) -> T:
        """The encodings of the next positions, of shape (length, width), for a network that has any."""
        assert self.network.positions is not None
        return self.ops.positions(self.network.positions, range(self.position, self.position + length), width)

    def _admit(self, inputs: V, lengths: Array | None) -> None:
        """Refuse inputs that cannot follow what has been read, and note the size and the padding of the rest."""
        words, positions, _ = self.ops.size(inputs)
        if self.words is not None and not self._is_causal:
            raise AbacistError(
                "a bidirectional network must read the whole word at once, "
                "because later positions change the states of earlier ones."
            )
        if self.padded:
            raise AbacistError("nothing can be read after a padded batch, because it would attend to the padding.")
        if self.words is not None and self.words != words:
            raise AbacistError(f"the reader holds {plural(self.words, 'word')}, and was given {words:,}.")
        if lengths is not None:
            if lengths.shape != (words,) or not np.all((lengths >= 1) & (lengths <= positions)):
                raise AbacistError(f"each of the {plural(words, 'word')} needs a length from 1 to {positions:,}.")
            self.padded = bool(np.any(lengths < positions))
        self.words = words

    @cached_property
    def _is_causal(self) -> bool:
        return self.network.is_causal
