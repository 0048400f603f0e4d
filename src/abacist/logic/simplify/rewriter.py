"""Rewrites a program into a smaller one with the same value at every position, and no greater depth.

One pass visits each node after its arguments.

- A term becomes a linear sum of atoms: counts, guards, conditionals, minima and maxima. Each atom has a known range.
- A comparison becomes a test that such a sum lies in an interval. The ranges may decide it. If the sum only adds up
  indicators `1 if F else 0`, the test may be the conjunction or the disjunction of their formulas.
- In a conjunction or a disjunction, tests on one sum merge, contradictions become constants, and absorbed parts go.

Equal subformulas are one node already, and dead ones are not reached. Only short sums and lists are opened up, so the
time is linear.
"""

from collections.abc import Sequence
from math import inf

from abacist.logic import syntax
from abacist.logic.program import Program
from abacist.logic.simplify.phrasing import ABSORBING, NEUTRAL, in_interval, join, weighted
from abacist.logic.simplify.ranges import Atoms, Interval, RangeTest, Sum, Weights
from abacist.logic.syntax import FALSE, TRUE, Expr, Formula, constant

_SHORT = 12
"""The most atoms in a sum, or connectives in a list, that is opened up where it is used."""
_SMALL_PROGRAM = 1_000
"""Up to this many nodes, the rewritten program is taken even if it has grown."""

_DIFFERENCES = {
    "<": Interval(-inf, -1),
    "<=": Interval(-inf, 0),
    ">": Interval(1, inf),
    ">=": Interval(0, inf),
    "==": Interval(0, 0),
}
"""Where `left - right` lies when each comparison holds."""
_EVERYTHING = Interval(-inf, inf)
_DUAL = {"and": "or", "or": "and"}
_INDICATOR_BRANCHES = (constant(1), constant(0))


def simplify(program: Program) -> Program:
    """The simpler program. It keeps the names of the values that it still needs."""
    rewriter = _Rewriter(program.nodes)
    used = set(program.nodes)
    *steps, (result_name, result) = [
        (name, rewriter.rewritten(value)) for name, value in program.definitions if value in used
    ]
    needed = set(syntax.walk([result]))
    if len(needed) > max(_SMALL_PROGRAM, program.size):  # opening up many shared sums can cost more than it saves
        return program
    kept = [(name, value) for name, value in steps if value in needed and value.args]
    return Program((*kept, (result_name, result)), program.declared)


def alike(first: Expr, second: Expr) -> bool:
    """Whether two expressions simplify to one."""
    rewriter = _Rewriter(syntax.walk([first, second]))
    return rewriter.rewritten(first) is rewriter.rewritten(second)


