"""A compiled program as a stock GPT-2, whose table of positions serves position tests and guards.

- A layer norm with a huge epsilon and matching weights only subtracts the mean. A direction that is always zero then
  holds minus that mean, so each map that reads the norm puts it back.
- A head that looks N positions back scores -SHARPNESS * (i - N - j)^2, from the position and its square. Where there
  is no such position it finds BOS, whose value is zero.
"""

import math
from dataclasses import dataclass

import numpy as np

from abacist.errors import AbacistError, option
from abacist.model.hf import stock
from abacist.model.hf.conversion import (
    Conversion,
    answer_matrix,
    direction_names,
    full_blocks,
    token_embedding,
    weight_and_bias,
)
from abacist.model.hf.fitting import FittedBlock, Sizes
from abacist.model.hf.padding import place, zeros
from abacist.model.hf.stock import NORM_GAIN
from abacist.model.model import Floating, Model
from abacist.model.network import Affine, Attention, Block, Offset
from abacist.model.positions import encode_positions
from abacist.words import Array

SHARPNESS = 64.0
"""Any other position gets under e^-64 of the attention, which is far below float64's rounding."""
_ADDED_DIRECTIONS = ("one", "position", "position squared", "zero")


@dataclass(frozen=True)
class _Layout(Sizes):
    """The sizes of the checkpoint. Its residual stream has the model's directions, the added ones, and unused ones."""

    model_width: int
    positions: int

    @property
    def position_scale(self) -> float:
        """The stream holds each position divided by this power of two. That is exact, and keeps the mean small."""
        return 2.0 ** self.positions.bit_length()

    def direction(self, name: str) -> int:
        return self.model_width + _ADDED_DIRECTIONS.index(name)


def convert(model: Model, positions: int) -> Conversion:
    """The model as a GPT-2 that reads up to this many tokens."""
    stock.check_exportable(model, stock.GPT2_FEATURES, "the GPT-2 export")
    if model.arithmetic != Floating("float64"):
        raise AbacistError("GPT-2's norms subtract a mean, which only a model in float64 survives.")
    model = stock.one_hidden_layer(model)
    layout = _lay_out(model, positions)
    width = layout.width
    block_size = width * (4 * width + 2 * layout.hidden_width)
    stock.check_size(positions * width + model.layers * block_size, f"Use a lower {option('max_length')}.")
    blocks = full_blocks(model.network)

    norm = Affine(np.full(width, NORM_GAIN), np.zeros(width))
    tensors = {
        "transformer.wte.weight": token_embedding(model.network, width),
        "transformer.wpe.weight": _position_table(model, layout),
        **weight_and_bias("transformer.ln_f", norm),
        "lm_head.weight": _restoring_mean(answer_matrix(model.network, width), layout),
    }
    for index, block in enumerate(blocks):
        tensors |= block_tensors(index, _fit_block(block, layout), norm)

    unused = width - model.width - len(_ADDED_DIRECTIONS)
    directions = direction_names(model) + _ADDED_DIRECTIONS + ("unused",) * unused
    settings = config(layout, len(blocks), positions, NORM_GAIN**2, scales_scores=False)
    return Conversion(settings, tensors, positions, directions)


def _lay_out(model: Model, positions: int) -> _Layout:
    """GPT-2's heads split the stream evenly, so they must be wide enough both for their values and for the stream."""
    heads = max((len(block.attention.heads) for block in model.network.layers), default=1)
    share_of_stream = math.ceil((model.width + len(_ADDED_DIRECTIONS)) / heads)
    head_width = max(stock.head_width(model), share_of_stream)
    return _Layout(heads, head_width, stock.widest_hidden(model), model.width, positions)


def config(sizes: Sizes, blocks: int, positions: int, epsilon: float, *, scales_scores: bool) -> dict[str, object]:
    return {
        "architectures": ["GPT2LMHeadModel"],
        "model_type": "gpt2",
        "n_embd": sizes.width,
        "n_head": sizes.heads,
        "n_inner": sizes.hidden_width,
        "n_layer": blocks,
        "n_positions": positions,
        "attn_pdrop": 0.0,
        "embd_pdrop": 0.0,
        "resid_pdrop": 0.0,
        "activation_function": "relu",
        "scale_attn_weights": scales_scores,
        "layer_norm_epsilon": epsilon,
    }


