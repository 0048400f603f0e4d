"""The subset construction, which turns a nondeterministic automaton into a complete deterministic one."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from abacist.errors import AbacistError
from abacist.logic.regular.state_graphs import explore

MAX_STEPS = 5_000_000
"""The most edges that the construction follows."""

EPSILON = ""
"""The symbol of an edge that reads nothing."""

Subset = frozenset[Hashable]


class Transition(NamedTuple):
    source: Hashable
    symbol: str
    target: Hashable


def determinise(
    transitions: Iterable[Transition], start: Hashable, symbols: Sequence[str]
) -> tuple[list[Subset], list[list[int]]]:
    """The sets of states that some word leads to, and the moves between their numbers. The empty set rejects."""
    construction = _SubsetConstruction(transitions, symbols)
    return explore(construction.closure([start]), construction.successors)


class _SubsetConstruction:
    def __init__(self, transitions: Iterable[Transition], symbols: Sequence[str]) -> None:
        self.symbols = symbols
        self.steps = 0
        self.reading: defaultdict[Hashable, list[Transition]] = defaultdict(list)
        self.epsilon_targets: defaultdict[Hashable, list[Hashable]] = defaultdict(list)
        for transition in transitions:
            if transition.symbol == EPSILON:
                self.epsilon_targets[transition.source].append(transition.target)
            else:
                self.reading[transition.source].append(transition)

    def successors(self, subset: Subset) -> list[Subset]:
        targets: dict[str, list[Hashable]] = {symbol: [] for symbol in self.symbols}
        for state in subset:
            self.spend(1 + len(self.reading[state]))
            for _, symbol, target in self.reading[state]:
                targets[symbol].append(target)
        return [self.closure(states) for states in targets.values()]

    def closure(self, states: list[Hashable]) -> Subset:
        """These states, and all that epsilon moves lead to."""
        if not self.epsilon_targets:
            return frozenset(states)
        found = set(states)
        pending = list(found)
        while pending:
            targets = self.epsilon_targets[pending.pop()]
            self.spend(len(targets))
            for target in targets:
                if target not in found:
                    found.add(target)
                    pending.append(target)
        return frozenset(found)

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > MAX_STEPS:
            raise AbacistError(
                f"making the automaton deterministic takes more than {MAX_STEPS:,} steps, which is the limit."
            )
