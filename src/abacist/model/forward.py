"""The forward pass, written once over a backend. Each arithmetic is a backend, and so is torch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from abacist.errors import AbacistError
from abacist.model.network import Affine, Attention, Block, Network, Norm, Periodic, Polynomial, Table
from abacist.model.positions import sinusoids
from abacist.words import Array

T = TypeVar("T")
V = TypeVar("V")

Cache = dict[Any, Any]
"""What one block's attention remembers of earlier positions. Only the backend looks inside."""


class BlockBackend(Protocol[T, V]):
    """What a block needs: operations on weights of type T, and on values of type V, which hold vectors."""

    def linear(self, affine: Affine[T], x: V) -> V: ...

    def add(self, stream: V, affine: Affine[T], x: V) -> V:
        """stream + linear(affine, x). May reuse the memory of `stream`."""

    def activate(self, x: V) -> V: ...

    def attend(self, attention: Attention[T], x: V, cache: Cache, skip: int = 0) -> V:
        """The heads' results side by side, for all but the first `skip` positions. All of x joins the cache."""

    def normalise(self, norm: Norm, x: V) -> V: ...

    def span(self, x: V, positions: slice) -> V: ...


class Backend(BlockBackend[T, V], Protocol[T, V]):
    """What reading and thinking need as well. A value holds a vector for each word and position."""

    def squash(self, x: V) -> V:
        """tanh"""

    def binarise(self, x: V) -> V:
        """1 from zero up, and -1 below."""

    def embed(self, table: T, tokens: Array) -> V: ...

    def shift(self, x: V, rows: T | Array) -> V:
        """A new value: x with row i added at position i of each word."""

    def size(self, x: V) -> tuple[int, int, int]:
        """Words, positions and features."""

    def numbers(self, x: V) -> Array:
        """The value as an array of shape (words, positions, features)."""

    def rank(self, x: V) -> Array:
        """For scores of tokens, an array like `numbers` that is largest for the most likely."""


def run_block(ops: BlockBackend[T, V], block: Block[T], stream: V, cache: Cache, skip: int = 0) -> V:
    mixed = ops.attend(block.attention, ops.normalise(block.norm, stream), cache, skip)
    stream = ops.add(ops.span(stream, slice(skip, None)) if skip else stream, block.attention.output, mixed)
    if block.feedforward:
        hidden = ops.normalise(block.norm, stream)
        for affine in block.feedforward[:-1]:
            hidden = ops.activate(ops.linear(affine, hidden))
        stream = ops.add(stream, block.feedforward[-1], hidden)
    return stream


def chain(ops: BlockBackend[T, V], maps: Sequence[Affine[T]], between: Callable[[V], V], x: V) -> V:
    for index, affine in enumerate(maps):
        x = ops.linear(affine, between(x) if index else x)
    return x


@dataclass
class Reader(Generic[T, V]):
    """A network part of the way through a batch of sequences."""

    ops: Backend[T, V]
    network: Network[T]
    position: int = 0
    caches: dict[int, Cache] = field(default_factory=dict)
    watch: Callable[[V], None] = lambda stream: None
    """Sees the stream before the first block and after each."""

    def read(self, tokens: Array, skip: int = 0) -> V:
        return self.feed(self.ops.embed(self.network.embedding, tokens), skip)

    def feed(self, inputs: V, skip: int = 0) -> V:
        """The final states for the next positions, but for the first `skip`, which the last block only remembers."""
        ops, blocks, stream = self.ops, self.network.layers, self.place(inputs)
        self.watch(stream)
        for index, block in enumerate(blocks):
            try:
                stream = run_block(
                    ops, block, stream, self.caches.setdefault(index, {}), skip * (index + 1 == len(blocks))
                )
            except AbacistError as error:
                raise AbacistError(f"block {index}, {error}") from None
            self.watch(stream)
        return ops.normalise(self.network.norm, stream if blocks else ops.span(stream, slice(skip, None)))

    def place(self, inputs: V) -> V:
        """The inputs with the encodings of the next positions, which they take up."""
        _, length, width = self.ops.size(inputs)
        placed = inputs if self.network.positions is None else self.ops.shift(inputs, self.rows(length, width))
        self.position += length
        return placed

    def rows(self, length: int, width: int) -> Any:
        """The encodings of the next positions."""
        encoding, places = self.network.positions, np.arange(length, dtype=np.float64) + self.position
        if not isinstance(encoding, Table | Periodic | Polynomial):
            return sinusoids(places, width)
        table: Any = encoding.rows
        if isinstance(encoding, Periodic):
            return table[places.astype(np.int64)[:, None] % encoding.periods, np.arange(width)]
        if isinstance(encoding, Polynomial):
            return np.tile(places[:, None], len(table)).cumprod(axis=1) @ table
        if self.position + length > len(table):
            raise AbacistError(f"the model has a table of {len(table):,} positions, and this input needs more.")
        return table[self.position : self.position + length]

    def branch(self) -> "Reader[T, V]":
        """A reader at the same place. It shares memory with this one, so finish with it before going on."""
        return replace(self, caches={index: dict(cache) for index, cache in self.caches.items()})
