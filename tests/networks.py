"""Random networks that use the features of the schema in every combination."""

from dataclasses import replace

import numpy as np
from generators import random_network

from abacist.model.network import Bidirectional, Causal, Offset, Periodic, Polynomial, Sinusoids, Table

MAX_LENGTH = 20


def pick(rng, options):
    return options[rng.integers(len(options))]


def varied_network(rng, draw, bidirectional=True, floats=True):
    """`draw(shape)` gives the weights. Without `floats`, it has only what the rounded arithmetic defines."""
    network = random_network(rng, draw)
    width = network.embedding.shape[1]
    blocks = tuple(_varied_block(rng, block, bidirectional, floats) for block in network.blocks)
    encodings = [None, Table(draw((MAX_LENGTH, width))), Periodic(draw((3, width)), (1, 2, 3))]
    if floats:
        encodings += [Polynomial(draw((2, width)) / 64), Sinusoids()]
    looped = tuple(rng.permutation([*range(len(blocks)), 0]).tolist())
    return replace(network, blocks=blocks, positions=pick(rng, encodings), schedule=pick(rng, [None, looped]))


def _varied_block(rng, block, bidirectional, floats):
    attention = block.attention
    masks = [Causal(), Causal(), Offset(int(rng.integers(4)))]
    if bidirectional:
        masks += [Bidirectional(), Bidirectional()]
    heads = []
    for head, rows in zip(attention.heads, attention.spans(), strict=True):
        head = replace(head, mask=pick(rng, masks))
        if head.offset is not None:
            attention.query.weight[rows.keys] = attention.query.bias[rows.keys] = 0
        elif floats:
            choice = pick(rng, ["softmax", "softmax", "rightmost", "average"])
            head = replace(head, choice=choice, slope=pick(rng, [0, 0, 0.3]))
        heads.append(head)
    rotary = floats and all(head.key_width == 2 and head.choice == "softmax" for head in heads)
    norm = pick(rng, ["none", "rms", "layer"]) if floats else "none"
    return replace(block, attention=replace(attention, heads=tuple(heads), rotary=rotary), norm=norm)


def with_distinct_positions(rng, network):
    """With a random vector at each position, two scores tie only where the weights make them zero."""
    rows = rng.normal(size=(MAX_LENGTH, network.embedding.shape[1])).astype(network.embedding.dtype)
    has_hard_heads = any(head.choice != "softmax" for block in network.blocks for head in block.attention.heads)
    return replace(network, positions=Table(rows)) if has_hard_heads else network


def float_network(rng, bidirectional=True, dtype=np.float64):
    network = varied_network(rng, lambda shape: (0.7 * rng.normal(size=shape)).astype(dtype), bidirectional)
    return with_distinct_positions(rng, network)


def rounded_network(rng, bidirectional=True):
    return varied_network(rng, lambda shape: rng.integers(-6, 7, shape) / 4, bidirectional, floats=False)
