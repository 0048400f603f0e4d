"""The network that training starts from. It is drawn with NumPy, so a seed means the same on every device."""

from dataclasses import dataclass, field

import numpy as np

from abacist.errors import AbacistError
from abacist.model.network import Affine, Attention, Block, Head, Latent, Network, Sinusoids, Table
from abacist.model.positions import alibi_slopes
from abacist.training.config import ModelSettings, ThinkingSettings
from abacist.words import Array

MAX_PARAMETERS = 2_000_000_000
POSITION_SCALE = 0.3
CODE_RATE = 0.1


@dataclass
class Initialiser:
    model: ModelSettings
    rng: np.random.Generator | None
    """Without one, tensors have shapes and take no memory."""
    scales: dict[Affine[Array], float] = field(default_factory=dict)
    """A factor that is folded into a map. Steps are scaled by it too, as if it stood outside."""
    parameters: int = 0

    def network(self, tokens: int, outputs: int, positions: int, default_encoding: str) -> Network[Array]:
        model, encoding = self.model, self.model.positions or default_encoding
        table = Table(self.normal(positions, model.width, POSITION_SCALE)) if encoding == "learned" else None
        return Network(
            embedding=self.normal(tokens, model.width),
            blocks=tuple(self.block(encoding) for _ in range(model.layers)),
            readout=self.affine(outputs, model.width),
            norm=model.norm,
            positions=Sinusoids() if encoding == "sinusoidal" else table,
        )

    def block(self, encoding: str) -> Block[Array]:
        width, count, hidden = self.model.width, self.model.heads, self.model.hidden
        slopes = alibi_slopes(count) if encoding == "alibi" else [0.0] * count
        keys, values = self.model.key_width or width // count, self.model.value_width or width // count
        heads, query = (
            tuple(Head(keys, values, slope) for slope in slopes),
            self.affine(count * keys, width, scale=keys**-0.5),
        )
        key, value = self.affine(count * keys, width), self.affine(count * values, width)
        output = self.affine(width, count * values)
        attention = Attention(heads, query, key, value, output, rotary=encoding == "rotary")
        return Block(attention, (self.affine(hidden, width), self.affine(width, hidden)), self.model.norm)

    def latent(self, thinking: ThinkingSettings, size: int, values: int) -> Latent[Array]:
        """A thought z of the paper is kept as 2z - 1, which centres what mlp2 reads.

        `values` is the size of each one-hot slot of a thought, or 0 if it has no such form.
        """
        if thinking.channel == "direct":
            return Latent()
        width = self.model.width
        narrow = width if thinking.bottleneck is None else thinking.bottleneck
        latent = Latent(
            encoder=(self.affine(thinking.mlp1, width), self.affine(size, thinking.mlp1, gain=0.1, scale=2)),
            decoder=(self.orthogonal(thinking.mlp2, size), self.orthogonal(width, thinking.mlp2, gain=2)),
            bottleneck=(
                self.orthogonal(narrow, width),
                self.orthogonal(width, narrow, (width / max(1, narrow)) ** 0.5),
            ),
            binary=thinking.channel == "bits",
        )
        if latent.binary and values and self.rng:
            self.copy_digits((*latent.decoder, latent.bottleneck[0]), values)
        return latent

    def copy_digits(self, maps: tuple[Affine[Array], ...], values: int) -> None:
        """Start the bits as the binary digits of the thought. From random signs, training finds no lossless code."""
        digits = (np.arange(values) >> np.arange((values - 1).bit_length())[:, None] & 1) - 0.5
        code = np.kron(np.eye(maps[0].weight.shape[1] // values), digits)
        count = min(len(code), *(affine.bias.size for affine in maps))
        for affine in maps:
            affine.weight[:count] = 2 * (code[:count] if affine is maps[0] else np.eye(count, affine.weight.shape[1]))
            self.scales[affine] = CODE_RATE
        maps[0].bias[:count] = 2 * code[:count].sum(axis=1)

    def affine(self, rows: int, columns: int, gain: float = 1, scale: float = 1) -> Affine[Array]:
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
