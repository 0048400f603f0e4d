"""The values that a construction talks about, and weighted sums of them. Indices are assigned only at the end."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from abacist.model.network import Affine
from abacist.words import Array


@dataclass(frozen=True, eq=False)
class Signal:
    """A residual direction or a head's result (stage 0), or a ReLU unit in hidden layer number `stage`.

    It is a placeholder for one number at each position, and is equal only to itself.
    """

    stage: int = 0


@dataclass(frozen=True)
class Linear:
    """A weighted sum of signals plus a constant. Coefficients are whole or dyadic, so they stay exact."""

    weights: Mapping[Signal, float] = field(default_factory=dict)
    bias: float = 0

    @classmethod
    def of(cls, signal: Signal) -> "Linear":
        return cls({signal: 1})

    def __add__(self, other: "Linear | float") -> "Linear":
        return total([self, other if isinstance(other, Linear) else Linear(bias=other)])

    def __sub__(self, other: "Linear | float") -> "Linear":
        return self + -1 * other

    def __rsub__(self, other: float) -> "Linear":
        return -self + other

    def __neg__(self) -> "Linear":
        return -1 * self

    def __rmul__(self, factor: float) -> "Linear":
        return Linear({signal: factor * weight for signal, weight in self.weights.items()}, factor * self.bias)

    @property
    def signal(self) -> Signal:
        """The one signal of a plain direction."""
        (signal,) = self.weights
        return signal


def total(parts: Iterable[Linear]) -> Linear:
    weights: dict[Signal, float] = {}
    bias: float = 0
    for part in parts:
        bias += part.bias
        for signal, weight in part.weights.items():
            weights[signal] = weights.get(signal, 0) + weight
    return Linear({signal: weight for signal, weight in weights.items() if weight}, bias)


Index = Mapping[Signal, int]
"""The coordinate of each signal in a vector."""


def index_of(signals: Iterable[Signal]) -> Index:
    return {signal: coordinate for coordinate, signal in enumerate(signals)}


def read_map(rows: Sequence[Linear], inputs: Index, dtype: str) -> Affine[Array]:
    """The affine map whose outputs are these sums, in order."""
    return _affine(dict(enumerate(rows)), len(rows), inputs, dtype)


def write_map(writes: Mapping[Signal, Linear], inputs: Index, outputs: Index, dtype: str) -> Affine[Array]:
    """The affine map that gives each written signal its sum, and 0 to the other outputs."""
    return _affine({outputs[signal]: value for signal, value in writes.items()}, len(outputs), inputs, dtype)


def map_size(inputs: int, outputs: int) -> int:
    """The number of parameters of an affine map."""
    return (inputs + 1) * outputs


def _affine(rows: Mapping[int, Linear], height: int, inputs: Index, dtype: str) -> Affine[Array]:
    weight = np.zeros((height, len(inputs)), dtype)
    bias = np.zeros(height, dtype)
    for row, value in rows.items():
        bias[row] = value.bias
        for signal, coefficient in value.weights.items():
            weight[row, inputs[signal]] = coefficient
    return Affine(weight, bias)
