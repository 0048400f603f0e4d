"""Rewrites a program into a smaller one with the same value at every position, and no greater depth.

One pass folds constants, collects sums, decides comparisons by the ranges of their terms, and merges thresholds on one
sum. Equal subformulas are one node already, and dead ones are not reached. Only short sums and lists are opened up, so
the time is linear.
"""

import math
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from abacist.logic import syntax
from abacist.logic.evaluator import Evaluator
from abacist.logic.program import Program
from abacist.logic.syntax import COMPARISONS, FALSE, TRUE, Expr, Formula, constant
from abacist.words import Alphabet, Words

SHORT = 12

_Weights = tuple[tuple[Expr, int], ...]
_Range = tuple[Any, Any]
"""Whole numbers, or infinite."""


class _Sum(NamedTuple):
    weights: _Weights
    constant: int


class _Test(NamedTuple):
    """low <= the sum <= high. The first weight is positive, and the weights have no common divisor."""

    weights: _Weights
    low: Any
    high: Any


def simplify(program: Program) -> Program:
    simplifier = _Simplifier()
    for node in program.nodes:
        simplifier.visit(node)
    used = set(program.nodes)
    named = [(name, simplifier.result(value)) for name, value in program.definitions if value in used]
    needed = set(syntax.walk([named[-1][1]]))
    if len(needed) > max(1_000, program.size):  # opening up many shared sums can cost more than it saves
        return program
    kept = [(name, value) for name, value in named[:-1] if value in needed and value.args]
    return Program((*kept, named[-1]), program.declared)


def alike(first: Expr, second: Expr) -> bool:
    """Whether two expressions simplify to one."""
    simplifier = _Simplifier()
    for node in syntax.walk([first, second]):
        simplifier.visit(node)
    return simplifier.result(first) is simplifier.result(second)


def join(op: str, parts: Iterable[Expr]) -> Formula:
    """The conjunction or disjunction of any number of formulas, without the constants that change nothing."""
    unit, decisive = (TRUE, FALSE) if op == "and" else (FALSE, TRUE)
    kept: list[Any] = [part for part in dict.fromkeys(parts) if part is not unit]
    joined: Formula = decisive if decisive in kept else reduce(lambda a, b: syntax.connect(op, a, b), kept or [unit])
    return joined


def on_empty(formula: Expr, alphabet: Alphabet, value: bool) -> Expr:
    """The formula, changed if need be to have this value on the empty word."""
    if Evaluator([formula], alphabet)(Words.from_flat(np.zeros(1, np.uint8)))[0][0] == value:
        return formula
    started = (
        syntax.count(TRUE) > 0 if alphabet.open or formula.depth else join("or", map(syntax.letter, alphabet.symbols))
    )
    return join("or", (formula, ~started)) if value else join("and", (formula, started))


