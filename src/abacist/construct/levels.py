"""Which part of the network computes each gate of a program's normal form.

A gate of depth d goes in the block for depth d. A gate of depth 0 is part of the input: a column of the embedding if it
depends on the token alone, or of the table of positions if it is a position test. The exception is a conjunction with a
position test, such as `"a" && pos % 2 == 0`. It fits in neither table, so a *mixing* block comes first to compute it.

Two optimisations follow, `_stored_gates` and `_merge_conjunctions`. They make the model smaller and change no answer.
"""

from collections import Counter
from dataclasses import dataclass, field

from abacist.logic.normal import START, AllOf, AtLeast, Back, NormalForm, Residue, inputs

_INPUT = 0
_MIXING = 1
"""The level of the block that only combines letters with positions. Depth d has the level `_MIXING` + d."""


@dataclass
class Level:
    """The gates of one block, by their numbers. Each comes after its inputs."""

    guards: dict[int, Back] = field(default_factory=dict)
    tests: dict[int, AtLeast] = field(default_factory=dict)
    conjunctions: dict[int, set[int]] = field(default_factory=dict)
    """For each, the literals that must all hold."""


@dataclass(frozen=True)
class Plan:
    inputs: list[int]
    """The gates that depend on the token alone, and the position tests."""
    blocks: list[Level]
    stored: set[int]
    """The gates that must have a direction in the residual stream."""


def plan_levels(form: NormalForm, depth: int) -> Plan:
    """For the normal form of a program of this depth."""
    level_of = _level_numbers(form)
    stored = _stored_gates(form, level_of)
    levels = {number: Level() for number in range(_MIXING, _MIXING + depth + 1)}
    input_gates = []
    for index, gate in form.gates.items():
        if level_of[index] == _INPUT:
            input_gates.append(index)
        elif isinstance(gate, Back):
            levels[level_of[index]].guards[index] = gate
        elif isinstance(gate, AtLeast):
            levels[level_of[index]].tests[index] = gate
    for index, literals in _merge_conjunctions(form, level_of, stored).items():
        levels[level_of[index]].conjunctions[index] = literals
    if not levels[_MIXING].conjunctions:
        del levels[_MIXING]
    return Plan(input_gates, list(levels.values()), stored)


def _level_numbers(form: NormalForm) -> dict[int, int]:
    levels = {}
    positional = set()  # the gates of depth 0 that depend on the position
    for index, gate in form.gates.items():
        if form.depths[index]:
            levels[index] = _MIXING + form.depths[index]
        elif isinstance(gate, Residue):
            levels[index] = _INPUT
            positional.add(index)
        elif any(abs(literal) in positional for literal in inputs(gate)):
            levels[index] = _MIXING
            positional.add(index)
        else:
            levels[index] = _INPUT
    return levels


def _stored_gates(form: NormalForm, level_of: dict[int, int]) -> set[int]:
    """Only what a later level reads needs a direction. The rest lives and dies in one feed-forward network."""
    stored = {START, abs(form.output)}
    for index, gate in form.gates.items():
        stored.update(abs(literal) for literal in inputs(gate) if level_of[abs(literal)] < level_of[index])
    return stored


def _merge_conjunctions(form: NormalForm, level_of: dict[int, int], stored: set[int]) -> dict[int, set[int]]:
    """The literals of each conjunction. One that only feeds another merges into it, which saves a hidden layer."""
    conjunctions = {
        index: gate.literals
        for index, gate in form.gates.items()
        if isinstance(gate, AllOf) and level_of[index] != _INPUT
    }
    uses = Counter(abs(literal) for gate in form.gates.values() for literal in inputs(gate))
    # A negated conjunction is a disjunction, and cannot merge. Its literal is negative, so is not in `conjunctions`.
    merged = {
        literal
        for literals in conjunctions.values()
        for literal in literals
        if literal in conjunctions and uses[literal] == 1 and literal not in stored
    }

    def flattened(index: int) -> set[int]:
        found = set()
        pending = list(conjunctions[index])
        while pending:
            literal = pending.pop()
            if literal in merged:
                pending += conjunctions[literal]
            else:
                found.add(literal)
        return found

    return {index: flattened(index) for index in conjunctions if index not in merged}
