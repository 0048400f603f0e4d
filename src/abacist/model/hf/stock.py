"""Fitting a model to the blocks of a stock architecture, which have one hidden layer each and all the same sizes."""

from collections.abc import Set
from dataclasses import replace

import numpy as np

from abacist.errors import AbacistError
from abacist.model.features import Feature, check_features
from abacist.model.hf.padding import add_columns, place, zeros
from abacist.model.model import Floating, Model
from abacist.model.network import Affine, Attention, Block, Head, Periodic, Polynomial, Table, is_uniform
from abacist.words import Array

MAX_PARAMETERS = 200_000_000
NORM_GAIN = 2.0**60
"""A norm with this weight, and its square for epsilon, divides by exactly what it multiplies by."""
MAX_ACTIVATION = 2**47
"""Below this, a square is lost when added to NORM_GAIN ** 2 in float32, so the norm is the identity."""

LLAMA_FEATURES = frozenset(
    {Feature.CAUSAL_MASK, Feature.SOFTMAX_ATTENTION, Feature.AVERAGE_ATTENTION, Feature.SCHEDULE}
)
"""Heads must also be uniform, and then an average of the best positions is the same as a softmax."""
GPT2_FEATURES = LLAMA_FEATURES | {Feature.OFFSET_MASK, Feature.TABLE_POSITIONS, Feature.PERIODIC_POSITIONS}


def check_exportable(model: Model, features: Set[Feature], name: str) -> None:
    """Refuse a model that the export of this name would not compute exactly."""
    if not isinstance(model.arithmetic, Floating):
        raise AbacistError("a stock checkpoint computes in floats, so it cannot hold a rounded model.")
    check_features(model.network, features, name)
    for block in model.network.layers:
        for head, (key_rows, _) in zip(block.attention.heads, block.attention.spans(), strict=True):
            if not is_uniform(block.attention, head, key_rows):
                raise AbacistError(f"{name} has only heads with uniform attention, and this model has others.")
        if len(block.feedforward) == 1:
            raise AbacistError("a stock block cannot hold a feed-forward network without a hidden layer.")


def check_size(parameters: int, fix: str, limit: int = MAX_PARAMETERS) -> None:
    if parameters > limit:
        raise AbacistError(f"the checkpoint would have {parameters:,} parameters, and the limit is {limit:,}. {fix}")


def one_hidden_layer(model: Model) -> Model:
    """The same function with a block for each layer, and one hidden layer to a block.

    Each further hidden layer takes a block whose attention writes nothing. The hidden layer before it waits in the
    residual stream, in directions of its own, so the model must have no norms.
    """
    network = model.network
    new_directions = _inner_hidden_units(model)
    added = len(new_directions)
    width = model.width + added
    block_count = sum(max(1, len(block.feedforward) - 1) for block in network.layers)
    block_size = width * (3 * widest_hidden(model) + 4 * head_width(model))
    check_size(block_count * block_size, "Use Abacist's own format, or a smaller program.")
    if not new_directions and network.schedule is None:
        return model

    blocks: list[Block[Array]] = []
    free = model.width
    for block in network.layers:
        blocks += _split(block, width, free)
        free += sum(affine.bias.size for affine in block.feedforward[:-2])
    positions = network.positions
    if isinstance(positions, Periodic):
        positions = Periodic(add_columns(positions.rows, added), positions.periods + (1,) * added)
    elif isinstance(positions, Table | Polynomial):
        positions = replace(positions, rows=add_columns(positions.rows, added))
    flat = replace(
        network,
        embedding=add_columns(network.embedding, added),
        blocks=tuple(blocks),
        readout=_reading(network.readout, width),
        positions=positions,
        schedule=None,
    )
    directions = (*model.directions, *new_directions) if model.directions else ()
    return replace(model, network=flat, directions=directions)


def widest_hidden(model: Model) -> int:
    sizes = [affine.bias.size for block in model.network.layers for affine in block.feedforward[:-1]]
    return max(sizes, default=1)


def head_width(model: Model) -> int:
    """Room for all the values of a layer, since uniform heads merge into one. The rotary encoding needs it even."""
    widest = max((block.attention.value.bias.size for block in model.network.layers), default=1)
    return int(widest + widest % 2)


def _inner_hidden_units(model: Model) -> list[str]:
    """A name for each hidden unit that is not in the last hidden layer of its block."""
    return [
        f"block {block_number}, hidden layer {layer_number}, unit {unit}"
        for block_number, block in enumerate(model.network.layers, 1)
        for layer_number, affine in enumerate(block.feedforward[:-2], 1)
        for unit in range(affine.bias.size)
    ]


def _split(block: Block[Array], width: int, free: int) -> list[Block[Array]]:
    """A block for each hidden layer, on a stream of this width whose directions from `free` on are unused."""
    attention = _widened(block.attention, width)
    if not block.feedforward:
        return [Block(attention, ())]
    *inner_layers, last_hidden, output = block.feedforward
    blocks = []
    source = 0  # where in the stream the next hidden layer finds its inputs
    for hidden in inner_layers:
        units = hidden.bias.size
        copy = Affine(np.eye(units, dtype=hidden.weight.dtype), np.zeros_like(hidden.bias))
        blocks.append(Block(attention, (_reading(hidden, width, source), place(copy, width, units, row=free))))
        attention = _silent_attention(width, hidden.weight.dtype)
        source = free
        free += units
    blocks.append(Block(attention, (_reading(last_hidden, width, source), _writing(output, width))))
    return blocks


def _widened(attention: Attention[Array], width: int) -> Attention[Array]:
    return replace(
        attention,
        query=_reading(attention.query, width),
        key=_reading(attention.key, width),
        value=_reading(attention.value, width),
        output=_writing(attention.output, width),
    )


def _silent_attention(width: int, dtype: np.dtype[np.floating]) -> Attention[Array]:
    nothing = zeros(1, width, dtype)
    return Attention((Head(1, 1),), query=nothing, key=nothing, value=nothing, output=zeros(width, 1, dtype))


def _reading(affine: Affine[Array], width: int, start: int = 0) -> Affine[Array]:
    """The map, reading a stream of this width from the direction `start` on."""
    return place(affine, affine.bias.size, width, column=start)


def _writing(affine: Affine[Array], width: int) -> Affine[Array]:
    """The map, writing to the first directions of a stream of this width."""
    return place(affine, width, affine.weight.shape[1])
