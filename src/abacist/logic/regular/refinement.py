"""Whether a regular language is in the logic.

In each strongly connected component of the minimal automaton, start from one block of states. Find every counter whose
step depends only on the block and the letter, and split the blocks by their values. The language is in the logic
exactly if that ends in single states everywhere. This follows appendix J of arXiv:2608.13433.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, permutations
from typing import Literal

from abacist.errors import AbacistError
from abacist.logic.regular.automaton import Automaton
from abacist.logic.regular.potentials import Potentials
from abacist.logic.regular.state_graphs import Moves, components, merge, shortest_path

Convention = Literal["last", "eos"]


@dataclass(frozen=True, eq=False)
class Mealy:
    """An automaton whose edges say whether the word so far is accepted."""

    moves: Moves
    outputs: list[list[bool]]

    @classmethod
    def of(cls, automaton: Automaton, accept: Convention) -> "Mealy":
        """Under `last`, states merge if they agree on all suffixes but the empty one."""
        if accept not in ("last", "eos"):
            raise AbacistError(f"--accept must be last or eos, not {accept!r}.")
        outputs = [[automaton.accepting[target] for target in row] for row in automaton.moves]
        if accept == "eos":  # the end of the word is one more letter, which leads nowhere
            outputs = [[*row, accepts] for row, accepts in zip(outputs, automaton.accepting, strict=True)]
        kept, moves = merge(automaton.moves, list(map(tuple, outputs)))
        return cls(moves, [outputs[state] for state in kept])

    @cached_property
    def components(self) -> list[list[int]]:
        return components(self.moves)

    @property
    def height(self) -> int:
        """The most components on one path."""
        heights: dict[int, int] = {}
        for states in reversed(self.components):
            heights |= dict.fromkeys(states, 1 + max(heights.get(t, 0) for s in states for t in self.moves[s]))
        return heights[0]

    @cached_property
    def commutes(self) -> bool:
        pairs = list(combinations(range(len(self.moves[0])), 2))
        return all(self.moves[row[a]][b] == self.moves[row[b]][a] for row in self.moves for a, b in pairs)

    def separator(self, first: int, second: int) -> list[int]:
        """A shortest suffix after which two states give different outputs. Its last letter may be the end."""

        def differing(pair: tuple[int, int]) -> list[int]:
            return [a for a, (x, y) in enumerate(zip(*(self.outputs[state] for state in pair), strict=True)) if x != y]

        path = shortest_path(
            (first, second), lambda pair: zip(*(self.moves[s] for s in pair), strict=True), lambda p: bool(differing(p))
        )
        for letter in path or []:
            first, second = self.moves[first][letter], self.moves[second][letter]
        return [*(path or []), differing((first, second))[-1]]


@dataclass(frozen=True, eq=False)
class Stuck:
    """A component whose blocks no counter splits further."""

    blocks: list[list[int]]
    potentials: Potentials


def refine(machine: Mealy) -> tuple[int, Stuck | None]:
    """The most rounds that a component takes, and a component that fails, if any does."""
    most = 0
    for states in machine.components:
        blocks, rounds = dict.fromkeys(states, 0), 0
        while len(set(blocks.values())) < len(states):
            edges = [
                (s, t, (blocks[s], letter)) for s in states for letter, t in enumerate(machine.moves[s]) if t in blocks
            ]
            potentials, numbers = Potentials(states[0], edges), dict[tuple[int, ...], int]()
            rows = zip(potentials.nodes, potentials.basis().tolist(), strict=True)
            finer = {state: numbers.setdefault((blocks[state], *row), len(numbers)) for state, row in rows}
            if len(numbers) == len(set(blocks.values())):
                groups: list[list[int]] = [[] for _ in numbers]
                for state in sorted(states):
                    groups[finer[state]].append(state)
                return most, Stuck(groups, potentials)
            blocks, rounds = finer, rounds + 1
        most = max(most, rounds)
    return most, None


def least_depth(machine: Mealy, rounds: int) -> int:
    """A lower bound, under `last`.

    Depth 0 sees only the last letter, and depth 1 also how often each came before it. Each round needs a level of
    counting. L_k needs depth k, and so does any language that is L_k or its complement on two of its letters.
    """
    letters = range(min(len(machine.moves[0]), 12))
    plain = 0 if len(machine.moves) == 1 else 1 if machine.commutes else 2
    return max(plain, rounds, *(_blocks(machine, a, b) for a, b in permutations(letters, 2)), 0)


def _blocks(machine: Mealy, a: int, b: int) -> int:
    """k, if on these two letters the language or its complement is L_k for some k from 2, and else 0."""
    moves, outputs = machine.moves, machine.outputs
    state, reject = 0, outputs[0][b]
    for k in range(1, len(moves)):
        output, state = outputs[state][a], moves[state][a]
        if moves[state][a] != state or outputs[state][a] != output:
            return 0
        if output != reject:
            dead = {moves[state][b], moves[0][b if k % 2 else a]}
            closed = all(moves[s][x] in dead and outputs[s][x] == reject for s in dead for x in (a, b))
            return k if closed and outputs[state][b] == reject else 0
        a, b = b, a
    return 0
