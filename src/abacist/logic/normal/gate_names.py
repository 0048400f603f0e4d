"""Names for gates, in `.cr` syntax. Of a gate's two literals, only one gets a name of its own."""

from abacist.errors import shorten
from abacist.logic.normal.gate_types import ALWAYS, START, AtLeast, Back, Gate, inputs
from abacist.logic.notation import LABEL_LENGTH
from abacist.logic.printer import labels
from abacist.logic.program import Program
from abacist.logic.syntax import Expr

_SUMMANDS_SHOWN = 20
"""More than these would not fit in a label."""


def name_gates(program: Program, literals: dict[Expr, int], gates: dict[int, Gate]) -> dict[int, str]:
    """By literal. A gate takes the name or the text of a formula that it stands for, if `literals` has one."""
    texts = labels(program.definitions, [program.result])
    defined = {value for _, value in program.definitions}
    names = {START: "<bos>", ALWAYS: "true"}
    for formula in sorted(literals, key=lambda formula: formula not in defined):  # the user's own names go first
        literal = literals[formula]
        if literal not in names and -literal not in names:
            names[literal] = texts[formula]
    for number, gate in gates.items():
        if number not in names and -number not in names:
            names[number] = _from_inputs(gate, names)
    return names


def name_of(literal: int, names: dict[int, str]) -> str:
    return names[literal] if literal in names else "!" + _bracket(names[-literal])


def describe(gate: AtLeast, names: dict[int, str]) -> str:
    """The sum that a threshold compares with 0."""
    parts = []
    for literal, weight in gate.weights[:_SUMMANDS_SHOWN]:
        factor = f"{abs(weight)} * " if abs(weight) > 1 else ""
        parts.append(f"{_sign(weight)} {factor}#{_bracket(name_of(literal, names))}")
    if gate.constant:
        parts.append(f"{_sign(gate.constant)} {abs(gate.constant)}")
    return shorten(" ".join(parts).removeprefix("+ "), LABEL_LENGTH)


def _from_inputs(gate: Gate, names: dict[int, str]) -> str:
    """A name for a gate that stands for no formula of the program, such as one case of a comparison."""
    if isinstance(gate, AtLeast):
        return f"{describe(gate, names)} >= 0"
    operands = [_bracket(name_of(literal, names)) for literal in inputs(gate)]
    text = f"#[pred{gate.offset}] {operands[0]}" if isinstance(gate, Back) else " && ".join(operands)
    return shorten(text, LABEL_LENGTH)


def _sign(number: int) -> str:
    return "-" if number < 0 else "+"


def _bracket(text: str) -> str:
    return f"({text})" if " " in text else text
