"""Proves that a program agrees with an automaton at every length, by finding an invariant of the two together.

Each sum of counts is tracked as an interval, and each formula as true, false or unknown. If the result is known and
right in every abstract state that can be reached, it is right on every word. The converse fails, as it must.
"""

import heapq
import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import Any

from abacist.logic.normal import HERE, AllOf, AtLeast, Back, Letter, Residue, normal_form
from abacist.logic.program import Program
from abacist.logic.regular.automaton import Automaton

_Interval = tuple[Any, Any]
_Truth = tuple[int, int]
"""The least and the greatest value of a formula: (0, 1) is unknown."""
_FALSE, _TRUE = (0, 0), (1, 1)
_Weights = Sequence[tuple[int, int]]


def prove(program: Program, automaton: Automaton, budget: int, matters: Sequence[bool] = (False, True)) -> bool:
    """Only states whose acceptance is in `matters` are checked. `budget` bounds the gates that are evaluated."""
    if program.looks_ahead:
        return False
    prover = _Prover(program, automaton, matters)
    return prover.explore(budget, joining=True) or prover.explore(budget // 10, joining=False)


class _Prover:
    def __init__(self, program: Program, automaton: Automaton, matters: Sequence[bool]) -> None:
        self.form, self.automaton, self.matters = normal_form(program, loose=True), automaton, matters
        self.period = math.lcm(*(gate.modulus for gate in self.form.gates.values() if isinstance(gate, Residue)))
        self.backs = [gate for gate in self.form.gates.values() if isinstance(gate, Back)]
        self.tests: dict[int, tuple[int, int, _Weights]] = {}
        """By gate: which sum of strict counts it has, that sum's factor, and the weights of formulas here."""
        sums: dict[tuple[tuple[int, int], ...], int] = {}
        marks: list[set[int]] = []
        for index, gate in self.form.gates.items():
            if isinstance(gate, AtLeast):
                before, here = (_collect(gate, windows) for windows in (("<", "<="), ("<=", HERE)))
                factor = math.gcd(*(c for _, c in before)) * (1 if before[0][1] > 0 else -1) if before else 1
                place = sums.setdefault(tuple((literal, c // factor) for literal, c in before), len(sums))
                marks += [{-1, 0, 1}] * (place == len(marks))
                reach = [sum(c for _, c in here if sign * c > 0) for sign in (1, -1)]
                marks[place] = marks[place] | {
                    (-gate.constant - r) // factor + d for r in (0, *reach) for d in (-1, 0, 1)
                }
                self.tests[index] = place, factor, here
        self.sums, self.marks = list(sums), [sorted(points) for points in marks]

    def explore(self, budget: int, joining: bool) -> bool:
        """Joining keeps one box of intervals for each state. Without it, boxes stay apart, which is more precise."""
        automaton, output = self.automaton, self.form.output
        if automaton.accepting[0] in self.matters and self.form.on_empty[output] != automaton.accepting[0]:
            return False
        start: Any = (0, 0, tuple(() for _ in self.backs), ())
        boxes, visits, pending, ticket = {start: ((0, 0),) * len(self.sums)}, dict[Any, int](), [(0, 0, start)], 0
        waiting = {start}
        while pending:
            waiting.remove(key := heapq.heappop(pending)[2])
            state, phase, history, _ = key
            for symbol, target in zip(automaton.alphabet.symbols, automaton.moves[state], strict=True):
                truth, accepts = self.evaluate(boxes[key], symbol, phase, history), automaton.accepting[target]
                budget -= len(truth) // 2 + sum(map(len, history))
                if budget < 0 or (accepts in self.matters and truth[output] != (accepts, accepts)):
                    return False
                box = tuple(
                    _plus(interval, weights, truth) for interval, weights in zip(boxes[key], self.sums, strict=True)
                )
                recent = tuple(
                    (*held, truth[b.literal])[-b.offset :] if b.offset else ()
                    for b, held in zip(self.backs, history, strict=True)
                )
                if not joining:
                    box = tuple(map(_clip, box, self.marks))
                following = target, (phase + 1) % self.period, recent, () if joining else box
                if (old := boxes.get(following)) is not None:
                    visits[following] = visits.get(following, 0) + 1
                    box = tuple(
                        _join(a, b, marks, visits[following] > 2)
                        for a, b, marks in zip(old, box, self.marks, strict=True)
                    )
                if box != old:
                    boxes[following], ticket = box, ticket + 1
                    if following not in waiting:
                        waiting.add(following)
                        heapq.heappush(pending, (ticket if old is None else 0, ticket, following))
        return True

    def evaluate(
        self, box: Sequence[_Interval], symbol: str, phase: int, history: Sequence[Sequence[_Truth]]
    ) -> dict[int, _Truth]:
        truth: dict[int, _Truth] = {}
        held = iter(history)
        for index, gate in self.form.gates.items():
            if isinstance(gate, AllOf):
                value = min((truth[literal] for literal in gate.literals), default=_TRUE)
            elif isinstance(gate, AtLeast):
                place, factor, here = self.tests[index]
                low, high = _plus(sorted(factor * bound for bound in box[place]), here, truth)
                value = int(low >= -gate.constant), int(high >= -gate.constant)
            elif isinstance(gate, Back):
                earlier = (*next(held), truth[gate.literal])
                value = earlier[0] if len(earlier) > gate.offset else _FALSE
            else:
                holds = gate.symbol == symbol if isinstance(gate, Letter) else phase % gate.modulus == gate.remainder
                value = _TRUE if holds else _FALSE
            truth[index], truth[-index] = value, (1 - value[1], 1 - value[0])
        return truth


def _collect(gate: AtLeast, windows: tuple[str, str]) -> list[tuple[int, int]]:
    weights: dict[int, int] = {}
    for window, literal, weight in gate.summands:
        weights[literal] = weights.get(literal, 0) + weight * (window in windows)
    return sorted((literal, weight) for literal, weight in weights.items() if weight)


def _plus(interval: Sequence[Any], weights: _Weights, truth: dict[int, _Truth]) -> _Interval:
    low, high = interval
    for literal, weight in weights:
        low, high = low + weight * truth[literal][weight < 0], high + weight * truth[literal][weight > 0]
    return low, high


def _clip(interval: _Interval, marks: list[int]) -> _Interval:
    """Past the outermost threshold, all values are alike."""
    low, high = interval
    return -math.inf if low <= marks[0] else min(low, marks[-1]), math.inf if high >= marks[-1] else max(high, marks[0])


def _join(old: _Interval, new: _Interval, marks: list[int], widen: bool) -> _Interval:
    """A bound that keeps moving jumps to the next threshold, so that the search ends."""
    low, high = min(old[0], new[0]), max(old[1], new[1])
    if widen and low < old[0]:
        low = (-math.inf, *marks)[bisect_right(marks, low)]
    if widen and high > old[1]:
        high = (*marks, math.inf)[bisect_left(marks, high)]
    return low, high
