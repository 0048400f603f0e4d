"""Questions for z3: whether two programs of depth 1 agree, and the shortest word on which two things differ."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import z3

from abacist.logic.evaluator import Evaluator
from abacist.logic.regular.automaton import Automaton
from abacist.logic.syntax import COMPARISONS, Expr, walk
from abacist.words import Alphabet, Array, Words

Z3 = Any
"""An expression or a solver of z3, which has no type annotations."""
Values = dict[Expr, Z3]

_OPERATIONS: dict[str, Callable[..., Z3]] = {
    **COMPARISONS,
    "not": z3.Not,
    "and": z3.And,
    "or": z3.Or,
    "if": z3.If,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "neg": operator.neg,
    "min": lambda a, b: z3.If(a < b, a, b),
    "max": lambda a, b: z3.If(a > b, a, b),
}


class GaveUp(Exception):
    """z3 used up its budget, which is counted in its own steps, so that results repeat."""


class Run(NamedTuple):
    symbol: int
    length: int


def depth_one(goal: Expr, alphabet: Alphabet, budget: int) -> list[Run] | None:
    """A shortest word, not empty, on which a formula of depth at most 1 holds.

    Such a formula sees only the last letter and how often each came before, so this is Presburger arithmetic.
    """
    ids = range(1, alphabet.other)
    last = z3.Int("last")
    before = {symbol: z3.Int(f"n{symbol}") for symbol in ids}

    def leaf(node: Expr, _: Values) -> Z3:
        if node.op == "letter":
            return last == alphabet.ids.get(node.data, 0)
        counted = _symbols_where(node.args[0], alphabet)
        earlier = [before[symbol] for symbol in counted] if "<" in node.data else []
        here = [last == symbol for symbol in counted] if "=" in node.data else []
        return z3.Sum([z3.IntVal(0), *earlier]) + z3.If(z3.Or(here), 1, 0)

    solver = _solver(budget)
    solver.add(_encode(walk([goal]), leaf)[goal], last >= 1, last <= len(ids), *(n >= 0 for n in before.values()))

    def word_of_model() -> list[Run]:
        model = solver.model()
        runs = [Run(symbol, model.eval(count, True).as_long()) for symbol, count in before.items()]
        return [*runs, Run(model.eval(last, True).as_long(), 1)]

    if not _check(solver):
        return None
    # Bisect on the length. No word with fewer than `low` letters before its last one will do.
    best = word_of_model()
    low = 0
    while low < (high := sum(run.length for run in best) - 1):
        middle = (low + high - 1) // 2
        if _check(solver, z3.Sum(list(before.values())) <= middle):
            best = word_of_model()
        else:
            low = middle + 1
    return best


def _symbols_where(formula: Expr, alphabet: Alphabet) -> list[int]:
    """The ids of the symbols on which a formula without counts holds."""
    mentioned = [node.data for node in walk([formula]) if node.op == "letter"]
    widened = Alphabet(tuple(dict.fromkeys([*alphabet.symbols, *mentioned])))
    (holds,) = Evaluator([formula], widened)(Words.join([np.arange(1, alphabet.other)]))
    return [symbol for symbol in range(1, alphabet.other) if holds[symbol]]


def shortest(
    sides: Sequence[Expr | Automaton], promise: Expr, alphabet: Alphabet, longest: int, budget: int
) -> tuple[Array | None, int]:
    """A shortest word, not empty, on which the sides differ, and the length up to which there is shown to be none."""
    solver = _solver(budget)
    spent_before = _spent(solver)
    word = _UnknownWord(alphabet, walk([promise, *(side for side in sides if isinstance(side, Expr))]))
    runs = [_UnknownRun(side) if isinstance(side, Automaton) else side for side in sides]
    for length in range(1, longest + 1):
        solver.add(word.add_position())
        values = word.values[-1]
        first, second = (values[run] if isinstance(run, Expr) else run.read(word.letters[-1]) for run in runs)
        solver.set("rlimit", max(1, budget - (_spent(solver) - spent_before)))
        try:
            if _check(solver, values[promise], first != second):
                return word.read(solver.model()), length - 1
        except GaveUp:
            return None, length - 1
    return None, longest


class _UnknownWord:
    """A Boolean for each symbol at each position, and the value there of each node of a program."""

    def __init__(self, alphabet: Alphabet, nodes: list[Expr]) -> None:
        self.alphabet = alphabet
        self.nodes = nodes
        self.letters: list[list[Z3]] = []
        self.values: list[Values] = []

    def add_position(self) -> Z3:
        """Gives the constraint that it holds exactly one symbol."""
        position = len(self.letters)
        self.letters.append([z3.Bool(f"x{position}_{i}") for i in range(len(self.alphabet.symbols))])
        self.values.append(_encode(self.nodes, self.leaf))
        return z3.PbEq([(chosen, 1) for chosen in self.letters[-1]], 1)

    def leaf(self, node: Expr, here: Values) -> Z3:
        position = len(self.values)
        if node.op == "letter":
            known = node.data in self.alphabet.ids
            return self.letters[-1][self.alphabet.ids[node.data] - 1] if known else z3.BoolVal(False)
        if node.op == "mod":
            modulus, remainder = node.data
            return z3.BoolVal(position % modulus == remainder)

        def bit(back: int) -> Z3:
            """1 if the counted formula held this many positions ago."""
            if back > position:
                return z3.IntVal(0)
            return z3.If((self.values[-back] if back else here)[node.args[0]], 1, 0)

        if node.op == "guard":
            return bit(node.data)
        so_far = self.values[-1][node] if position else 0
        return so_far + bit(1 if node.data == "<" else 0)

    def read(self, model: Z3) -> Array:
        return np.array([1 + [z3.is_true(model.eval(x, True)) for x in row].index(True) for row in self.letters])


class _UnknownRun:
    """For each state of an automaton, the condition that the unknown word leads there."""

    def __init__(self, automaton: Automaton) -> None:
        self.automaton = automaton
        self.conditions: dict[int, Z3] = {0: z3.BoolVal(True)}

    def read(self, letters: list[Z3]) -> Z3:
        """Go one position on, and give the condition that the word is accepted."""
        ways: dict[int, list[Z3]] = {}
        for state, condition in self.conditions.items():
            for target, chosen in zip(self.automaton.moves[state], letters, strict=True):
                ways.setdefault(target, []).append(z3.And(condition, chosen))
        self.conditions = {state: z3.Or(options) for state, options in ways.items()}
        return z3.Or([condition for state, condition in self.conditions.items() if self.automaton.accepting[state]])


def _encode(nodes: list[Expr], leaf: Callable[[Expr, Values], Z3]) -> Values:
    """`leaf` encodes the nodes that look at the word: letters, position tests, counts and guards."""
    values: Values = {}
    for node in nodes:
        if node.op in _OPERATIONS:
            values[node] = _OPERATIONS[node.op](*(values[arg] for arg in node.args))
        elif node.op == "int":
            values[node] = z3.IntVal(node.data)
        elif node.op == "bool":
            values[node] = z3.BoolVal(node.data)
        else:
            values[node] = leaf(node, values)
    return values


def _solver(budget: int) -> Z3:
    solver = z3.SimpleSolver()
    solver.set("rlimit", budget)
    return solver


def _spent(solver: Z3) -> int:
    statistics = solver.statistics()
    return int(statistics.get_key_value("rlimit count")) if "rlimit count" in statistics.keys() else 0  # noqa: SIM118


def _check(solver: Z3, *assumptions: Z3) -> bool:
    outcome = solver.check(*assumptions)
    if outcome == z3.unknown:
        raise KeyboardInterrupt if "interrupt" in solver.reason_unknown() else GaveUp
    return bool(outcome == z3.sat)
