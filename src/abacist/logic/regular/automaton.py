"""Complete deterministic automata. State 0 is the start, and letters count from 0."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from abacist.errors import AbacistError, shorten
from abacist.words import Alphabet

MAX_STATES = 20_000
MAX_EDGES = 2_000_000

S = TypeVar("S", bound=Hashable)
Moves = Sequence[Sequence[int]]
"""By state and letter, the next state."""


@dataclass(frozen=True, repr=False)
class Automaton:
    alphabet: Alphabet
    moves: Moves
    accepting: Sequence[bool]

    @classmethod
    def of(
        cls,
        transitions: Mapping[Any, Mapping[str, Any]],
        start: Any,
        accepting: Iterable[Any],
        alphabet: Iterable[str] = (),
    ) -> "Automaton":
        """From {state: {symbol: next state}}. A missing transition rejects."""
        if start not in transitions:
            raise AbacistError(f"the start state {shorten(repr(start))} is not a key of the transitions.")
        symbols = tuple(
            dict.fromkeys([*alphabet, *sorted({symbol for row in transitions.values() for symbol in row}, key=str)])
        )
        if not symbols:
            raise AbacistError("an automaton needs at least one symbol.")
        dead, final = object(), set(accepting)
        states, moves = explore(
            start, lambda state: [transitions.get(state, {}).get(symbol, dead) for symbol in symbols]
        )
        return cls(Alphabet(symbols), moves, [state in final for state in states])

    @cached_property
    def minimal(self) -> "Automaton":
        kept, moves = merge(self.moves, self.accepting)
        return Automaton(self.alphabet, moves, [self.accepting[state] for state in kept])

    def spell(self, letters: Iterable[int]) -> str:
        return ("" if self.alphabet.by_character else " ").join(self.alphabet.symbols[letter] for letter in letters)

    def __repr__(self) -> str:
        return f"<Automaton: {len(self.moves)} states over {self.alphabet}>"


def explore(
    start: S, successors: Callable[[S], Iterable[S]], limit: int = MAX_STATES
) -> tuple[list[S], list[list[int]]]:
    """The states that can be reached, in breadth-first order, and the moves between their numbers."""
    states, numbers, moves = [start], {start: 0}, []
    for state in states:
        row = []
        for target in successors(state):
            if target not in numbers:
                numbers[target] = len(states)
                states.append(target)
            row.append(numbers[target])
        moves.append(row)
        if len(states) > limit or len(states) * len(row) > MAX_EDGES * max(1, limit // MAX_STATES):
            raise AbacistError(
                f"the automaton has more than {limit:,} states or {MAX_EDGES:,} edges, which is the limit."
            )
    return states, moves


def merge(moves: Moves, labels: Sequence[Hashable]) -> tuple[list[int], list[list[int]]]:
    """Merges states from which every word leads to equal labels (Hopcroft). Keeps one state of each class."""
    numbers: dict[Hashable, int] = {}
    owner = [numbers.setdefault(label, len(numbers)) for label in labels]
    blocks: list[set[int]] = [set() for _ in numbers]
    sources: list[list[list[int]]] = [[[] for _ in moves] for _ in moves[0]]
    for state, row in enumerate(moves):
        blocks[owner[state]].add(state)
        for letter, target in enumerate(row):
            sources[letter][target].append(state)
    pending = list(range(len(blocks)))
    while pending and len(blocks) < len(moves):
        targets = list(blocks[pending.pop()])
        for into in sources:
            touched: dict[int, list[int]] = {}
            for target in targets:
                for state in into[target]:
                    touched.setdefault(owner[state], []).append(state)
            for block, inside in touched.items():
                if len(inside) < len(blocks[block]):
                    smaller = set(inside) if 2 * len(inside) <= len(blocks[block]) else blocks[block].difference(inside)
                    blocks[block] -= smaller
                    for state in smaller:
                        owner[state] = len(blocks)
                    pending.append(len(blocks))
                    blocks.append(smaller)
    first = [min(block) for block in blocks]
    return explore(0, lambda state: [first[owner[target]] for target in moves[state]])


def components(moves: Moves) -> list[list[int]]:
    """The strongly connected components, each before those that it leads to (Tarjan's method)."""
    found, stack, order, low = [], [0], {0: 0}, [0] * len(moves)
    path = [(0, iter(moves[0]))]
    while path:
        state, targets = path[-1]
        for target in targets:
            if target not in order:
                order[target] = low[target] = len(stack)
                stack.append(target)
                path.append((target, iter(moves[target])))
                break
            low[state] = min(low[state], low[target])
        else:
            path.pop()
            if low[state] == order[state]:
                found.append(stack[order[state] :])
                del stack[order[state] :]
                for member in found[-1]:
                    low[member] = len(moves)
            else:
                low[path[-1][0]] = min(low[path[-1][0]], low[state])
    return found[::-1]


def shortest_path(
    start: S, successors: Callable[[S], Iterable[S]], goal: Callable[[S], bool], limit: int = 2_000_000
) -> list[int] | None:
    """The letters of a shortest way to a state that meets the goal, if there is one."""
    states, parents = [start], {start: (start, 0)}
    for state in states:
        if goal(state):
            letters = []
            while state != start:
                state, letter = parents[state]
                letters.append(letter)
            return letters[::-1]
        for letter, target in enumerate(successors(state)):
            if target not in parents:
                parents[target] = state, letter
                states.append(target)
        if len(states) > limit:
            raise AbacistError(f"the product of the automata has more than {limit:,} states, which is the limit.")
    return None
