"""Counters that follow an automaton exactly.

An edge's *label* is what a formula can see of it: its letter, and the block of its source, which is a set of states
that have not been told apart yet. A counter adds a fixed *step* for each label that it reads. If all paths from the
root to a state give the same sum, its value is a function of the state: a *potential*. That is so exactly if the steps
add up to zero round every cycle, where a cycle may follow an edge backwards and then subtracts its step.

To find them all, take a spanning tree. Each edge outside the tree closes one cycle, which gives one linear equation
in the steps. The solutions are a null space, and a state's value is the sum of the steps on its path in the tree.
All arithmetic is exact.

For (ab)*, the edges are 0 -a-> 1 -b-> 0. The tree is the first, and the second gives step(a) + step(b) = 0. So every
counter is a multiple of #a - #b, whose potential is 0 at state 0 and 1 at state 1.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from abacist.errors import AbacistError
from abacist.words import Array

MAX_CELLS = 20_000_000
MAX_REDUCED = 30
"""The most counters whose steps are made small by lattice reduction, which is slow for more."""
EXACT_IN_FLOATS = 2**53


class Edge(NamedTuple):
    """Its label is the block of its source together with its letter."""

    source: int
    target: int
    block: int
    letter: int


class Potentials:
    """The potentials of a graph that are 0 at its root, from which every node must be reachable."""

    def __init__(self, root: int, edges: Sequence[Edge]) -> None:
        numbers: dict[tuple[int, int], int] = {}
        self.edges = edges
        self.labels = [numbers.setdefault((block, letter), len(numbers)) for _, _, block, letter in edges]
        """By edge: the number of its label."""
        if len(edges) * len(numbers) > MAX_CELLS:
            raise AbacistError(f"the automaton needs a system of more than {MAX_CELLS:,} numbers, which is the limit.")
        self.tree = _spanning_tree(root, edges)
        """By node but the root: the index of the edge into it."""
        self.nodes = [root, *self.tree]
        self.rows = {node: row for row, node in enumerate(self.nodes)}
        self.paths = np.zeros((len(self.nodes), len(numbers)), np.int32)
        """By row and label: how often the label occurs on the node's path in the tree."""
        for row, index in enumerate(self.tree.values(), 1):
            self.paths[row] = self.paths[self.rows[edges[index].source]]
            self.paths[row, self.labels[index]] += 1

    @cached_property
    def cycles(self) -> dict[tuple[int, ...], int]:
        """The equations: how often each label occurs round a cycle, with the index of an edge that closes the cycle.

        The cycle goes down the tree to the edge's source, along the edge, and from its target backwards to the root.
        """
        sources = [self.rows[edge.source] for edge in self.edges]
        targets = [self.rows[edge.target] for edge in self.edges]
        counts = self.paths[sources] - self.paths[targets]
        counts[np.arange(len(counts)), self.labels] += 1
        return {tuple(row): index for index, row in enumerate(counts.tolist()) if any(row)}

    def basis(self, reduced: bool = False) -> Array:
        """A column for each potential, with a row for each of `nodes`. Reducing makes the steps small."""
        if not self.cycles:  # any steps will do, so each label has a counter of its own
            return self.paths.astype(np.int64)
        steps = self._steps(reduced)
        # A product of floats is much faster, and is used where no sum along a path can be too large to be exact.
        if np.abs(steps).max(initial=0) * len(self.nodes) >= EXACT_IN_FLOATS:
            return np.asarray(self.paths.astype(object) @ steps)
        return np.asarray(self.paths @ steps.astype(float)).astype(np.int64)

    def _steps(self, reduced: bool) -> Array:
        """A basis of the null space of the cycles, with a row for each label, in Python's integers."""
        from flint import fmpz_mat

        space, nullity = fmpz_mat(list(self.cycles)).nullspace()
        if not nullity:
            return np.zeros((self.paths.shape[1], 0), object)
        steps = np.array([list(map(int, row[:nullity])) for row in space.tolist()], object)
        steps //= np.gcd.reduce(steps, axis=0)
        if reduced and 1 < nullity <= MAX_REDUCED:
            shortest = fmpz_mat(steps.T.tolist()).lll()
            return np.array([list(map(int, row)) for row in shortest.tolist()], object).T
        return steps


def _spanning_tree(root: int, edges: Sequence[Edge]) -> dict[int, int]:
    """For each node but the root, in breadth-first order, the index of the edge by which it is first reached."""
    leaving: dict[int, list[int]] = {}
    for index, edge in enumerate(edges):
        leaving.setdefault(edge.source, []).append(index)
    tree: dict[int, int] = {}
    nodes = [root]
    for node in nodes:
        for index in leaving.get(node, ()):
            target = edges[index].target
            if target != root and target not in tree:
                tree[target] = index
                nodes.append(target)
    return tree
