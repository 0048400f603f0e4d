"""The automata of automata-lib. They are known by their attributes, so that library need not be installed."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Protocol, runtime_checkable

from abacist.errors import AbacistError
from abacist.logic.regular.automaton import Automaton

_REFUSED = {
    "GNFA": "a generalised NFA, whose edges are regexes. Give the DFA or NFA that it was made from",
    "PDA": "a pushdown automaton. Only its DFA and NFA can be read",
    "TM": "a Turing machine. Only its DFA and NFA can be read",
}
"""By the name of a base class in automata-lib."""


@runtime_checkable
class _Foreign(Protocol):
    transitions: Mapping[Hashable, Mapping[str, object]]
    initial_state: Hashable
    input_symbols: Iterable[str]


def is_foreign_automaton(candidate: object) -> bool:
    """Whether this is any kind of automaton of automata-lib, even one that `from_foreign` refuses."""
    return isinstance(candidate, _Foreign)


def from_foreign(foreign: object) -> Automaton:
    """The automaton for a DFA or an NFA of automata-lib, or for any object with the same attributes."""
    name = type(foreign).__name__
    kinds = [base.__name__ for base in type(foreign).__mro__]
    for kind in kinds:
        if kind in _REFUSED:
            raise AbacistError(f"automata-lib's {name} is {_REFUSED[kind]}.")
    if not isinstance(foreign, _Foreign) or not hasattr(foreign, "final_states"):
        raise AbacistError(f"a {name} is not a DFA or an NFA.")

    # A state of an NFA may be a frozenset, and so are its sets of targets. Only the class tells which is meant.
    nondeterministic = "NFA" in kinds
    table: dict[Hashable, Mapping[str, object]] = {
        state: {} for state in (foreign.initial_state, *foreign.final_states)
    }
    for state, row in foreign.transitions.items():
        table[state] = {
            symbol: list(target) if nondeterministic and isinstance(target, Iterable) else target
            for symbol, target in row.items()
        }
    return Automaton.of(table, foreign.initial_state, foreign.final_states, sorted(foreign.input_symbols, key=str))
