"""Proves that a program agrees with an automaton at every length, by finding an invariant of the two together.

This is abstract interpretation. Each sum of counts that the program compares is tracked as an interval, and each
formula as true, false or unknown. Starting from the empty word, we read every symbol in every abstract state that can
be reached, until the intervals stop growing. If the result is known and right each time, it is right on every word.
The converse fails, as it must, since the question is undecidable.
"""

import heapq
import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from abacist.logic.normal import HERE, AllOf, AtLeast, Back, Gate, Letter, NormalForm, Residue, inputs, normal_form
from abacist.logic.program import Program
from abacist.logic.regular.automaton import Automaton
from abacist.logic.regular.state_graphs import components

EXACT_JOINS = 2
"""How often a state's intervals are joined exactly, before they are widened."""

_Interval = tuple[float, float]
"""The least and the greatest value: whole numbers, or infinite."""
_Box = tuple[_Interval, ...]
"""An interval for each sum."""
_Truth = tuple[int, int]
"""The least and the greatest value of a formula."""
_FALSE, _UNKNOWN, _TRUE = (0, 0), (0, 1), (1, 1)
_NEGATION = {_FALSE: _TRUE, _UNKNOWN: _UNKNOWN, _TRUE: _FALSE}
_Weights = tuple[tuple[int, int], ...]
"""Pairs of a literal and its weight."""


class _Threshold(NamedTuple):
    """A comparison, as: factor * (a sum of counts of earlier positions) + (weighted literals here) >= bound."""

    sum_index: int
    factor: int
    here: _Weights
    bound: int


class _Place(NamedTuple):
    """What is known exactly about a prefix. The search keeps one box for each place."""

    state: int
    phase: int
    """The length, modulo the period of the program's position tests."""
    history: tuple[tuple[_Truth, ...], ...]
    """For each guard, the latest values of the formula that it looks back at."""
    box: _Box
    """Empty, unless the search keeps different boxes apart."""


class _Symbol(NamedTuple):
    letter: int
    truth: dict[int, _Truth]
    """By literal: the values that depend on the symbol alone."""


