"""A float network, fitted to the shape that GPT-2, GPT-NeoX and BLOOM share.

Those have layer norms, heads that split the residual stream evenly, scores that are divided by the square root of a
head's width, and an output matrix with no bias. So:
- Everything is written to the stream with a mean of zero, where a layer norm is an RMS norm. See `_Stream`.
- Heads are padded with zeros, and their queries are multiplied by that square root.
- The last norm's own bias sets a spare direction to 1, from which the output matrix reads the model's biases.
"""

import math
from dataclasses import dataclass

import numpy as np

from abacist.model.hf.conversion import full_blocks
from abacist.model.hf.padding import add_columns, place, zeros
from abacist.model.hf.stock import NORM_GAIN
from abacist.model.hf.vocabulary import Vocabulary
from abacist.model.network import NORM_EPSILON, Affine, Block, Network, Norm
from abacist.words import Array

ADDED_DIRECTIONS = 3
"""One balances the mean. The last two directions of the stream stay zero, and serve the first and last norms."""
NEVER = -10_000.0
"""The logit of a token for which the model has no output."""


@dataclass(frozen=True)
class Sizes:
    heads: int
    head_width: int
    hidden_width: int

    @property
    def width(self) -> int:
        return self.heads * self.head_width


@dataclass(frozen=True, eq=False)
class FittedBlock:
    query: Affine[Array]
    key: Affine[Array]
    value: Affine[Array]
    output: Affine[Array]
    up: Affine[Array]
    down: Affine[Array]


@dataclass(frozen=True, eq=False)
class Fitted:
    sizes: Sizes
    embedding: Array
    position_table: Array | None
    blocks: list[FittedBlock]
    norm: Affine[Array]
    """The gain and the bias of each norm inside a block."""
    last_norm: Affine[Array]
    epsilon: float
    output_matrix: Array


@dataclass(frozen=True)
class _Stream:
    """The model's residual stream, inside a wider one whose mean is always zero."""

    norm: Norm
    model_width: int
    width: int

    def written(self, vectors: Array) -> Array:
        """The model's vectors, one to a row, as the stream holds them. The direction after their own balances them."""
        own = vectors.astype(np.float64)
        total = own.sum(axis=1, keepdims=True)
        mean = total / self.model_width
        match self.norm:
            case "none":
                balanced = (own, -total)
            case "layer":  # every reader drops the mean anyway
                balanced = (own - mean, np.zeros_like(total))
            case "rms":  # this share of the mean keeps all lengths and angles, so the transpose reads the vector back
                share = 1 / math.sqrt(self.model_width + 1)
                balanced = (own - (1 - share) * mean, -share * total)
        return add_columns(np.hstack(balanced), self.width - self.model_width - 1)

    def writing(self, affine: Affine[Array]) -> Affine[Array]:
        return Affine(self.written(affine.weight.T).T, self.written(affine.bias[None])[0])

    def reading(self, affine: Affine[Array]) -> Affine[Array]:
        if self.norm == "rms":
            return Affine(self.written(affine.weight), affine.bias.astype(np.float64))
        return place(affine, affine.bias.size, self.width)

    @property
    def epsilon(self) -> float:
        """A variance over the wider stream is smaller by the ratio of the widths, and so is this."""
        return NORM_GAIN**2 if self.norm == "none" else NORM_EPSILON * self.model_width / self.width

    @property
    def gain(self) -> float:
        return NORM_GAIN if self.norm == "none" else math.sqrt(self.model_width / self.width)


def least_sizes(network: Network[Array], least_width: int = 0) -> Sizes:
    """The heads must be wide enough for their keys and values, and together for the stream."""
    blocks = full_blocks(network)
    heads = max(1, *(len(block.attention.heads) for block in blocks))
    width = max(least_width, network.embedding.shape[1] + ADDED_DIRECTIONS)
    needs = [max(head.key_width, head.value_width) for block in blocks for head in block.attention.heads]
    hidden_width = max(1, *(block.feedforward[0].bias.size for block in blocks))
    return Sizes(heads, max([math.ceil(width / heads), *needs]), hidden_width)


def fit(network: Network[Array], sizes: Sizes, vocabulary: Vocabulary, position_table: Array | None = None) -> Fitted:
    """For a network with one kind of norm, and at most one hidden layer to a block."""
    stream = _Stream(network.norm, network.embedding.shape[1], sizes.width)
    added_tokens = len(vocabulary.tokens) - len(network.embedding)
    norm = Affine(np.full(sizes.width, stream.gain), np.zeros(sizes.width))
    last_norm = Affine(np.append(norm.weight[:-1], 0), np.append(norm.bias[:-1], 1))
    return Fitted(
        sizes=sizes,
        embedding=np.pad(stream.written(network.embedding), ((0, added_tokens), (0, 0))),
        position_table=None if position_table is None else stream.written(position_table),
        blocks=[_fit_block(block, sizes, stream) for block in full_blocks(network)],
        norm=norm,
        last_norm=last_norm,
        epsilon=stream.epsilon,
        output_matrix=_output_matrix(stream.reading(network.readout), vocabulary),
    )


def _output_matrix(readout: Affine[Array], vocabulary: Vocabulary) -> Array:
    """REJECT has no output of its own. Its logit is 0, the threshold that the model's one output is held against."""
    matrix = np.zeros((len(vocabulary.tokens), readout.weight.shape[1]))
    matrix[:, -1] = NEVER
    matrix[list(vocabulary.outputs), -1] = 0
    own = list(vocabulary.outputs[: readout.bias.size])
    matrix[own] = readout.weight
    matrix[own, -1] = readout.bias
    return matrix


def _fit_block(block: Block[Array], sizes: Sizes, stream: _Stream) -> FittedBlock:
    attention = block.attention
    key_rows = _places([head.key_width for head in attention.heads], sizes)
    value_rows = _places([head.value_width for head in attention.heads], sizes)

    def spread(affine: Affine[Array], rows: list[int], scale: float = 1) -> Affine[Array]:
        reading = stream.reading(place(affine, len(rows), stream.model_width))
        padded = zeros(sizes.width, sizes.width)
        padded.weight[rows] = reading.weight
        padded.bias[rows] = reading.bias
        return Affine(scale * padded.weight, scale * padded.bias)

    stacked = place(attention.output, stream.model_width, len(value_rows))
    output = Affine(np.zeros((stream.model_width, sizes.width)), stacked.bias)
    output.weight[:, value_rows] = stacked.weight
    up, down = block.feedforward
    return FittedBlock(
        query=spread(attention.query, key_rows, scale=math.sqrt(sizes.head_width)),
        key=spread(attention.key, key_rows),
        value=spread(attention.value, value_rows),
        output=stream.writing(output),
        up=stream.reading(place(up, sizes.hidden_width, stream.model_width)),
        down=stream.writing(place(down, stream.model_width, sizes.hidden_width)),
    )


def _places(widths: list[int], sizes: Sizes) -> list[int]:
    """Where the stacked rows of heads of these widths go: each head's at the start of its share of the stream."""
    return [head * sizes.head_width + row for head, width in enumerate(widths) for row in range(width)]
