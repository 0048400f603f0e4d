"""Attention in the rounded arithmetic, defined once for the engine, the protocol and training.

With rd for rounding down and saturating, a head with scores s and values v gives

    rd(sum of rd(exp(s) v) / sum of rd(exp(s)))

over the positions that it sees. Where that denominator is zero, it gives rd(the mean of v).

Give the values a last feature that is 1 everywhere, and both cases are a sum divided by its own last feature: first
the sum of the terms rd(exp(s) v), and then the plain sum of v. Sums are exact, so each user may add them up in the
order that suits it. All numbers here are mantissas, in NumPy arrays or torch tensors, with the features first.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from abacist.model.model import Rounded
from abacist.words import Array

if TYPE_CHECKING:
    from torch import Tensor

A = TypeVar("A", Array, "Tensor")


@dataclass(frozen=True)
class RoundedAttention:
    one: int
    """The mantissa of the number 1."""
    limit: int
    """Mantissas lie from -limit to limit - 1."""

    @staticmethod
    def of(arithmetic: Rounded) -> "RoundedAttention":
        return RoundedAttention(one=1 << arithmetic.fraction_bits, limit=1 << (arithmetic.bits - 1))

    def result(self, term_sums: A, value_sums: Callable[[], A]) -> A:
        """What the head gives, from the two sums. The second is seldom needed. The first may be overwritten."""
        sums = term_sums
        vanished = sums[-1] == 0
        if vanished.any():
            sums[:, vanished] = value_sums()[:, vanished]
        quotients: A = sums[:-1] * self.one // sums[-1]
        return quotients.clip(-self.limit, self.limit - 1)
