"""Programs in normal form: letter tests, position tests, conjunctions, and thresholds on weighted counts.

The compiler, the circuits and the proofs about automata start from this form, since it has few kinds of gate.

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
