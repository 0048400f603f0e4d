"""Builds a network from named residual directions, heads and ReLU units.

A *direction*, or slot, is one coordinate of the residual stream. A construction makes a `Stream`, asks it for slots and
layers, and says what each layer reads and writes. Every value is a `Linear`, a symbolic sum that becomes one row of a
matrix. `Stream.network` then assigns the indices and fills the matrices.

This network outputs by how much the share of the token `a` exceeds one half:

    stream = Stream(tokens=3)  # BOS, a, b
    is_a = stream.slot("is a", token=[0, 1, 0])
    layer = stream.layer()
    share = layer.mean("share of a", is_a)
    excess = layer.write("excess", layer.relu(share - 0.5))
    network = stream.network([excess], "float32")
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from abacist.construct.relu_network import ReluNetwork
from abacist.construct.signals import Index, Linear, Signal, index_of, map_size, read_map, write_map
from abacist.errors import AbacistError
from abacist.model.network import Attention, Block, Causal, Head, Mask, Network, Offset, Periodic, Polynomial, Table
from abacist.words import Array

MAX_PARAMETERS = 100_000_000

Encoding = Callable[[Array], Table[Array] | Periodic[Array] | Polynomial[Array]]
"""Makes a position encoding from its rows."""
Choice = Literal["softmax", "rightmost"]
"""How a head weighs positions: by softmax, or all on the rightmost one with the top score."""


@dataclass(frozen=True)
class ScoreTerm:
    """One product in a head's score. `query` is read at the position that looks, and `key` at the one looked at."""

    query: Linear
    key: Linear


_UNIFORM = (ScoreTerm(Linear(), Linear()),)
"""Every score is 0, so the head averages the positions that its mask shows."""


def check_size(parameters: int, detail: str) -> None:
    if parameters > MAX_PARAMETERS:
        raise AbacistError(
            f"the model would have {parameters:,} parameters, and the limit is {MAX_PARAMETERS:,}. {detail}"
        )


class Stream:
    """The residual stream, and the blocks that read and write it.

    Directions keep the order in which they are made. That is the order of every sum over them, which matters in an
    arithmetic that rounds after each addition.
    """

    def __init__(self, tokens: int, positions: int = 0) -> None:
        """`tokens` is the number of rows of the embedding, and `positions` that of the position encoding."""
        self.tokens = tokens
        self.positions = positions
        self.names: dict[str, Signal] = {}
        self._by_token: dict[Signal, ArrayLike] = {}
        self._by_position: dict[Signal, ArrayLike] = {}
        self._layers: list[Layer] = []

    def slot(self, name: str, token: ArrayLike = 0, position: ArrayLike = 0) -> Linear:
        """A new direction. It starts as the sum of its entries for the token and for the position."""
        signal = Signal()
        unique_name = f"{name} ({len(self.names)})" if name in self.names else name
        self.names[unique_name] = signal
        self._by_token[signal] = token
        self._by_position[signal] = position
        return Linear.of(signal)

    def slots(self, name: str, count: int, token: ArrayLike = 0, position: ArrayLike = 0) -> list[Linear]:
        """Numbered directions, from matrices with a column for each."""
        by_token = np.broadcast_to(token, (self.tokens, count))
        by_position = np.broadcast_to(position, (self.positions, count))
        return [self.slot(f"{name} {index}", by_token[:, index], by_position[:, index]) for index in range(count)]

    def layer(self) -> "Layer":
        """A new block, after all the others."""
        self._layers.append(Layer(self))
        return self._layers[-1]

    def network(self, readouts: Sequence[Linear], dtype: str, encoding: Encoding = Table) -> Network[Array]:
        """The weights, with one output for each of `readouts`."""
        width = len(self.names)
        size = (self.tokens + self.positions + len(readouts)) * width + sum(layer.size(width) for layer in self._layers)
        check_size(size, f"It has {len(self._layers):,} layers of width {width:,}. Its source can still be run.")

        index = index_of(self.names.values())
        embedding = np.zeros((self.tokens, width), dtype)
        position_rows = np.zeros((self.positions, width), dtype)
        for signal, column in index.items():
            embedding[:, column] = self._by_token[signal]
            position_rows[:, column] = self._by_position[signal]
        blocks = tuple(layer.block(index, dtype) for layer in self._layers)
        positions = encoding(position_rows) if self.positions else None
        return Network(embedding, blocks, read_map(readouts, index, dtype), positions=positions)


