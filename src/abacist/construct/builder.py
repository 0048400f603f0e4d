"""Builds a network from named residual directions and ReLU units. Indices are assigned at the end."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

import numpy as np

from abacist.errors import AbacistError
from abacist.model.network import Affine, Attention, Block, Head, Network
from abacist.words import Array

MAX_PARAMETERS = 100_000_000


@dataclass(frozen=True, eq=False)
class Signal:
    """A residual direction (stage 0), or a ReLU unit in hidden layer number `stage`."""

    stage: int = 0


@dataclass(frozen=True)
class Linear:
    """A weighted sum of signals plus a constant, with exact coefficients."""

    weights: Mapping[Signal, int] = field(default_factory=dict)
    bias: int = 0

    def __add__(self, other: "Linear | int") -> "Linear":
        return total([self, other if isinstance(other, Linear) else Linear(bias=other)])

    def __sub__(self, other: "Linear | int") -> "Linear":
        return self + -1 * other

    def __rsub__(self, other: int) -> "Linear":
        return -1 * self + other

    def __rmul__(self, factor: int) -> "Linear":
        return Linear({signal: factor * w for signal, w in self.weights.items()}, factor * self.bias)


def total(parts: Iterable[Linear]) -> Linear:
    weights: dict[Signal, int] = {}
    bias = 0
    for part in parts:
        bias += part.bias
        for signal, weight in part.weights.items():
            weights[signal] = weights.get(signal, 0) + weight
    return Linear({signal: weight for signal, weight in weights.items() if weight}, bias)


class Stream:
    """The residual stream, and the blocks that read and write it."""

    def __init__(self, tokens: int) -> None:
        self.tokens = tokens
        self.names: dict[str, Signal] = {}
        self.embedded: dict[Signal, Sequence[int] | Array] = {}
        self.layers: list[Layer] = []

    def slot(self, name: str) -> Signal:
        """A new direction, which is zero until something writes to it."""
        unique = name if name not in self.names else f"{name} ({len(self.names)})"
        self.names[unique] = Signal()
        return self.names[unique]

    def embed(self, name: str, by_token: Sequence[int] | Array) -> Linear:
        self.embedded[slot := self.slot(name)] = by_token
        return Linear({slot: 1})

    def layer(self) -> "Layer":
        self.layers.append(Layer(self))
        return self.layers[-1]

    def network(self, readout: Linear, dtype: str) -> Network[Array]:
        width = len(self.names)
        size = (self.tokens + 1) * width + sum(layer.size(width) for layer in self.layers)
        if size > MAX_PARAMETERS:
            raise AbacistError(
                f"the model would have {size:,} parameters ({len(self.layers):,} layers of width {width:,}), "
                f"and the limit is {MAX_PARAMETERS:,}. The program can still be run and verified."
            )
        index = {signal: place for place, signal in enumerate(self.names.values())}
        embedding = np.zeros((self.tokens, width), dtype)
        for signal, by_token in self.embedded.items():
            embedding[:, index[signal]] = by_token
        blocks = tuple(layer.block(index, dtype) for layer in self.layers)
        return Network(embedding, blocks, _affine({0: readout}, 1, index, dtype))


class Layer:
    """One block: a uniform head, then a ReLU network that is as deep as its units need."""

    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.means: dict[Signal, Linear] = {}
        self.units: dict[Signal, Linear] = {}
        self.writes: dict[Signal, Linear] = {}

    def mean(self, name: str, value: Linear) -> Linear:
        """A new direction that gets the mean of `value` over the positions so far."""
        self.means[slot := self.stream.slot(name)] = value
        return Linear({slot: 1})

    def relu(self, value: Linear) -> Linear:
        """A hidden unit. Inputs from further back than the last layer are relayed, so must not be negative."""
        unit = Signal(1 + max((signal.stage for signal in value.weights), default=0))
        self.units[unit] = value
        return Linear({unit: 1})

    def write(self, name: str, value: Linear) -> Linear:
        """A new direction that gets `value`, a sum of this block's units."""
        self.writes[slot := self.stream.slot(name)] = value
        return Linear({slot: 1})

    def size(self, width: int) -> int:
        """The number of parameters, found without laying them out."""
        stages, spans = self._spans()
        changes = [0] * (stages + 1)
        for first, last in spans.values():
            changes[first - 1] += 1
            changes[last] -= 1
        widths = [width, *accumulate(changes[:-1]), width] if self.writes else []
        values = max(1, len(self.means))
        return (2 + values) * (width + 1) + width * (values + 1) + sum((a + 1) * b for a, b in pairwise(widths))

    def block(self, index: Mapping[Signal, int], dtype: str) -> Block[Array]:
        values = max(1, len(self.means))
        places = {slot: place for place, slot in enumerate(self.means)} or {Signal(): 0}
        attention = Attention(
            heads=(Head(key_width=1, value_width=values),),
            query=_affine({}, 1, index, dtype),
            key=_affine({}, 1, index, dtype),
            value=_affine(dict(enumerate(self.means.values())), values, index, dtype),
            output=_affine({index[slot]: Linear({slot: 1}) for slot in self.means}, len(index), places, dtype),
        )
        return Block(attention, self._feedforward(index, dtype) if self.writes else ())

    def _feedforward(self, index: Mapping[Signal, int], dtype: str) -> tuple[Affine[Array], ...]:
        stages, spans = self._spans()
        layers: list[dict[Signal, Linear]] = [{} for _ in range(stages)]
        for signal, (first, last) in spans.items():
            for stage in range(first, last + 1):
                layers[stage - 1][signal] = self.units[signal] if stage == signal.stage else Linear({signal: 1})
        maps, previous = [], index
        for layer in layers:
            maps.append(_affine(dict(enumerate(layer.values())), len(layer), previous, dtype))
            previous = {signal: place for place, signal in enumerate(layer)}
        writes = {index[slot]: value for slot, value in self.writes.items()}
        return (*maps, _affine(writes, len(index), previous, dtype))

    def _spans(self) -> tuple[int, dict[Signal, tuple[int, int]]]:
        """The number of hidden layers, and for each signal the first and last that must hold it."""
        stages = max((unit.stage for unit in self.units), default=0)
        readers = [(unit.stage, value) for unit, value in self.units.items()]
        spans: dict[Signal, tuple[int, int]] = {}
        for stage, value in sorted([*readers, *((stages + 1, v) for v in self.writes.values())], key=lambda r: r[0]):
            spans |= {signal: (max(1, signal.stage), stage - 1) for signal in value.weights if stage > 1}
        return stages, spans


def _affine(rows: Mapping[int, Linear], height: int, index: Mapping[Signal, int], dtype: str) -> Affine[Array]:
    weight, bias = np.zeros((height, len(index)), dtype), np.zeros(height, dtype)
    for row, value in rows.items():
        bias[row] = value.bias
        for signal, coefficient in value.weights.items():
            weight[row, index[signal]] = coefficient
    return Affine(weight, bias)
