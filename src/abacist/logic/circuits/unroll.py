"""A program at one length as a circuit.

Each gate of the program's loose normal form becomes one threshold gate at each position where the output needs it. A
count becomes a wire from each position of its window. So the gates grow linearly with the length, at constant depth.
"""

from typing import NamedTuple

import numpy as np

from abacist.errors import AbacistError
from abacist.logic.circuits.circuit import Circuit
from abacist.logic.circuits.wiring import Wiring, check_size
from abacist.logic.normal import HERE, AllOf, AtLeast, Back, Gate, Letter, NormalForm, Residue, normal_form
from abacist.logic.program import Program
from abacist.words import Array

_MAX_TOTAL_WEIGHT = 2**51
_UNREACHABLE = 2**52
"""No gate's sum comes to this, so a threshold beyond it can stop here. Every number is then exact in float64."""


class _Read(NamedTuple):
    """Wires of one weight, from a literal at each position of a window."""

    window: str
    literal: int
    weight: int
    back: int = 0
    """How far the window HERE is moved back."""

    def positions(self, position: int) -> slice:
        """Those that a gate at this position reads."""
        match self.window:
            case "<=":
                return slice(0, position + 1)
            case "<":
                return slice(0, position)
            case ">=":
                return slice(position, None)
            case ">":
                return slice(position + 1, None)
        source = position - self.back
        return slice(source, source + 1) if source >= 0 else slice(0, 0)


def unroll(program: Program, length: int) -> Circuit:
    if program.is_count:
        raise AbacistError("this program ends in a count, and a circuit gives true or false. End it in a comparison.")
    if length < 0:
        raise AbacistError("the length must not be negative.")
    alphabet = program.alphabet
    symbols = len(alphabet.symbols)
    check_size(gates=length * max(1, symbols), wires=0)
    form = normal_form(program, loose=True)
    # There is an input for each symbol at each position, in order of position.
    inputs = np.column_stack([np.repeat(np.arange(length), symbols), np.tile(np.arange(1, symbols + 1), length)])
    wiring = Wiring(alphabet, length, inputs)
    if length == 0:
        return Circuit.of(wiring, wiring.constant(form.on_empty[form.output]))
    ids: dict[int, Array] = {}  # by gate of the normal form: its id in the circuit at each position
    for number, needed in _needed_positions(form, length).items():
        gate = form.gates[number]
        if isinstance(gate, Letter) and gate.symbol is not None:
            ids[number] = np.arange(length, dtype=np.int32) * symbols + (alphabet.ids[gate.symbol] - 1)
            continue
        ids[number] = np.zeros(length, np.int32)
        reads = _reads(gate)
        for position in np.flatnonzero(needed).tolist():
            ids[number][position] = _wire(wiring, reads, _threshold(gate, position), position, ids)
    output = ids[abs(form.output)][-1]
    return Circuit.of(wiring, output if form.output > 0 else wiring.negation(output))


def _reads(gate: Gate) -> list[_Read]:
    match gate:
        case AtLeast():
            return [_Read(*summand) for summand in gate.summands]
        case AllOf():
            return [_Read(HERE, literal, 1) for literal in gate.literals]
        case Back():
            return [_Read(HERE, gate.literal, 1, back=gate.offset)]
    return []


def _threshold(gate: Gate, position: int) -> int:
    """What the gate's reads must add up to. A gate without any is true at threshold 0, and false at 1."""
    match gate:
        case AtLeast():
            return -gate.constant
        case AllOf():
            return len(gate.literals)
        case Residue():
            return 0 if position % gate.modulus == gate.remainder else 1
    return 1  # Back needs its one wire, and the start of the word is at none of the circuit's positions


def _wire(wiring: Wiring, reads: list[_Read], threshold: int, position: int, ids: dict[int, Array]) -> int:
    """Add the gate for one position, and give its id."""
    sources: list[Array] = [np.zeros(0, np.int32)]
    weights: list[int] = [0]
    for read in reads:
        wires = ids[abs(read.literal)][read.positions(position)]
        weight = read.weight
        if read.literal < 0:  # w * (1 - x) is w - w * x
            threshold -= weight * len(wires)
            weight = -weight
        sources.append(wires)
        weights.append(weight)
    threshold = max(-_UNREACHABLE, min(_UNREACHABLE, threshold))
    weight_of_each_wire = np.array(weights, np.int64).repeat([len(wires) for wires in sources])
    return wiring.gate(np.concatenate(sources), weight_of_each_wire, threshold)


def _needed_positions(form: NormalForm, length: int) -> dict[int, Array]:
    """For each gate, in order, whether the output depends on it at each position.

    This goes backwards from the output, and refuses a circuit that is too large before any of it is built.
    """
    needed = {abs(form.output): np.arange(length) == length - 1}
    gates = 0
    wires = 0
    for number in reversed(form.gates):
        if number not in needed:
            continue
        readers = np.flatnonzero(needed[number])
        reads = _reads(form.gates[number])
        if sum(abs(read.weight) for read in reads) * length >= _MAX_TOTAL_WEIGHT:
            raise AbacistError(
                "a gate's weights would add up to 2^51 or more, which is the limit. Use smaller constants."
            )
        for read in reads:
            wires += _mark_needed(needed.setdefault(abs(read.literal), np.zeros(length, bool)), read, readers)
        gates += len(readers)
        check_size(gates, wires)
    return {number: needed[number] for number in form.gates if number in needed}


def _mark_needed(needed: Array, read: _Read, readers: Array) -> int:
    """Mark the positions that gates at the positions `readers` may read, and give about how many wires that takes."""
    if len(readers) == 0:
        return 0
    if read.window == HERE:
        sources = readers - read.back
        needed[sources[sources >= 0]] = True
        return len(readers)
    if read.window in ("<", "<="):
        needed[: readers[-1] + 1] = True
        return int(readers.sum())
    needed[readers[0] :] = True
    return int((len(needed) - 1 - readers).sum())
