"""Which models the compiled decoder can run. Asking does not load numba."""

from abacist.model.features import Feature, features_of
from abacist.model.model import Floating, Model
from abacist.model.network import Head, Network, is_uniform
from abacist.words import Array

FEATURES = frozenset(
    {
        Feature.CAUSAL_MASK,
        Feature.SOFTMAX_ATTENTION,
        Feature.RIGHTMOST_ATTENTION,
        Feature.AVERAGE_ATTENTION,
        Feature.TABLE_POSITIONS,
        Feature.POLYNOMIAL_POSITIONS,
        Feature.SCHEDULE,
        Feature.TOKEN_THOUGHTS,
    }
)
"""What the decoder implements. Besides, a head that is not uniform must be hard, with keys in two dimensions."""


class Unsuited(Exception):
    """The decoder cannot go on, and the plain forward pass must take over.

    The network has a part that it does not implement, a query pointed away from the upper hull, a number overflowed,
    or the table of positions may run out.
    """


def supports(model: Model) -> bool:
    """Whether the decoder can run the model, and would gain by it. Uniform heads alone take linear time on any path."""
    network = model.network
    return model.arithmetic == Floating("float64") and implements(network) and bool(_scoring_heads(network))


def implements(network: Network[Array]) -> bool:
    if not features_of(network) <= FEATURES:
        return False
    return all(head.choice != "softmax" and head.key_width == 2 for head in _scoring_heads(network))


def _scoring_heads(network: Network[Array]) -> list[Head]:
    """The heads that are not uniform."""
    found = []
    for block in network.layers:
        for head, (key_rows, _) in zip(block.attention.heads, block.attention.spans(), strict=True):
            if not is_uniform(block.attention, head, key_rows):
                found.append(head)
    return found
