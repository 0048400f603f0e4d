"""Bounds on what a float computation can give, whatever the order of its sums.

One operation has a relative error of at most u, the unit roundoff. So a sum of n products, in any order and with or
without fused multiply-add, is off by at most gamma(n) = n u / (1 - n u) times the sum of their magnitudes.

Plain intervals grow quickly through a network, as they forget that one error reaches many features and may cancel.
So an enclosure can also hold errors as terms that its features share, as in affine arithmetic.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from abacist.model.network import NORM_EPSILON, Affine, Norm
from abacist.words import Array

_OWN_ROUNDOFF = 2.0**-53
"""The bounds are themselves computed in float64."""
UNDERFLOW = 1e-30
"""More than any operation loses to underflow, even where that flushes to zero."""
LARGEST = 1e15
"""Below this, no sum of squares overflows float32. Nothing is claimed of a value that may be larger."""


@dataclass(frozen=True)
class Rounding:
    dtype: str

    def gamma(self, operations: int) -> float:
        """The relative error after this many roundings: the model's, and our own in computing the centre."""
        error = operations * (float(np.finfo(self.dtype).eps) / 2 + 2 * _OWN_ROUNDOFF)
        return error / (1 - error)

    def stored(self, tensor: Array) -> Array:
        """Weights as the model holds them."""
        return tensor.astype(self.dtype).astype(np.float64)


@dataclass(frozen=True, eq=False)
class Enclosure:
    """For each row, the vectors centre + e @ terms + d, where each |e| is at most 1 and each |d| at most `radius`."""

    centre: Array  # (rows, features)
    radius: Array  # (rows, features)
    terms: Array  # (rows, terms, features)
    rounding: Rounding

    @classmethod
    def of(cls, centre: Array, radius: Array, rounding: Rounding) -> "Enclosure":
        return cls(centre, radius, np.zeros((len(centre), 0, centre.shape[1])), rounding)

    @cached_property
    def error(self) -> Array:
        """How far each feature can be from its centre."""
        return self.radius + np.abs(self.terms).sum(axis=1) if self.terms.size else self.radius

    @cached_property
    def magnitude(self) -> Array:
        """How large each feature can be. NaN stands for an overflow, and spreads to all that follows."""
        largest: Array = np.abs(self.centre) + self.error
        largest[largest > LARGEST] = np.nan
        return largest

    def select(self, rows: Array) -> "Enclosure":
        return Enclosure(self.centre[rows], self.radius[rows], self.terms[rows], self.rounding)

    def with_shared_errors(self) -> "Enclosure":
        """The same set, with a term for each feature's radius. What follows is slower, and tighter."""
        own_terms = self.radius[:, None, :] * np.eye(self.centre.shape[1])
        terms = np.concatenate((self.terms, own_terms), axis=1)
        return Enclosure(self.centre, np.zeros_like(self.radius), terms, self.rounding)

    def linear(self, affine: Affine[Array]) -> "Enclosure":
        """The sum has room for one more summand, which is that of a residual connection."""
        weight = self.rounding.stored(affine.weight).T
        bias = self.rounding.stored(affine.bias)
        gamma = self.rounding.gamma(len(weight) + 2)
        radius = (self.radius + gamma * self.magnitude) @ np.abs(weight) + (gamma * np.abs(bias) + UNDERFLOW)
        return Enclosure(self.centre @ weight + bias, radius, self.terms @ weight, self.rounding)

    def add(self, affine: Affine[Array], x: "Enclosure") -> "Enclosure":
        """A residual connection. The terms of x must begin with those of this enclosure."""
        update = x.linear(affine)
        terms = update.terms.copy()
        terms[:, : self.terms.shape[1]] += self.terms
        radius = self.radius + update.radius + self.rounding.gamma(x.centre.shape[1] + 2) * self.magnitude
        return Enclosure(self.centre + update.centre, radius, terms, self.rounding)

    def relu(self) -> "Enclosure":
        """Each feature is kept or dropped as its centre is. That is off by as much as the feature can cross zero."""
        is_active = self.centre > 0
        crossing = np.maximum(0, self.error - np.abs(self.centre))
        radius = np.where(is_active, self.radius, 0) + crossing
        return Enclosure(np.maximum(self.centre, 0), radius, np.where(is_active[:, None], self.terms, 0), self.rounding)

    def normalised(self, norm: Norm) -> "Enclosure":
        if norm == "none":
            return self
        return (self._centred() if norm == "layer" else self)._over_root_mean_square()

    def _centred(self) -> "Enclosure":
        def mean(x: Array) -> Array:
            return np.asarray(x.mean(axis=-1, keepdims=True))

        rounded = self.rounding.gamma(self.centre.shape[1] + 2) * (self.magnitude + mean(self.magnitude))
        radius = self.radius + mean(self.radius) + rounded + UNDERFLOW
        return Enclosure(self.centre - mean(self.centre), radius, self.terms - mean(self.terms), self.rounding)

    def _over_root_mean_square(self) -> "Enclosure":
        """The divisor is a Euclidean length, so it moves by no more than the root mean square of the errors."""
        divisor = np.sqrt(np.mean(self.centre**2, axis=1, keepdims=True) + NORM_EPSILON)
        moved = np.sqrt(np.mean(self.error**2, axis=1, keepdims=True))
        least_divisor = np.where(moved < divisor / 2, divisor - moved, np.nan)
        factor_error = divisor / least_divisor * (1 + self.rounding.gamma(self.centre.shape[1] + 8)) - 1
        radius = (self.radius + factor_error * self.magnitude) / divisor + UNDERFLOW
        return Enclosure(self.centre / divisor, radius, self.terms / divisor[:, None], self.rounding)
