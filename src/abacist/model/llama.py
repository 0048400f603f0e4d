"""Export as a stock Llama checkpoint with a word-level tokenizer.

Four settings turn Llama into the plain transformer that a model describes:
- RMSNorm with a huge epsilon and matching weights multiplies by exactly 1.
- With `up_proj` fixed at 1, the gated feed-forward network is a plain ReLU layer.
- Zero queries and keys make attention uniform, whatever the rotary encoding does.
- Each further hidden layer gets a block of its own, whose attention writes nothing.
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from abacist import files
from abacist.errors import AbacistError
from abacist.model.folder import WEIGHTS, pack
from abacist.model.model import Floating, Model
from abacist.model.network import Affine, Attention, Block, Head, Network, is_uniform
from abacist.words import Alphabet, Array

MAX_PARAMETERS = 200_000_000
NORM_GAIN = 2.0**60
MAX_ACTIVATION = 2**47
"""Below this, a square is lost when added to NORM_GAIN ** 2 in float32, so the norm is the identity."""
CONFIDENCE = 16.0
"""The logit of an output of 1, which leaves under a millionth of the probability to any other token."""
ANSWERS = ("<accept>", "<reject>", "<pad>")


def one_hidden_layer(model: Model) -> Model:
    """The same function with one hidden layer to a block. Inner hidden layers get directions of their own."""
    blocks = model.network.blocks
    extra = [
        f"block {b + 1}, hidden layer {layer + 1}, unit {unit}"
        for b, block in enumerate(blocks)
        for layer, affine in enumerate(block.feedforward[:-2])
        for unit in range(affine.bias.size)
    ]
    width, dtype = model.width + len(extra), model.network.embedding.dtype
    _check_size(model, width)
    blind = _zeros(1, width, dtype)
    silent = Attention((Head(1, 1),), blind, blind, blind, _zeros(width, 1, dtype))
    flat, free = [], model.width
    for block in blocks:
        old, maps = block.attention, block.feedforward
        query, key, value = (_place(m, m.bias.size, width) for m in (old.query, old.key, old.value))
        attention, source = Attention(old.heads, query, key, value, _place(old.output, width, old.value.bias.size)), 0
        if len(maps) == 1:
            raise AbacistError("a Llama block cannot hold a feed-forward network without a hidden layer.")
        if not maps:
            flat.append(Block(attention, ()))
        for layer, affine in enumerate(maps[:-1], 2):
            units, last = affine.bias.size, layer == len(maps)
            write = maps[-1] if last else Affine(np.eye(units, dtype=dtype), np.zeros(units, dtype))
            read = _place(affine, units, width, column=source)
            flat.append(Block(attention, (read, _place(write, width, units, row=0 if last else free))))
            attention, source, free = silent, free, free + (0 if last else units)
    embedding = np.pad(model.network.embedding, ((0, 0), (0, len(extra))))
    readout = _place(model.network.readout, model.network.readout.bias.size, width)
    names = model.directions and (*model.directions, *extra)
    return replace(model, network=Network(embedding, tuple(flat), readout), directions=names)


def export(model: Model, alphabet: Alphabet, folder: Path, guarantee: Mapping[str, Any]) -> None:
    """Write a model with one hidden layer to a block, whose one output is positive to accept."""
    _check_expressible(model, alphabet)
    assert isinstance(model.arithmetic, Floating)
    tokens = (*alphabet.tokens, *ANSWERS)
    tensors, sizes = _tensors(model, model.arithmetic.dtype)
    config = {
        "architectures": ["LlamaForCausalLM"],
        "model_type": "llama",
        "dtype": model.arithmetic.dtype,
        "vocab_size": len(tokens),
        **sizes,
        "num_attention_heads": 1,
        "num_key_value_heads": 1,
        "hidden_act": "relu",
        "attention_bias": True,
        "mlp_bias": True,
        "rms_norm_eps": NORM_GAIN**2,
        "max_position_embeddings": (model.max_length or 2**31) + 1,
        "tie_word_embeddings": False,
        "bos_token_id": 0,
        "eos_token_id": [tokens.index(answer) for answer in ANSWERS[:2]],
        "pad_token_id": len(tokens) - 1,
        "abacist_guarantee": dict(guarantee),
    }
    settings = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "bos_token": "<bos>",
        "eos_token": "<reject>",
        "pad_token": "<pad>",
        **({"unk_token": "<other>"} if alphabet.open else {}),
        "model_max_length": config["max_position_embeddings"],
        "model_input_names": ["input_ids", "attention_mask"],
        "split_special_tokens": True,
    }
    contents = {
        WEIGHTS: pack(tensors, {"format": "pt"}),
        "tokenizer.json": files.to_json(_tokenizer(tokens)),
        "tokenizer_config.json": files.to_json(settings),
        "directions.json": files.to_json([*(model.directions or [""] * model.width), "one"]),
    }
    files.write_folder(folder, config, contents)


def _check_size(model: Model, width: int) -> None:
    blocks = model.network.blocks
    layers = sum(max(1, len(block.feedforward) - 1) for block in blocks)
    size = layers * width * (3 * _widest_hidden(model) + 4 * _head_width(model))
    if size > MAX_PARAMETERS:
        raise AbacistError(
            f"the checkpoint would have {size:,} parameters, and the limit is {MAX_PARAMETERS:,}. "
            "Use Abacist's own format, or a smaller program."
        )


def _check_expressible(model: Model, alphabet: Alphabet) -> None:
    if not isinstance(model.arithmetic, Floating):
        raise AbacistError("a stock checkpoint computes in floats, so it cannot hold a rounded model.")
    for block in model.network.blocks:
        spans = zip(block.attention.heads, block.attention.spans(), strict=True)
        if not all(is_uniform(block.attention, head, keys) for head, (keys, _) in spans):
            raise AbacistError("only uniform heads can be exported: Llama's rotary encoding changes any other.")
    if clash := set(alphabet.symbols) & {"<bos>", "<other>", *ANSWERS}:
        raise AbacistError(f"the tokenizer needs {min(clash)} for itself. Give that symbol another name.")


def _widest_hidden(model: Model) -> int:
    return max((a.bias.size for block in model.network.blocks for a in block.feedforward[:-1]), default=1)


def _head_width(model: Model) -> int:
    """Uniform heads merge into one. The rotary encoding needs an even width."""
    widest = max((block.attention.value.bias.size for block in model.network.blocks), default=1)
    return int(widest + widest % 2)


def _tensors(model: Model, dtype: str) -> tuple[dict[str, Array], dict[str, int]]:
    network, width = model.network, model.width + 1  # the last direction is 1, since lm_head has no bias
    units, head = _widest_hidden(model), _head_width(model)
    embedding = np.pad(network.embedding, ((0, len(ANSWERS)), (0, 1)))
    embedding[:, -1] = 1
    answers = np.zeros_like(embedding)
    answers[-3] = CONFIDENCE * np.append(network.readout.weight[0], network.readout.bias[0])
    answers[-2] = -answers[-3]
    norm, nothing = np.full(width, NORM_GAIN), _zeros(0, 0, dtype)
    tensors = {"model.embed_tokens.weight": embedding, "model.norm.weight": norm, "lm_head.weight": answers}
    parts = [(b.attention.value, b.attention.output, *(b.feedforward or [nothing] * 2)) for b in network.blocks]
    parts = parts or [(nothing,) * 4]  # not every tool loads a checkpoint without blocks
    for index, (value, output, up, down) in enumerate(parts):
        maps = {
            "self_attn.q_proj": _zeros(head, width, dtype),
            "self_attn.k_proj": _zeros(head, width, dtype),
            "self_attn.v_proj": _place(value, head, width),
            "self_attn.o_proj": _place(output, width, head),
            "mlp.gate_proj": _place(up, units, width),
            "mlp.up_proj": Affine(np.zeros((units, width)), np.ones(units)),
            "mlp.down_proj": _place(down, width, units),
        }
        layer = {"input_layernorm.weight": norm, "post_attention_layernorm.weight": norm}
        for name, affine in maps.items():
            layer |= {f"{name}.weight": affine.weight, f"{name}.bias": affine.bias}
        tensors |= {f"model.layers.{index}.{name}": tensor for name, tensor in layer.items()}
    sizes = {"hidden_size": width, "intermediate_size": units, "head_dim": head, "num_hidden_layers": len(parts)}
    return {name: tensor.astype(dtype, copy=False) for name, tensor in tensors.items()}, sizes


def _tokenizer(tokens: tuple[str, ...]) -> dict[str, Any]:
    """Without <other> in the vocabulary, a token outside the alphabet is an error, as it should be."""
    bos, first, second = (
        {"SpecialToken": {"id": "<bos>", "type_id": 0}},
        {"Sequence": {"id": "A", "type_id": 0}},
        {"Sequence": {"id": "B", "type_id": 0}},
    )
    return {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "NFC"},
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "post_processor": {
            "type": "TemplateProcessing",
            "single": [bos, first],
            "pair": [bos, first, second],
            "special_tokens": {"<bos>": {"id": "<bos>", "ids": [0], "tokens": ["<bos>"]}},
        },
        "model": {"type": "WordLevel", "vocab": {t: i for i, t in enumerate(tokens)}, "unk_token": "<other>"},
    }


def _zeros(rows: int, columns: int, dtype: Any) -> Affine[Array]:
    return Affine(np.zeros((rows, columns), dtype), np.zeros(rows, dtype))


def _place(affine: Affine[Array], rows: int, columns: int, row: int = 0, column: int = 0) -> Affine[Array]:
    """A larger map that is zero except for `affine`, whose corner is at (row, column)."""
    placed, (height, breadth) = _zeros(rows, columns, affine.weight.dtype), affine.weight.shape
    placed.weight[row : row + height, column : column + breadth] = affine.weight
    placed.bias[row : row + height] = affine.bias
    return placed
