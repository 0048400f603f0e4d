"""The features that a network can use. Each backend lists those that it implements, and refuses the rest."""

from collections.abc import Iterator, Set
from enum import Enum
from typing import Literal, Protocol, TypeVar

from abacist.errors import AbacistError
from abacist.model.network import (
    Bidirectional,
    Block,
    Causal,
    Filler,
    Head,
    Latent,
    Network,
    Offset,
    Periodic,
    Polynomial,
    Sinusoids,
    Table,
    Thinking,
    Tokens,
)

T = TypeVar("T")


class Feature(Enum):
    """Anything beyond an embedding, affine maps and ReLU. The value is what a message calls it."""

    CAUSAL_MASK = "causal attention"
    BIDIRECTIONAL_MASK = "bidirectional attention"
    OFFSET_MASK = "heads with an offset"
    SOFTMAX_ATTENTION = "softmax attention"
    RIGHTMOST_ATTENTION = "hard attention to the rightmost best position"
    AVERAGE_ATTENTION = "hard attention to the average of the best positions"
    SLOPES = "ALiBi slopes"
    ROTARY = "rotary positions"
    RMS_NORM = "RMS norms"
    LAYER_NORM = "layer norms"
    TABLE_POSITIONS = "table of positions"
    PERIODIC_POSITIONS = "periodic positions"
    POLYNOMIAL_POSITIONS = "polynomial positions"
    SINUSOIDAL_POSITIONS = "sinusoidal positions"
    SCHEDULE = "blocks that are looped or reordered"
    FILLER_THOUGHTS = "filler tokens"
    TOKEN_THOUGHTS = "thinking in tokens"
    LATENT_THOUGHTS = "latent thoughts"
    TANH_IN_THOUGHTS = "tanh in its thought channel"
    SIGNS_IN_THOUGHTS = "signs in its thought channel"
    ISOLATED_THOUGHTS = "isolated thoughts"


THINKING_FEATURES = frozenset(
    {Feature.FILLER_THOUGHTS, Feature.TOKEN_THOUGHTS, Feature.LATENT_THOUGHTS, Feature.ISOLATED_THOUGHTS}
)
"""The ways to think that need no operation beyond those of a block."""

ITERATED_FEATURES = THINKING_FEATURES | {
    Feature.CAUSAL_MASK,
    Feature.OFFSET_MASK,
    Feature.SOFTMAX_ATTENTION,
    Feature.TABLE_POSITIONS,
    Feature.PERIODIC_POSITIONS,
    Feature.SCHEDULE,
}
ROUNDED_FEATURES = ITERATED_FEATURES | {Feature.BIDIRECTIONAL_MASK}
FLOAT_FEATURES = ROUNDED_FEATURES | {
    Feature.RIGHTMOST_ATTENTION,
    Feature.AVERAGE_ATTENTION,
    Feature.SLOPES,
    Feature.ROTARY,
    Feature.RMS_NORM,
    Feature.LAYER_NORM,
    Feature.POLYNOMIAL_POSITIONS,
    Feature.SINUSOIDAL_POSITIONS,
    Feature.TANH_IN_THOUGHTS,
    Feature.SIGNS_IN_THOUGHTS,
}

_ARITHMETICS = {"float": FLOAT_FEATURES, "rounded": ROUNDED_FEATURES, "iterated": ITERATED_FEATURES}
_MASKS = {Causal: Feature.CAUSAL_MASK, Bidirectional: Feature.BIDIRECTIONAL_MASK, Offset: Feature.OFFSET_MASK}
_CHOICES = {
    "softmax": Feature.SOFTMAX_ATTENTION,
    "rightmost": Feature.RIGHTMOST_ATTENTION,
    "average": Feature.AVERAGE_ATTENTION,
}
_NORMS = {"rms": Feature.RMS_NORM, "layer": Feature.LAYER_NORM}
_POSITIONS = {
    Table: Feature.TABLE_POSITIONS,
    Periodic: Feature.PERIODIC_POSITIONS,
    Polynomial: Feature.POLYNOMIAL_POSITIONS,
    Sinusoids: Feature.SINUSOIDAL_POSITIONS,
}
_CHANNELS = {Filler: Feature.FILLER_THOUGHTS, Tokens: Feature.TOKEN_THOUGHTS, Latent: Feature.LATENT_THOUGHTS}


def features_of(network: Network[T]) -> frozenset[Feature]:
    """Every feature that the network uses."""
    used = {feature for block in network.blocks for feature in _block_features(block)}
    if network.norm != "none":
        used.add(_NORMS[network.norm])
    if network.positions:
        used.add(_POSITIONS[type(network.positions)])
    if network.layers != network.blocks:
        used.add(Feature.SCHEDULE)
    if network.thinking:
        used.update(_thinking_features(network.thinking))
    return frozenset(used)


def check_features(network: Network[T], implemented: Set[Feature], backend: str) -> None:
    """Refuse a network that uses a feature which the backend of this name does not implement."""
    if missing := features_of(network) - implemented:
        names = [feature.value for feature in Feature if feature in missing]
        raise AbacistError(f"{backend} has no {' and no '.join(names)}, which this model uses.")


class _Arithmetic(Protocol):
    @property
    def kind(self) -> Literal["float", "rounded", "iterated"]: ...


def check_arithmetic(network: Network[T], arithmetic: _Arithmetic) -> None:
    """Refuse a network that uses a feature which this arithmetic does not define."""
    check_features(network, _ARITHMETICS[arithmetic.kind], str(arithmetic))


def _block_features(block: Block[T]) -> Iterator[Feature]:
    if block.norm != "none":
        yield _NORMS[block.norm]
    if block.attention.rotary:
        yield Feature.ROTARY
    for head in block.attention.heads:
        yield from _head_features(head)


def _head_features(head: Head) -> Iterator[Feature]:
    yield _MASKS[type(head.mask)]
    yield _CHOICES[head.choice]
    if head.slope:
        yield Feature.SLOPES


def _thinking_features(thinking: Thinking[T]) -> Iterator[Feature]:
    channel = thinking.channel
    yield _CHANNELS[type(channel)]
    if isinstance(channel, Latent) and len(channel.decoder) > 1:
        yield Feature.TANH_IN_THOUGHTS
    if isinstance(channel, Latent) and channel.binary:
        yield Feature.SIGNS_IN_THOUGHTS
    if thinking.isolated:
        yield Feature.ISOLATED_THOUGHTS
