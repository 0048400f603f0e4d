"""Tables of an activation's values, over the few *variables* that it depends on.

A variable is the token, or an activation of few values that has no table itself, such as the result of a head. A table
gives an activation's exact range, and formulas in which all the arithmetic between the variables is gone.

For example, let h be a head's result, from -1 to 1, and let e be 1 on a and 0 on b. Then relu(h + e) has this table:

         h = -1   0   1
    a         0   1   2
    b         0   0   1

"It is at least 1" is read off as `"a" && h >= 0 || h >= 1`, however many maps and ReLUs led to the table.

`formula_of` writes a truth table as a disjunction of *branches* on its first variable, each with one row of the table.
The branches may overlap. A row can be used for any value whose own row is true wherever that one is, since this adds no
wrong cell, and the wider condition is often shorter. Above, the row of b also serves for a, so it needs no test of b.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, groupby
from math import prod
from typing import NamedTuple

import numpy as np

from abacist.logic.simplify import join
from abacist.logic.syntax import FALSE, TRUE, Formula
from abacist.words import Array

MAX_CELLS = 1 << 14
"""The size of the largest table."""

_SERIAL_NUMBERS = count()


def can_be_variable(values: int) -> bool:
    """Whether a variable with this many values leaves room in a table for others."""
    return values <= MAX_CELLS // 8


class Branch(NamedTuple):
    """Where `condition` holds of one variable, `row` is a truth table over the remaining ones."""

    condition: Formula
    row: Array


class _TruthTable(NamedTuple):
    variables: tuple["Variable", ...]
    packed_bits: bytes


@dataclass(eq=False)
class _Axis:
    """One axis of a table. Its values are numbered from 0."""

    size: int
    serial: int = field(init=False, default_factory=lambda: next(_SERIAL_NUMBERS))
    """Every table has its axes in this order."""
    formulas: dict[_TruthTable, Formula] = field(init=False, default_factory=dict)
    """The truth tables with this first axis that have been written as formulas already."""


@dataclass(eq=False)
class Unordered(_Axis):
    """A variable such as the token."""

    among: Callable[[list[int]], Formula]
    """The formula for having one of these values."""

    def branches(self, rows: Array) -> Iterator[Branch]:
        """One branch for each different row. It takes in every value whose row is true wherever that one is."""
        flat = rows.reshape(len(rows), -1)
        for row in np.unique(flat, axis=0):
            covering = np.flatnonzero(flat[:, row].all(axis=1))
            yield Branch(self.among(covering.tolist()), row.reshape(rows.shape[1:]))


@dataclass(eq=False)
class Ordered(_Axis):
    """A variable that is a number."""

    between: Callable[[int, int], Formula]
    """The formula for lying from the first value to the second."""

    def branches(self, rows: Array) -> Iterator[Branch]:
        """One branch for each run of equal rows. It widens over neighbours that are true wherever that row is."""
        for _, run in groupby(range(len(rows)), lambda value: rows[value].tobytes()):
            start = next(run)
            row = rows[start]
            not_covering = np.flatnonzero((row & ~rows).reshape(len(rows), -1).any(axis=1))
            first = int(not_covering[not_covering < start].max(initial=-1)) + 1
            last = int(not_covering[not_covering > start].min(initial=len(rows))) - 1
            yield Branch(self.between(first, last), row)


Variable = Unordered | Ordered


@dataclass(frozen=True, eq=False)
class Grid:
    """A table with one axis for each variable."""

    variables: tuple[Variable, ...]
    values: Array

    @classmethod
    def of(cls, variables: Sequence[Variable], values: Array) -> "Grid":
        """The table without the variables that make no difference."""
        matters = [(values != values.take([0], axis)).any() for axis in range(values.ndim)]
        kept = tuple(variable for variable, keep in zip(variables, matters, strict=True) if keep)
        selection = tuple(slice(None) if keep else 0 for keep in matters)
        return cls(kept, np.array(values[selection]))


def formula_of(variables: Sequence[Variable], truth: Array) -> Formula:
    """The formula that has this truth table. It branches on one variable after another, like a decision diagram."""
    grid = Grid.of(variables, truth)
    if not grid.variables:
        return TRUE if grid.values else FALSE
    first, *rest = grid.variables
    key = _TruthTable(grid.variables, np.packbits(grid.values).tobytes())
    if key not in first.formulas:
        branches = [branch for branch in first.branches(grid.values) if branch.row.any()]
        parts = (join("and", (branch.condition, formula_of(rest, branch.row))) for branch in branches)
        first.formulas[key] = join("or", parts)
    return first.formulas[key]


@dataclass(frozen=True, eq=False)
class JointGrid:
    """Several tables over the same variables."""

    variables: tuple[Variable, ...]
    values: Array  # (tables, one axis for each variable)


def joint_grid(grids: Sequence[Grid | None]) -> JointGrid | None:
    """The tables over the variables of them all, unless one is missing or the result would be too large."""
    present = [grid for grid in grids if grid is not None]
    if len(present) < len(grids):
        return None
    used = {variable for grid in present for variable in grid.variables}
    variables = tuple(sorted(used, key=lambda variable: variable.serial))
    shape = [variable.size for variable in variables]
    if prod(shape) > MAX_CELLS:
        return None
    values = np.empty((len(present), *shape), np.int64)
    for index, grid in enumerate(present):
        own_shape = [variable.size if variable in grid.variables else 1 for variable in variables]
        values[index] = grid.values.reshape(own_shape)
    return JointGrid(variables, values)
