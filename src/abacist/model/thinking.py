"""The one thinking loop. A step turns the last state into a thought, and the thought into the next input."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from abacist.model.forward import Backend, Reader, chain
from abacist.model.network import Filler, Latent, Network

T = TypeVar("T")
V = TypeVar("V")


def think(reader: Reader[T, V], state: V, note: Callable[[V], bool | None] = lambda thought: None) -> V:
    """From the state at the end of the prompt to the state after the last thought.

    `note` sees each thought, and ends the thinking before it is read by returning true.
    """
    ops, network, thinking = reader.ops, reader.network, reader.network.thinking
    if thinking is None:
        return state
    channel = thinking.channel
    for _ in range(thinking.steps):
        if isinstance(channel, Filler):
            inputs = ops.embed(network.embedding, np.full((ops.size(state)[0], 1), channel.token))
        else:
            if note(thought := express(ops, network, state)):
                break
            inputs = (
                absorb(ops, channel, thought)
                if isinstance(channel, Latent)
                else ops.embed(network.embedding, ops.rank(thought).argmax(axis=2))
            )
        if thinking.isolated:
            reader.caches.clear()
        state = reader.feed(inputs)
    return state


def express(ops: Backend[T, V], network: Network[T], state: V) -> V:
    """What a step writes down: a latent vector, or a score for each token."""
    channel: Any = network.thinking and network.thinking.channel
    return chain(ops, channel.encoder if isinstance(channel, Latent) else [network.readout], ops.activate, state)


def absorb(ops: Backend[T, V], channel: Latent[T], thought: V) -> V:
    """The input that a latent thought becomes."""
    wide = chain(ops, channel.decoder, ops.squash, thought)
    return chain(ops, channel.bottleneck, ops.binarise if channel.binary else lambda x: x, wide)
