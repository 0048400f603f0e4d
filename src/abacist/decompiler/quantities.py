"""An activation of a rounded model, as a whole number that formulas can describe at every position after BOS.

The number is the activation's mantissa. It is always a quotient n / d of two terms, floored and clamped to a range. So:

1. Inside the range, `x >= t` is the one comparison n >= t * d.
2. Long division gives the binary digits of x, with one comparison for each.
3. x is then a weighted sum of formulas. It can enter the next quotient, and counts can sum it over positions.

For x from 0 to 5, the digits have the weights 2, 2 and 1. The first is the formula n >= 2d. Each later one makes the
same test with its own weight, on what is left of n after the digits before it. The weights add up to 5, so a larger
quotient sets every digit and comes out as 5, and a negative one sets none and comes out as 0.

That would be enough. The other branches below are shortcuts that give shorter formulas: unary digits, sums that need
no rounding, and tables of values (a `Grid`, from `grids.py`).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from abacist.decompiler.grids import Grid, Ordered, can_be_variable, formula_of
from abacist.logic.simplify import join, weighted
from abacist.logic.syntax import FALSE, TRUE, Formula, Term, constant, where

MAX_DIAGRAM_CELLS = 1 << 12
"""The largest table that is written out as cases. Past that, arithmetic is shorter."""
MAX_COUNTED_CELLS = 8
"""The largest table whose values are counted one by one. Past that, counting digits is shorter."""
MAX_UNARY_SPAN = 64
"""The widest range of a head's result that is written in unary, where no comparison is nested in another."""


class Range(NamedTuple):
    """The whole numbers from `low` to `high`, both included."""

    low: int
    high: int

    def clamp(self, value: int) -> int:
        return max(self.low, min(self.high, value))


class Quotient(NamedTuple):
    numerator: Term
    denominator: Term
    """Always above 0."""


class Digit(NamedTuple):
    formula: Formula
    weight: int


class Summand(NamedTuple):
    quantity: "Quantity"
    weight: int

    @property
    def range(self) -> Range:
        at_low = self.weight * self.quantity.low
        at_high = self.weight * self.quantity.high
        return Range(at_low, at_high) if self.weight > 0 else Range(at_high, at_low)


@dataclass(frozen=True, eq=False)
class WeightedSum:
    """(bias + the summands) / divisor: one output of an affine map, before it is floored and clamped."""

    summands: Sequence[Summand]
    bias: int
    divisor: int

    @cached_property
    def numerator_range(self) -> Range:
        least = most = self.bias
        for quantity, weight in self.summands:
            least += weight * (quantity.low if weight > 0 else quantity.high)
            most += weight * (quantity.high if weight > 0 else quantity.low)
        return Range(least, most)

    def quotient(self) -> Quotient:
        numerator = weighted(((quantity.term, weight) for quantity, weight in self.summands), self.bias)
        return Quotient(numerator, constant(self.divisor))

    def at_least(self, value: int) -> Formula:
        """The formula for sum >= value.

        As a shortcut, an input that matters at only one threshold is read as a bit, and needs no digits. With y from
        0 to 3, for example, 4x + y >= 8 depends on x only through x >= 2, however wide the range of x is.
        """
        goal = value * self.divisor
        offset = 0
        parts = []
        for summand in self.summands:
            quantity, weight = summand
            low, high = self._deciding_range(summand, goal)
            if high - low <= 1:
                parts.append((indicator(quantity.at_least(high)), weight * (high - low)))
                offset += weight * low
            else:
                parts.append((quantity.term, weight))
        return weighted(parts, offset) >= goal - self.bias

    def _deciding_range(self, summand: Summand, goal: int) -> Range:
        """A range to which one input can be clamped without changing whether the numerator reaches the goal."""
        quantity, weight = summand
        own = summand.range
        others_least = self.numerator_range.low - own.low
        others_most = self.numerator_range.high - own.high
        # In multiples of |weight|: the most that always falls short, and the least that is always enough.
        falls_short = _ceiling(goal - others_most, abs(weight)) - 1
        is_enough = _ceiling(goal - others_least, abs(weight))
        low, high = (falls_short, is_enough) if weight > 0 else (-is_enough, -falls_short)
        possible = Range(quantity.low, quantity.high)
        return Range(possible.clamp(low), possible.clamp(high))


