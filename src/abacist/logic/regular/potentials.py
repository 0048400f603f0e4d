"""Counters that follow an automaton exactly.

Edges have labels. A counter gives each label a step, such that the steps add up to zero round every cycle, in either
direction along each edge. Its value is then a function of the state: a *potential*.

To find them all, take a spanning tree. Each edge outside the tree closes one cycle, which gives one linear equation
in the steps. The solutions are a null space, and a state's value is the sum of the steps on its path in the tree.
All arithmetic is exact.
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
        """The label counts of the cycles that the edges outside the tree close, each with the index of such an edge."""
        sources = [self.rows[edge.source] for edge in self.edges]
        targets = [self.rows[edge.target] for edge in self.edges]
        counts = self.paths[sources] - self.paths[targets]
        counts[np.arange(len(counts)), self.labels] += 1
        return {tuple(row): index for index, row in enumerate(counts.tolist()) if any(row)}

    def basis(self, reduced: bool = False) -> Array:
        """A column for each potential, with a row for each of `nodes`. Reducing makes the steps small."""
        if not self.cycles:
            return self.paths.astype(np.int64)
        steps = self._steps(reduced)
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
