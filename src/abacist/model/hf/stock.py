"""What exports to stock architectures share: blocks with one hidden layer, a word-level tokenizer, and the folder."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from abacist import files
from abacist.errors import AbacistError
from abacist.model.folder import WEIGHTS, pack
from abacist.model.model import Floating, Model
from abacist.model.network import Affine, Attention, Block, Head, Network, Periodic, is_uniform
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
    blind = zeros(1, width, dtype)
    silent = Attention((Head(1, 1),), blind, blind, blind, zeros(width, 1, dtype))
    flat, free = [], model.width
    for block in blocks:
        old, maps = block.attention, block.feedforward
        query, key, value = (place(m, m.bias.size, width) for m in (old.query, old.key, old.value))
        attention, source = Attention(old.heads, query, key, value, place(old.output, width, old.value.bias.size)), 0
        if len(maps) == 1:
            raise AbacistError("a stock block cannot hold a feed-forward network without a hidden layer.")
        if not maps:
            flat.append(Block(attention, ()))
        for layer, affine in enumerate(maps[:-1], 2):
            units, last = affine.bias.size, layer == len(maps)
            write = maps[-1] if last else Affine(np.eye(units, dtype=dtype), np.zeros(units, dtype))
            read = place(affine, units, width, column=source)
            flat.append(Block(attention, (read, place(write, width, units, row=0 if last else free))))
            attention, source, free = silent, free, free + (0 if last else units)
    embedding = np.pad(model.network.embedding, ((0, 0), (0, len(extra))))
    readout = place(model.network.readout, model.network.readout.bias.size, width)
    names = model.directions and (*model.directions, *extra)
    table = model.network.positions
    if isinstance(table, Periodic):
        table = Periodic(np.pad(table.rows, ((0, 0), (0, len(extra)))), table.periods + (1,) * len(extra))
    return replace(model, network=Network(embedding, tuple(flat), readout, positions=table), directions=names)


def write(
    model: Model,
    alphabet: Alphabet,
    folder: Path,
    config: Mapping[str, Any],
    tensors: dict[str, Array],
    extra: list[str],
) -> None:
    """`extra` names the directions that the architecture needs after the model's own."""
    tokens, dtype = (*alphabet.tokens, *ANSWERS), str(model.arithmetic)
    shared = {
        "dtype": dtype,
        "vocab_size": len(tokens),
        "tie_word_embeddings": False,
        "bos_token_id": 0,
        "eos_token_id": [tokens.index(answer) for answer in ANSWERS[:2]],
        "pad_token_id": len(tokens) - 1,
    }
    settings = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "bos_token": "<bos>",
        "eos_token": "<reject>",
        "pad_token": "<pad>",
        "unk_token": "<other>",
        "model_max_length": (model.max_length or 2**31) + 1,
        "model_input_names": ["input_ids", "attention_mask"],
        "split_special_tokens": True,
    }
    contents = {
        WEIGHTS: pack({name: tensor.astype(dtype, copy=False) for name, tensor in tensors.items()}, {"format": "pt"}),
        "tokenizer.json": files.to_json(_tokenizer(tokens)),
        "tokenizer_config.json": files.to_json(settings),
        "directions.json": files.to_json([*(model.directions or [""] * model.width), *extra]),
    }
    files.write_folder(folder, {**config, **shared}, contents)


def _check_size(model: Model, width: int) -> None:
    blocks = model.network.blocks
    layers = sum(max(1, len(block.feedforward) - 1) for block in blocks)
    size = layers * width * (3 * widest_hidden(model) + 4 * head_width(model))
    if size > MAX_PARAMETERS:
        raise AbacistError(
            f"the checkpoint would have {size:,} parameters, and the limit is {MAX_PARAMETERS:,}. "
            "Use Abacist's own format, or a smaller program."
        )


def check_expressible(model: Model, alphabet: Alphabet) -> None:
    if not isinstance(model.arithmetic, Floating):
        raise AbacistError("a stock checkpoint computes in floats, so it cannot hold a rounded model.")
    for block in model.network.blocks:
        spans = zip(block.attention.heads, block.attention.spans(), strict=True)
        if not all(is_uniform(block.attention, head, keys) for head, (keys, _) in spans):
            raise AbacistError("only uniform heads can be exported.")
    if clash := set(alphabet.symbols) & {"<bos>", "<other>", *ANSWERS}:
        raise AbacistError(f"the tokenizer needs {min(clash)} for itself. Give that symbol another name.")


def widest_hidden(model: Model) -> int:
    return max((a.bias.size for block in model.network.blocks for a in block.feedforward[:-1]), default=1)


def head_width(model: Model) -> int:
    """Uniform heads merge into one. The rotary encoding needs an even width."""
    widest = max((block.attention.value.bias.size for block in model.network.blocks), default=1)
    return int(widest + widest % 2)


def answers(readout: Affine[Array], tokens: int, width: int) -> Array:
    """The output matrix, which has no bias: the direction after the model's own must be 1."""
    matrix, row = np.zeros((tokens + len(ANSWERS), width)), np.append(readout.weight[0], readout.bias[0])
    matrix[-3:-1, : len(row)] = CONFIDENCE * row, -CONFIDENCE * row
    return matrix


def _tokenizer(tokens: tuple[str, ...]) -> dict[str, Any]:
    """With a declared alphabet, <other> has an id past the embedding, so the model fails on it and gives no answer.

    The tokenizer itself must not fail, since TransformerLens probes it with text of its own.
    """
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
        "model": {
            "type": "WordLevel",
            "vocab": {t: i for i, t in enumerate(dict.fromkeys([*tokens, "<other>"]))},
            "unk_token": "<other>",
        },
    }


def zeros(rows: int, columns: int, dtype: Any) -> Affine[Array]:
    return Affine(np.zeros((rows, columns), dtype), np.zeros(rows, dtype))


def place(affine: Affine[Array], rows: int, columns: int, row: int = 0, column: int = 0) -> Affine[Array]:
    """A larger map that is zero except for `affine`, whose corner is at (row, column)."""
    placed, (height, breadth) = zeros(rows, columns, affine.weight.dtype), affine.weight.shape
    placed.weight[row : row + height, column : column + breadth] = affine.weight
    placed.bias[row : row + height] = affine.bias
    return placed
