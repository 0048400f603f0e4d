"""The weights of a decoder-only transformer. One schema serves every construction.

The types are generic in what stands for a tensor: an array in memory, or its name in config.json.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, Generic, TypeVar

from abacist.errors import AbacistError
from abacist.words import Array

T = TypeVar("T")
U = TypeVar("U")


@dataclass(frozen=True, eq=False)
class Affine(Generic[T]):
    weight: T  # (outputs, inputs)
    bias: T  # (outputs,)


@dataclass(frozen=True)
class Head:
    """One causal softmax head. Its score is query . key, with no scaling."""

    key_width: int
    value_width: int


@dataclass(frozen=True, eq=False)
class Attention(Generic[T]):
    """The heads' queries, keys and values are stacked in order, and so are their results before `output`."""

    heads: tuple[Head, ...]
    query: Affine[T]
    key: Affine[T]
    value: Affine[T]
    output: Affine[T]

    def spans(self) -> Iterator[tuple[slice, slice]]:
        """For each head, its rows of `query` and `key`, and its rows of `value`."""
        key = value = 0
        for head in self.heads:
            yield slice(key, key + head.key_width), slice(value, value + head.value_width)
            key, value = key + head.key_width, value + head.value_width


@dataclass(frozen=True, eq=False)
class Block(Generic[T]):
    attention: Attention[T]
    feedforward: tuple[Affine[T], ...]
    """Any number of maps with a ReLU between each two."""


@dataclass(frozen=True, eq=False)
class Network(Generic[T]):
    embedding: T  # (tokens, width)
    blocks: tuple[Block[T], ...]
    readout: Affine[T]


def map_tensors(network: Network[T], function: Callable[[str, T], U]) -> Network[U]:
    """The same network with `function(name, tensor)` in place of each tensor."""

    def visit(part: Any, path: str) -> Any:
        if isinstance(part, tuple):
            return tuple(visit(item, f"{path}{index}.") for index, item in enumerate(part))
        if not is_dataclass(part) or isinstance(part, type):
            return part
        changed = {}
        for field in fields(part):
            value, name = getattr(part, field.name), path + field.name
            changed[field.name] = function(name, value) if field.type is _TENSOR else visit(value, name + ".")
        return replace(part, **changed)

    mapped: Network[U] = visit(network, "")
    return mapped


_TENSOR: object = T


def named_tensors(network: Network[T]) -> dict[str, T]:
    tensors: dict[str, T] = {}
    map_tensors(network, tensors.setdefault)
    return tensors


def is_uniform(attention: Attention[Array], keys: slice) -> bool:
    """Whether the weights make every score of this head zero, so that it takes a plain mean."""
    return any(not (m.weight[keys].any() or m.bias[keys].any()) for m in (attention.query, attention.key))


def check_shapes(network: Network[Array]) -> None:
    if network.embedding.ndim != 2 or not network.embedding.size:
        raise AbacistError("the embedding must be a matrix with a row for each token.")
    width = network.embedding.shape[1]
    for index, block in enumerate(network.blocks):
        attention, where = block.attention, f"blocks.{index}"
        if not attention.heads or any(min(head.key_width, head.value_width) < 1 for head in attention.heads):
            raise AbacistError(f"{where} needs at least one head, with widths of at least 1.")
        keys = sum(head.key_width for head in attention.heads)
        values = sum(head.value_width for head in attention.heads)
        _check_chain(f"{where}.attention.query", (attention.query,), width, keys)
        _check_chain(f"{where}.attention.key", (attention.key,), width, keys)
        _check_chain(f"{where}.attention.value", (attention.value,), width, values)
        _check_chain(f"{where}.attention.output", (attention.output,), values, width)
        _check_chain(f"{where}.feedforward", block.feedforward, width, width)
    _check_chain("readout", (network.readout,), width, network.readout.bias.size)


def _check_chain(name: str, maps: tuple[Affine[Array], ...], inputs: int, outputs: int) -> None:
    for affine in maps:
        rows = outputs if affine is maps[-1] else affine.bias.size
        if (affine.weight.shape, affine.bias.shape) != ((rows, inputs), (rows,)):
            raise AbacistError(
                f"{name} has a weight of shape {affine.weight.shape} and a bias of shape "
                f"{affine.bias.shape}, where {(rows, inputs)} and {(rows,)} are needed."
            )
        inputs = rows
