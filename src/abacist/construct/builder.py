"""Builds a network from named residual directions and ReLU units. Indices are assigned at the end."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from abacist.errors import AbacistError
from abacist.model.network import Affine, Attention, Block, Causal, Head, Network, Offset, Periodic, Polynomial, Table
from abacist.words import Array

MAX_PARAMETERS = 100_000_000

Encoding = Callable[[Array], Table[Array] | Periodic[Array] | Polynomial[Array]]


@dataclass(frozen=True, eq=False)
class Signal:
    """A residual direction or a head's result (stage 0), or a ReLU unit in hidden layer number `stage`."""

    stage: int = 0


@dataclass(frozen=True)
class Linear:
    """A weighted sum of signals plus a constant. Coefficients are whole or dyadic, so they stay exact."""

    weights: Mapping[Signal, float] = field(default_factory=dict)
    bias: float = 0

    def __add__(self, other: "Linear | float") -> "Linear":
        return total([self, other if isinstance(other, Linear) else Linear(bias=other)])

    def __sub__(self, other: "Linear | float") -> "Linear":
        return self + -1 * other

    def __rsub__(self, other: float) -> "Linear":
        return -self + other

    def __neg__(self) -> "Linear":
        return -1 * self

    def __rmul__(self, factor: float) -> "Linear":
        return Linear({signal: factor * w for signal, w in self.weights.items()}, factor * self.bias)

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


def check_size(parameters: int, detail: str) -> None:
    if parameters > MAX_PARAMETERS:
        raise AbacistError(
            f"the model would have {parameters:,} parameters, and the limit is {MAX_PARAMETERS:,}. {detail}"
        )


class Stream:
    """The residual stream, and the blocks that read and write it.

    Directions and units keep the order in which they are made, which is the order of every sum over them.
    """

    def __init__(self, tokens: int, positions: int = 0) -> None:
        """`positions` is the number of rows of the position encoding."""
        self.tokens, self.positions = tokens, positions
        self.names: dict[str, Signal] = {}
        self.by_token: dict[Signal, ArrayLike] = {}
        self.by_position: dict[Signal, ArrayLike] = {}
        self.layers: list[Layer] = []

    def slot(self, name: str, token: ArrayLike = 0, position: ArrayLike = 0) -> Linear:
        """A new direction. It starts as the sum of its entries for the token and for the position."""
        unique = name if name not in self.names else f"{name} ({len(self.names)})"
        self.names[unique] = signal = Signal()
        self.by_token[signal], self.by_position[signal] = token, position
        return Linear({signal: 1})

    def slots(self, name: str, count: int, token: ArrayLike = 0, position: ArrayLike = 0) -> list[Linear]:
        """Numbered directions, from matrices with a column for each."""
        tokens, places = (
            np.broadcast_to(token, (self.tokens, count)),
            np.broadcast_to(position, (self.positions, count)),
        )
        return [self.slot(f"{name} {index}", tokens[:, index], places[:, index]) for index in range(count)]

    def layer(self) -> "Layer":
        self.layers.append(Layer(self))
        return self.layers[-1]

    def network(self, readouts: Sequence[Linear], dtype: str, encoding: Encoding = Table) -> Network[Array]:
        width = len(self.names)
        size = (self.tokens + self.positions + len(readouts)) * width + sum(layer.size(width) for layer in self.layers)
        check_size(size, f"It has {len(self.layers):,} layers of width {width:,}. Its source can still be run.")
        index = {signal: place for place, signal in enumerate(self.names.values())}
        embedding, rows = np.zeros((self.tokens, width), dtype), np.zeros((self.positions, width), dtype)
        for signal, place in index.items():
            embedding[:, place], rows[:, place] = self.by_token[signal], self.by_position[signal]
        blocks = tuple(layer.block(index, dtype) for layer in self.layers)
        positions = encoding(rows) if self.positions else None
        return Network(embedding, blocks, _stack(readouts, index, dtype), positions=positions)


@dataclass
class _Head:
    terms: Sequence[tuple[Linear, Linear]]
    values: dict[Signal, Linear]
    like: Head


