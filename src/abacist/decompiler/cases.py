"""The values that several quantities can take together, and a formula for any set of them."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from abacist.decompiler.grids import formula_of, joint_grid
from abacist.decompiler.quantities import Quantity
from abacist.logic.simplify import join
from abacist.logic.syntax import Formula
from abacist.words import Array

_MAX_TRUTH_TABLE_CELLS = 1 << 16
"""The most cells in the truth tables of all groups together. Past that, it is quicker to list each group's cases."""


class Group(NamedTuple):
    """The cases that have the same label."""

    formula: Formula
    label: Array


class Cases:
    """A case gives each of the quantities a value. At each position after BOS, exactly one case holds.

    Where the quantities have a joint table, only the cases that occur in it are listed.
    """

    def __init__(self, quantities: Sequence[Quantity]) -> None:
        self.quantities = quantities
        self._joint = joint_grid([quantity.grid for quantity in quantities])
        if self._joint:
            cells = self._joint.values.reshape(len(quantities), -1).T
            self._occurring, self._case_of_cell = np.unique(cells, axis=0, return_inverse=True)

    @property
    def size(self) -> int:
        """The number of cases, found without listing them."""
        if self._joint:
            return len(self._occurring)
        return math.prod(quantity.high - quantity.low + 1 for quantity in self.quantities)

    @cached_property
    def values(self) -> Array:
        """A row for each case, with a column for each quantity."""
        if self._joint:
            return self._occurring
        return np.array(list(product(*(range(quantity.low, quantity.high + 1) for quantity in self.quantities))))

    def group_by(self, labels: Array) -> list[Group]:
        """`labels` has a row for each case. Gives each different row, with the formula for having it."""
        distinct, group_of_case = np.unique(labels, axis=0, return_inverse=True)
        formulas = self._formulas(group_of_case.ravel(), len(distinct))
        return [Group(formula, label) for formula, label in zip(formulas, distinct, strict=True)]

    def _formulas(self, group_of_case: Array, groups: int) -> list[Formula]:
        if self._joint and groups * self._case_of_cell.size <= _MAX_TRUTH_TABLE_CELLS:
            group_of_cell = group_of_case[self._case_of_cell].reshape(self._joint.values.shape[1:])
            return [formula_of(self._joint.variables, group_of_cell == group) for group in range(groups)]
        members = defaultdict(list)
        for group, case in zip(group_of_case.tolist(), self.values.tolist(), strict=True):
            members[group].append(self._holds(case))
        return [join("or", members[group]) for group in range(groups)]

    def _holds(self, case: list[int]) -> Formula:
        pairs = zip(self.quantities, case, strict=True)
        return join("and", (quantity.between(value, value) for quantity, value in pairs))
