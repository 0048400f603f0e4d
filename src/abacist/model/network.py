"""The weights of a decoder-only transformer. One schema serves every construction.

The types are generic in what stands for a tensor: an array in memory, or its name in config.json.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any, Generic, Literal, TypeVar

from abacist.words import Array

T = TypeVar("T")
U = TypeVar("U")

Norm = Literal["none", "rms", "layer"]
"""Norms have no weights: an affine map follows each one, and takes in any gain or shift."""
NORM_EPSILON = 1e-6


@dataclass(frozen=True, eq=False)
class Affine(Generic[T]):
    weight: T  # (outputs, inputs)
    bias: T  # (outputs,)


@dataclass(frozen=True)
class Causal:
    """A position sees itself and all before it."""

    kind: Literal["causal"] = "causal"


@dataclass(frozen=True)
class Offset:
    """A position sees only the one that is `back` places before it. Where there is none, the result is 0."""

    back: int
    kind: Literal["offset"] = "offset"


Mask = Causal | Offset


@dataclass(frozen=True)
class Head:
    """One head. Its score is query . key, with no scaling."""

    key_width: int
    value_width: int
    slope: float = 0.0
    """ALiBi: the score falls by this much for each position between the query and the key."""
    choice: Literal["softmax", "rightmost", "average"] = "softmax"
    """Hard attention takes the last of the positions with the highest score, or the mean of them all."""
    mask: Mask = field(default_factory=Causal)

    @property
    def offset(self) -> int | None:
        """How far back it looks, if its mask shows one position."""
        return self.mask.back if isinstance(self.mask, Offset) else None


@dataclass(frozen=True, eq=False)
class Attention(Generic[T]):
    """The heads' queries, keys and values are stacked in order, and so are their results before `output`."""

    heads: tuple[Head, ...]
    query: Affine[T]
    key: Affine[T]
    value: Affine[T]
    output: Affine[T]
    rotary: bool = False
    """Whether each head's queries and keys are turned by their position."""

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
    norm: Norm = "none"
    """Applied to what the attention and the feed-forward network read."""


@dataclass(frozen=True, eq=False)
class Table(Generic[T]):
    """A vector for each position, added to the input."""

    rows: T  # (positions, width)
    kind: Literal["table"] = "table"


@dataclass(frozen=True, eq=False)
class Periodic(Generic[T]):
    """A table in which each column starts again after its own period."""

    rows: T  # (longest period, width)
    periods: tuple[int, ...]
    kind: Literal["periodic"] = "periodic"


@dataclass(frozen=True, eq=False)
class Polynomial(Generic[T]):
    """At position t, from 0, row k times t^(k + 1) is added to the input."""

    rows: T  # (degree, width)
    kind: Literal["polynomial"] = "polynomial"


@dataclass(frozen=True)
class Sinusoids:
    kind: Literal["sinusoids"] = "sinusoids"


@dataclass(frozen=True)
class Filler:
    """Each step reads the same token, so nothing is written down."""

    token: int
    kind: Literal["filler"] = "filler"


@dataclass(frozen=True)
class Tokens:
    """Each step reads the token that the step before found most likely. Output i stands for token i."""

    kind: Literal["token"] = "token"


@dataclass(frozen=True, eq=False)
class Latent(Generic[T]):
    """Each step reads a vector made from the last state of the step before. An empty part is the identity."""

    encoder: tuple[Affine[T], ...] = ()
    """From the state to the thought, with ReLU between maps: the paper's mlp1."""
    decoder: tuple[Affine[T], ...] = ()
    """From the thought onwards, with tanh between maps: the paper's mlp2."""
    bottleneck: tuple[Affine[T], ...] = ()
    """Down to a narrow layer, and up to the next input."""
    binary: bool = False
    """Whether only the signs of the narrow layer pass, so that each unit carries exactly one bit."""
    kind: Literal["latent"] = "latent"


@dataclass(frozen=True, eq=False)
class Thinking(Generic[T]):
    channel: Filler | Tokens | Latent[T]
    steps: int
    """How many thoughts there are, or at most, if one can end the thinking."""
    isolated: bool = False
    """Whether a thought is kept from attending to the prompt and to earlier thoughts."""


@dataclass(frozen=True, eq=False)
class Network(Generic[T]):
    embedding: T  # (tokens, width)
    blocks: tuple[Block[T], ...]
    readout: Affine[T]
    norm: Norm = "none"
    """Applied after the last block."""
    positions: Table[T] | Periodic[T] | Polynomial[T] | Sinusoids | None = None
    thinking: Thinking[T] | None = None
    schedule: tuple[int, ...] | None = None
    """Which block each layer runs, for weights that are tied or looped. By default each block runs once, in order."""

    @property
    def layers(self) -> tuple[Block[T], ...]:
        """The blocks in the order in which they run."""
        return self.blocks if self.schedule is None else tuple(self.blocks[index] for index in self.schedule)


def map_tensors(network: Network[T], function: Callable[[str, T], U]) -> Network[U]:
    """The same network with `function(name, tensor)` in place of each tensor."""

    def visit(part: Any, path: str) -> Any:
        if isinstance(part, tuple):
            return tuple(visit(item, f"{path}{index}.") for index, item in enumerate(part))
        if not is_dataclass(part) or isinstance(part, type):
            return part
        changed = {}
        for member in fields(part):
            value, name = getattr(part, member.name), path + member.name
            changed[member.name] = function(name, value) if member.type is _TENSOR else visit(value, name + ".")
        return replace(part, **changed)

    mapped: Network[U] = visit(network, "")
    return mapped


_TENSOR: object = T


def named_tensors(network: Network[T]) -> dict[str, T]:
    tensors: dict[str, T] = {}
    map_tensors(network, tensors.setdefault)
    return tensors


def affines(network: Network[T]) -> dict[str, Affine[T]]:
    """Every affine map, by the name that its tensors share."""
    found = {}
    for name in named_tensors(network):
        if name.endswith(".weight"):
            part: Any = network
            for key in name.split(".")[:-1]:
                part = part[int(key)] if key.isdigit() else getattr(part, key)
            found[name.removesuffix(".weight")] = part
    return found


def is_uniform(attention: Attention[Array], head: Head, keys: slice) -> bool:
    """Whether the weights make every score of this head zero, so that it takes a plain mean of what it sees."""
    maps = attention.query, attention.key
    return (
        not head.slope
        and head.choice != "rightmost"
        and any(not (m.weight[keys].any() or m.bias[keys].any()) for m in maps)
    )
