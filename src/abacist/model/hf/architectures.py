"""A float model's own weights in a stock architecture, which is chosen by how the model knows positions.

- GPT-NeoX turns any share of each head's coordinates, so it serves rotary positions, and with a share of 0 none at all.
- GPT-2 adds a table of positions, which serves every encoding that is added to the input.
- BLOOM has ALiBi.
"""

import math
from dataclasses import replace

import numpy as np

from abacist.errors import AbacistError, option
from abacist.model.features import Feature, check_features, features_of
from abacist.model.hf import gpt2, stock
from abacist.model.hf.conversion import Conversion, weight_and_bias
from abacist.model.hf.fitting import Fitted, FittedBlock, Sizes, fit, least_sizes
from abacist.model.hf.guarantee import Architecture
from abacist.model.hf.vocabulary import Prompted, Vocabulary
from abacist.model.model import Model
from abacist.model.network import Affine, Network
from abacist.model.positions import BASE, alibi_slopes, encode_positions
from abacist.words import Array

UNLIMITED_POSITIONS = 2**24
"""A config must name some limit. This is the last position that float32 counts exactly."""
GELU_GAIN = 2.0**40
"""gelu(GELU_GAIN * x) / GELU_GAIN is within 0.17 / GELU_GAIN of relu(x)."""
BLOOM_HIDDEN_RATIO = 4
"""BLOOM's hidden layer is always this many times as wide as its stream."""

_ADDED_POSITIONS = frozenset(
    {Feature.TABLE_POSITIONS, Feature.PERIODIC_POSITIONS, Feature.POLYNOMIAL_POSITIONS, Feature.SINUSOIDAL_POSITIONS}
)
_FEATURES = _ADDED_POSITIONS | {
    Feature.CAUSAL_MASK,
    Feature.SOFTMAX_ATTENTION,
    Feature.SLOPES,
    Feature.ROTARY,
    Feature.RMS_NORM,
    Feature.LAYER_NORM,
    Feature.SCHEDULE,
}
_PREVENT_SPLITTING = frozenset({Feature.RMS_NORM, Feature.LAYER_NORM, Feature.SINUSOIDAL_POSITIONS})
"""Splitting a block widens the stream, which changes what these compute."""


def architecture_for(network: Network[Array]) -> Architecture:
    """Raises AbacistError, with the reason, if none of them computes this network."""
    if network.thinking:
        raise AbacistError(
            "this model thinks before it answers, and a stock checkpoint has no such steps. "
            "Export one that was trained with thinking.mode=none."
        )
    check_features(network, _FEATURES, "a stock causal architecture")
    _check_blocks(network)
    features = features_of(network)
    encodings = features & (_ADDED_POSITIONS | {Feature.ROTARY, Feature.SLOPES})
    if len(encodings) > 1:
        names = " and ".join(sorted(feature.value for feature in encodings))
        raise AbacistError(f"a stock architecture has one kind of position encoding, and this model has {names}.")
    if Feature.SLOPES in features:
        _check_slopes(network)
        return "bloom"
    if Feature.ROTARY in features:
        _check_rotary(network)
    return "gpt2" if network.positions else "gpt_neox"


def convert(model: Model, vocabulary: Vocabulary) -> Conversion:
    architecture = architecture_for(model.network)
    if any(len(block.feedforward) > 2 for block in model.network.blocks):
        model = stock.one_hidden_layer(model)
    return {"gpt_neox": _gpt_neox, "gpt2": _gpt2, "bloom": _bloom}[architecture](model, vocabulary)


def most_tokens(model: Model) -> int:
    """How many tokens the checkpoint is to read."""
    if isinstance(model.codec, Prompted):
        return len(model.codec.prompt) + len(model.codec.answers[0]) - 1
    return UNLIMITED_POSITIONS if model.max_length is None else model.max_length + 1  # BOS takes one