class _Rewriter:
    def __init__(self, nodes: Sequence[Expr]) -> None:
        """Rewrites these nodes, of which each comes after its arguments."""
        self.formulas: dict[Expr, Expr] = {}
        """For each given formula, its simpler form."""
        self.sums: dict[Expr, Sum] = {}
        """For each given term, its simpler form."""
        self.atoms = Atoms()
        self.tests: dict[Expr, RangeTest] = {}
        """For each new formula that compares a sum, what it says."""
        self.negations: dict[Expr, Expr] = {}
        self.lists: dict[tuple[str, frozenset[Expr]], Expr] = {}
        """By connective and parts, so that lists which differ only in their order become one node."""
        for node in nodes:
            if isinstance(node, Formula):
                self.formulas[node] = self.formula(node)
            else:
                self.sums[node] = self.term(node)

    def rewritten(self, node: Expr) -> Expr:
        return self.formulas[node] if isinstance(node, Formula) else weighted(*self.sums[node])

    def formula(self, node: Expr) -> Expr:
        match node.op:
            case "and" | "or":
                return self.connect(node.op, [self.formulas[arg] for arg in node.args])
            case "not":
                return self.negate(self.formulas[node.args[0]])
            case "!=":
                return self.negate(self.compare("==", *node.args))
            case "<" | "<=" | ">" | ">=" | "==":
                return self.compare(node.op, *node.args)
            case "mod":
                modulus, _ = node.data
                return TRUE if modulus == 1 else node
        return node

    # Negations

    def negate(self, formula: Expr) -> Expr:
        if formula not in self.negations:
            negation = self.new_negation(formula)
            self.negations[formula] = negation
            self.negations.setdefault(negation, formula)
        return self.negations[formula]

    def new_negation(self, formula: Expr) -> Expr:
        if formula.op == "bool":
            return FALSE if formula is TRUE else TRUE
        if formula.op == "not":
            return formula.args[0]
        if test := self.tests.get(formula):
            low, high = test.interval
            if low == -inf:
                return self.test(test.weights, Interval(high + 1, inf))
            if high == inf:
                return self.test(test.weights, Interval(-inf, low - 1))
        return syntax.negate(formula)

    # Conjunctions and disjunctions

    def connect(self, op: str, args: Sequence[Expr]) -> Expr:
        distinct = dict.fromkeys([part for arg in args for part in _parts(op, arg)])
        parts = self.merge_tests(op, list(distinct))
        present = set(parts)
        if any(self.negations.get(part) in present for part in parts):
            return ABSORBING[op]
        if op == "and" and len([part for part in present if part.op == "letter"]) > 1:  # a position has one letter
            return FALSE
        # Absorption: F && (F || G) is F, and so is F || (F && G).
        dual = _DUAL[op]
        kept = [part for part in parts if part.op != dual or present.isdisjoint(set(_parts(dual, part)) - {part})]
        return self.lists.setdefault((op, frozenset(kept)), join(op, kept))

    def merge_tests(self, op: str, parts: list[Expr]) -> list[Expr]:
        """Two tests on one sum become one, in the place of the later."""
        merged = list(parts)
        last_place: dict[Weights, int] = {}
        for place, part in enumerate(parts):
            test = self.tests.get(part)
            if test is None:
                continue
            earlier_place = last_place.get(test.weights)
            last_place[test.weights] = place
            if earlier_place is None:
                continue
            earlier = self.tests.get(merged[earlier_place])
            if earlier is None or earlier.weights != test.weights:  # a merge has turned it into something else
                continue
            if op == "and":
                interval = test.interval.intersection(earlier.interval)
            elif test.interval.touches(earlier.interval):
                interval = test.interval.hull(earlier.interval)
            else:
                continue
            merged[place] = self.test(test.weights, interval)
            merged[earlier_place] = NEUTRAL[op]
        return merged

    # Comparisons

    def compare(self, op: str, left: Expr, right: Expr) -> Expr:
        difference = self.difference(left, right)
        return self.test(difference.weights, _DIFFERENCES[op].shifted(-difference.constant))

    def test(self, weights: Weights, interval: Interval) -> Expr:
        """The simplest formula for: the weighted sum lies in the interval."""
        weights, interval = RangeTest(weights, interval).in_lowest_terms()
        possible = self.atoms.range_of(weights)
        if not interval.overlaps(possible):
            return FALSE
        # An end that the sum cannot pass says nothing.
        low = -inf if interval.low <= possible.low else interval.low
        high = inf if interval.high >= possible.high else interval.high
        interval = Interval(low, high)
        if interval == _EVERYTHING:
            return TRUE
        if all(_is_indicator(atom) for atom, _ in weights):
            listed = self.all_or_any(weights, interval, possible)
            if listed is not None:
                return listed
        # Where one value is left, the test reads better as an equation: #F == 0, and not #F <= 0.
        if high == possible.low:
            low = high
        elif low == possible.high:
            high = low
        formula = in_interval(weights, Interval(low, high))
        self.tests.setdefault(formula, RangeTest(weights, interval))
        return formula

    def all_or_any(self, weights: Weights, interval: Interval, possible: Interval) -> Expr | None:
        """A test on a sum of indicators as a conjunction or a disjunction, if it is one."""
        if interval.low == -inf:  # turn `sum <= k` into `-sum >= -k`
            weights = tuple([(atom, -coefficient) for atom, coefficient in weights])
            interval = interval.negated()
            possible = possible.negated()
        if interval.high != inf:
            return None
        # An indicator is favourable when it has the value that makes the sum larger.
        smallest_step = min(abs(coefficient) for _, coefficient in weights)
        if interval.low > possible.high - smallest_step:
            op = "and"  # one unfavourable indicator is too many
        elif interval.low <= possible.low + smallest_step:
            op = "or"  # one favourable indicator is enough
        else:
            return None
        favourable = [atom.args[0] if coefficient > 0 else self.negate(atom.args[0]) for atom, coefficient in weights]
        return self.connect(op, favourable)

    # Terms

    def term(self, node: Expr) -> Sum:
        match node.op:
            case "int":
                return Sum((), node.data)
            case "count" | "guard":
                return self.count(node)
            case "if":
                return self.conditional(*node.args)
            case "min" | "max":
                return self.extreme(node.op, *node.args)
        total = self.linear(node)
        if len(total.weights) <= _SHORT:
            return total
        return self.atoms.atom(weighted(*total), self.atoms.range_of_sum(total))

    def linear(self, node: Expr) -> Sum:
        sums = [self.sums[arg] for arg in node.args]
        match node.op:
            case "+":
                return self.atoms.add((1, sums[0]), (1, sums[1]))
            case "-":
                return self.difference(*node.args)
            case "neg":
                return self.atoms.add((-1, sums[0]))
        factor, term = sums
        return self.atoms.add((factor.constant, term))

    def difference(self, left: Expr, right: Expr) -> Sum:
        return self.atoms.add((1, self.sums[left]), (-1, self.sums[right]))

    def count(self, node: Expr) -> Sum:
        counted = self.formulas[node.args[0]]
        if counted is FALSE:
            return Sum((), 0)
        if node.op == "guard":
            return self.atoms.atom(syntax.guarded(counted, node.data), Interval(0, 1))
        return self.atoms.atom(syntax.count(counted, node.data), Interval(0, inf))

    def conditional(self, condition: Expr, then: Expr, otherwise: Expr) -> Sum:
        holds = self.formulas[condition]
        first = self.sums[then]
        second = self.sums[otherwise]
        if holds is FALSE:
            return second
        if holds is TRUE or first == second:
            return first
        if not first.weights and not second.weights:  # a choice of two constants is linear in an indicator
            indicator = self.atoms.atom(syntax.where(holds, *_INDICATOR_BRANCHES), Interval(0, 1))
            return self.atoms.add((first.constant - second.constant, indicator), (1, second))
        values = self.atoms.range_of_sum(first).hull(self.atoms.range_of_sum(second))
        return self.atoms.atom(syntax.where(holds, weighted(*first), weighted(*second)), values)

    def extreme(self, op: str, left: Expr, right: Expr) -> Sum:
        first = self.sums[left]
        second = self.sums[right]
        gap = self.atoms.range_of_sum(self.difference(left, right))
        if gap.low >= 0:
            return first if op == "max" else second
        if gap.high <= 0:
            return second if op == "max" else first
        choose = max if op == "max" else min
        lows, highs = zip(self.atoms.range_of_sum(first), self.atoms.range_of_sum(second), strict=True)
        term = syntax.combine(op, weighted(*first), weighted(*second))
        return self.atoms.atom(term, Interval(choose(lows), choose(highs)))


def _is_indicator(term: Expr) -> bool:
    """Whether the term is `1 if F else 0`."""
    return term.op == "if" and term.args[1:] == _INDICATOR_BRANCHES


def _parts(op: str, formula: Expr) -> list[Expr]:
    """The parts of a short conjunction or disjunction. A long one stays whole."""
    parts: list[Expr] = []
    rest = formula
    while rest.op == op and len(parts) < _SHORT:
        rest, last = rest.args
        parts.append(last)
    return [formula] if rest.op == op else [rest, *reversed(parts)]
