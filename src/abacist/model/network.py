"""The weights of a transformer. One schema serves every construction.

The types are generic in what stands for a tensor: an array in memory, or its name in config.json.
"""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Generic, Literal, NamedTuple, TypeVar, cast

from abacist.errors import AbacistError, plural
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
class Bidirectional:
    """A position sees the whole word, as in an encoder. It never sees padding."""

    kind: Literal["bidirectional"] = "bidirectional"


@dataclass(frozen=True)
class Offset:
    """A position sees only the one that is `back` places before it. Where there is none, the result is 0."""

    back: int
    kind: Literal["offset"] = "offset"


Mask = Causal | Bidirectional | Offset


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


class HeadRows(NamedTuple):
    """Where one head lies in the stacked maps of its layer."""

    keys: slice
    """Its rows of `query` and of `key`."""
    values: slice
    """Its rows of `value`."""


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

    def spans(self) -> Iterator[HeadRows]:
        """The rows of each head, in order."""
        key = value = 0
        for head in self.heads:
            yield HeadRows(slice(key, key + head.key_width), slice(value, value + head.value_width))
            key += head.key_width
            value += head.value_width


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
    """The cosines and sines of the position at many frequencies, added to the input."""

    kind: Literal["sinusoids"] = "sinusoids"


Positions = Table[T] | Periodic[T] | Polynomial[T] | Sinusoids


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
    """A tensor, a map or a block that occurs twice is tied: it is saved once, and trained as one."""

    embedding: T  # (tokens, width)
    blocks: tuple[Block[T], ...]
    """Each distinct block, once. To run the network, go through `layers`."""
    readout: Affine[T]
    norm: Norm = "none"
    """Applied after the last block."""
    positions: Table[T] | Periodic[T] | Polynomial[T] | Sinusoids | None = None
    thinking: Thinking[T] | None = None
    schedule: tuple[int, ...] | None = None
    """Which block each layer runs, for weights that are tied or looped. By default each block runs once, in order."""

    def __post_init__(self) -> None:
        """Check the schedule, and turn any block that is listed twice into one that is scheduled twice."""
        if self.schedule is not None and set(self.schedule) != set(range(len(self.blocks))):
            raise AbacistError(
                f"a schedule must run each block and no other. The network has {plural(len(self.blocks), 'block')}, "
                f"numbered from 0, and the schedule runs {sorted(set(self.schedule))}."
            )
        numbers = {block: number for number, block in enumerate(dict.fromkeys(self.blocks))}
        if len(numbers) < len(self.blocks):
            object.__setattr__(self, "schedule", tuple(numbers[block] for block in self.layers))
            object.__setattr__(self, "blocks", tuple(numbers))

    @property
    def layers(self) -> tuple[Block[T], ...]:
        """The blocks in the order in which they run."""
        return self.blocks if self.schedule is None else tuple(self.blocks[index] for index in self.schedule)

    @property
    def is_causal(self) -> bool:
        """Whether no position sees a later one. Only then can a word be read a piece at a time."""
        return not any(isinstance(head.mask, Bidirectional) for block in self.blocks for head in block.attention.heads)


def map_tensors(network: Network[T], function: Callable[[str, T], U]) -> Network[U]:
    """The same network with `function(name, tensor)` in place of each tensor.

    Tied weights stay tied. The function sees a tied tensor once, under the name of its first place.
    """
    mapped: dict[Hashable, U] = {}
    maps: dict[tuple[Hashable, Hashable], Affine[U]] = {}

    def map_tensor(tensor: T, name: str) -> U:
        if _identity(tensor) not in mapped:
            mapped[_identity(tensor)] = function(name, tensor)
        return mapped[_identity(tensor)]

    def visit(part: object, path: str) -> object:
        if isinstance(part, tuple):
            return tuple(visit(item, f"{path}{index}.") for index, item in enumerate(part))
        if isinstance(part, Affine):
            affine = Affine(map_tensor(part.weight, path + "weight"), map_tensor(part.bias, path + "bias"))
            return maps.setdefault((_identity(part.weight), _identity(part.bias)), affine)
        if not is_dataclass(part) or isinstance(part, (Head, type)):
            return part
        changed: dict[str, object] = {}
        for member in fields(part):
            value = getattr(part, member.name)
            name = path + member.name
            changed[member.name] = map_tensor(value, name) if member.type is _TENSOR else visit(value, name + ".")
        return replace(part, **changed)

    return cast(Network[U], visit(network, ""))


_TENSOR: object = T
"""The annotation of a field that holds a tensor."""


def _identity(tensor: object) -> Hashable:
    """What makes two tensors one: being the same object in memory, or having the same name in config.json."""
    return tensor if isinstance(tensor, str) else id(tensor)


def named_tensors(network: Network[T]) -> dict[str, T]:
    """Each distinct tensor, by the name of its first place."""
    tensors: dict[str, T] = {}
    map_tensors(network, tensors.setdefault)
    return tensors


def affines(network: Network[T]) -> dict[str, Affine[T]]:
    """Each affine map that owns its tensors, by NAME, where `named_tensors` calls them NAME.weight and NAME.bias.

    A map whose weight or bias is tied to an earlier place does not own it.
    """
    tensors = named_tensors(network)
    names = [name.removesuffix(".weight") for name in tensors if name.endswith(".weight")]
    return {name: _affine_at(network, name) for name in names if f"{name}.bias" in tensors}


def _affine_at(network: Network[T], name: str) -> Affine[T]:
    part: object = network
    for step in name.split("."):
        part = part[int(step)] if isinstance(part, tuple) else getattr(part, step)
    return cast(Affine[T], part)


def is_uniform(attention: Attention[Array], head: Head, keys: slice) -> bool:
    """Whether the weights make every score of this head zero, so that it takes a plain mean of what it sees."""
    if head.slope or head.choice == "rightmost":
        return False
    return _is_zero(attention.query, keys) or _is_zero(attention.key, keys)


def _is_zero(affine: Affine[Array], rows: slice) -> bool:
    return not (affine.weight[rows].any() or affine.bias[rows].any())
