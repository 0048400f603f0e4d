"""A threshold circuit as one of AND, OR, NOT and MAJ gates, which have no weights."""

import numpy as np

from abacist.logic.circuits.circuit import Circuit
from abacist.logic.circuits.wiring import Wiring, check_size, kind

_NOT_MADE = -1


def to_majority(circuit: Circuit) -> Circuit:
    """The same function. A weight becomes repeated wires, and wires from constants move a threshold to the middle."""
    check_size(gates=0, wires=int(np.abs(circuit.weights).sum(dtype=float)))
    wiring = Wiring(circuit.alphabet, circuit.length, circuit.inputs)
    true = wiring.constant(True)
    false = wiring.constant(False)
    # By id in the old circuit: its id in the new one, and that of its negation. Inputs keep their ids.
    ids = np.arange(len(circuit.levels))
    negations = np.full(len(circuit.levels), _NOT_MADE)
    for index, (sources, weights, threshold) in enumerate(circuit.gates(), len(circuit.inputs)):
        # -w * x is w * (not x) - w, which leaves only positive weights.
        negative = weights < 0
        for source in np.unique(sources[negative & (negations[sources] == _NOT_MADE)]):
            negations[source] = wiring.negation(int(ids[source]))
        threshold -= int(weights[negative].sum())
        wires = np.repeat(np.where(negative, negations[sources], ids[sources]), np.abs(weights))
        if threshold <= 0:
            ids[index] = true
        elif threshold > len(wires):
            ids[index] = false
        elif len(wires) == 1:
            ids[index] = wires[0]
        elif kind(np.ones(len(wires)), threshold):
            ids[index] = wiring.gate(wires, np.ones(len(wires)), threshold)
        else:
            # A majority of 2t - 1 wires is t of them. A false wire adds to the wires, and a true one to t as well.
            surplus = len(wires) - (2 * threshold - 1)
            padded = np.append(wires, np.full(abs(surplus), true if surplus > 0 else false))
            ids[index] = wiring.gate(padded, np.ones(len(padded)), len(padded) // 2 + 1)
    return Circuit.of(wiring, ids[circuit.output])
