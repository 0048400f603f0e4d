"""Checks that the parts of a network fit together."""

import math

from abacist.errors import AbacistError
from abacist.model.network import Affine, Filler, Latent, Network, Periodic, Polynomial, Table, Thinking, is_uniform
from abacist.words import Array

MAX_STEPS = 10**9


def check_shapes(network: Network[Array]) -> None:
    if network.embedding.ndim != 2 or not network.embedding.size:
        raise AbacistError("the embedding must be a matrix with a row for each token.")
    width = network.embedding.shape[1]
    for index, block in enumerate(network.blocks):
        attention, where = block.attention, f"blocks.{index}"
        if not attention.heads or any(min(head.key_width, head.value_width) < 1 for head in attention.heads):
            raise AbacistError(f"{where} needs at least one head, with widths of at least 1.")
        if any(not 0 <= head.slope < math.inf or (attention.rotary and head.key_width % 2) for head in attention.heads):
            raise AbacistError(f"{where} needs finite slopes from 0 up, and even key widths if it is rotary.")
        keys = sum(head.key_width for head in attention.heads)
        values = sum(head.value_width for head in attention.heads)
        _check_chain(f"{where}.attention.query", (attention.query,), width, keys)
        _check_chain(f"{where}.attention.key", (attention.key,), width, keys)
        _check_chain(f"{where}.attention.value", (attention.value,), width, values)
        _check_chain(f"{where}.attention.output", (attention.output,), values, width)
        _check_chain(f"{where}.feedforward", block.feedforward, width, width)
        for head, (rows, _) in zip(attention.heads, attention.spans(), strict=True):
            if head.offset is not None and not (head.offset >= 0 and is_uniform(attention, head, rows)):
                raise AbacistError(f"{where}: a head with an offset, which is from 0 up, needs zero scores.")
    _check_chain("readout", (network.readout,), width, network.readout.bias.size)
    if isinstance(network.positions, Table | Periodic | Polynomial) and network.positions.rows.shape[1:] != (width,):
        raise AbacistError(f"the table of positions must be a matrix of width {width}.")
    if isinstance(table := network.positions, Periodic) and (
        len(table.periods) != width or not all(1 <= period <= len(table.rows) for period in table.periods)
    ):
        raise AbacistError("each column of a periodic table needs a period from 1 to the number of rows.")
    if network.thinking:
        _check_thinking(network, network.thinking)


def _check_thinking(network: Network[Array], thinking: Thinking[Array]) -> None:
    (tokens, width), channel = network.embedding.shape, thinking.channel
    if not 0 <= thinking.steps <= MAX_STEPS:
        raise AbacistError(f"a model thinks for 0 to {MAX_STEPS:,} steps.")
    if isinstance(channel, Latent):
        _check_chain("thinking.channel", channel.encoder + channel.decoder + channel.bottleneck, width, width)
    elif not 0 <= (channel.token if isinstance(channel, Filler) else network.readout.bias.size - 1) < tokens:
        raise AbacistError("its thoughts include a token that has no embedding.")


def _check_chain(name: str, maps: tuple[Affine[Array], ...], inputs: int, outputs: int) -> None:
    for affine in maps:
        rows = outputs if affine is maps[-1] else affine.bias.size
        if (affine.weight.shape, affine.bias.shape) != ((rows, inputs), (rows,)):
            raise AbacistError(
                f"{name} has a weight of shape {affine.weight.shape} and a bias of shape "
                f"{affine.bias.shape}, where {(rows, inputs)} and {(rows,)} are needed."
            )
        inputs = rows
