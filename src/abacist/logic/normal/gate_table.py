"""A growing set of gates, in which equal gates get one number and constants are folded."""

from abacist.logic.normal.gate_types import (
    ALWAYS,
    HERE,
    NEVER,
    START,
    AllOf,
    AtLeast,
    Back,
    Gate,
    Letter,
    Residue,
    inputs,
)


class GateTable:
    """Its methods take and return literals."""

    def __init__(self) -> None:
        self.numbers: dict[Gate, int] = {}
        self.depths: dict[int, int] = {}
        """By gate: how deeply counts are nested in it."""
        self.on_empty: dict[int, bool] = {}
        """By literal: its value on the empty word."""
        self.add(Letter(None))  # START
        self.add(AllOf(()))  # ALWAYS

    def add(self, gate: Gate) -> int:
        if gate in self.numbers:
            return self.numbers[gate]
        number = len(self.numbers) + 1
        self.numbers[gate] = number
        depth = max([self.depths[abs(literal)] for literal in inputs(gate)], default=0)
        self.depths[number] = depth + 1 if isinstance(gate, (AtLeast, Back)) else depth
        self.on_empty[number] = self._holds_on_empty(gate)
        self.on_empty[-number] = not self.on_empty[number]
        return number

    def both(self, first: int, second: int) -> int:
        if NEVER in (first, second) or first == -second:
            return NEVER
        if first in (ALWAYS, second):
            return second
        if second == ALWAYS:
            return first
        return self.add(AllOf((min(first, second), max(first, second))))

    def either(self, first: int, second: int) -> int:
        return -self.both(-first, -second)

    def if_else(self, condition: int, then: int, otherwise: int) -> int:
        if then == otherwise:
            return then
        if ALWAYS in (then, otherwise):  # in this form, a case that always holds needs no gate
            return self.both(self.either(-condition, then), self.either(condition, otherwise))
        return self.either(self.both(condition, then), self.both(-condition, otherwise))

    def needed_for(self, output: int) -> dict[int, Gate]:
        """By number: START and the gates that a literal depends on, each after its inputs."""
        needed = {START, abs(output)}
        for gate, number in reversed(self.numbers.items()):
            if number in needed:
                needed.update(map(abs, inputs(gate)))
        return {number: gate for gate, number in self.numbers.items() if number in needed}

    def _holds_on_empty(self, gate: Gate) -> bool:
        """On the empty word, there is nothing to count and the position is -1."""
        if isinstance(gate, AllOf):
            return all(self.on_empty[literal] for literal in gate.literals)
        if isinstance(gate, AtLeast):
            here = [weight for window, literal, weight in gate.others if window == HERE and self.on_empty[literal]]
            return gate.constant + sum(here) >= 0
        if isinstance(gate, Residue):
            return gate.remainder == gate.modulus - 1
        return gate == Letter(None)
