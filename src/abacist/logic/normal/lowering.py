"""Turns each formula of a program into a literal, and each term into a linear sum.

A sum is over *atoms*: the constant 1, counts, and *choices* between two sums. A choice is a conditional or a minimum,
and every term that is not linear can be written with those:

    max(a, b)     -min(-a, -b)
    #<F           #F - (1 if F else 0)
    #[predN] F    1 if Back(F, N) else 0

Each comparison is made of tests `sum >= 0`. A sum without choices gives one threshold gate. Otherwise the test is split
on a choice, until none is left:

    x + k * (a if F else b) >= 0    x + k*a >= 0 where F holds, and x + k*b >= 0 elsewhere
    x + k * min(a, b) >= 0          both of those tests if k > 0, and either of them if k < 0

For example, `min(#"a", #"b") >= 1` becomes the conjunction of `#"a" - 1 >= 0` and `#"b" - 1 >= 0`.

Each split can double the number of cases, so equal cases are shared and their number has a limit. The loose form avoids
some splits: it keeps `#<F` as a count, and takes `1 if F else 0` as a count over the window HERE.
"""

from math import gcd
from typing import NamedTuple, cast

from abacist.errors import AbacistError
from abacist.logic.normal.gate_table import GateTable
from abacist.logic.normal.gate_types import ALWAYS, HERE, NEVER, START, AtLeast, Back, Letter, Residue, Summand, Weight
from abacist.logic.syntax import COMPARISONS, Expr, Formula

MAX_CASES = 100_000
MAX_SUMMANDS = 3_000_000

_Sum = tuple[tuple[int, int], ...]
"""A sparse vector: pairs of an atom's number and its coefficient, in order of the atoms, and without zeros."""

_UNIT = 0
"""The number of the atom that is the constant 1."""
_ZERO: _Sum = ()
_ONE: _Sum = ((_UNIT, 1),)


class _Count(NamedTuple):
    window: str
    literal: int


class _Choice(NamedTuple):
    """`first if condition else second`, or their minimum if there is no condition."""

    condition: int | None
    first: _Sum
    second: _Sum


class _Split(NamedTuple):
    """A sum in each of the two cases of one of its choices."""

    condition: int | None
    coefficient: int
    """That of the choice in the sum."""
    first: _Sum
    second: _Sum


