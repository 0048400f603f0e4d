"""Programs in normal form: letter tests, conjunctions, and thresholds on weighted counts.

Conditionals, strict counts, guards, min and max all become case splits of the comparison around them. A *loose* form
splits less: its thresholds may also weigh strict and future counts, and formulas at the current position.
A *literal* is the index of a gate, negated for the gate's negation.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from math import gcd
from typing import NamedTuple

from abacist.errors import AbacistError, shorten
from abacist.logic.printer import labels
from abacist.logic.program import Program
from abacist.logic.syntax import COMPARISONS, Expr, Formula

MAX_CASES = 100_000
MAX_SUMMANDS = 3_000_000

START, ALWAYS = 1, 2
"""The literals that hold only before the first symbol, and everywhere."""


@dataclass(frozen=True)
class Residue:
    modulus: int
    remainder: int


@dataclass(frozen=True)
class Back:
    """The literal held `offset` symbols ago."""

    literal: int
    offset: int


class Letter(NamedTuple):
    symbol: str | None
    """None is the start of the word."""


class AllOf(NamedTuple):
    literals: tuple[int, ...]


class AtLeast(NamedTuple):
    """The sum of weight * #literal over `weights`, plus `constant`, is at least 0."""

    weights: tuple[tuple[int, int], ...]
    constant: int
    others: tuple[tuple[str, int, int], ...] = ()
    """In a loose form, more summands: a window or HERE, a literal and a weight."""

    @property
    def summands(self) -> tuple[tuple[str, int, int], ...]:
        return (*(("<=", literal, weight) for literal, weight in self.weights), *self.others)


HERE = "=="
Gate = Letter | Residue | Back | AllOf | AtLeast


@dataclass(frozen=True)
class NormalForm:
    gates: dict[int, Gate]
    """The gates that the output needs, each after its inputs."""
    output: int
    depths: dict[int, int]
    on_empty: dict[int, bool]
    """By literal: its value on the empty word."""
    names: dict[int, str]
    """By literal: one of each gate's two has a name, that of its subformula where it stands for one."""

    def name(self, literal: int) -> str:
        return _name(self.names, literal)


def inputs(gate: Gate) -> tuple[int, ...]:
    if isinstance(gate, AtLeast):
        return tuple(literal for _, literal, _ in gate.summands)
    return gate.literals if isinstance(gate, AllOf) else (gate.literal,) if isinstance(gate, Back) else ()


def normal_form(program: Program, loose: bool = False) -> NormalForm:
    """For a program that ends in a formula. Only a loose form can have future counts, and only a strict one names."""
    lowering = _Lowering(loose)
    for node in program.nodes:
        lowering.lower(node)
    output = lowering.literals[program.result]
    needed = {START, abs(output)}
    for gate, index in reversed(lowering.gates.items()):
        if index in needed:
            needed.update(map(abs, inputs(gate)))
    gates = {index: gate for gate, index in lowering.gates.items() if index in needed}
    return NormalForm(
        gates, output, lowering.depths, lowering.on_empty, {} if loose else _names(program, lowering, gates)
    )


def describe(gate: AtLeast, names: dict[int, str]) -> str:
    """A threshold's sum, in `.cr` syntax."""
    summands = [(weight, "#" + _bracket(_name(names, literal))) for literal, weight in gate.weights[:20]]
    parts = [
        f"{'-' if weight < 0 else '+'} {f'{abs(weight)} * ' * (abs(weight) > 1)}{text}" for weight, text in summands
    ]
    if gate.constant:
        parts.append(f"{'-' if gate.constant < 0 else '+'} {abs(gate.constant)}")
    return shorten(" ".join(parts).removeprefix("+ "), 80)


def _name(names: dict[int, str], literal: int) -> str:
    return names.get(literal) or "!" + _bracket(names[-literal])


def _bracket(text: str) -> str:
    return f"({text})" if " " in text else text


def _names(program: Program, lowering: "_Lowering", gates: dict[int, Gate]) -> dict[int, str]:
    texts = labels(program.definitions, [program.result])
    given = {value for _, value in program.definitions}
    chosen = {START: (START, "<bos>"), ALWAYS: (ALWAYS, "true")}
    for node in sorted(lowering.literals, key=lambda node: node not in given):
        chosen.setdefault(abs(lowering.literals[node]), (lowering.literals[node], texts[node]))
    names = dict(chosen.values())
    for index, gate in gates.items():
        if index not in chosen and isinstance(gate, AtLeast):
            names[index] = f"{describe(gate, names)} >= 0"
        elif index not in chosen and isinstance(gate, Back):
            names[index] = shorten(f"#[pred{gate.offset}] {_bracket(_name(names, gate.literal))}", 80)
        elif index not in chosen:
            names[index] = shorten(" && ".join(_bracket(_name(names, i)) for i in inputs(gate)), 80)
    return names


