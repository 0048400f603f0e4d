"""Threshold gates, collected one by one within the limits on a circuit's size."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from abacist.errors import AbacistError
from abacist.words import Alphabet, Array

MAX_GATES = 2_000_000
MAX_WIRES = 30_000_000


class ThresholdGate(NamedTuple):
    """Fires when the weights of those of its sources that fire add up to at least the threshold."""

    sources: Array
    weights: Array
    threshold: int


def kind(weights: Array, threshold: int) -> str | None:
    """The name of a gate that is AND, OR, NOT or MAJ."""
    if weights.tolist() == [-1] and threshold == 0:
        return "NOT"
    if (weights != 1).any():
        return None
    if threshold == len(weights):
        return "AND"
    if threshold == 1:
        return "OR"
    return "MAJ" if threshold == len(weights) // 2 + 1 else None


class Wiring:
    """A circuit in the making: its inputs, and its gates so far. Ids are as in `Circuit`."""

    def __init__(self, alphabet: Alphabet, length: int, inputs: Array) -> None:
        self.alphabet = alphabet
        self.length = length
        self.inputs = inputs
        self.gates: list[ThresholdGate] = []
        self.wires = 0

    @property
    def next_id(self) -> int:
        return len(self.inputs) + len(self.gates)

    def gate(self, sources: Array | Sequence[int], weights: Array | Sequence[int], threshold: int) -> int:
        """Add a gate, and give its id."""
        new_id = self.next_id
        self.gates.append(ThresholdGate(np.asarray(sources, np.int32), np.asarray(weights, np.int64), int(threshold)))
        self.wires += len(sources)
        check_size(len(self.gates), self.wires)
        return new_id

    def constant(self, value: bool) -> int:
        return self.gate([], [], 0 if value else 1)

    def negation(self, source: int) -> int:
        return self.gate([source], [-1], 0)


def check_size(gates: int, wires: int) -> None:
    if gates > MAX_GATES or wires > MAX_WIRES:
        raise AbacistError(
            f"the circuit would have at least {gates:,} gates and {wires:,} wires. "
            f"The limits are {MAX_GATES:,} and {MAX_WIRES:,}. Use a shorter length."
        )