def weighted(weights: Iterable[tuple[Expr, int]], offset: int = 0) -> syntax.Term:
    """A sum as one would write it: no zero terms, no factors of 1, and subtractions last."""
    total: Any = None
    summands = [(atom, c) for atom, c in weights if c] + [(constant(abs(offset)), offset // abs(offset or 1))] * bool(
        offset
    )
    for atom, c in sorted(summands, key=lambda summand: summand[1] < 0):
        factor = c if total is None else abs(c)
        part = atom if factor == 1 else syntax.minus(atom) if factor == -1 else syntax.combine("*", factor, atom)
        total = part if total is None else syntax.combine("+" if c > 0 else "-", total, part)
    term: syntax.Term = constant(0) if total is None else total
    return term


class _Simplifier:
    def __init__(self) -> None:
        self.formulas: dict[Expr, Expr] = {}
        self.sums: dict[Expr, _Sum] = {}
        """For each node of the given program, its simpler form."""
        self.ranges: dict[Expr, _Range] = {}
        """For each atom: a term that is not a short sum."""
        self.order: dict[Expr, int] = {}
        self.tests: dict[Expr, _Test] = {}
        self.opposite: dict[Expr, Expr] = {}
        self.joined: dict[tuple[str, frozenset[Expr]], Expr] = {}
        """Lists that differ only in their order become one node."""

    def visit(self, node: Expr) -> None:
        if isinstance(node, Formula):
            self.formulas[node] = self.formula(node, [self.formulas.get(arg, arg) for arg in node.args])
        else:
            self.sums[node] = self.term(node)

    def result(self, node: Expr) -> Expr:
        return self.formulas[node] if isinstance(node, Formula) else weighted(*self.sums[node])

    def formula(self, node: Expr, args: list[Expr]) -> Expr:
        if node.op in COMPARISONS:
            weights, offset = self.add([(1, args[0]), (-1, args[1])])
            low, high = {"<": (None, -1), "<=": (None, 0), ">": (1, None), ">=": (0, None)}.get(node.op, (0, 0))
            test = self.test(
                weights, -math.inf if low is None else low - offset, math.inf if high is None else high - offset
            )
            return self.negate(test) if node.op == "!=" else test
        if node.op in ("and", "or"):
            return self.connect(node.op, args)
        return self.negate(args[0]) if node.op == "not" else TRUE if node.op == "mod" and node.data[0] == 1 else node

    def negate(self, formula: Expr) -> Expr:
        if formula not in self.opposite:
            self.opposite[formula] = negation = self.negation(formula)
            self.opposite.setdefault(negation, formula)
        return self.opposite[formula]

    def negation(self, formula: Expr) -> Expr:
        if formula.op in ("bool", "not"):
            return formula.args[0] if formula.args else FALSE if formula.data else TRUE
        if (test := self.tests.get(formula)) and (test.low == -math.inf or test.high == math.inf):
            return self.test(
                test.weights, *((test.high + 1, math.inf) if test.high < math.inf else (-math.inf, test.low - 1))
            )
        return syntax.negate(formula)

    def connect(self, op: str, args: Sequence[Expr]) -> Expr:
        parts = list(dict.fromkeys(part for arg in args for part in _listed(op, arg)))
        other, last = "or" if op == "and" else "and", dict[_Weights, int]()
        for index, part in enumerate(parts):  # two thresholds on one sum become one
            if test := self.tests.get(part):
                earlier = self.tests.get(parts[last[test.weights]]) if test.weights in last else None
                if (
                    earlier
                    and earlier.weights == test.weights
                    and (op == "and" or max(test.low, earlier.low) <= min(test.high, earlier.high) + 1)
                ):
                    inner, outer = (max, min) if op == "and" else (min, max)
                    parts[index] = self.test(test.weights, inner(test.low, earlier.low), outer(test.high, earlier.high))
                    parts[last[test.weights]] = TRUE if op == "and" else FALSE
                last[test.weights] = index
        present, letters = set(parts), {part for part in parts if part.op == "letter"}
        if any(self.opposite.get(part) in present for part in parts) or (op == "and" and len(letters) > 1):
            return FALSE if op == "and" else TRUE
        kept = [part for part in parts if part.op != other or not present & set(_listed(other, part)) - {part}]
        return self.joined.setdefault((op, frozenset(kept)), join(op, kept))

    def test(self, weights: _Weights, low: Any, high: Any) -> Expr:
        if weights and (divisor := math.gcd(*(c for _, c in weights)) * (1 if weights[0][1] > 0 else -1)) != 1:
            low, high = (low, high) if divisor > 0 else (-high, -low)
            weights, size = tuple((atom, c // divisor) for atom, c in weights), abs(divisor)
            low, high = low if low == -math.inf else -(-low // size), high if high == math.inf else high // size
        least, most = self.range(weights)
        if max(low, least) > min(high, most):
            return FALSE
        low, high = -math.inf if low <= least else low, math.inf if high >= most else high
        if (low, high) == (-math.inf, math.inf):
            return TRUE
        if all(atom.op == "if" and atom.args[1:] == _BIT for atom, _ in weights):
            smallest = min(abs(c) for _, c in weights)
            for sign, bound, edge, far in ((1, low, most, high), (-1, -high, -least, -low)):  # is it all, or any?
                if far == math.inf and (bound > edge - smallest or bound <= edge - (most - least) + smallest):
                    literals = [atom.args[0] if c * sign > 0 else self.negate(atom.args[0]) for atom, c in weights]
                    return self.connect("and" if bound > edge - smallest else "or", literals)
        formula = _written(weights, max(low, least) if high == least else low, min(high, most) if low == most else high)
        self.tests.setdefault(formula, _Test(weights, low, high))
        return formula

    def term(self, node: Expr) -> _Sum:
        args = node.args
        match node.op:
            case "int":
                return _Sum((), node.data)
            case "+" | "-" | "neg" | "*":
                factors = {"+": (1, 1), "-": (1, -1), "neg": (-1,), "*": (0, args[0].data)}[node.op]
                total = self.add(zip(factors, args, strict=True))
                return total if len(total.weights) <= SHORT else self.atom(weighted(*total), self.bounds(total))
            case "count" | "guard" if self.formulas[args[0]] is FALSE:
                return _Sum((), 0)
            case "count":
                return self.atom(syntax.count(self.formulas[args[0]], node.data), (0, math.inf))
            case "guard":
                return self.atom(syntax.guarded(self.formulas[args[0]], node.data), (0, 1))
        first, second = (self.sums[arg] for arg in args[-2:])
        gap, bounds = self.add([(1, args[-2]), (-1, args[-1])]), [self.bounds(first), self.bounds(second)]
        if node.op == "if":
            if (condition := self.formulas[args[0]]).op == "bool" or first == second:
                return second if condition is FALSE else first
            if not (first.weights or second.weights):
                ((bit, _),), _ = self.atom(syntax.where(condition, *_BIT), (0, 1))
                return _Sum(((bit, gap.constant),), second.constant)
            return self.atom(syntax.where(*map(self.result, args)), (min(bounds)[0], max(high for _, high in bounds)))
        least, most = self.bounds(gap)
        if least >= 0 or most <= 0:
            return first if (least >= 0) == (node.op == "max") else second
        choose = min if node.op == "min" else max
        return self.atom(syntax.combine(node.op, *map(self.result, args)), list(map(choose, *bounds)))

    def add(self, scaled: Iterable[tuple[int, Expr]]) -> _Sum:
        weights, offset = dict[Expr, int](), 0
        for factor, term in scaled:
            offset += factor * self.sums[term].constant
            for atom, c in self.sums[term].weights:
                weights[atom] = weights.get(atom, 0) + factor * c
        return _Sum(
            tuple(sorted(((a, c) for a, c in weights.items() if c), key=lambda pair: self.order[pair[0]])), offset
        )

    def atom(self, term: Expr, bounds: Sequence[Any]) -> _Sum:
        self.order.setdefault(term, len(self.order))
        self.ranges[term] = bounds[0], bounds[1]
        return _Sum(((term, 1),), 0)

    def bounds(self, total: _Sum) -> _Range:
        low, high = (bound if abs(bound) == math.inf else bound + total.constant for bound in self.range(total.weights))
        return low, high

    def range(self, weights: _Weights) -> _Range:
        """No count of the past passes #true, so enough of that outweighs the others."""

        def lowest(sign: int) -> Any:
            spare, total = sign * dict(weights).get(_ALL, 0), 0
            for atom, c in weights:
                bound = self.ranges[atom][sign * c < 0]
                if abs(bound) == math.inf and not (atom.op == "count" and "<" in atom.data):
                    return -math.inf
                if abs(bound) != math.inf:
                    total += sign * c * bound
                elif atom is not _ALL:
                    spare += sign * c
            return total if spare >= 0 else -math.inf

        return lowest(1), -lowest(-1)


_BIT, _ALL = (constant(1), constant(0)), syntax.count(TRUE)


def _listed(op: str, formula: Expr) -> list[Expr]:
    """The parts of a short conjunction or disjunction. A long one stays whole."""
    parts, rest = list[Expr](), formula
    while rest.op == op and len(parts) < SHORT:
        parts.append(rest.args[1])
        rest = rest.args[0]
    return [formula] if rest.op == op else [rest, *reversed(parts)]


def _written(weights: _Weights, low: Any, high: Any) -> Formula:
    left, right = weighted((atom, c) for atom, c in weights if c > 0), [(atom, -c) for atom, c in weights if c < 0]
    if low == high:
        return syntax.compare("==", left, weighted(right, low))
    sides = [(">", 0) if low == 1 else (">=", low), ("<", 0) if high == -1 else ("<=", high)]
    return join("and", (syntax.compare(op, left, weighted(right, k)) for op, k in sides if abs(k) != math.inf))