@dataclass
class _Head:
    terms: Sequence[ScoreTerm]
    choice: Choice = "softmax"
    mask: Mask = field(default_factory=Causal)
    values: dict[Signal, Linear] = field(default_factory=dict)
    """For each of its results, the value that it averages."""

    def fetch(self, value: Linear) -> Linear:
        """Give the head one more coordinate of value, and return its result in that coordinate."""
        result = Signal()
        self.values[result] = value
        return Linear.of(result)


class Layer:
    """One block: heads, then a ReLU network that is as deep as its units need."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._heads: list[_Head] = []
        self._uniform_heads: dict[Mask, _Head] = {}
        self._received: dict[Signal, Linear] = {}
        self._feedforward = ReluNetwork()

    def attend(self, terms: Sequence[ScoreTerm], values: Sequence[Linear], choice: Choice = "softmax") -> list[Linear]:
        """A head whose score is the sum of `terms`, in order. Its results, one for each value, are for `receive`."""
        head = _Head(terms, choice)
        self._heads.append(head)
        return [head.fetch(value) for value in values]

    def receive(self, slot: Linear, results: Linear) -> Linear:
        """Add a sum of heads' results to a direction, and return the direction."""
        self._received[slot.signal] = results
        return slot

    def mean(self, name: str, value: Linear) -> Linear:
        """A new direction with the mean of `value` over the positions so far."""
        return self._uniform(name, value, Causal())

    def earlier(self, name: str, value: Linear, offset: int) -> Linear:
        """A new direction with what `value` was `offset` positions back."""
        return self._uniform(name, value, Offset(offset))

    def relu(self, value: Linear) -> Linear:
        """A hidden unit, which may read directions and other units of this block.

        If it reads any unit, the directions that it reads reach it through ReLUs, and so must never be negative.
        """
        return self._feedforward.unit(value)

    def write(self, name: str, value: Linear) -> Linear:
        """A new direction that gets `value`, a sum of this block's units."""
        return self.add(self._stream.slot(name), value)

    def add(self, slot: Linear, value: Linear) -> Linear:
        """Add a sum of this block's units to a direction, and return the direction."""
        self._feedforward.add(slot.signal, value)
        return slot

    def clear(self, slots: Iterable[Linear], signed: bool = True) -> None:
        """Take each direction's value away from it. That takes two units, or one if the value is never negative."""
        for slot in slots:
            self.add(slot, self.relu(-slot) - self.relu(slot) if signed else -self.relu(slot))

    def size(self, width: int) -> int:
        """The number of parameters in a stream of this width, found without laying them out."""
        heads = self._heads or [_idle_head()]
        keys = sum(len(head.terms) for head in heads)
        values = sum(len(head.values) for head in heads)
        attention = 2 * map_size(width, keys) + map_size(width, values) + map_size(values, width)
        return attention + self._feedforward.size(width)

    def block(self, stream: Index, dtype: str) -> Block[Array]:
        heads = self._heads or [_idle_head()]
        terms = [term for head in heads for term in head.terms]
        values = {result: value for head in heads for result, value in head.values.items()}
        attention = Attention(
            heads=tuple(Head(len(head.terms), len(head.values), choice=head.choice, mask=head.mask) for head in heads),
            query=read_map([term.query for term in terms], stream, dtype),
            key=read_map([term.key for term in terms], stream, dtype),
            value=read_map(list(values.values()), stream, dtype),
            output=write_map(self._received, index_of(values), stream, dtype),
        )
        return Block(attention, self._feedforward.maps(stream, dtype))

    def _uniform(self, name: str, value: Linear, mask: Mask) -> Linear:
        """All values with the same mask share one head."""
        if mask not in self._uniform_heads:
            self._uniform_heads[mask] = _Head(_UNIFORM, mask=mask)
            self._heads.append(self._uniform_heads[mask])
        return self.receive(self._stream.slot(name), self._uniform_heads[mask].fetch(value))


def _idle_head() -> _Head:
    """A block must have a head, even if it needs none."""
    return _Head(_UNIFORM, values={Signal(): Linear()})
