"""A program's normal form, and the steps that make it."""

from dataclasses import dataclass

from abacist.logic.normal.gate_names import name_gates, name_of
from abacist.logic.normal.gate_types import Gate
from abacist.logic.normal.lowering import Lowering
from abacist.logic.program import Program


@dataclass(frozen=True)
class NormalForm:
    gates: dict[int, Gate]
    """By number: the gates that the output needs, each after its inputs."""
    output: int
    """The literal of the program's result."""
    depths: dict[int, int]
    """By gate: how deeply counts are nested in it."""
    on_empty: dict[int, bool]
    """By literal: its value on the empty word, which in a model is its value at BOS."""
    names: dict[int, str]
    """By literal, for either a gate or its negation but never both. `name` works for all literals."""

    def name(self, literal: int) -> str:
        return name_of(literal, self.names)


def normal_form(program: Program, loose: bool = False) -> NormalForm:
    """The gates of a program that ends in a formula.

    By default every count is over the positions up to and including this one, which is what causal attention sees. The
    program must then not look ahead. In the *loose* form, a threshold may weigh counts over any window (`#<`, `#>` and
    so on), and formulas at the current position. That form needs fewer gates, and has no names.
    """
    lowering = Lowering(loose)
    for node in program.nodes:
        lowering.lower(node)
    output = lowering.literals[program.result]
    gates = lowering.gates.needed_for(output)
    names = {} if loose else name_gates(program, lowering.literals, gates)
    return NormalForm(gates, output, lowering.gates.depths, lowering.gates.on_empty, names)
