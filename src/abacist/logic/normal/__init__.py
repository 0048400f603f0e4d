"""Programs in normal form: letter tests, position tests, guards, conjunctions, and thresholds on weighted counts.

The compiler, the circuits and the proofs about automata start from this form, since it has few kinds of gate.
Negation is a minus sign on a gate's number, so "or" needs no gate of its own. `#"a" > #"b" && !"a"` becomes:

    3   Letter("a")
    4   Letter("b")
    5   AtLeast, for 1 * #(gate 3) - 1 * #(gate 4) - 1 >= 0
    6   AllOf((-3, 5))

Gates 1 and 2 are always START and ALWAYS.

gate_types    The kinds of gate, and the literals that connect them.
gate_table    Makes each gate once, and folds constants.
lowering      The method: how a comparison of arbitrary terms becomes gates.
gate_names    A readable name for each gate.
form          The result, and the function that puts these steps together.
"""

from abacist.logic.normal.form import NormalForm, normal_form
from abacist.logic.normal.gate_names import describe
from abacist.logic.normal.gate_types import (
    ALWAYS,
    HERE,
    START,
    AllOf,
    AtLeast,
    Back,
    Gate,
    Letter,
    Residue,
    Summand,
    Weight,
    inputs,
)

__all__ = [
    "ALWAYS",
    "HERE",
    "START",
    "AllOf",
    "AtLeast",
    "Back",
    "Gate",
    "Letter",
    "NormalForm",
    "Residue",
    "Summand",
    "Weight",
    "describe",
    "inputs",
    "normal_form",
]
