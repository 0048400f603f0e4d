"""The one thinking loop. A step turns the last state into a thought, and the thought into the next input."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from abacist.model.forward import Backend, Reader, chain
from abacist.model.network import Filler, Latent, Network
from abacist.words import Array

T = TypeVar("T")
V = TypeVar("V")


def read_and_think(
    ops: Backend[T, V],
    network: Network[T],
    tokens: Array,
    on_thought: Callable[[V], bool | None] = lambda thought: None,
) -> tuple[Reader[T, V], V]:
    """Read a batch of prompts of one length, and think. Gives the reader, and the state from which the answer comes."""
    reader = Reader(ops, network)
    state = reader.read(tokens, skip=tokens.shape[1] - 1)
    return reader, think(reader, state, on_thought)


def think(reader: Reader[T, V], state: V, on_thought: Callable[[V], bool | None] = lambda thought: None) -> V:
    """From the state at the end of the prompt to the state after the last thought.

    `on_thought` sees each thought, and ends the thinking before it is read by returning true.
    """
    ops = reader.ops
    thinking = reader.network.thinking
    if thinking is None:
        return state
    channel = thinking.channel
    for _ in range(thinking.steps):
        if isinstance(channel, Filler):
            words, _, _ = ops.size(state)
            inputs = reader.embed(np.full((words, 1), channel.token))
        else:
            thought = express(ops, reader.network, state)
            if on_thought(thought):
                break
            if isinstance(channel, Latent):
                inputs = absorb(ops, channel, thought)
            else:
                inputs = reader.embed(ops.rank(thought).argmax(axis=2))
        if thinking.isolated:
            reader.forget()
        state = reader.feed(inputs)
    return state


def express(ops: Backend[T, V], network: Network[T], state: V) -> V:
    """What a step writes down: a latent vector, or a score for each token."""
    if network.thinking and isinstance(network.thinking.channel, Latent):
        return chain(ops, network.thinking.channel.encoder, ops.activate, state)
    return ops.linear(network.readout, state)


def absorb(ops: Backend[T, V], channel: Latent[T], thought: V) -> V:
    """The input that a latent thought becomes."""
    wide = chain(ops, channel.decoder, ops.squash, thought)
    return chain(ops, channel.bottleneck, ops.binarise if channel.binary else lambda x: x, wide)
