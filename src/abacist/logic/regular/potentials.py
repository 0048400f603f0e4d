"""Counters that follow an automaton exactly.

Edges have labels. A counter gives each label a step, such that the steps add up to zero round every cycle, in either
direction along each edge. Its value is then a function of the state: a *potential*. All arithmetic is exact.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from abacist.errors import AbacistError
from abacist.words import Array

MAX_CELLS = 20_000_000

Edge = tuple[int, int, tuple[int, int]]
"""Source, target and label, which is a block and a letter."""


class Potentials:
    def __init__(self, root: int, edges: Sequence[Edge]) -> None:
        """Every node must be reachable from the root."""
        numbers: dict[tuple[int, int], int] = {}
        self.edges, self.labels = edges, [numbers.setdefault(label, len(numbers)) for _, _, label in edges]
        if len(edges) * len(numbers) > MAX_CELLS:
            raise AbacistError(f"the automaton needs a system of more than {MAX_CELLS:,} numbers, which is the limit.")
        leaving: dict[int, list[int]] = {}
        for index, edge in enumerate(edges):
            leaving.setdefault(edge[0], []).append(index)
        self.nodes, self.rows, self.tree = [root], {root: 0}, dict[int, int]()
        self.paths = np.zeros((len(edges) + 1, len(numbers)), np.int32)
        """By node: how often each label occurs on its path from the root in a spanning tree."""
        for node in self.nodes:
            for index, (_, target, _) in ((index, edges[index]) for index in leaving.get(node, ())):
                if target not in self.rows:
                    self.rows[target], self.tree[target] = len(self.nodes), index
                    self.paths[len(self.nodes)] = self.paths[self.rows[node]]
                    self.paths[len(self.nodes), self.labels[index]] += 1
                    self.nodes.append(target)
        self.paths = self.paths[: len(self.nodes)]

    @cached_property
    def cycles(self) -> dict[tuple[int, ...], int]:
        """The label counts of the cycles that the other edges close, each with one such edge."""
        sources, targets = [self.rows[s] for s, _, _ in self.edges], [self.rows[t] for _, t, _ in self.edges]
        counts = self.paths[sources] - self.paths[targets]
        counts[np.arange(len(counts)), self.labels] += 1
        return {tuple(row): index for index, row in enumerate(counts.tolist()) if any(row)}

    def basis(self, reduced: bool = False) -> Array:
        """A column for each potential, with a row for each of `nodes`. Reducing makes the steps small."""
        from flint import fmpz_mat

        size = self.paths.shape[1]
        if not self.cycles:
            return self.paths.astype(np.int64)
        space, nullity = fmpz_mat(list(self.cycles)).nullspace()
        steps: Any = np.array([[int(x) for x in row[:nullity]] for row in space.tolist()], object).reshape(
            size, nullity
        )
        if nullity:
            steps //= np.gcd.reduce(steps, axis=0)
        if reduced and 1 < nullity <= 30:
            steps = np.array([list(map(int, row)) for row in fmpz_mat(steps.T.tolist()).lll().tolist()], object).T
        if np.abs(steps).max(initial=0) * len(self.nodes) >= 2**53:
            return np.asarray(self.paths.astype(object) @ steps)
        return np.asarray(self.paths @ steps.astype(float)).astype(np.int64)
