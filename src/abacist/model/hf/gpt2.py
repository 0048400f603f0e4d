"""Export as a stock GPT-2 checkpoint, whose table of positions serves position tests and guards.

- A layer norm with a huge epsilon and matching weights only subtracts the mean. A direction that is always zero then
  holds minus that mean, so each map that reads the norm puts it back.
- A head that looks N positions back scores -SHARPNESS * (i - N - j)^2, from the position and its square. Where there
  is no such position it finds BOS, whose value is zero.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from abacist.errors import AbacistError
from abacist.model.engine import Engine
from abacist.model.forward import Reader
from abacist.model.hf import stock
from abacist.model.hf.stock import ANSWERS, MAX_PARAMETERS, NORM_GAIN, place, zeros
from abacist.model.model import Model
from abacist.model.network import Affine, Attention
from abacist.words import Alphabet, Array

SHARPNESS = 64.0
_EXTRA = ["one", "position", "position squared", "zero"]


def export(model: Model, alphabet: Alphabet, folder: Path, guarantee: Mapping[str, Any]) -> None:
    """Write a model with one hidden layer to a block, whose one output is positive to accept."""
    stock.check_expressible(model, alphabet)
    network, own, length = model.network, model.width, (model.max_length or 0) + 1
    heads = max((len(block.attention.heads) for block in network.blocks), default=1)
    width, units = heads * max(stock.head_width(model), -(-(own + len(_EXTRA)) // heads)), stock.widest_hidden(model)
    if width * (length + model.layers * (4 * width + 2 * units)) > MAX_PARAMETERS:
        raise AbacistError(f"the checkpoint would pass {MAX_PARAMETERS:,} parameters. Use a lower --max-length.")
    scale, positions = 2.0 ** length.bit_length(), np.zeros((length, width))
    if network.positions:
        positions[:, :own] = Reader(Engine(model).ops, network).rows(length, own)
    positions[:, own : own + 3] = (np.arange(length)[:, None] / scale) ** np.arange(3)

    def reading(weight: Array) -> Array:
        weight[:, own + 3] = -weight.sum(axis=1)
        return weight

    norm = Affine(np.full(width, NORM_GAIN), np.zeros(width))
    embedding = np.pad(network.embedding, ((0, len(ANSWERS)), (0, width - own)))
    parts = {"ln_f": norm}
    for index, block in enumerate(network.blocks or [None]):
        up, down = block.feedforward if block and block.feedforward else [zeros(0, 0, float)] * 2
        inward, outward = _attention(block.attention if block else None, width, heads, own, scale)
        maps = {
            "attn.c_attn": inward,
            "attn.c_proj": outward,
            "mlp.c_fc": place(up, units, width),
            "mlp.c_proj": place(down, width, units),
        }
        parts |= {f"h.{index}.ln_1": norm, f"h.{index}.ln_2": norm}
        for name, affine in maps.items():
            parts[f"h.{index}.{name}"] = Affine(
                (affine.weight if "proj" in name else reading(affine.weight)).T, affine.bias
            )
    tensors = {
        f"transformer.{name}.{kind}": getattr(part, kind) for name, part in parts.items() for kind in ("weight", "bias")
    }
    tensors |= {"transformer.wte.weight": embedding, "transformer.wpe.weight": positions}
    tensors["lm_head.weight"] = reading(stock.answers(network.readout, len(network.embedding), width))
    config = {
        "architectures": ["GPT2LMHeadModel"],
        "model_type": "gpt2",
        **{"n_embd": width, "n_head": heads, "n_inner": units, "n_layer": max(1, model.layers), "n_positions": length},
        **dict.fromkeys(("attn_pdrop", "embd_pdrop", "resid_pdrop"), 0.0),
        "activation_function": "relu",
        "scale_attn_weights": False,
        "layer_norm_epsilon": NORM_GAIN**2,
        "abacist_guarantee": dict(guarantee),
    }
    stock.write(model, alphabet, folder, config, tensors, _EXTRA + ["unused"] * (width - own - len(_EXTRA)))


def _attention(
    attention: Attention[Array] | None, width: int, heads: int, own: int, scale: float
) -> tuple[Affine[Array], Affine[Array]]:
    """Queries, keys and values in one map, and the output map."""
    inward, outward = zeros(3 * width, width, float), zeros(width, width, float)
    if attention is None:
        return inward, outward
    outward.bias[:own] = attention.output.bias
    for start, head, (_, rows) in zip(
        range(0, width, width // heads), attention.heads, attention.spans(), strict=False
    ):
        values = slice(2 * width + start, 2 * width + start + head.value_width)
        inward.weight[values, :own], inward.bias[values] = attention.value.weight[rows], attention.value.bias[rows]
        outward.weight[:own, start : start + head.value_width] = attention.output.weight[:, rows]
        if head.offset is not None:  # the query (i - N, 1) meets the key SHARPNESS * (2j, -j^2)
            inward.weight[start, own + 1], inward.bias[start : start + 2] = scale, (-min(head.offset, scale), 1)
            inward.weight[[width + start, width + start + 1], [own + 1, own + 2]] = (
                2 * SHARPNESS * scale,
                -SHARPNESS * scale**2,
            )
    return inward, outward
