"""Runs any model on token ids, from its weights alone."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from abacist.errors import AbacistError
from abacist.model.backends.arrays import ArrayBackend
from abacist.model.backends.floating import FloatBackend
from abacist.model.backends.rounded import RoundedBackend
from abacist.model.forward import Reader
from abacist.model.model import Arithmetic, Iterated, Model, Rounded
from abacist.words import Array, Words

MAX_INSPECTED = 1 << 28
"""The most numbers that `inspect` returns."""

LONG = 4_000
"""From this many positions on, the compiled decoder repays loading, for a model that it suits."""

_PIECE = 1 << 14
_PIECE_VALUES = 1 << 23


@dataclass(frozen=True, eq=False)
class Inspection:
    """What happened inside a model on one sequence of tokens."""

    outputs: Array
    """(positions, outputs)"""
    activations: Array
    """(layers + 1, positions, width): the residual stream after the embedding and after each block."""
    attention: tuple[Array, ...]
    """For each block, (heads, positions, positions). Empty unless it was asked for."""
    directions: tuple[str, ...]

    def __getitem__(self, direction: str) -> Array:
        """A named direction of the final stream, by position."""
        if direction not in self.directions:
            raise KeyError(f"no direction is named {direction!r}; there are {self.directions}")
        return self.activations[-1, :, self.directions.index(direction)]


def _backend(arithmetic: Arithmetic) -> ArrayBackend[Any]:
    if isinstance(arithmetic, Iterated):
        from abacist.model.backends.iterated import IteratedBackend

        return IteratedBackend(arithmetic)
    return RoundedBackend(arithmetic) if isinstance(arithmetic, Rounded) else FloatBackend(arithmetic)


class Engine:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.ops, network = _backend(model.arithmetic), model.network
        widest = max([model.width, *(a.bias.size for block in network.blocks for a in block.feedforward)])
        self._piece = max(64, min(_PIECE, _PIECE_VALUES // widest))

    def outputs(self, tokens: Array) -> Array:
        """From tokens of shape (words, positions) to outputs of shape (words, positions, outputs)."""
        network = self.model.network
        words, length = tokens.shape
        if length >= LONG and (decoded := self._decoded(tokens)) is not None:
            return self.finite(decoded)
        reader = Reader(self.ops, network)
        outputs = np.empty((network.readout.bias.size, words, length), self.ops.dtype)
        step = max(1, self._piece // max(1, words))
        with np.errstate(over="ignore", invalid="ignore"):
            for start in range(0, length, step):
                stream = reader.read(tokens[:, start : start + step])
                outputs[..., start : start + step] = self.ops.linear(network.readout, stream)
        return self.ops.to_real(self.finite(outputs)).transpose(1, 2, 0)

    def flat_outputs(self, words: Words) -> Array:
        """Outputs aligned with `words.ids`, for words of any mix of lengths."""
        real = np.promote_types(self.ops.dtype, np.float32)
        outputs = np.empty((len(words.ids), self.model.network.readout.bias.size), real)
        for starts, sizes in self._groups(words):
            if len(starts) == 1:
                span = slice(starts[0], starts[0] + sizes[0])
                outputs[span] = self.outputs(words.ids[None, span])[0]
            else:  # attention is causal, so padding on the right changes nothing before it
                places = starts[:, None] + np.arange(sizes[-1])
                inside = places < (starts + sizes)[:, None]
                outputs[places[inside]] = self.outputs(words.ids[places * inside])[inside]
        return outputs

    def inspect(self, tokens: Array, attention: bool = False) -> Inspection:
        network, length = self.model.network, len(tokens)
        heads = sum(len(block.attention.heads) for block in network.blocks)
        size = (self.model.layers + 1) * self.model.width * length + attention * heads * length**2
        if size > MAX_INSPECTED:
            raise AbacistError(f"that is {size:,} numbers, and the limit is {MAX_INSPECTED:,}. Use a shorter word.")
        streams: list[Array] = []
        last = Reader(self.ops, network, watch=lambda x: streams.append(x.copy())).read(tokens[None])
        patterns = [
            self.ops.pattern(block.attention, self.ops.normalise(block.norm, stream))
            for block, stream in zip(network.blocks if attention else (), streams, strict=False)
        ]
        return Inspection(
            outputs=self.ops.to_real(self.ops.linear(network.readout, last))[:, 0].T,
            activations=self.ops.to_real(np.stack(streams))[:, :, 0].transpose(0, 2, 1),
            attention=tuple(patterns),
            directions=self.model.directions,
        )

    def finite(self, outputs: Array) -> Array:
        if not np.isfinite(outputs).all():
            raise AbacistError(f"the model overflows {self.model.arithmetic} on this input, so it has no answer.")
        return outputs

    def _decoded(self, tokens: Array) -> Array | None:
        from abacist.model.longrun import decoder

        if decoder.suits(self.model):
            with suppress(decoder.Unsuited):
                return np.stack([decoder.Decoder(self.model.network).read(row) for row in tokens])
        return None

    def _groups(self, words: Words) -> Iterator[tuple[Array, Array]]:
        """Starts and sizes of words of like length, in groups of about one piece."""
        sizes = np.diff(words.starts)
        order = np.argsort(sizes, kind="stable")
        starts, sizes = words.starts[order], sizes[order]
        stop = len(order)
        while stop:
            longest = sizes[stop - 1]
            start = max(stop - max(1, self._piece // longest), sizes.searchsorted(longest // 2))
            yield starts[start:stop], sizes[start:stop]
            stop = start
