"""What converting a model to a stock architecture gives, and the parts that all architectures build alike."""

from dataclasses import dataclass, replace

import numpy as np

from abacist.model.hf.padding import zeros
from abacist.model.hf.vocabulary import ACCEPT, ADDED_TOKENS, REJECT
from abacist.model.model import Model
from abacist.model.network import Affine, Attention, Block, Network
from abacist.words import Array

CONFIDENCE = 16.0
"""The logit of an output of 1, which leaves under a millionth of the probability to any other token."""


@dataclass(frozen=True, eq=False)
class Conversion:
    """A model in the terms of one of transformers' architectures."""

    config: dict[str, object]
    """The entries of config.json that are particular to the architecture."""
    tensors: dict[str, Array]
    positions: int
    """The most tokens that it reads."""
    directions: tuple[str, ...] = ()
    """A name for each direction of the residual stream, if they have names."""


def direction_names(model: Model) -> tuple[str, ...]:
    return model.directions or ("",) * model.width


def token_embedding(network: Network[Array], width: int) -> Array:
    """The embedding, with zeros for the added tokens and the added directions."""
    return np.pad(network.embedding, ((0, len(ADDED_TOKENS)), (0, width - network.embedding.shape[1])))


def answer_matrix(network: Network[Array], width: int) -> Array:
    """The output matrix. It has no bias, so the first direction after the model's own must hold 1."""
    tokens = len(network.embedding)
    output = np.append(network.readout.weight[0], network.readout.bias[0])
    matrix = np.zeros((tokens + len(ADDED_TOKENS), width))
    matrix[tokens + ADDED_TOKENS.index(ACCEPT), : len(output)] = CONFIDENCE * output
    matrix[tokens + ADDED_TOKENS.index(REJECT), : len(output)] = -CONFIDENCE * output
    return matrix


def full_blocks(network: Network[Array]) -> list[Block[Array]]:
    """At least one block, since not every tool loads a checkpoint without, and in each a feed-forward network.

    What has to be added is empty, and is padded with zeros like any other map.
    """
    empty = zeros(0, 0)
    if not network.layers:
        return [Block(Attention((), empty, empty, empty, empty), (empty, empty))]
    return [replace(block, feedforward=block.feedforward or (empty, empty)) for block in network.layers]


def weight_and_bias(name: str, affine: Affine[Array]) -> dict[str, Array]:
    return {f"{name}.weight": affine.weight, f"{name}.bias": affine.bias}