def prove(program: Program, automaton: Automaton, budget: int, matters: Sequence[bool] = (False, True)) -> bool:
    """Only states whose acceptance is in `matters` are checked. `budget` bounds the gates that are evaluated."""
    if program.looks_ahead:
        return False
    form = normal_form(program, loose=True)
    if automaton.accepting[0] in matters and form.on_empty[form.output] != automaton.accepting[0]:
        return False
    prover = _Prover(form, automaton, matters)
    return prover.search(budget, joining=True) or prover.search(budget // 10, joining=False)


class _Prover:
    def __init__(self, form: NormalForm, automaton: Automaton, matters: Sequence[bool]) -> None:
        self.automaton = automaton
        self.matters = matters
        self.output = form.output
        letter_sets = _letter_sets(form, automaton)
        gates = {index: gate for index, gate in form.gates.items() if index not in letter_sets}
        self.symbols = _distinct_symbols(form, automaton, letter_sets)
        self.period = math.lcm(*(gate.modulus for gate in gates.values() if isinstance(gate, Residue)))
        self.guards = {index: gate for index, gate in gates.items() if isinstance(gate, Back)}

        self.sums: dict[_Weights, int] = {}
        """The sums that are tracked, each with its index. Multiples of one sum share it."""
        self.thresholds = {index: self.threshold(gate) for index, gate in gates.items() if isinstance(gate, AtLeast)}
        marks = [{-1, 0, 1} for _ in self.sums]
        for threshold in self.thresholds.values():
            marks[threshold.sum_index] |= _turning_points(threshold)
        self.marks = [sorted(points) for points in marks]
        """By sum: the values near which some comparison changes. Intervals are widened to these."""

        self.before_symbol: dict[int, Gate] = {}
        """The gates that do not depend on the current symbol, and so are evaluated once for all symbols."""
        self.after_symbol: dict[int, Gate] = {}
        for index, gate in gates.items():
            current = (
                [literal for literal, _ in self.thresholds[index].here] if index in self.thresholds else inputs(gate)
            )
            if all(abs(literal) in self.before_symbol for literal in current):
                self.before_symbol[index] = gate
            else:
                self.after_symbol[index] = gate

    def threshold(self, gate: AtLeast) -> _Threshold:
        """A count up to here is the count of the earlier positions, plus the formula here."""
        earlier = _weights(gate, ("<", "<="))
        factor = math.gcd(*(weight for _, weight in earlier)) or 1
        if earlier and earlier[0][1] < 0:
            factor = -factor
        reduced = tuple((literal, weight // factor) for literal, weight in earlier)
        sum_index = self.sums.setdefault(reduced, len(self.sums))
        return _Threshold(sum_index, factor, _weights(gate, ("<=", HERE)), -gate.constant)

    def search(self, budget: int, joining: bool) -> bool:
        """Joining keeps one box for each state. Without it, boxes stay apart, which is more precise and slower."""
        start = _Place(0, 0, tuple(() for _ in self.guards), ())
        boxes: dict[_Place, _Box] = {start: ((0, 0),) * len(self.sums)}
        joins = Counter[_Place]()
        agenda = _Agenda(start, self.automaton)
        while agenda:
            place = agenda.pop()
            budget -= self.cost(place)
            if budget < 0:
                return False
            box = boxes[place]
            truth: dict[int, _Truth] = {}
            self.evaluate(self.before_symbol, place, box, truth)
            for symbol in self.symbols:
                truth.update(symbol.truth)
                self.evaluate(self.after_symbol, place, box, truth)
                target = self.automaton.moves[place.state][symbol.letter]
                accepts = self.automaton.accepting[target]
                if accepts in self.matters and truth[self.output] != (_TRUE if accepts else _FALSE):
                    return False

                moved = tuple(_plus(old, weights, truth) for old, weights in zip(box, self.sums, strict=True))
                if not joining:
                    moved = tuple(map(_clip, moved, self.marks))
                phase = (place.phase + 1) % self.period
                following = _Place(target, phase, self.remember(place, truth), () if joining else moved)
                known = boxes.get(following)
                if known is not None:
                    joins[following] += 1
                    moved = self.join(known, moved, widen=joins[following] > EXACT_JOINS)
                if moved != known:
                    boxes[following] = moved
                    agenda.push(following, urgent=known is not None)
        return True

    def cost(self, place: _Place) -> int:
        """Of one visit, in gates."""
        for_each_symbol = 1 + len(self.after_symbol) + len(self.sums) + sum(map(len, place.history))
        return len(self.before_symbol) + len(self.symbols) * for_each_symbol

    def evaluate(self, gates: dict[int, Gate], place: _Place, box: _Box, truth: dict[int, _Truth]) -> None:
        """Writes into `truth` what is known of these gates, and of their negations, at the next position."""
        histories = dict(zip(self.guards, place.history, strict=True))
        for index, gate in gates.items():
            if isinstance(gate, AllOf):
                value = _TRUE
                for literal in gate.literals:
                    if truth[literal] < value:
                        value = truth[literal]
            elif isinstance(gate, AtLeast):
                sum_index, factor, here, bound = self.thresholds[index]
                low, high = box[sum_index]
                scaled = (factor * low, factor * high) if factor > 0 else (factor * high, factor * low)
                low, high = _plus(scaled, here, truth)
                value = int(low >= bound), int(high >= bound)
            elif isinstance(gate, Back):
                recent = (*histories[index], truth[gate.literal])
                value = recent[0] if len(recent) > gate.offset else _FALSE
            else:
                assert isinstance(gate, Residue), "letters come with the symbol"
                value = _TRUE if place.phase % gate.modulus == gate.remainder else _FALSE
            truth[index] = value
            truth[-index] = _NEGATION[value]

    def remember(self, place: _Place, truth: dict[int, _Truth]) -> tuple[tuple[_Truth, ...], ...]:
        return tuple(
            (*held, truth[guard.literal])[-guard.offset :] if guard.offset else ()
            for guard, held in zip(self.guards.values(), place.history, strict=True)
        )

    def join(self, old: _Box, new: _Box, widen: bool) -> _Box:
        """A box that holds both. In widening, a bound that moves jumps to the next mark, so that the search ends."""
        joined = []
        for (low, high), (new_low, new_high), marks in zip(old, new, self.marks, strict=True):
            if new_low < low:
                low = (-math.inf, *marks)[bisect_right(marks, new_low)] if widen else new_low
            if new_high > high:
                high = (*marks, math.inf)[bisect_left(marks, new_high)] if widen else new_high
            joined.append((low, high))
        return tuple(joined)


class _Agenda:
    """The places to visit. The automaton's components are finished in order, so that none is done twice.

    Within a component it is first in, first out, but a place whose box has grown is urgent, so that loops settle early.
    """

    def __init__(self, start: _Place, automaton: Automaton) -> None:
        self.rank = {state: rank for rank, states in enumerate(components(automaton.moves)) for state in states}
        self.heap = [(0, False, 0, start)]
        self.waiting = {start}
        self.pushed = 0

    def __bool__(self) -> bool:
        return bool(self.heap)

    def push(self, place: _Place, urgent: bool) -> None:
        if place not in self.waiting:
            self.waiting.add(place)
            self.pushed += 1
            heapq.heappush(self.heap, (self.rank[place.state], not urgent, self.pushed, place))

    def pop(self) -> _Place:
        *_, place = heapq.heappop(self.heap)
        self.waiting.remove(place)
        return place


def _letter_sets(form: NormalForm, automaton: Automaton) -> dict[int, int]:
    """For each literal that depends on the current symbol alone, the letters on which it holds, as bits."""
    bits = {symbol: 1 << letter for letter, symbol in enumerate(automaton.alphabet.symbols)}
    every_letter = (1 << len(bits)) - 1
    sets: dict[int, int] = {}
    for index, gate in form.gates.items():
        if isinstance(gate, Letter):
            sets[index] = 0 if gate.symbol is None else bits.get(gate.symbol, 0)
        elif isinstance(gate, AllOf) and all(literal in sets for literal in gate.literals):
            sets[index] = every_letter
            for literal in gate.literals:
                sets[index] &= sets[literal]
        else:
            continue
        sets[-index] = every_letter ^ sets[index]
    return sets


def _distinct_symbols(form: NormalForm, automaton: Automaton, letter_sets: dict[int, int]) -> list[_Symbol]:
    """One of each group of symbols that neither the automaton nor the rest of the program tells apart."""
    read = {form.output}
    for index, gate in form.gates.items():
        if index not in letter_sets:
            read.update(inputs(gate))
    tests = [signed for literal in read if literal in letter_sets for signed in (literal, -literal)]
    distinct: dict[object, _Symbol] = {}
    for letter, targets in enumerate(zip(*automaton.moves, strict=True)):
        truth = {literal: _TRUE if letter_sets[literal] >> letter & 1 else _FALSE for literal in tests}
        distinct.setdefault((targets, *truth.values()), _Symbol(letter, truth))
    return list(distinct.values())


def _weights(gate: AtLeast, windows: tuple[str, str]) -> _Weights:
    """The total weight of each literal, in the summands that have one of these windows."""
    totals = Counter[int]()
    for window, literal, weight in gate.summands:
        if window in windows:
            totals[literal] += weight
    return tuple(sorted((literal, weight) for literal, weight in totals.items() if weight))


def _turning_points(threshold: _Threshold) -> set[int]:
    """The values of the sum near which the comparison changes, if the literals here add nothing, the most or least."""
    most = sum(weight for _, weight in threshold.here if weight > 0)
    least = sum(weight for _, weight in threshold.here if weight < 0)
    return {(threshold.bound - here) // threshold.factor + near for here in (0, most, least) for near in (-1, 0, 1)}


def _plus(interval: _Interval, weights: _Weights, truth: dict[int, _Truth]) -> _Interval:
    """The interval after the weights of the literals that hold, or may hold, are added."""
    low, high = interval
    for literal, weight in weights:
        surely, possibly = truth[literal]
        if surely:
            low += weight
            high += weight
        elif possibly and weight > 0:
            high += weight
        elif possibly:
            low += weight
    return low, high


def _clip(interval: _Interval, marks: list[int]) -> _Interval:
    """Past the outermost marks, all values are alike."""
    low, high = interval
    low = -math.inf if low <= marks[0] else min(low, marks[-1])
    high = math.inf if high >= marks[-1] else max(high, marks[0])
    return low, high
