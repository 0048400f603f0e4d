"""Searches in the state graph of a deterministic automaton. State 0 is the start, and letters count from 0."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from abacist.errors import AbacistError

MAX_STATES = 20_000
MAX_EDGES = 2_000_000
MAX_PRODUCT_STATES = 2_000_000

S = TypeVar("S", bound=Hashable)
Moves = Sequence[Sequence[int]]
"""By state and letter, the next state."""


def explore(
    start: S, successors: Callable[[S], Iterable[S]], limit: int = MAX_STATES
) -> tuple[list[S], list[list[int]]]:
    """The states that can be reached, in breadth-first order, and the moves between their numbers."""
    max_edges = MAX_EDGES * max(1, limit // MAX_STATES)
    states = [start]
    numbers = {start: 0}
    moves = []
    for state in states:
        row = []
        for target in successors(state):
            if target not in numbers:
                numbers[target] = len(states)
                states.append(target)
            row.append(numbers[target])
        moves.append(row)
        if len(states) > limit or len(states) * len(row) > max_edges:
            raise AbacistError(
                f"the automaton has more than {limit:,} states or {max_edges:,} edges, which is the limit."
            )
    return states, moves


def follow(moves: Moves, state: int, letters: Iterable[int]) -> int:
    """The state that these letters lead to."""
    for letter in letters:
        state = moves[state][letter]
    return state


def merge(moves: Moves, labels: Sequence[Hashable]) -> tuple[list[int], list[list[int]]]:
    """Merges the states from which every word leads to equal labels, by Hopcroft's method.

    Gives one old state for each new one, and the moves between the new states.
    """
    numbers: dict[Hashable, int] = {}
    block_of = [numbers.setdefault(label, len(numbers)) for label in labels]
    blocks: list[set[int]] = [set() for _ in numbers]
    sources: list[list[list[int]]] = [[[] for _ in moves] for _ in moves[0]]  # by letter and target
    for state, row in enumerate(moves):
        blocks[block_of[state]].add(state)
        for letter, target in enumerate(row):
            sources[letter][target].append(state)

    splitters = list(range(len(blocks)))
    while splitters and len(blocks) < len(moves):
        targets = list(blocks[splitters.pop()])
        for sources_of in sources:
            entering: dict[int, list[int]] = {}  # by block, its states that this letter takes into the splitter
            for target in targets:
                for state in sources_of[target]:
                    entering.setdefault(block_of[state], []).append(state)
            for block, part in entering.items():
                if len(part) == len(blocks[block]):
                    continue
                smaller = set(part) if 2 * len(part) <= len(blocks[block]) else blocks[block].difference(part)
                blocks[block] -= smaller
                for state in smaller:
                    block_of[state] = len(blocks)
                splitters.append(len(blocks))
                blocks.append(smaller)

    kept = [min(block) for block in blocks]
    return explore(0, lambda state: [kept[block_of[target]] for target in moves[state]])


def components(moves: Moves) -> list[list[int]]:
    """The strongly connected components, each before those that it leads to, by Tarjan's method."""
    found = []
    stack = [0]  # the states that have been seen, and have no component yet
    place = {0: 0}  # where each state was put on the stack
    lowest = [0] * len(moves)  # the lowest place on the stack that each state is known to reach
    path = [(0, iter(moves[0]))]
    while path:
        state, targets = path[-1]
        for target in targets:
            if target not in place:
                place[target] = lowest[target] = len(stack)
                stack.append(target)
                path.append((target, iter(moves[target])))
                break
            lowest[state] = min(lowest[state], lowest[target])
        else:  # every edge of this state has been followed
            path.pop()
            if lowest[state] == place[state]:
                found.append(stack[place[state] :])
                del stack[place[state] :]
                for member in found[-1]:
                    lowest[member] = len(moves)  # above every place, so that later edges into it are ignored
            else:
                parent, _ = path[-1]
                lowest[parent] = min(lowest[parent], lowest[state])
    return found[::-1]


def shortest_path(
    start: S, successors: Callable[[S], Iterable[S]], goal: Callable[[S], bool], limit: int = MAX_PRODUCT_STATES
) -> list[int] | None:
    """The letters of a shortest way to a state that meets the goal, if there is one."""
    states = [start]
    came_from = {start: (start, 0)}
    for state in states:
        if goal(state):
            letters = []
            while state != start:
                state, letter = came_from[state]
                letters.append(letter)
            return letters[::-1]
        for letter, target in enumerate(successors(state)):
            if target not in came_from:
                came_from[target] = state, letter
                states.append(target)
        if len(states) > limit:
            raise AbacistError(f"the product of the automata has more than {limit:,} states, which is the limit.")
    return None