def _check_blocks(network: Network[Array]) -> None:
    for block in network.blocks:
        if block.norm != network.norm:
            raise AbacistError("a stock architecture has one kind of norm throughout, and this model mixes them.")
        if len(block.feedforward) == 1:
            raise AbacistError("a stock block cannot hold a feed-forward network without a hidden layer.")
        if len(block.feedforward) > 2 and (obstacles := features_of(network) & _PREVENT_SPLITTING):
            name = min(feature.value for feature in obstacles)
            raise AbacistError(f"a stock block has one hidden layer, and {name} keep more from being split off.")


def _check_slopes(network: Network[Array]) -> None:
    heads = len(network.blocks[0].attention.heads)
    is_power_of_two = heads.bit_count() == 1
    for block in network.blocks:
        if not is_power_of_two or [head.slope for head in block.attention.heads] != alibi_slopes(heads):
            raise AbacistError(
                "BLOOM, the stock architecture with ALiBi, fixes its slopes, and this model has others. "
                "They agree if model.heads is a power of two."
            )


def _check_rotary(network: Network[Array]) -> None:
    key_widths = {head.key_width for block in network.blocks for head in block.attention.heads}
    if len(key_widths) > 1 or not all(block.attention.rotary for block in network.blocks):
        raise AbacistError("GPT-NeoX turns keys of one width in every head, and this model's heads differ in that.")


def _check_size(model: Model, sizes: Sizes, vocabulary: Vocabulary, table_rows: int = 0) -> None:
    """A checkpoint may be large if its model is. Only padding, unrolling and a long table are held against it."""
    block_size = sizes.width * (4 * sizes.width + 2 * sizes.hidden_width)
    parameters = model.layers * block_size + (2 * len(vocabulary.tokens) + table_rows) * sizes.width
    fix = f"Export a model with fewer loops or narrower heads, or lower any {option('max_length')}."
    stock.check_size(parameters, fix, limit=max(stock.MAX_PARAMETERS, 4 * model.parameters))


def _gpt_neox(model: Model, vocabulary: Vocabulary) -> Conversion:
    sizes = least_sizes(model.network)
    _check_size(model, sizes, vocabulary)
    fitted = fit(model.network, sizes, vocabulary)
    tensors = {
        "gpt_neox.embed_in.weight": fitted.embedding,
        **weight_and_bias("gpt_neox.final_layer_norm", fitted.last_norm),
        "embed_out.weight": fitted.output_matrix,
    }
    for index, block in enumerate(fitted.blocks):
        tensors |= _block_tensors(f"gpt_neox.layers.{index}", "attention", block, fitted)
    config = {
        "architectures": ["GPTNeoXForCausalLM"],
        "model_type": "gpt_neox",
        "hidden_size": sizes.width,
        "intermediate_size": sizes.hidden_width,
        "num_attention_heads": sizes.heads,
        "num_hidden_layers": len(fitted.blocks),
        "max_position_embeddings": most_tokens(model),
        "hidden_act": "relu",
        "layer_norm_eps": fitted.epsilon,
        "use_parallel_residual": False,
        "rotary_pct": _rotary_share(model.network, sizes),
        "rotary_emb_base": BASE,
    }
    return Conversion(config, tensors, most_tokens(model))


def _rotary_share(network: Network[Array], sizes: Sizes) -> float:
    """GPT-NeoX turns the first int(share * head_width) coordinates, so the share must not be rounded down."""
    rotary = [block.attention for block in network.blocks if block.attention.rotary]
    turned = max((head.key_width for attention in rotary for head in attention.heads), default=0)
    share = turned / sizes.head_width
    return share if int(share * sizes.head_width) == turned else math.nextafter(share, 1)


def _gpt2(model: Model, vocabulary: Vocabulary) -> Conversion:
    assert model.network.positions is not None
    positions = most_tokens(model)
    sizes = least_sizes(model.network)
    _check_size(model, sizes, vocabulary, table_rows=positions)
    table = encode_positions(model.network.positions, range(positions), model.width, np.asarray)
    fitted = fit(model.network, sizes, vocabulary, table)
    assert fitted.position_table is not None
    tensors = {
        "transformer.wte.weight": fitted.embedding,
        "transformer.wpe.weight": fitted.position_table,
        **weight_and_bias("transformer.ln_f", fitted.last_norm),
        "lm_head.weight": fitted.output_matrix,
    }
    for index, block in enumerate(fitted.blocks):
        tensors |= gpt2.block_tensors(index, block, fitted.norm)
    config = gpt2.config(sizes, len(fitted.blocks), positions, fitted.epsilon, scales_scores=True)
    return Conversion(config, tensors, positions)