class Layer:
    """One block: heads, then a ReLU network that is as deep as its units need."""

    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.heads: list[_Head] = []
        self.plain: dict[int | None, _Head] = {}
        self.fetched: dict[Signal, Linear] = {}
        self.units: dict[Signal, Linear] = {}
        self.writes: dict[Signal, Linear] = {}

    def attend(self, terms: Sequence[tuple[Linear, Linear]], values: Sequence[Linear], **options: Any) -> list[Linear]:
        """A head whose score is the sum of query * key over `terms`, in order. Its results are for `receive`."""
        self.heads.append(_Head(terms, {Signal(): value for value in values}, Head(0, 0, **options)))
        return [Linear({result: 1}) for result in self.heads[-1].values]

    def receive(self, slot: Linear, results: Linear) -> Linear:
        """Add a sum of heads' results to a direction."""
        self.fetched[slot.signal] = results
        return slot

    def mean(self, name: str, value: Linear, offset: int | None = None) -> Linear:
        """A new direction with the mean of `value` so far, or at one offset. Like means share a head."""
        if offset not in self.plain:
            self.attend(_UNIFORM, [], mask=Causal() if offset is None else Offset(offset))
            self.plain[offset] = self.heads[-1]
        self.plain[offset].values[result := Signal()] = value
        return self.receive(self.stream.slot(name), Linear({result: 1}))

    def relu(self, value: Linear) -> Linear:
        """A hidden unit. Inputs from further back than the last layer are relayed, so must not be negative."""
        unit = Signal(1 + max((signal.stage for signal in value.weights), default=0))
        self.units[unit] = value
        return Linear({unit: 1})

    def write(self, name: str, value: Linear) -> Linear:
        """A new direction that gets `value`, a sum of this block's units."""
        return self.add(self.stream.slot(name), value)

    def add(self, slot: Linear, value: Linear) -> Linear:
        self.writes[slot.signal] = self.writes[slot.signal] + value if slot.signal in self.writes else value
        return slot

    def clear(self, slots: Iterable[Linear], signed: bool = True) -> None:
        """Take each direction's value away from it."""
        for slot in slots:
            self.add(slot, self.relu(-slot) - self.relu(slot) if signed else -self.relu(slot))

    def size(self, width: int) -> int:
        """The number of parameters, found without laying them out."""
        stages, spans = self._spans()
        changes = [0] * (stages + 1)
        for first, last in spans.values():
            changes[first - 1] += 1
            changes[last] -= 1
        widths = [width, *accumulate(changes[:-1]), width] if self.writes else []
        keys, values = (sum(len(getattr(head, part)) for head in self.heads) or 1 for part in ("terms", "values"))
        attention = (2 * keys + values) * (width + 1) + width * (values + 1)
        return attention + sum((a + 1) * b for a, b in pairwise(widths))

    def block(self, index: Mapping[Signal, int], dtype: str) -> Block[Array]:
        heads = self.heads or [_Head(_UNIFORM, {Signal(): Linear()}, Head(0, 0))]
        values = {result: value for head in heads for result, value in head.values.items()}
        places = {result: place for place, result in enumerate(values)}
        attention = Attention(
            heads=tuple(replace(h.like, key_width=len(h.terms), value_width=len(h.values)) for h in heads),
            query=_stack([query for head in heads for query, _ in head.terms], index, dtype),
            key=_stack([key for head in heads for _, key in head.terms], index, dtype),
            value=_stack(list(values.values()), index, dtype),
            output=_affine({index[slot]: value for slot, value in self.fetched.items()}, len(index), places, dtype),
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
            maps.append(_stack(list(layer.values()), previous, dtype))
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


_UNIFORM = ((Linear(), Linear()),)


def _stack(rows: Sequence[Linear], index: Mapping[Signal, int], dtype: str) -> Affine[Array]:
    return _affine(dict(enumerate(rows)), len(rows), index, dtype)


def _affine(rows: Mapping[int, Linear], height: int, index: Mapping[Signal, int], dtype: str) -> Affine[Array]:
    weight, bias = np.zeros((height, len(index)), dtype), np.zeros(height, dtype)
    for row, value in rows.items():
        bias[row] = value.bias
        for signal, coefficient in value.weights.items():
            weight[row, index[signal]] = coefficient
    return Affine(weight, bias)
