"""The network that training starts from. It is drawn with NumPy, so a seed means the same on every device."""

from dataclasses import dataclass, field

import numpy as np

from abacist.errors import AbacistError
from abacist.model.network import (
    Affine,
    Attention,
    Bidirectional,
    Block,
    Causal,
    Head,
    Latent,
    Network,
    Sinusoids,
    Table,
)
from abacist.model.positions import alibi_slopes
from abacist.training.config import ModelSettings, ThinkingSettings
from abacist.words import Array

MAX_PARAMETERS = 2_000_000_000
POSITION_SCALE = 0.3
CODE_RATE = 0.1
"""The share of the rate for maps that start as a binary code, so that the first steps do not break it."""


@dataclass
class Initialiser:
    """The order of the draws is part of what a seed means."""

    model: ModelSettings
    rng: np.random.Generator | None
    """Without one, tensors have shapes and take no memory."""
    scales: dict[Affine[Array], float] = field(default_factory=dict)
    """A factor that is folded into a map. Steps are scaled by it too, as if it stood outside."""
    parameters: int = 0

    def network(self, tokens: int, outputs: int, positions: int, default_encoding: str) -> Network[Array]:
        model = self.model
        encoding = model.positions or default_encoding
        added: Table[Array] | Sinusoids | None = None
        if encoding == "learned":
            added = Table(self.normal(positions, model.width, POSITION_SCALE))
        elif encoding == "sinusoidal":
            added = Sinusoids()
        return Network(
            embedding=self.normal(tokens, model.width),
            blocks=tuple(self.block(encoding) for _ in range(model.layers)),
            readout=self.affine(outputs, model.width),
            norm=model.norm,
            positions=added,
            schedule=tuple(range(model.layers)) * model.loops if model.loops > 1 else None,
        )

    def block(self, encoding: str) -> Block[Array]:
        model = self.model
        key_width = model.key_width or model.width // model.heads
        value_width = model.value_width or model.width // model.heads
        slopes = alibi_slopes(model.heads) if encoding == "alibi" else [0.0] * model.heads
        mask = Bidirectional() if model.mask == "bidirectional" else Causal()
        attention = Attention(
            heads=tuple(Head(key_width, value_width, slope, mask=mask) for slope in slopes),
            query=self.affine(model.heads * key_width, model.width, scale=key_width**-0.5),
            key=self.affine(model.heads * key_width, model.width),
            value=self.affine(model.heads * value_width, model.width),
            output=self.affine(model.width, model.heads * value_width),
            rotary=encoding == "rotary",
        )
        feedforward = self.affine(model.hidden, model.width), self.affine(model.width, model.hidden)
        return Block(attention, feedforward, model.norm)

    def latent(self, thinking: ThinkingSettings, size: int, slot_values: int | None) -> Latent[Array]:
        """The channel for thoughts of `size` numbers. If those are one-hot slots, each has `slot_values` of them.

        A thought z of the paper is kept as 2z - 1, which centres what mlp2 reads.
        """
        if thinking.channel == "direct":
            return Latent()
        width = self.model.width
        narrow = thinking.bottleneck_width(self.model)
        encoder = self.affine(thinking.mlp1, width), self.affine(size, thinking.mlp1, gain=0.1, scale=2)
        decoder = self.orthogonal(thinking.mlp2, size), self.orthogonal(width, thinking.mlp2, gain=2)
        down = self.orthogonal(narrow, width)
        up = self.orthogonal(width, narrow, gain=(width / max(1, narrow)) ** 0.5)
        binary = thinking.channel == "bits"
        if binary and slot_values and self.rng:
            self.copy_digits((*decoder, down), slot_values)
        return Latent(encoder, decoder, (down, up), binary)

    def copy_digits(self, maps: tuple[Affine[Array], ...], slot_values: int) -> None:
        """Start the bits as the binary digits of the thought. From random signs, training finds no lossless code."""
        first, *later = maps
        places = np.arange((slot_values - 1).bit_length())[:, None]
        digits = (np.arange(slot_values) >> places & 1) - 0.5  # (digits of a slot, values of a slot)
        slots = first.weight.shape[1] // slot_values
        code = np.kron(np.eye(slots), digits)
        copied = min(len(code), *(affine.bias.size for affine in maps))
        first.weight[:copied] = 2 * code[:copied]
        first.bias[:copied] = 2 * code[:copied].sum(axis=1)
        for affine in later:
            affine.weight[:copied] = 2 * np.eye(copied, affine.weight.shape[1])
        for affine in maps:
            self.scales[affine] = CODE_RATE

    def affine(self, rows: int, columns: int, gain: float = 1, scale: float = 1) -> Affine[Array]:
        """Its weights have the variance of torch's own linear layers, times (gain * scale)^2."""
        affine = Affine(self.normal(rows, columns, gain * scale * (3 * columns) ** -0.5), np.zeros(rows, np.float32))
        self.scales[affine] = scale
        return affine

    def orthogonal(self, rows: int, columns: int, gain: float = 1) -> Affine[Array]:
        tall = self.normal(max(rows, columns), min(rows, columns))
        if self.rng and tall.size:
            tall = np.linalg.qr(tall)[0] * gain
        return Affine(tall if rows >= columns else tall.T, np.zeros(rows, np.float32))

    def normal(self, rows: int, columns: int, deviation: float = 1) -> Array:
        self.parameters += rows * columns
        if self.parameters > MAX_PARAMETERS:
            raise AbacistError(
                f"the model would have more than {MAX_PARAMETERS:,} parameters, which is the limit. "
                "Lower model.width, model.hidden or model.layers."
            )
        if self.rng is None:
            return np.broadcast_to(np.float32(0), (rows, columns))
        return self.rng.standard_normal((rows, columns), np.float32) * deviation