@dataclass(eq=False)
class Quantity:
    """After BOS, the floor of `definition`, clamped between `low` and `high`."""

    low: int
    high: int
    at_bos: int
    """A program has no position for BOS, but there the value is the same for every word."""
    definition: WeightedSum | Callable[[], Quotient] | None = None
    """A function builds its quotient only when that is needed. A constant or a table needs no definition."""
    table: Grid | None = None
    """Its value for each combination of the few variables that it depends on, where that is known."""
    _quotient: Quotient | None = field(init=False, default=None)
    _thresholds: dict[int, Formula] = field(init=False, default_factory=dict)

    @classmethod
    def from_table(cls, table: Grid, at_bos: int, definition: WeightedSum | None = None) -> "Quantity":
        """A quantity whose range is exactly that of its table."""
        return cls(int(table.values.min()), int(table.values.max()), at_bos, definition, table)

    @property
    def is_constant(self) -> bool:
        """Whether it has one value at all positions after BOS."""
        return self.low == self.high

    @property
    def is_zero_after_bos(self) -> bool:
        return self.low == self.high == 0

    @property
    def is_zero(self) -> bool:
        return self.is_zero_after_bos and self.at_bos == 0

    @cached_property
    def grid(self) -> Grid | None:
        """What the tables of later quantities are built from.

        That is its own table if it has one. Otherwise a quantity of few values becomes a new variable, and this is the
        table of that variable alone.
        """
        size = self.high - self.low + 1
        if self.table or not can_be_variable(size):
            return self.table
        variable = Ordered(size, lambda first, last: self.between(self.low + first, self.low + last))
        return Grid.of([variable], np.arange(self.low, self.high + 1))

    def quotient(self) -> Quotient:
        """The definition as two terms. The first call builds them, and with them the formulas of its inputs."""
        if self._quotient is None:
            assert self.definition is not None
            build = self.definition.quotient if isinstance(self.definition, WeightedSum) else self.definition
            self._quotient = build()
        return self._quotient

    def at_least(self, value: int) -> Formula:
        """Step 1: the formula for x >= value."""
        if value <= self.low:
            return TRUE
        if value > self.high:
            return FALSE
        if value not in self._thresholds:
            self._thresholds[value] = self._threshold(value)
        return self._thresholds[value]

    def between(self, low: int, high: int) -> Formula:
        not_above = TRUE if high >= self.high else ~self.at_least(high + 1)
        return join("and", (self.at_least(low), not_above))

    @cached_property
    def digits(self) -> list[Digit]:
        """Step 2: formulas such that the weights of those that hold add up to x - low."""
        if self.table:
            levels = np.unique(self.table.values).tolist()
            if len(levels) <= 2 or self.definition is None:
                return self._unary_digits(levels)
        widest_unary = 1 if isinstance(self.definition, WeightedSum) else MAX_UNARY_SPAN
        if self.high - self.low <= widest_unary:
            return self._unary_digits(range(self.low, self.high + 1))
        return self._binary_digits()

    @cached_property
    def term(self) -> Term:
        """Step 3: x as a term."""
        if self._plain_sum and self.high - self.low > 1:
            return self.quotient().numerator
        return weighted(((indicator(formula), weight) for formula, weight in self.digits), self.low)

    def total(self, counter: Callable[[Formula], Term]) -> Term:
        """Step 3: the sum of x over some positions. `counter(F)` is the number of them at which F holds."""
        if table := self._short_table(MAX_COUNTED_CELLS):
            levels = [level for level in np.unique(table.values).tolist() if level]
            return weighted((counter(formula_of(table.variables, table.values == level)), level) for level in levels)
        if plain := self._plain_sum:
            parts = [(quantity.total(counter), weight) for quantity, weight in plain.summands]
            return weighted([*parts, (counter(TRUE), plain.bias)])
        parts = [(counter(formula), weight) for formula, weight in self.digits]
        return weighted([*parts, (counter(TRUE), self.low)])

    def _threshold(self, value: int) -> Formula:
        if table := self._short_table(MAX_DIAGRAM_CELLS):
            return formula_of(table.variables, table.values >= value)
        if isinstance(self.definition, WeightedSum):
            return self.definition.at_least(value)
        numerator, denominator = self.quotient()
        return numerator >= value * denominator

    def _unary_digits(self, levels: Sequence[int]) -> list[Digit]:
        """One digit for each step up from one possible value to the next."""
        return [Digit(self.at_least(upper), upper - lower) for lower, upper in pairwise(levels)]

    def _binary_digits(self) -> list[Digit]:
        """Long division. The first weight is chosen so that all add up to high - low, which clamps the result."""
        span = self.high - self.low
        powers = [2**bit for bit in reversed(range(span.bit_length() - 1))]
        numerator, denominator = self.quotient()
        remainder = numerator - self.low * denominator
        digits = []
        for weight in (span - sum(powers), *powers):
            fits = remainder >= weight * denominator
            digits.append(Digit(fits, weight))
            remainder = remainder - where(fits, weight * denominator, 0)
        return digits

    def _short_table(self, max_cells: int) -> Grid | None:
        """A shortcut: the table, if it is small or there is nothing else to go by."""
        if self.table and (self.table.values.size <= max_cells or self.definition is None):
            return self.table
        return None

    @cached_property
    def _plain_sum(self) -> WeightedSum | None:
        """A shortcut: the definition, if it loses nothing to the floor or the clamp, and so needs no digits."""
        if not isinstance(self.definition, WeightedSum) or self.definition.divisor != 1:
            return None
        least, most = self.definition.numerator_range
        return self.definition if self.low <= least and most <= self.high else None


def indicator(formula: Formula) -> Term:
    """1 where the formula holds, and 0 elsewhere."""
    return where(formula, 1, 0)


def _ceiling(numerator: int, denominator: int) -> int:
    return -(-numerator // denominator)
