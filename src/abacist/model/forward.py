"""The forward pass, written once over a backend. Each arithmetic is a backend."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar

from abacist.model.network import Affine, Attention, Block, Network

T = TypeVar("T")
V = TypeVar("V")

Cache = dict[Any, Any]
"""What one block's attention remembers of earlier positions. Only the backend looks inside."""


class Backend(Protocol[T, V]):
    """Operations on weights of type T and values of type V. A value holds a vector for each position."""

    def linear(self, affine: Affine[T], x: V) -> V: ...

    def add(self, stream: V, affine: Affine[T], x: V) -> V:
        """stream + linear(affine, x). May reuse the memory of `stream`."""

    def activate(self, x: V) -> V: ...

    def attend(self, attention: Attention[T], x: V, cache: Cache) -> V:
        """The heads' results side by side, for positions that follow those in `cache`, which grows."""


def run_block(ops: Backend[T, V], block: Block[T], stream: V, cache: Cache) -> V:
    stream = ops.add(stream, block.attention.output, ops.attend(block.attention, stream, cache))
    if block.feedforward:
        stream = ops.add(stream, block.feedforward[-1], hidden(ops, block.feedforward, stream))
    return stream


def hidden(ops: Backend[T, V], maps: Sequence[Affine[T]], x: V) -> V:
    """The last hidden layer of a ReLU network: the input of its last map."""
    for affine in maps[:-1]:
        x = ops.activate(ops.linear(affine, x))
    return x


def run_blocks(
    ops: Backend[T, V],
    network: Network[T],
    stream: V,
    caches: Sequence[Cache],
    watch: Callable[[V], None] = lambda stream: None,
) -> V:
    """The stream after the last block. `watch` sees it before the first block and after each."""
    watch(stream)
    for block, cache in zip(network.blocks, caches, strict=True):
        stream = run_block(ops, block, stream, cache)
        watch(stream)
    return stream
