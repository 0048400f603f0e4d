"""Linear sums of terms, and intervals that hold their values."""

from collections.abc import Iterable
from math import gcd, inf
from typing import NamedTuple

from abacist.logic.syntax import TRUE, Expr, count

Weights = tuple[tuple[Expr, int], ...]
"""Pairs of an atom and its coefficient, which is not 0. An *atom* is a term that a sum does not look into."""

_LENGTH = count(TRUE)


class Interval(NamedTuple):
    """The integers from `low` to `high`. Each end is an integer of any size, or infinite."""

    low: float
    high: float

    def shifted(self, offset: int) -> "Interval":
        # A huge integer cannot be added to a float, not even to an infinite one.
        low = -inf if self.low == -inf else self.low + offset
        high = inf if self.high == inf else self.high + offset
        return Interval(low, high)

    def negated(self) -> "Interval":
        return Interval(-self.high, -self.low)

    def divided(self, divisor: int) -> "Interval":
        """The integers that lie in this interval when multiplied by the divisor."""
        if divisor < 0:
            return self.negated().divided(-divisor)
        low = -inf if self.low == -inf else -(-self.low // divisor)  # rounds up
        high = inf if self.high == inf else self.high // divisor
        return Interval(low, high)

    def intersection(self, other: "Interval") -> "Interval":
        return Interval(max(self.low, other.low), min(self.high, other.high))

    def hull(self, other: "Interval") -> "Interval":
        """The smallest interval that holds both."""
        return Interval(min(self.low, other.low), max(self.high, other.high))

    def overlaps(self, other: "Interval") -> bool:
        return max(self.low, other.low) <= min(self.high, other.high)

    def touches(self, other: "Interval") -> bool:
        """Whether no integer lies between the two, so that their hull is their union."""
        return max(self.low, other.low) <= min(self.high, other.high) + 1


class Sum(NamedTuple):
    weights: Weights
    constant: int


class RangeTest(NamedTuple):
    """The weighted sum lies in the interval."""

    weights: Weights
    interval: Interval

    def in_lowest_terms(self) -> "RangeTest":
        """The same test, with a positive first weight and no common divisor, so that its multiples are equal."""
        if not self.weights:
            return self
        coefficients = [coefficient for _, coefficient in self.weights]
        divisor = gcd(*coefficients) if coefficients[0] > 0 else -gcd(*coefficients)
        if divisor == 1:
            return self
        weights = tuple([(atom, coefficient // divisor) for atom, coefficient in self.weights])
        return RangeTest(weights, self.interval.divided(divisor))


class Atoms:
    """The atoms met so far, each with its range, and arithmetic on their sums."""

    def __init__(self) -> None:
        self._ranges: dict[Expr, Interval] = {}
        self._order: dict[Expr, int] = {}
        """Sums list their atoms in the order in which they were met, so that equal sums are equal tuples."""

    def atom(self, term: Expr, values: Interval) -> Sum:
        """The sum that is only this term."""
        self._order.setdefault(term, len(self._order))
        self._ranges[term] = values
        return Sum(((term, 1),), 0)

    def add(self, *multiples: tuple[int, Sum]) -> Sum:
        """A linear combination of sums, each given with its factor."""
        weights: dict[Expr, int] = {}
        constant = 0
        for factor, total in multiples:
            constant += factor * total.constant
            for atom, coefficient in total.weights:
                weights[atom] = weights.get(atom, 0) + factor * coefficient
        atoms = sorted(weights, key=self._order.__getitem__)
        return Sum(tuple([(atom, weights[atom]) for atom in atoms if weights[atom]]), constant)

    def range_of_sum(self, total: Sum) -> Interval:
        return self.range_of(total.weights).shifted(total.constant)

    def range_of(self, weights: Weights) -> Interval:
        opposite = [(atom, -coefficient) for atom, coefficient in weights]
        return Interval(self._lower_bound(weights), -self._lower_bound(opposite))

    def _lower_bound(self, weights: Iterable[tuple[Expr, int]]) -> float:
        """Takes each atom at the worse end of its range.

        A count has no upper end. But no count of the past is above `#true`, so a sum may subtract such counts and still
        have a bound, as long as it adds `#true` as many times.
        """
        bound: float = 0
        lengths_to_spare = 0
        for atom, coefficient in weights:
            values = self._ranges[atom]
            worst = values.low if coefficient > 0 else values.high
            if atom is _LENGTH:
                lengths_to_spare += coefficient
            elif abs(worst) != inf:
                bound += coefficient * worst
            elif atom.op == "count" and atom.data in ("<", "<="):
                lengths_to_spare += coefficient
            else:
                return -inf
        return bound if lengths_to_spare >= 0 else -inf
