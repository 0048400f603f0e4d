"""A model: weights, the arithmetic that they run in, and the data that says how to use them."""

from dataclasses import Field, dataclass
from typing import Any, ClassVar, Literal, Protocol

import numpy as np

from abacist.errors import AbacistError, plural
from abacist.model.features import check_arithmetic
from abacist.model.network import Network, named_tensors
from abacist.model.shapes import check_shapes
from abacist.words import Array

MAX_BITS = 53
MAX_S = 29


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


@dataclass(frozen=True)
class Iterated:
    """The paper's F_{e,s}: S * 2^(E - s) for |S| < 4^s, with 2^e choices of E. Each product and sum is rounded."""

    e: int
    s: int
    kind: Literal["iterated"] = "iterated"

    def __post_init__(self) -> None:
        whole = all(isinstance(bits, int | np.integer) for bits in (self.e, self.s))
        if not (whole and 0 <= self.e <= 8 and 1 <= self.s <= MAX_S and self.e + 2 * self.s <= 62):
            raise AbacistError(f"F_{{e,s}} needs e from 0 to 8 and s from 1 to {MAX_S}, with e + 2s at most 62.")

    def __str__(self) -> str:
        return f"F_{{{self.e},{self.s}}}"

    @property
    def point(self) -> int:
        """The finest step is 2^-point."""
        return int(self.s + 2**self.e // 2)

    def holds(self, x: Array) -> Array:
        """Which entries are members."""
        steps = np.ldexp(np.abs(x).clip(0, 2.0**200 if x.dtype == np.float64 else None), self.point, dtype=np.float64)
        k = np.maximum(0, np.frexp(steps)[1] - 2 * self.s)
        significand = np.ldexp(steps, -k)
        member: Array = (k < 2**self.e) & (significand == np.floor(significand))
        return member


Arithmetic = Floating | Rounded | Iterated


class Codec(Protocol):
    """Data that says how a word becomes tokens, and outputs a result. `sources/models/codecs.py` has the kinds."""

    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]

    def check(self, network: Network[Array]) -> None:
        """Raise AbacistError if it does not fit the network."""


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Transformer weights as data. `abacist.load` makes a source of one.

    Args:
        network: The weights, as NumPy arrays.
        arithmetic: The numbers that they run in.
        codec: How to use them on words.

    >>> model = abacist.compile("dyck1").model
    >>> model
    <Model: 2 layers, width 9, rounded (2 bits, 0 after the point)>
    >>> abacist.load(model).accepts("()")
    True
    """

    network: Network[Array]
    arithmetic: Arithmetic
    codec: Codec | None = None
    """The engine never looks at it."""
    directions: tuple[str, ...] = ()
    """A name for each coordinate of the residual stream, if they have names."""
    max_length: int | None = None
    """The longest word for which the model is guaranteed, if there is a limit."""
    trained: bool = False
    """Whether training made the weights. No command replaces the folder of such a model."""

    def __post_init__(self) -> None:
        check_shapes(self.network)
        for name, tensor in named_tensors(self.network).items():
            if tensor.dtype not in (np.float32, np.float64) or not np.isfinite(tensor).all():
                raise AbacistError(f"{name} must hold finite float32 or float64 numbers.")
            if isinstance(self.arithmetic, Iterated) and not self.arithmetic.holds(tensor[tensor != 0]).all():
                place = np.argwhere(~self.arithmetic.holds(tensor))[0].tolist()
                raise AbacistError(f"{name}{place} is {tensor[*place]}, which is not in {self.arithmetic}.")
        check_arithmetic(self.network, self.arithmetic)
        if self.codec:
            self.codec.check(self.network)
        if len(self.directions) not in (0, self.width):
            raise AbacistError(f"{len(self.directions)} directions are named, but the width is {self.width}.")
        if self.max_length is not None and self.max_length < 0:
            raise AbacistError("max_length is negative.")

    @property
    def layers(self) -> int:
        return len(self.network.layers)

    @property
    def width(self) -> int:
        return int(self.network.embedding.shape[1])

    @property
    def parameters(self) -> int:
        """Every stored number, zeros included."""
        return sum(tensor.size for tensor in named_tensors(self.network).values())

    def __repr__(self) -> str:
        return f"<Model: {plural(self.layers, 'layer')}, width {self.width}, {self.arithmetic}>"
