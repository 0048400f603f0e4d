"""Checks that the parts of a network fit together."""

import math

from abacist.errors import AbacistError
from abacist.model.network import (
    Affine,
    Block,
    Filler,
    Latent,
    Network,
    Periodic,
    Positions,
    Sinusoids,
    Thinking,
    is_uniform,
)
from abacist.words import Array

MAX_STEPS = 10**9


def check_shapes(network: Network[Array]) -> None:
    if network.embedding.ndim != 2 or not network.embedding.size:
        raise AbacistError("the embedding must be a matrix with a row for each token.")
    width = network.embedding.shape[1]
    for index, block in enumerate(network.blocks):
        _check_block(f"blocks.{index}", block, width)
    _check_chain("readout", (network.readout,), width, network.readout.bias.size)
    if network.positions:
        _check_positions(network.positions, width)
    if network.thinking:
        _check_thinking(network, network.thinking)


def _check_block(name: str, block: Block[Array], width: int) -> None:
    attention = block.attention
    if not attention.heads or any(min(head.key_width, head.value_width) < 1 for head in attention.heads):
        raise AbacistError(f"{name} needs at least one head, with widths of at least 1.")
    if not all(0 <= head.slope < math.inf for head in attention.heads):
        raise AbacistError(f"{name} needs finite slopes from 0 up.")
    if attention.rotary and any(head.key_width % 2 for head in attention.heads):
        raise AbacistError(f"{name} needs even key widths, because it is rotary.")
    keys = sum(head.key_width for head in attention.heads)
    values = sum(head.value_width for head in attention.heads)
    _check_chain(f"{name}.attention.query", (attention.query,), width, keys)
    _check_chain(f"{name}.attention.key", (attention.key,), width, keys)
    _check_chain(f"{name}.attention.value", (attention.value,), width, values)
    _check_chain(f"{name}.attention.output", (attention.output,), values, width)
    _check_chain(f"{name}.feedforward", block.feedforward, width, width)
    for head, rows in zip(attention.heads, attention.spans(), strict=True):
        if head.offset is not None and not (head.offset >= 0 and is_uniform(attention, head, rows.keys)):
            raise AbacistError(f"{name}: a head with an offset, which is from 0 up, needs zero scores.")


def _check_positions(encoding: Positions[Array], width: int) -> None:
    if isinstance(encoding, Sinusoids):
        return
    if encoding.rows.shape[1:] != (width,):
        raise AbacistError(f"the table of positions must be a matrix of width {width}.")
    if isinstance(encoding, Periodic):
        periods_fit = all(1 <= period <= len(encoding.rows) for period in encoding.periods)
        if len(encoding.periods) != width or not periods_fit:
            raise AbacistError("each column of a periodic table needs a period from 1 to the number of rows.")


def _check_thinking(network: Network[Array], thinking: Thinking[Array]) -> None:
    tokens, width = network.embedding.shape
    channel = thinking.channel
    if not 0 <= thinking.steps <= MAX_STEPS:
        raise AbacistError(f"a model thinks for 0 to {MAX_STEPS:,} steps.")
    if thinking.steps and not network.is_causal:
        raise AbacistError("a bidirectional network cannot think step by step, because it reads its input all at once.")
    if isinstance(channel, Latent):
        _check_chain("thinking.channel", channel.encoder + channel.decoder + channel.bottleneck, width, width)
        return
    largest_token = channel.token if isinstance(channel, Filler) else network.readout.bias.size - 1
    if not 0 <= largest_token < tokens:
        raise AbacistError("its thoughts include a token that has no embedding.")


def _check_chain(name: str, maps: tuple[Affine[Array], ...], inputs: int, outputs: int) -> None:
    """Check that the maps, applied in turn, lead from `inputs` numbers to `outputs` numbers."""
    for count, affine in enumerate(maps, 1):
        rows = outputs if count == len(maps) else affine.bias.size
        if affine.weight.shape != (rows, inputs) or affine.bias.shape != (rows,):
            raise AbacistError(
                f"{name} has a weight of shape {affine.weight.shape} and a bias of shape "
                f"{affine.bias.shape}, where {(rows, inputs)} and {(rows,)} are needed."
            )
        inputs = rows