class Lowering:
    def __init__(self, loose: bool) -> None:
        self.loose = loose
        self.gates = GateTable()
        self.literals: dict[Expr, int] = {}
        """For each formula so far."""
        self.sums: dict[Expr, _Sum] = {}
        """For each term so far."""
        self.atoms: list[_Count | _Choice] = [_Count(HERE, ALWAYS)]  # this first one is the constant 1
        self.atom_numbers: dict[_Count | _Choice, int] = {}
        self.tests: dict[_Sum, int] = {}
        """For each sum so far, the literal of `sum >= 0`."""
        self.summands_made = 0

    def lower(self, node: Expr) -> None:
        """The node's arguments must have been lowered already."""
        if isinstance(node, Formula):
            self.literals[node] = self.formula(node)
        else:
            self.sums[node] = self.term(node)

    # Formulas

    def formula(self, node: Expr) -> int:
        if node.op in COMPARISONS:
            left, right = node.args
            return self.comparison(node.op, self.sums[left], self.sums[right])
        args = [self.literals[arg] for arg in node.args]
        match node.op:
            case "bool":
                return ALWAYS if node.data else NEVER
            case "letter":
                return self.gates.add(Letter(node.data))
            case "mod":
                return self.gates.add(Residue(*node.data))
            case "not":
                return -args[0]
            case "and":
                return self.gates.both(*args)
        return self.gates.either(*args)

    def comparison(self, op: str, left: _Sum, right: _Sum) -> int:
        def ahead_by(margin: int) -> int:
            return self.nonnegative(self.add((1, left), (-1, right), (-margin, _ONE)))

        match op:
            case ">=":
                return ahead_by(0)
            case "<":
                return -ahead_by(0)
            case ">":
                return ahead_by(1)
            case "<=":
                return -ahead_by(1)
        equal = self.gates.both(ahead_by(0), -ahead_by(1))
        return equal if op == "==" else -equal

    # Terms

    def term(self, node: Expr) -> _Sum:
        match node.op:
            case "int":
                return self.add((node.data, _ONE))
            case "count":
                return self.count(self.literals[node.args[0]], window=node.data)
            case "guard":
                held = self.gates.add(Back(self.literals[node.args[0]], offset=node.data))
                return self.conditional(held, _ONE, _ZERO)
            case "if":
                condition, then, otherwise = node.args
                return self.conditional(self.literals[condition], self.sums[then], self.sums[otherwise])
            case "neg":
                return self.negative(self.sums[node.args[0]])
            case "*":
                factor, term = node.args
                return self.add((factor.data, self.sums[term]))
        left = self.sums[node.args[0]]
        right = self.sums[node.args[1]]
        match node.op:
            case "+":
                return self.add((1, left), (1, right))
            case "-":
                return self.add((1, left), (-1, right))
            case "min":
                return self.minimum(left, right)
        return self.negative(self.minimum(self.negative(left), self.negative(right)))

    def count(self, literal: int, window: str) -> _Sum:
        total = _ZERO if literal == NEVER else self.atom(_Count(window if self.loose else "<=", literal))
        if self.loose or window == "<=":
            return total
        # `#<F` takes the current position away again, except at the start of the word, which `#F` never counts.
        counted_here = self.gates.both(literal, -START) if self.gates.on_empty[literal] else literal
        return self.add((1, total), (-1, self.conditional(counted_here, _ONE, _ZERO)))

    def conditional(self, condition: int, then: _Sum, otherwise: _Sum) -> _Sum:
        if condition < 0:
            return self.conditional(-condition, otherwise, then)
        if then == otherwise or condition == ALWAYS:
            return then
        if self.loose:
            gap = dict(self.add((1, then), (-1, otherwise)))
            if gap.keys() == {_UNIT}:  # the branches differ by a constant
                return self.add((1, otherwise), (gap[_UNIT], self.atom(_Count(HERE, condition))))
        return self.atom(_Choice(condition, then, otherwise))

    def minimum(self, first: _Sum, second: _Sum) -> _Sum:
        return first if first == second else self.atom(_Choice(None, first, second))

    # Tests of a sum against 0

    def nonnegative(self, goal: _Sum) -> int:
        """The literal for `goal >= 0`. Choices can nest deeply, so the cases wait on a stack."""
        pending: list[tuple[_Sum, _Split | None]] = [(goal, None)]
        while pending:
            total, split = pending.pop()
            if total in self.tests:
                continue
            if len(self.tests) > MAX_CASES:
                raise AbacistError(
                    f"this program's comparisons come to more than {MAX_CASES:,} cases, which is the limit. Use fewer, "
                    "or put fewer conditionals, strict counts, min and max in each, since those split it."
                )
            if split:  # both of its cases are done
                self.tests[total] = self.join_cases(split)
            elif split := self.split(total):
                pending += [(total, split), (split.first, None), (split.second, None)]
            else:
                self.tests[total] = self.threshold(total)
        return self.tests[goal]

    def split(self, total: _Sum) -> _Split | None:
        """The two cases of one of the sum's choices, or None if it has no choice.

        It takes the newest choice. A choice is made after those in its branches, so no other can bring this one back.
        All conditionals on the same literal are split together.
        """
        coefficients = dict(total)
        choices = {atom: choice for atom in coefficients if isinstance(choice := self.atoms[atom], _Choice)}
        if not choices:
            return None
        newest = max(choices)
        condition = choices[newest].condition
        chosen = [newest] if condition is None else [atom for atom in choices if choices[atom].condition == condition]
        rest = self.add((1, total), (-1, tuple([(atom, coefficients[atom]) for atom in chosen])))
        first = self.add((1, rest), *[(coefficients[atom], choices[atom].first) for atom in chosen])
        second = self.add((1, rest), *[(coefficients[atom], choices[atom].second) for atom in chosen])
        return _Split(condition, coefficients[newest], first, second)

    def join_cases(self, split: _Split) -> int:
        first = self.tests[split.first]
        second = self.tests[split.second]
        if split.condition is not None:
            return self.gates.if_else(split.condition, first, second)
        return self.gates.both(first, second) if split.coefficient > 0 else self.gates.either(first, second)

    def threshold(self, total: _Sum) -> int:
        """The literal for `total >= 0`, where the sum has no choices left."""
        weights = dict(total)
        constant = weights.pop(_UNIT, 0)
        # Counts are never negative.
        if constant >= 0 and min(weights.values(), default=0) >= 0:
            return ALWAYS
        if constant < 0 and max(weights.values(), default=0) <= 0:
            return NEVER
        # One gate serves all multiples of a test: its weights have no common divisor, and the first is positive.
        divisor = gcd(*weights.values())
        constant //= divisor  # counts are whole, so 2x - 3 >= 0 is x - 2 >= 0
        if next(iter(weights.values())) > 0:
            return self.threshold_gate(weights, divisor, constant)
        return -self.threshold_gate(weights, -divisor, -constant - 1)  # s >= 0 is the negation of -s - 1 >= 0

    def threshold_gate(self, weights: dict[int, int], divisor: int, constant: int) -> int:
        past = []
        others = []
        for atom, weight in weights.items():
            window, literal = cast(_Count, self.atoms[atom])
            if window == "<=":
                past.append(Weight(literal, weight // divisor))
            else:
                others.append(Summand(window, literal, weight // divisor))
        return self.gates.add(AtLeast(tuple(past), constant, tuple(others)))

    # Sums

    def atom(self, value: _Count | _Choice) -> _Sum:
        if value not in self.atom_numbers:
            self.atom_numbers[value] = len(self.atoms)
            self.atoms.append(value)
        return ((self.atom_numbers[value], 1),)

    def negative(self, total: _Sum) -> _Sum:
        return self.add((-1, total))

    def add(self, *multiples: tuple[int, _Sum]) -> _Sum:
        """A linear combination of sums, each given with its factor."""
        total: dict[int, int] = {}
        for factor, summands in multiples:
            for atom, coefficient in summands:
                total[atom] = total.get(atom, 0) + factor * coefficient
        self.summands_made += len(total)
        if self.summands_made > MAX_SUMMANDS:
            raise AbacistError(
                f"written out case by case, this program's sums have more than {MAX_SUMMANDS:,} summands, "
                "which is the limit. Put fewer different counts, conditionals, min and max in one sum."
            )
        return tuple(sorted([(atom, coefficient) for atom, coefficient in total.items() if coefficient]))
