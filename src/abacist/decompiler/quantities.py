"""An activation of a rounded model, as a whole number that formulas can describe at every position after BOS.

Each is a quotient, floored and clamped, so `x >= t` is one comparison and its binary digits are a few more. While an
activation depends on few enough *variables* (the token, and the results of heads), it also has a table of its values.
That gives its exact range, and formulas in which all the arithmetic between the variables is gone.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count, groupby
from math import prod

import numpy as np

from abacist.logic.simplify import join, weighted
from abacist.logic.syntax import FALSE, TRUE, Formula, Term, constant, where
from abacist.words import Array

CELLS = 1 << 14
"""The largest table."""
DIAGRAM = 1 << 12
"""The largest table that is written out as cases. Past that, arithmetic is shorter."""

_ORDER = count()


@dataclass(eq=False)
class Variable:
    size: int
    between: Callable[[int, int], Formula] | None = None
    """For ordered values, counted from 0: that it lies from the first to the second."""
    among: Callable[[list[int]], Formula] | None = None
    """For values without an order."""
    place: int = field(default_factory=lambda: next(_ORDER))
    known: dict[object, Formula] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Grid:
    variables: tuple[Variable, ...]
    values: Array

    @classmethod
    def of(cls, variables: Sequence[Variable], values: Array) -> "Grid":
        """Without the variables that make no difference."""
        idle = [(values == values.take([0], axis)).all() for axis in range(values.ndim)]
        kept = tuple(variable for variable, unused in zip(variables, idle, strict=True) if not unused)
        return cls(kept, np.array(values[tuple(0 if unused else slice(None) for unused in idle)]))

    def formula(self) -> Formula:
        """For a table of truth values: cases of the first variable, each as wide as it can be."""
        grid = Grid.of(self.variables, self.values)
        if not grid.variables:
            return TRUE if grid.values else FALSE
        (first, *rest), rows = grid.variables, grid.values
        if (key := (grid.variables, np.packbits(rows).tobytes())) not in first.known:
            cases = []
            if first.among:
                for row in np.unique(rows.reshape(len(rows), -1), axis=0):
                    holds = rows.reshape(len(rows), -1)[:, row].all(axis=1)
                    cases.append((first.among(np.flatnonzero(holds).tolist()), row.reshape(rows.shape[1:])))
            for _, run in groupby(range(len(rows)), lambda i: rows[i].tobytes()) if first.between else ():
                row = rows[start := next(run)]
                gaps = np.flatnonzero((rows < row).reshape(len(rows), -1).any(axis=1))
                span = int(gaps[gaps < start].max(initial=-1)) + 1, int(gaps[gaps > start].min(initial=len(rows))) - 1
                cases.append((first.between(*span), row))  # type: ignore[misc]
            parts = (join("and", (case, Grid(tuple(rest), row).formula())) for case, row in cases if row.any())
            first.known[key] = join("or", parts)
        return first.known[key]


def jointly(quantities: Iterable["Quantity"]) -> tuple[tuple[Variable, ...], Array] | None:
    """The variables of them all, and their tables stacked over those, unless that is too large."""
    grids = [quantity.grid for quantity in quantities]
    variables = tuple(sorted({v for grid in grids if grid for v in grid.variables}, key=lambda v: v.place))
    shape = [variable.size for variable in variables]
    if None in grids or prod(shape) > CELLS:
        return None
    stacked = np.empty((len(grids), *shape), np.int64)
    for index, grid in enumerate(filter(None, grids)):
        stacked[index] = grid.values.reshape([v.size if v in grid.variables else 1 for v in variables])
    return variables, stacked


@dataclass(eq=False)
class Quantity:
    """floor((bias + the weighted inputs) / divisor), or floor of `ratio`, clamped between `low` and `high`."""

    low: int
    high: int
    start: int
    """The value at BOS."""
    inputs: Sequence[tuple["Quantity", int]] = ()
    bias: int = 0
    divisor: int = 1
    ratio: Callable[[], tuple[Term, Term]] | None = None
    table: Grid | None = None
    tests: dict[int, Formula] = field(init=False, default_factory=dict)

    def __post_init__(self) -> None:
        if self.table:
            self.low, self.high = int(self.table.values.min()), int(self.table.values.max())

    @cached_property
    def grid(self) -> Grid | None:
        """Without a table, a quantity of few values is a variable itself."""
        if self.table or self.high - self.low >= CELLS // 8:
            return self.table
        variable = Variable(
            self.high - self.low + 1, lambda first, last: self.between(self.low + first, self.low + last)
        )
        return Grid.of([variable], np.arange(self.low, self.high + 1))

    def between(self, low: int, high: int) -> Formula:
        return join("and", (self.at_least(low), TRUE if high >= self.high else ~self.at_least(high + 1)))

    def at_least(self, value: int) -> Formula:
        if not self.low < value <= self.high:
            return TRUE if value <= self.low else FALSE
        if value not in self.tests:
            if self.table and (self.table.values.size <= DIAGRAM or not (self.inputs or self.ratio)):
                self.tests[value] = Grid(self.table.variables, self.table.values >= value).formula()
            elif self.ratio:
                self.tests[value] = self.quotient[0] >= value * self.quotient[1]
            else:
                self.tests[value] = self._reaches(value * self.divisor - self.bias)
        return self.tests[value]

    @cached_property
    def digits(self) -> list[tuple[Formula, int]]:
        """Formulas whose weights add up to the value minus `low`."""
        if self.table and (
            len(levels := np.unique(self.table.values).tolist()) <= 2 or not (self.inputs or self.ratio)
        ):
            return [(self.at_least(high), high - low) for low, high in zip(levels, levels[1:], strict=False)]  # noqa: RUF007
        span = self.high - self.low
        if span <= (64 if self.ratio else 1):
            return [(self.at_least(value + 1), 1) for value in range(self.low, self.high)]
        # Long division. Its first weight tops the others up to the span, which clamps the result.
        (rest, divisor), bits, found = self.quotient, span.bit_length() - 1, []
        rest = rest - self.low * divisor
        for weight in (span - 2**bits + 1, *(2**bit for bit in reversed(range(bits)))):
            found.append((rest >= weight * divisor, weight))
            rest = rest - where(found[-1][0], weight * divisor, 0)
        return found

    @cached_property
    def term(self) -> Term:
        if self.is_plain_sum and self.high - self.low > 1:
            return self.quotient[0]
        return weighted(((where(digit, 1, 0), weight) for digit, weight in self.digits), self.low)

    @cached_property
    def quotient(self) -> tuple[Term, Term]:
        if self.ratio:
            return self.ratio()
        return weighted(((x.term, weight) for x, weight in self.inputs), self.bias), constant(self.divisor)

    @cached_property
    def is_plain_sum(self) -> bool:
        """Whether nothing is lost to the floor or the clamp."""
        least, most = extent(self.inputs)
        return (
            bool(self.inputs) and self.divisor == 1 and self.low <= self.bias + least and self.bias + most <= self.high
        )

    def total(self, counter: Callable[[Formula], Term]) -> Term:
        """The sum of the value over the positions that `counter` counts."""
        if self.table and (self.table.values.size <= 8 or not (self.inputs or self.ratio)):
            variables, values = self.table.variables, self.table.values
            return weighted(
                (counter(Grid(variables, values == v).formula()), v) for v in np.unique(values).tolist() if v
            )
        if self.is_plain_sum:
            return weighted([*((x.total(counter), weight) for x, weight in self.inputs), (counter(TRUE), self.bias)])
        return weighted([*((counter(digit), weight) for digit, weight in self.digits), (counter(TRUE), self.low)])

    def _reaches(self, goal: int) -> Formula:
        """That the weighted inputs reach the goal. An input that matters at only one threshold is read as that bit."""
        (least, most), parts, offset = extent(self.inputs), [], 0
        for x, weight in self.inputs:
            own = sorted((weight * x.low, weight * x.high))
            # Below the first bound the goal is out of reach, and from the second on it is sure.
            bounds = -((most - own[1] - goal) // abs(weight)) - 1, -((least - own[0] - goal) // abs(weight))
            low, high = bounds if weight > 0 else (-bounds[1], -bounds[0])
            low, high = (min(max(bound, x.low), x.high) for bound in (low, high))
            if high - low <= 1:
                parts.append((where(x.at_least(high), 1, 0), weight * (high - low)))
                offset += weight * low
            else:
                parts.append((x.term, weight))
        return weighted(parts, offset) >= goal


def extent(inputs: Iterable[tuple[Quantity, int]]) -> tuple[int, int]:
    """The least and the greatest weighted sum."""
    ends = [sorted((weight * x.low, weight * x.high)) for x, weight in inputs]
    return sum(low for low, _ in ends), sum(high for _, high in ends)
