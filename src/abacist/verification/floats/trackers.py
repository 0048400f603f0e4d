"""A source followed a symbol at a time, so that a longer word does not cost a pass over all of it."""

from collections.abc import Hashable
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

import numpy as np

from abacist.errors import AbacistError
from abacist.logic import Program
from abacist.logic.normal import START, AllOf, AtLeast, Back, Gate, Letter, Residue, normal_form
from abacist.results import Result
from abacist.sources import Source
from abacist.sources.abilities import HasAutomaton, HasStates, IsProgram, reads_prefixes
from abacist.words import Alphabet, Array, Words

_MOST_NODES = 1_000
"""A larger program is faster on arrays of whole words."""


class Summary(NamedTuple):
    """What matters about the words that lead to a state."""

    result: Result
    hopeless: bool
    """Whether it is known to be false here and on every longer word."""
    region: Hashable
    """Shared by states that behave alike for now. A search spreads its words over the regions."""


class Tracker(Protocol):
    """A deterministic automaton, perhaps with infinitely many states. A state is any value that can be hashed."""

    @property
    def start(self) -> Hashable: ...

    def step(self, state: Any, symbol: str) -> Hashable: ...

    def summary(self, state: Any) -> Summary: ...


def tracker_of(source: object) -> Tracker | None:
    """None if the source can only be run on whole words."""
    is_causal = reads_prefixes(source)
    if not (is_causal and isinstance(source, Source)):
        return None
    if isinstance(source, HasAutomaton):
        return _AutomatonTracker(source, source.domain.alphabet)
    if isinstance(source, HasStates):
        return _StatesTracker(source, source)
    if isinstance(source, IsProgram) and not source.program.is_count and source.program.size <= _MOST_NODES:
        with suppress(AbacistError):  # past a limit of the normal form
            return _GateTracker(source.program)
    return None


def _id_of(symbol: str, alphabet: Alphabet) -> int:
    return alphabet.ids.get(symbol, alphabet.other)


class _AutomatonTracker:
    start = 0

    def __init__(self, source: HasAutomaton, alphabet: Alphabet) -> None:
        self.automaton = source.automaton
        self.alphabet = alphabet

    def step(self, state: int, symbol: str) -> int:
        return self.automaton.moves[state][_id_of(symbol, self.alphabet) - 1]

    def summary(self, state: int) -> Summary:
        accepts = bool(self.automaton.accepting[state])
        is_trap = self.automaton.is_trap(state)
        return Summary(accepts, is_trap and not accepts, state)


class _StatesTracker:
    """The first word that reaches a state stands for all that do."""

    def __init__(self, source: Source, numbered: HasStates) -> None:
        self.source = source
        self.numbered = numbered
        self.words: dict[int, Array] = {}
        self.start = self._state_of(np.zeros(0, np.intp))

    def step(self, state: int, symbol: str) -> int:
        return self._state_of(np.append(self.words[state], _id_of(symbol, self.source.domain.alphabet)))

    def summary(self, state: int) -> Summary:
        result = self.source.final_values(Words.join([self.words[state]])).tolist()[0]
        return Summary(result, False, state)

    def _state_of(self, word: Array) -> int:
        state = int(self.numbered.states(Words.join([word]))[-1])
        self.words.setdefault(state, word)
        return state


class _GateState(NamedTuple):
    memory: tuple[int, ...]
    """For each gate: a threshold's sum, a position test's remainder, a guard's recent inputs as bits, or else 0."""
    accepts: bool
    is_settled: bool


class _GateValue(NamedTuple):
    holds: bool
    is_settled: bool
    """Whether it is known to stay the same on every longer word."""
    memory: int = 0


class _GateTracker:
    """A program in normal form. A threshold that is settled forgets its sum, which keeps the states few."""

    def __init__(self, program: Program) -> None:
        form = normal_form(program)
        self.gates = form.gates
        self.output = form.output
        self.start = _GateState(tuple(map(_first_memory, form.gates.values())), form.on_empty[form.output], False)

    def step(self, state: _GateState, symbol: str) -> _GateState:
        holds: dict[int, bool] = {}
        settled: set[int] = set()  # the literals that hold from here on
        memories = []
        for (number, gate), memory in zip(self.gates.items(), state.memory, strict=True):
            value = _GateValue(False, True) if number == START else _advance(gate, memory, symbol, holds, settled)
            holds[number] = value.holds
            holds[-number] = not value.holds
            if value.is_settled:
                settled.add(number if value.holds else -number)
            memories.append(value.memory)
        return _GateState(tuple(memories), holds[self.output], bool({self.output, -self.output} & settled))

    def summary(self, state: _GateState) -> Summary:
        signs = tuple(memory >= 0 for memory in state.memory)
        return Summary(state.accepts, state.is_settled and not state.accepts, (signs, state.accepts))


def _first_memory(gate: Gate) -> int:
    if isinstance(gate, AtLeast):
        return gate.constant
    return gate.modulus - 1 if isinstance(gate, Residue) else 0


def _advance(gate: Gate, memory: int, symbol: str, holds: dict[int, bool], settled: set[int]) -> _GateValue:
    """A gate at the next position, where its inputs are already known."""
    match gate:
        case Letter():
            return _GateValue(gate.symbol == symbol, False)
        case AllOf():
            if any(-literal in settled for literal in gate.literals):
                return _GateValue(False, True)
            return _GateValue(all(holds[literal] for literal in gate.literals), settled.issuperset(gate.literals))
        case Residue():
            remainder = (memory + 1) % gate.modulus
            return _GateValue(remainder == gate.remainder, False, remainder)
        case Back():
            recent = 2 * memory + int(holds[gate.literal])
            oldest = recent >> gate.offset
            return _GateValue(bool(oldest), False, recent - (oldest << gate.offset))
    total = memory + sum(weight for literal, weight in gate.weights if holds[literal])
    still_counting = [weight for literal, weight in gate.weights if -literal not in settled]
    if total >= 0 and all(weight > 0 for weight in still_counting):
        return _GateValue(True, True, 0)
    if total < 0 and all(weight < 0 for weight in still_counting):
        return _GateValue(False, True, -1)
    return _GateValue(total >= 0, False, total)
