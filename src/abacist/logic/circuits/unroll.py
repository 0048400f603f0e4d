"""A program at one length as a circuit: a gate for each subformula at each position where it is needed."""

import numpy as np

from abacist.errors import AbacistError
from abacist.logic.circuits.circuit import Circuit, Wiring, check_size, kind
from abacist.logic.normal import HERE, AllOf, AtLeast, Back, Gate, Letter, NormalForm, Residue, normal_form
from abacist.logic.program import Program
from abacist.words import Array


def unroll(program: Program, length: int) -> Circuit:
    if program.is_count:
        raise AbacistError("this program ends in a count, and a circuit gives true or false. End it in a comparison.")
    if length < 0:
        raise AbacistError("the length must not be negative.")
    alphabet, size = program.alphabet, len(program.alphabet.symbols)
    check_size(length * max(1, size), 0)
    form, wiring = normal_form(program, loose=True), Wiring(length * size)
    inputs = np.stack(np.divmod(np.arange(length * size), max(1, size)), axis=1) + np.array([0, 1])
    if not length:
        return wiring.circuit(alphabet, 0, inputs, wiring.gate([], [], not form.on_empty[form.output]))
    ids: dict[int, Array] = {}
    for index, needed in _needed(form, length).items():
        gate, ids[index] = form.gates[index], np.zeros(length, np.int32)
        if isinstance(gate, Letter) and gate.symbol is not None:
            ids[index][:] = np.arange(length) * size + alphabet.ids[gate.symbol] - 1
            continue
        for position in np.flatnonzero(needed).tolist():
            summands, threshold = _threshold(gate, position)
            sources, weights = [ids[index][:0]], [np.zeros(0, np.int64)]
            for window, literal, weight in summands:  # w * (1 - x) is w - w * x
                sources.append(ids[abs(literal)][_span(window, position)])
                weights.append(np.full(len(sources[-1]), weight if literal > 0 else -weight))
                threshold -= weight * len(sources[-1]) * (literal < 0)
            ids[index][position] = wiring.gate(
                np.concatenate(sources), np.concatenate(weights), max(-(2**52), min(2**52, threshold))
            )
    output = ids[abs(form.output)][-1]
    return wiring.circuit(alphabet, length, inputs, output if form.output > 0 else wiring.gate([output], [-1], 0))


def _threshold(gate: Gate, position: int) -> tuple[list[tuple[str | int, int, int]], int]:
    """A gate as summands and a threshold. A window that is a number looks that far back."""
    match gate:
        case AtLeast():
            return list(gate.summands), -gate.constant
        case AllOf():
            return [(HERE, literal, 1) for literal in gate.literals], len(gate.literals)
        case Back():
            return [(gate.offset, gate.literal, 1)], 1
    return [], not (isinstance(gate, Residue) and position % gate.modulus == gate.remainder)


def _span(window: str | int, position: int) -> slice:
    if isinstance(window, int):
        return slice(max(0, position - window), max(0, position - window + 1))
    starts, stops = (
        {">=": position, ">": position + 1, HERE: position},
        {"<=": position + 1, "<": position, HERE: position + 1},
    )
    return slice(starts.get(window, 0), stops.get(window))


def _needed(form: NormalForm, length: int) -> dict[int, Array]:
    """For each gate, in order, the positions at which the output depends on it. The size is checked on the way."""
    needed, places, gates, wires = {abs(form.output): np.arange(length) == length - 1}, np.arange(length), 0, 0
    for index in (index for index in reversed(form.gates) if index in needed):
        users, summands = np.flatnonzero(needed[index]), _threshold(form.gates[index], 0)[0]
        if sum(abs(weight) for _, _, weight in summands) * length >= 2**51:
            raise AbacistError(
                "a gate's weights would add up to 2^51 or more, which is the limit. Use smaller constants."
            )
        for window, literal, _ in summands:
            wanted = needed.setdefault(abs(literal), np.zeros(length, bool))
            if isinstance(window, int) or window == HERE:
                back = users - (window if isinstance(window, int) else 0)
                wanted[back[back >= 0]], wires = True, wires + len(users)
            elif len(users):
                wanted |= places <= users[-1] if "<" in window else places >= users[0]
                wires += int((users if "<" in window else length - 1 - users).sum())
        check_size(gates := gates + len(users), wires)
    return {index: needed[index] for index in form.gates if index in needed}


def to_majority(circuit: Circuit) -> Circuit:
    """The same function from AND, OR, NOT and MAJ. A weight becomes repeated wires, and constants move a threshold."""
    wiring = Wiring(first := len(circuit.inputs))
    check_size(0, int(np.abs(circuit.weights).sum(dtype=float)))
    ids, negations = np.arange(len(circuit.levels)), np.full(len(circuit.levels), -1)
    true, false = wiring.gate([], [], 0), wiring.gate([], [], 1)
    for index, (sources, weights, threshold) in enumerate(circuit.gates(), first):
        for source in np.unique(sources[(weights < 0) & (negations[sources] < 0)]):
            negations[source] = wiring.gate([ids[source]], [-1], 0)
        wires = np.repeat(np.where(weights < 0, negations[sources], ids[sources]), np.abs(weights))
        threshold -= int(weights[weights < 0].sum())
        if not 0 < threshold <= len(wires):
            ids[index] = true if threshold <= 0 else false
            continue
        if not kind(np.ones(len(wires)), threshold):
            spare = len(wires) + 1 - 2 * threshold
            wires, threshold = (
                np.append(wires, np.full(abs(spare), true if spare > 0 else false)),
                threshold + max(0, spare),
            )
        ids[index] = wires[0] if len(wires) == 1 else wiring.gate(wires, np.ones(len(wires)), threshold)
    return wiring.circuit(circuit.alphabet, circuit.length, circuit.inputs, ids[circuit.output])
