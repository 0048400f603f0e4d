"""A compiled program as a stock Llama.

Four settings turn Llama into the plain transformer that a model describes:
- RMSNorm with a huge epsilon and matching weights multiplies by exactly 1.
- With `up_proj` fixed at 1, the gated feed-forward network is a plain ReLU layer.
- Zero queries and keys make attention uniform, whatever the rotary encoding does.
- Each further hidden layer gets a block of its own, whose attention writes nothing.
"""

import numpy as np

from abacist.model.hf import stock
from abacist.model.hf.conversion import (
    Conversion,
    answer_matrix,
    direction_names,
    full_blocks,
    token_embedding,
    weight_and_bias,
)
from abacist.model.hf.padding import place, zeros
from abacist.model.hf.stock import NORM_GAIN
from abacist.model.model import Model
from abacist.model.network import Affine, Block
from abacist.words import Array


def convert(model: Model, positions: int) -> Conversion:
    """The model as a Llama that reads up to this many tokens."""
    stock.check_exportable(model, stock.LLAMA_FEATURES, "the Llama export")
    model = stock.one_hidden_layer(model)
    width = model.width + 1
    hidden_width = stock.widest_hidden(model)
    head_width = stock.head_width(model)
    blocks = full_blocks(model.network)

    embedding = token_embedding(model.network, width)
    embedding[:, -1] = 1
    tensors = {
        "model.embed_tokens.weight": embedding,
        "model.norm.weight": np.full(width, NORM_GAIN),
        "lm_head.weight": answer_matrix(model.network, width),
    }
    for index, block in enumerate(blocks):
        layer = f"model.layers.{index}"
        for norm in ("input_layernorm", "post_attention_layernorm"):
            tensors[f"{layer}.{norm}.weight"] = np.full(width, NORM_GAIN)
        for name, affine in _maps(block, width, head_width, hidden_width).items():
            tensors |= weight_and_bias(f"{layer}.{name}", affine)

    config = {
        "architectures": ["LlamaForCausalLM"],
        "model_type": "llama",
        "hidden_size": width,
        "intermediate_size": hidden_width,
        "head_dim": head_width,
        "num_hidden_layers": len(blocks),
        "num_attention_heads": 1,
        "num_key_value_heads": 1,
        "hidden_act": "relu",
        "attention_bias": True,
        "mlp_bias": True,
        "rms_norm_eps": NORM_GAIN**2,
        "max_position_embeddings": positions,
    }
    return Conversion(config, tensors, positions, directions=(*direction_names(model), "one"))


def _maps(block: Block[Array], width: int, head_width: int, hidden_width: int) -> dict[str, Affine[Array]]:
    """The affine maps of one block, under Llama's names for them."""
    up, down = block.feedforward
    return {
        "self_attn.q_proj": zeros(head_width, width),
        "self_attn.k_proj": zeros(head_width, width),
        "self_attn.v_proj": place(block.attention.value, head_width, width),
        "self_attn.o_proj": place(block.attention.output, width, head_width),
        "mlp.gate_proj": place(up, hidden_width, width),
        "mlp.up_proj": Affine(np.zeros((hidden_width, width)), np.ones(hidden_width)),
        "mlp.down_proj": place(down, width, hidden_width),
    }
