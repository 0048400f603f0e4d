"""Questions for z3: whether two programs of depth 1 agree, and the shortest word on which two things differ."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import z3

from abacist.logic.evaluator import Evaluator
from abacist.logic.regular.automaton import Automaton
from abacist.logic.syntax import COMPARISONS, Expr, walk
from abacist.words import Alphabet, Words

_OPERATIONS: dict[str, Callable[..., Any]] = {
    **COMPARISONS,
    **{"not": z3.Not, "and": z3.And, "or": z3.Or, "if": z3.If},
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "neg": operator.neg},
    "min": lambda a, b: z3.If(a < b, a, b),
    "max": lambda a, b: z3.If(a > b, a, b),
}


class GaveUp(Exception):
    """z3 used up its budget, which is counted in its own steps, so that results repeat."""


def depth_one(goal: Expr, alphabet: Alphabet, budget: int) -> list[tuple[int, int]] | None:
    """A shortest word, not empty, on which a formula of depth at most 1 holds, as runs: an id and how often it comes.

    Such a formula sees only the last letter and how often each came before, so this is Presburger arithmetic.
    """
    ids = range(1, alphabet.other)
    last, before, solver = z3.Int("last"), [z3.Int(f"n{i}") for i in ids], _solver(budget)

    def leaf(node: Expr) -> Any:
        if node.op == "letter":
            return last == alphabet.ids.get(node.data, 0)
        holding = [i for i in ids if Evaluator(node.args, _opened(alphabet, node))(Words.join([np.array([i])]))[0][1]]
        earlier = z3.Sum([z3.IntVal(0), *(before[i - 1] for i in holding if "<" in node.data)])
        return earlier + z3.If(z3.Or([last == i for i in holding if "=" in node.data]), 1, 0)

    solver.add(
        _encode(walk([goal]), lambda node, _: leaf(node))[goal], last >= 1, last <= len(ids), *(n >= 0 for n in before)
    )
    found, low = None, 0
    while _check(solver):  # halve the length until it is the least
        sizes = [solver.model().eval(n, True).as_long() for n in before]
        found = [*zip(ids, sizes, strict=True), (solver.model().eval(last, True).as_long(), 1)]
        while low < sum(sizes) and not _check(solver, z3.Sum(before) <= (low + sum(sizes) - 1) // 2):
            low = (low + sum(sizes) - 1) // 2 + 1
        solver.add(z3.Sum(before) <= (low + sum(sizes) - 1) // 2)
    return found


def shortest(
    sides: Sequence[Expr | Automaton], promise: Expr, alphabet: Alphabet, lengths: range, budget: int
) -> tuple[list[int] | None, int]:
    """The ids of a shortest word within `lengths` on which the sides differ, and the length that was covered."""
    nodes, solver = walk([promise, *(side for side in sides if isinstance(side, Expr))]), _solver(budget)
    letters: list[list[Any]] = []
    history: list[dict[Expr, Any]] = []
    states = {id(side): {0: z3.BoolVal(True)} for side in sides if isinstance(side, Automaton)}
    began = _spent(solver)

    def leaf(node: Expr, values: dict[Expr, Any]) -> Any:
        position = len(history)
        if node.op == "letter":
            return letters[-1][alphabet.ids[node.data] - 1] if node.data in alphabet.ids else z3.BoolVal(False)
        if node.op == "mod":
            return z3.BoolVal(position % node.data[0] == node.data[1])
        held = [earlier[node.args[0]] for earlier in (*history, values)]
        if node.op == "guard":
            return z3.If(held[position - node.data], 1, 0) if position >= node.data else z3.IntVal(0)
        if node.data == "<":
            return history[-1][node] + z3.If(held[-2], 1, 0) if history else z3.IntVal(0)
        return (history[-1][node] if history else 0) + z3.If(held[-1], 1, 0)

    def step(side: Automaton) -> Any:
        ways: dict[int, list[Any]] = {}
        for state, here in states[id(side)].items():
            for symbol, chosen in zip(alphabet.symbols, letters[-1], strict=True):
                ways.setdefault(side.moves[state][side.alphabet.ids[symbol] - 1], []).append(z3.And(here, chosen))
        states[id(side)] = {state: z3.Or(options) for state, options in ways.items()}
        return z3.Or([here for state, here in states[id(side)].items() if side.accepting[state]])

    for length in range(1, lengths.stop):
        letters.append([z3.Bool(f"x{length}_{i}") for i in range(len(alphabet.symbols))])
        solver.add(z3.PbEq([(chosen, 1) for chosen in letters[-1]], 1))
        history.append(values := _encode(nodes, leaf))
        first, second = (step(side) if isinstance(side, Automaton) else values[side] for side in sides)
        try:
            solver.set("rlimit", max(1, budget - _spent(solver) + began))
            if length in lengths and _check(solver, values[promise], first != second):
                return [
                    1 + [z3.is_true(solver.model().eval(x, True)) for x in row].index(True) for row in letters
                ], length
        except GaveUp:
            return None, length - 1
    return None, lengths.stop - 1


def _opened(alphabet: Alphabet, node: Expr) -> Alphabet:
    """With any symbols that a formula mentions and the words lack."""
    return Alphabet(tuple(dict.fromkeys([*alphabet.symbols, *(n.data for n in walk([node]) if n.op == "letter")])))


def _encode(nodes: list[Expr], leaf: Callable[[Expr, dict[Expr, Any]], Any]) -> dict[Expr, Any]:
    values: dict[Expr, Any] = {}
    for node in nodes:
        if node.op in _OPERATIONS:
            values[node] = _OPERATIONS[node.op](*(values[arg] for arg in node.args))
        else:
            values[node] = (
                {"int": z3.IntVal, "bool": z3.BoolVal}[node.op](node.data)
                if node.op in ("int", "bool")
                else leaf(node, values)
            )
    return values


def _solver(budget: int) -> Any:
    solver = z3.SimpleSolver()
    solver.set("rlimit", budget)
    return solver


def _spent(solver: Any) -> int:
    statistics = solver.statistics()
    return int(statistics.get_key_value("rlimit count")) if "rlimit count" in statistics.keys() else 0  # noqa: SIM118


def _check(solver: Any, *assumptions: Any) -> bool:
    outcome = solver.check(*assumptions)
    if outcome == z3.unknown:
        raise KeyboardInterrupt if "interrupt" in solver.reason_unknown() else GaveUp
    return bool(outcome == z3.sat)
