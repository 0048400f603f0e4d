"""Whether a regular language is in the logic.

In each strongly connected component of the minimal machine, start from one block of states. Find every counter whose
step depends only on the block and the letter, and split the blocks by their values. The language is in the logic
exactly if repeating that ends in single states everywhere. This follows appendix J of arXiv:2608.13433.
"""

from dataclasses import dataclass
from typing import NamedTuple

from abacist.logic.regular.mealy import Mealy
from abacist.logic.regular.potentials import Edge, Potentials


@dataclass(frozen=True, eq=False)
class Stuck:
    """A component whose blocks no counter splits further."""

    blocks: list[list[int]]
    potentials: Potentials


class Refinement(NamedTuple):
    rounds: int
    """The most rounds of splitting that a component has needed."""
    stuck: Stuck | None
    """The first component that does not end in single states, if there is one."""


def refine(machine: Mealy) -> Refinement:
    most_rounds = 0
    for states in machine.components:
        block_of = dict.fromkeys(states, 0)
        blocks = 1
        rounds = 0
        while blocks < len(states):
            potentials = Potentials(states[0], _edges_inside(machine, block_of))
            block_of = _split(block_of, potentials)
            finer = len(set(block_of.values()))
            if finer == blocks:
                return Refinement(most_rounds, Stuck(_listed(block_of, blocks), potentials))
            blocks = finer
            rounds += 1
        most_rounds = max(most_rounds, rounds)
    return Refinement(most_rounds, None)


def _edges_inside(machine: Mealy, block_of: dict[int, int]) -> list[Edge]:
    return [
        Edge(source, target, block, letter)
        for source, block in block_of.items()
        for letter, target in enumerate(machine.moves[source])
        if target in block_of
    ]


def _split(block_of: dict[int, int], potentials: Potentials) -> dict[int, int]:
    """Two states stay in one block only if every potential gives them the same value."""
    numbers: dict[tuple[int, ...], int] = {}
    finer = block_of.copy()
    for state, values in zip(potentials.nodes, potentials.basis().tolist(), strict=True):
        finer[state] = numbers.setdefault((block_of[state], *values), len(numbers))
    return finer


def _listed(block_of: dict[int, int], count: int) -> list[list[int]]:
    blocks: list[list[int]] = [[] for _ in range(count)]
    for state in sorted(block_of):
        blocks[block_of[state]].append(state)
    return blocks
