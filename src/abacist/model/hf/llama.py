"""Export as a stock Llama checkpoint.

Four settings turn Llama into the plain transformer that a model describes:
- RMSNorm with a huge epsilon and matching weights multiplies by exactly 1.
- With `up_proj` fixed at 1, the gated feed-forward network is a plain ReLU layer.
- Zero queries and keys make attention uniform, whatever the rotary encoding does.
- Each further hidden layer gets a block of its own, whose attention writes nothing.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from abacist.model.hf import stock
from abacist.model.hf.stock import ANSWERS, NORM_GAIN, head_width, place, widest_hidden, zeros
from abacist.model.model import Model
from abacist.model.network import Affine
from abacist.words import Alphabet, Array


def export(model: Model, alphabet: Alphabet, folder: Path, guarantee: Mapping[str, Any]) -> None:
    """Write a model with one hidden layer to a block, whose one output is positive to accept."""
    stock.check_expressible(model, alphabet)
    tensors, sizes = _tensors(model, str(model.arithmetic))
    config = {
        "architectures": ["LlamaForCausalLM"],
        "model_type": "llama",
        **sizes,
        "num_attention_heads": 1,
        "num_key_value_heads": 1,
        "hidden_act": "relu",
        "attention_bias": True,
        "mlp_bias": True,
        "rms_norm_eps": NORM_GAIN**2,
        "max_position_embeddings": (model.max_length or 2**31) + 1,
        "abacist_guarantee": dict(guarantee),
    }
    stock.write(model, alphabet, folder, config, tensors, ["one"])


def _tensors(model: Model, dtype: str) -> tuple[dict[str, Array], dict[str, int]]:
    network, width = model.network, model.width + 1  # the last direction is 1, since lm_head has no bias
    units, head = widest_hidden(model), head_width(model)
    embedding = np.pad(network.embedding, ((0, len(ANSWERS)), (0, 1)))
    embedding[:, -1] = 1
    answers = stock.answers(network.readout, len(network.embedding), width)
    norm, nothing = np.full(width, NORM_GAIN), zeros(0, 0, dtype)
    tensors = {"model.embed_tokens.weight": embedding, "model.norm.weight": norm, "lm_head.weight": answers}
    parts = [(b.attention.value, b.attention.output, *(b.feedforward or [nothing] * 2)) for b in network.blocks]
    parts = parts or [(nothing,) * 4]  # not every tool loads a checkpoint without blocks
    for index, (value, output, up, down) in enumerate(parts):
        maps = {
            "self_attn.q_proj": zeros(head, width, dtype),
            "self_attn.k_proj": zeros(head, width, dtype),
            "self_attn.v_proj": place(value, head, width),
            "self_attn.o_proj": place(output, width, head),
            "mlp.gate_proj": place(up, units, width),
            "mlp.up_proj": Affine(np.zeros((units, width)), np.ones(units)),
            "mlp.down_proj": place(down, width, units),
        }
        layer = {"input_layernorm.weight": norm, "post_attention_layernorm.weight": norm}
        for name, affine in maps.items():
            layer |= {f"{name}.weight": affine.weight, f"{name}.bias": affine.bias}
        tensors |= {f"model.layers.{index}.{name}": tensor for name, tensor in layer.items()}
    sizes = {"hidden_size": width, "intermediate_size": units, "head_dim": head, "num_hidden_layers": len(parts)}
    return tensors, sizes