def block_tensors(index: int, block: FittedBlock, norm: Affine[Array]) -> dict[str, Array]:
    """One block, under GPT-2's names. It stores a weight as (inputs, outputs)."""
    layer = f"transformer.h.{index}"
    parts = (block.query, block.key, block.value)
    stacked = Affine(np.vstack([part.weight for part in parts]), np.hstack([part.bias for part in parts]))
    maps = {"attn.c_attn": stacked, "attn.c_proj": block.output, "mlp.c_fc": block.up, "mlp.c_proj": block.down}
    tensors = weight_and_bias(f"{layer}.ln_1", norm) | weight_and_bias(f"{layer}.ln_2", norm)
    for name, affine in maps.items():
        tensors |= weight_and_bias(f"{layer}.{name}", Affine(affine.weight.T, affine.bias))
    return tensors


def _position_table(model: Model, layout: _Layout) -> Array:
    table = np.zeros((layout.positions, layout.width))
    if encoding := model.network.positions:
        table[:, : model.width] = encode_positions(encoding, range(layout.positions), model.width, np.asarray)
    scaled = np.arange(layout.positions) / layout.position_scale
    table[:, layout.direction("one")] = 1
    table[:, layout.direction("position")] = scaled
    table[:, layout.direction("position squared")] = scaled**2
    return table


def _restoring_mean(weight: Array, layout: _Layout) -> Array:
    """The weight that gives the same result after a norm, by subtracting the zero direction from every input."""
    restoring = weight.copy()
    restoring[:, layout.direction("zero")] = -weight.sum(axis=1)
    return restoring


def _fit_block(block: Block[Array], layout: _Layout) -> FittedBlock:
    def after_norm(affine: Affine[Array]) -> Affine[Array]:
        return Affine(_restoring_mean(affine.weight, layout), affine.bias)

    query, key = _queries_and_keys(block.attention, layout)
    value, output = _values_and_output(block.attention, layout)
    up, down = block.feedforward
    return FittedBlock(
        query=after_norm(query),
        key=after_norm(key),
        value=after_norm(value),
        output=output,
        up=after_norm(place(up, layout.hidden_width, layout.width)),
        down=place(down, layout.width, layout.hidden_width),
    )


def _queries_and_keys(attention: Attention[Array], layout: _Layout) -> tuple[Affine[Array], Affine[Array]]:
    """Zero for a uniform head. For one that looks N back, the query (i - N, 1) meets the key SHARPNESS * (2j, -j^2)."""
    query = zeros(layout.width, layout.width)
    key = zeros(layout.width, layout.width)
    scale = layout.position_scale
    for index, head in enumerate(attention.heads):
        if isinstance(head.mask, Offset):
            first = index * layout.head_width
            second = first + 1
            query.weight[first, layout.direction("position")] = scale
            query.bias[first] = -min(head.mask.back, scale)  # any offset past the table finds BOS alike
            query.bias[second] = 1
            key.weight[first, layout.direction("position")] = 2 * SHARPNESS * scale
            key.weight[second, layout.direction("position squared")] = -SHARPNESS * scale**2
    return query, key


def _values_and_output(attention: Attention[Array], layout: _Layout) -> tuple[Affine[Array], Affine[Array]]:
    """Each head's values go at the start of its share of the width."""
    value = zeros(layout.width, layout.width)
    output = zeros(layout.width, layout.width)
    own = slice(0, layout.model_width)
    output.bias[: attention.output.bias.size] = attention.output.bias
    for index, (head, (_, rows)) in enumerate(zip(attention.heads, attention.spans(), strict=True)):
        start = index * layout.head_width
        share = slice(start, start + head.value_width)
        value.weight[share, own] = attention.value.weight[rows]
        value.bias[share] = attention.value.bias[rows]
        output.weight[own, share] = attention.output.weight[:, rows]
    return value, output