def _bloom(model: Model, vocabulary: Vocabulary) -> Conversion:
    hidden_width = least_sizes(model.network).hidden_width
    sizes = least_sizes(model.network, least_width=math.ceil(hidden_width / BLOOM_HIDDEN_RATIO))
    sizes = replace(sizes, hidden_width=BLOOM_HIDDEN_RATIO * sizes.width)
    _check_size(model, sizes, vocabulary)
    fitted = fit(model.network, sizes, vocabulary)
    embedding, embedding_norm = _surviving_a_norm(fitted.embedding, fitted.epsilon)
    tensors = {
        "transformer.word_embeddings.weight": embedding,
        **weight_and_bias("transformer.word_embeddings_layernorm", embedding_norm),
        **weight_and_bias("transformer.ln_f", fitted.last_norm),
        "lm_head.weight": fitted.output_matrix,
    }
    for index, block in enumerate(fitted.blocks):
        tensors |= _block_tensors(f"transformer.h.{index}", "self_attention", _relu_from_gelu(block), fitted)
    config = {
        "architectures": ["BloomForCausalLM"],
        "model_type": "bloom",
        "hidden_size": sizes.width,
        "n_head": sizes.heads,
        "n_layer": len(fitted.blocks),
        "layer_norm_epsilon": fitted.epsilon,
    }
    return Conversion(config, tensors, most_tokens(model))


def _surviving_a_norm(embedding: Array, epsilon: float) -> tuple[Array, Affine[Array]]:
    """BLOOM normalises its embedding. Here is an embedding, and a norm that turns it into the given one.

    The two spare directions bring every row to one length. The norm's gain restores that length, and erases them.
    """
    width = embedding.shape[1]
    squares = np.square(embedding).sum(axis=1)
    filling = np.sqrt((squares.max() - squares) / 2)
    filled = np.column_stack((embedding[:, :-2], filling, -filling))
    gain = np.full(width, math.sqrt(squares.max() / width + epsilon))
    gain[-2:] = 0
    return filled, Affine(gain, np.zeros(width))


def _relu_from_gelu(block: FittedBlock) -> FittedBlock:
    up = Affine(GELU_GAIN * block.up.weight, GELU_GAIN * block.up.bias)
    return replace(block, up=up, down=Affine(block.down.weight / GELU_GAIN, block.down.bias))


def _block_tensors(layer: str, attention: str, block: FittedBlock, fitted: Fitted) -> dict[str, Array]:
    """GPT-NeoX and BLOOM name these alike, but for the attention module."""
    parts = {
        "input_layernorm": fitted.norm,
        f"{attention}.query_key_value": _head_by_head(block, fitted.sizes),
        f"{attention}.dense": block.output,
        "post_attention_layernorm": fitted.norm,
        "mlp.dense_h_to_4h": block.up,
        "mlp.dense_4h_to_h": block.down,
    }
    tensors: dict[str, Array] = {}
    for name, affine in parts.items():
        tensors |= weight_and_bias(f"{layer}.{name}", affine)
    return tensors


def _head_by_head(block: FittedBlock, sizes: Sizes) -> Affine[Array]:
    """One map that gives the first head's query, key and value, then the second head's, and so on."""
    maps = (block.query, block.key, block.value)
    weights = [affine.weight.reshape(sizes.heads, sizes.head_width, sizes.width) for affine in maps]
    biases = [affine.bias.reshape(sizes.heads, sizes.head_width) for affine in maps]
    return Affine(np.stack(weights, axis=1).reshape(-1, sizes.width), np.stack(biases, axis=1).reshape(-1))
