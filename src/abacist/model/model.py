"""A model: weights, the arithmetic that they run in, and the data that says how to use them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from abacist.errors import AbacistError, plural
from abacist.model.network import Network, named_tensors
from abacist.model.shapes import check_shapes
from abacist.words import Array

MAX_BITS = 53


@dataclass(frozen=True)
class Floating:
    """IEEE arithmetic, as in any deep-learning library."""

    dtype: Literal["float32", "float64"] = "float32"
    kind: Literal["float"] = "float"

    def __str__(self) -> str:
        return self.dtype


@dataclass(frozen=True)
class Rounded:
    """The slides' numbers: m * 2^-fraction_bits for a signed m of `bits` bits, floored and saturated."""

    bits: int
    fraction_bits: int = 0
    kind: Literal["rounded"] = "rounded"

    def __post_init__(self) -> None:
        if not (2 <= self.bits <= MAX_BITS and 0 <= self.fraction_bits <= self.bits - 2):
            raise AbacistError(f"rounded arithmetic needs 2 to {MAX_BITS} bits, at least two of them before the point.")

    def __str__(self) -> str:
        return f"rounded ({self.bits} bits, {self.fraction_bits} after the point)"


Arithmetic = Floating | Rounded


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    network: Network[Array]
    arithmetic: Arithmetic
    interface: Mapping[str, Any]
    """How a word becomes tokens, and outputs a result. The engine never looks at it."""
    directions: tuple[str, ...] = ()
    """A name for each coordinate of the residual stream, if they have names."""
    max_length: int | None = None
    """The longest word for which the model is guaranteed, if there is a limit."""

    def __post_init__(self) -> None:
        check_shapes(self.network)
        for name, tensor in named_tensors(self.network).items():
            if tensor.dtype not in (np.float32, np.float64) or not np.isfinite(tensor).all():
                raise AbacistError(f"{name} must hold finite float32 or float64 numbers.")
        if isinstance(self.arithmetic, Rounded) and _needs_floats(self.network):
            raise AbacistError("the rounded arithmetic has no norms, position encodings or thinking.")
        if len(self.directions) not in (0, self.width):
            raise AbacistError(f"{len(self.directions)} directions are named, but the width is {self.width}.")
        if self.max_length is not None and self.max_length < 0:
            raise AbacistError("max_length is negative.")

    @property
    def layers(self) -> int:
        return len(self.network.blocks)

    @property
    def width(self) -> int:
        return int(self.network.embedding.shape[1])

    @property
    def parameters(self) -> int:
        """Every stored number, zeros included."""
        return sum(tensor.size for tensor in named_tensors(self.network).values())

    def __repr__(self) -> str:
        return f"<Model: {plural(self.layers, 'layer')}, width {self.width}, {self.arithmetic}>"


def _needs_floats(network: Network[Array]) -> bool:
    return bool(network.norm != "none" or network.positions or network.thinking) or any(
        block.norm != "none" or block.attention.rotary or any(head.slope for head in block.attention.heads)
        for block in network.blocks
    )