_Sum = tuple[tuple[int, int], ...]
"""A linear combination: (atom, coefficient) pairs in order of atom. Atom 0 is the constant 1."""


class _Count(NamedTuple):
    window: str
    literal: int


class _Choice(NamedTuple):
    """`first if condition else second`, or their minimum if there is no condition."""

    condition: int | None
    first: _Sum
    second: _Sum


class _Lowering:
    def __init__(self, loose: bool) -> None:
        self.loose = loose
        self.gates: dict[Gate, int] = {}
        self.depths: dict[int, int] = {}
        self.on_empty: dict[int, bool] = {}
        self.literals: dict[Expr, int] = {}
        self.sums: dict[Expr, _Sum] = {}
        self.atoms: list[_Count | _Choice] = [_Count(HERE, ALWAYS)]
        self.atom_ids: dict[_Count | _Choice, int] = {}
        self.tests: dict[_Sum, int] = {}
        self.summands = 0
        self.gate(Letter(None))
        self.gate(AllOf(()))

    def lower(self, node: Expr) -> None:
        if isinstance(node, Formula):
            self.literals[node] = self.formula(node)
        else:
            self.sums[node] = self.term(node)

    def formula(self, node: Expr) -> int:
        if node.op in COMPARISONS:
            left, right = (self.sums[arg] for arg in node.args)
            # All six comparisons are made of d >= 0 and d - 1 >= 0, for the difference d.
            if node.op in (">=", "<", ">", "<="):
                holds = self.at_least(self.add((1, left), (-1, right), (-(node.op in (">", "<=")), _ONE)))
                return holds if node.op[0] == ">" else -holds
            low, high = (self.at_least(self.add((1, left), (-1, right), (k, _ONE))) for k in (0, -1))
            return self.all_of(low, -high) * (1 if node.op == "==" else -1)
        args = [self.literals[arg] for arg in node.args]
        match node.op:
            case "bool":
                return ALWAYS if node.data else -ALWAYS
            case "letter":
                return self.gate(Letter(node.data))
            case "mod":
                return self.gate(Residue(*node.data))
            case "not":
                return -args[0]
            case "and":
                return self.all_of(*args)
        return -self.all_of(-args[0], -args[1])

    def term(self, node: Expr) -> _Sum:
        if node.op == "int":
            return self.add((node.data, _ONE))
        if node.op == "count":
            literal = self.literals[node.args[0]]
            total = () if literal == -ALWAYS else self.atom(_Count(node.data if self.loose else "<=", literal))
            if node.data == "<=" or self.loose:
                return total
            here = self.all_of(literal, -START) if self.on_empty[literal] else literal
            return self.add((1, total), (-1, self.choice(here, _ONE, ())))
        if node.op == "guard":
            return self.choice(self.gate(Back(self.literals[node.args[0]], node.data)), _ONE, ())
        if node.op == "if":
            return self.choice(self.literals[node.args[0]], self.sums[node.args[1]], self.sums[node.args[2]])
        first, last = self.sums[node.args[0]], self.sums[node.args[-1]]
        match node.op:
            case "neg":
                return self.add((-1, first))
            case "*":
                return self.add((node.args[0].data, last))
            case "min":
                return self.choice(None, first, last)
            case "max":
                return self.add((-1, self.choice(None, self.add((-1, first)), self.add((-1, last)))))
        return self.add((1, first), (1 if node.op == "+" else -1, last))

    def at_least(self, goal: _Sum) -> int:
        """The literal for `goal >= 0`. Splits on one choice at a time; equal cases are shared."""
        pending: list[tuple[_Sum, tuple[int | None, int, _Sum, _Sum] | None]] = [(goal, None)]
        while pending:
            total, split = pending.pop()
            if total in self.tests:
                continue
            if len(self.tests) > MAX_CASES:
                raise AbacistError(
                    f"this program's comparisons come to more than {MAX_CASES:,} cases, which is the limit. Use fewer, "
                    "or put fewer conditionals, strict counts, min and max in each, since those split it."
                )
            if split:
                condition, sign, first, second = (split[0], split[1], self.tests[split[2]], self.tests[split[3]])
                if condition is None:  # x + min(a, b) >= 0 needs both cases, and x - min(a, b) >= 0 either
                    self.tests[total] = sign * self.all_of(sign * first, sign * second)
                else:
                    self.tests[total] = self.either(condition, first, second)
            elif split := self.split(total):
                pending += [(total, split), (split[2], None), (split[3], None)]
            else:
                self.tests[total] = self.threshold(total)
        return self.tests[goal]

    def split(self, total: _Sum) -> tuple[int | None, int, _Sum, _Sum] | None:
        """The outermost choice's condition and sign, and the sum in each of its two cases."""
        choices = [(atom, c, choice) for atom, c in total if isinstance(choice := self.atoms[atom], _Choice)]
        if not choices:
            return None
        _, coefficient, outer = choices[-1]
        alike = choices[-1:] if outer.condition is None else [x for x in choices if x[2][0] == outer.condition]
        rest = self.add((1, total), (-1, tuple((atom, c) for atom, c, _ in alike)))
        first = self.add((1, rest), *((c, choice.first) for _, c, choice in alike))
        second = self.add((1, rest), *((c, choice.second) for _, c, choice in alike))
        return outer.condition, 1 if coefficient > 0 else -1, first, second

    def threshold(self, total: _Sum) -> int:
        weights = [(counted, c) for atom, c in total if atom and isinstance(counted := self.atoms[atom], _Count)]
        constant = dict(total[:1]).get(0, 0)
        if all(c * (1 if constant >= 0 else -1) > 0 for _, c in weights):  # counts only push it further
            return ALWAYS if constant >= 0 else -ALWAYS
        # One gate serves all multiples of a test, and its negation: not (s >= 0) is -s - 1 >= 0.
        divisor, sign = gcd(*(c for _, c in weights)), 1 if weights[0][1] > 0 else -1
        constant = constant // divisor if sign > 0 else -(constant // divisor) - 1
        scaled = [(*counted, sign * c // divisor) for counted, c in weights]
        past = tuple((literal, c) for window, literal, c in scaled if window == "<=")
        return sign * self.gate(AtLeast(past, constant, tuple(summand for summand in scaled if summand[0] != "<=")))

    def either(self, condition: int, first: int, second: int) -> int:
        if first == second:
            return first
        sign = -1 if ALWAYS in (first, second) else 1  # a constant case then costs one gate, not two
        return -sign * self.all_of(-self.all_of(condition, sign * first), -self.all_of(-condition, sign * second))

    def all_of(self, first: int, second: int) -> int:
        if -ALWAYS in (first, second) or first == -second:
            return -ALWAYS
        if first in (ALWAYS, second):
            return second
        return first if second == ALWAYS else self.gate(AllOf((min(first, second), max(first, second))))

    def gate(self, gate: Gate) -> int:
        if gate not in self.gates:
            self.gates[gate] = index = len(self.gates) + 1
            counts = isinstance(gate, AtLeast | Back)
            self.depths[index] = counts + max((self.depths[abs(i)] for i in inputs(gate)), default=0)
            if isinstance(gate, AllOf):
                value = all(self.on_empty[literal] for literal in gate.literals)
            elif isinstance(gate, AtLeast):
                value = (
                    gate.constant + sum(c for window, i, c in gate.others if window == HERE and self.on_empty[i]) >= 0
                )
            elif isinstance(gate, Residue):
                value = gate.remainder == gate.modulus - 1  # the position is -1
            else:
                value = isinstance(gate, Letter) and gate.symbol is None
            self.on_empty[index], self.on_empty[-index] = value, not value
        return self.gates[gate]

    def choice(self, condition: int | None, first: _Sum, second: _Sum) -> _Sum:
        if condition is not None and condition < 0:
            condition, first, second = -condition, second, first
        if first == second or condition == ALWAYS:
            return first
        if self.loose and condition and len(gap := self.add((1, first), (-1, second))) == 1 and gap[0][0] == 0:
            return self.add((1, second), (gap[0][1], self.atom(_Count(HERE, condition))))
        return self.atom(_Choice(condition, first, second))

    def atom(self, value: _Count | _Choice) -> _Sum:
        if value not in self.atom_ids:
            self.atom_ids[value] = len(self.atoms)
            self.atoms.append(value)
        return ((self.atom_ids[value], 1),)

    def add(self, *scaled: tuple[int, Iterable[tuple[int, int]]]) -> _Sum:
        total: dict[int, int] = {}
        for factor, summands in scaled:
            for atom, coefficient in summands:
                total[atom] = total.get(atom, 0) + factor * coefficient
        self.summands += len(total)
        if self.summands > MAX_SUMMANDS:
            raise AbacistError(
                f"written out case by case, this program's sums have more than {MAX_SUMMANDS:,} summands, "
                "which is the limit. Put fewer different counts, conditionals, min and max in one sum."
            )
        return tuple(sorted(item for item in total.items() if item[1]))


_ONE: _Sum = ((0, 1),)
