"""The value of expressions at every position of a batch of words.

The graph becomes a list of array operations, run over pieces of the batch that fit the cache.
"""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from abacist.errors import AbacistError
from abacist.logic.syntax import COMPARISONS, MAX_DIGITS, MAX_INTEGER, Expr, Formula, walk
from abacist.words import Alphabet, Array, Words

_PIECE = 1 << 16
_LIVE_VALUES = 1 << 25
"""Pieces get shorter when a program keeps so many arrays alive that they would pass this many values."""

_POINTWISE: dict[str, Callable[..., Any]] = {
    **COMPARISONS,
    "not": np.logical_not,
    "and": operator.and_,
    "or": operator.or_,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "neg": operator.neg,
    "min": np.minimum,
    "max": np.maximum,
    "if": np.where,
}
_EVER = {(">=", 1): True, (">", 0): True, ("!=", 0): True, ("<", 1): False, ("<=", 0): False, ("==", 0): False}
"""Comparisons of a count with a constant that only ask whether its formula has ever held."""

_Step = tuple[str, Any, tuple[int, ...]]
"""An op, its data, and the steps that give its arguments."""


class Evaluator:
    def __init__(self, roots: Sequence[Expr], alphabet: Alphabet) -> None:
        nodes = walk(roots)
        self._is_formula = [isinstance(root, Formula) for root in roots]
        self._slope, self._offset = _growth(nodes)
        steps, places = _plan(nodes, alphabet)
        self._outputs = [places[root] for root in roots]
        self._schedule, live = _schedule(steps, self._outputs)
        self._piece = max(1 << 10, min(_PIECE, _LIVE_VALUES // live))
        self._whole_words = any(op == "guard" or data in (">", ">=") for _, (op, data, _), _ in self._schedule)

    def __call__(self, words: Words) -> list[Array]:
        """One array for each root, aligned with `words.ids`."""
        integer = self._integer_type(len(words.ids))
        results: list[Array] = [np.empty(len(words.ids), bool if formula else integer) for formula in self._is_formula]
        carried: dict[int, Any] = {}
        for start, stop in self._pieces(words):
            for result, values in zip(results, self._run(_Piece(words, start, stop, integer, carried)), strict=True):
                result[start:stop] = values
        return results

    def all_words(self, ids: Array, length: int) -> Array:
        """The first root, a formula that does not look ahead, on every word of this length over `ids`.

        Words that share a prefix share its work, which makes that about two positions for each word. The first symbol
        is the lowest digit of a word's index.
        """
        integer, wide = self._integer_type(length), min(length, int(math.log(self._piece, max(2, len(ids)))))
        column = _Column(np.zeros(1, ids.dtype), -1, integer, {})
        for _ in range(wide):  # the first levels of the tree go side by side
            self._run(column)
            column = column.then(np.repeat(ids, len(column.ids)), len(ids))
        table, pending = np.empty((len(ids) ** (length - wide), len(column.ids)), bool), [(column, 0, 1)]
        while pending:
            column, row, stride = pending.pop()
            values = self._run(column)[0]
            if column.position + 1 == length:
                table[row] = values
            else:
                pending += [(column.then(ids[d : d + 1]), row + d * stride, stride * len(ids)) for d in range(len(ids))]
        return table.ravel()

    def _run(self, piece: "_Piece | _Column") -> list[Array]:
        values: dict[int, Array] = {}
        for place, (op, data, args), spent in self._schedule:
            inputs = [values[arg] for arg in args]
            pointwise = _POINTWISE.get(op)
            values[place] = pointwise(*inputs) if pointwise else piece.compute(place, op, data, inputs)
            for arg in spent:
                del values[arg]
        return [values[place] for place in self._outputs]

    def _integer_type(self, length: int) -> type:
        """The narrowest type that no value can overflow. Python's integers are the last resort."""
        bound = self._slope * (length + 1) + self._offset
        return np.int32 if bound < 2**31 else np.int64 if bound < 2**63 else object

    def _pieces(self, words: Words) -> Iterator[tuple[int, int]]:
        start, size = 0, len(words.ids)
        while start < size:
            stop = min(start + self._piece, size)
            if self._whole_words:
                stop = int(words.starts[np.searchsorted(words.starts, stop)])
            yield start, stop
            start = stop


@dataclass
class _Piece:
    """A stretch of the batch, and the operations that look along it."""

    words: Words
    start: int
    stop: int
    integer: type
    carried: dict[int, Any]
    """Each running count at the end of the previous piece."""
    bos: Array = field(init=False)

    def __post_init__(self) -> None:
        first, last = self.words.starts.searchsorted((self.start, self.stop))
        self.bos = self.words.starts[first:last] - self.start

    def compute(self, place: int, op: str, data: Any, inputs: list[Array]) -> Any:
        match op:
            case "letter":
                return self.words.ids[self.start : self.stop] == data
            case "int":
                return np.array([data], self.integer)
            case "bool":
                return np.full(self.stop - self.start, data)
            case "mod":
                return self.position % data[0] == data[1]
            case "ever":
                return self.ever(place, inputs[0])
            case "balance":
                return self.running(place, inputs[0].view(np.int8) - inputs[1].view(np.int8))
            case "guard":
                shifted = np.roll(np.broadcast_to(inputs[0], self.position.shape), data)
                return (shifted & (self.position >= data)).astype(np.int8).astype(self.integer)
        total = self.running(place, inputs[0])
        if data == "<=":
            return total
        before = total - inputs[0].view(np.int8)
        before[self.bos] = 0
        if data == "<":
            return before
        whole = np.repeat(total[self.edges[1:] - 1], np.diff(self.edges))
        return whole - (before if data == ">=" else total)

    def running(self, place: int, steps: Array) -> Array:
        """Running sums that start again at each BOS, where nothing is counted."""
        sums: Array = np.empty(self.stop - self.start, np.int64 if self.integer is object else self.integer)
        sums[:] = steps
        sums[0] += self.carried.get(place, 0)
        sums[self.bos] = 0
        if len(self.edges) > 2:  # each BOS takes back the total of the word before it
            sums[self.edges[1:-1]] = -np.add.reduceat(sums, self.edges[:-1], dtype=sums.dtype)[:-1]
        np.add.accumulate(sums, out=sums, dtype=sums.dtype)
        self.carried[place] = sums[-1]
        return sums.astype(self.integer, copy=False)

    def ever(self, place: int, holds: Array) -> Array:
        if len(self.edges) > 2 or len(holds) == 1:
            return self.running(place, holds) > 0
        # Inside one word, the answer is false up to the first hit and true from there on.
        skip = len(self.bos)
        first = skip + int(holds[skip:].argmax())
        result = np.zeros(len(holds), bool)
        if not skip and self.carried.get(place):
            result[:] = True
        elif holds[first]:
            result[first:] = True
        self.carried[place] = int(result[-1])
        return result

    @cached_property
    def edges(self) -> Array:
        """Where each word, or part of one, begins; then the end of the piece."""
        return np.concatenate(([0], self.bos[self.bos > 0], [self.stop - self.start]))

    @cached_property
    def position(self) -> Array:
        """From 0 at the first symbol, so -1 at BOS."""
        first = self.words.owner(self.start)
        starts = self.words.starts[first : first + len(self.edges) - 1]
        position: Array = np.arange(self.start - 1, self.stop - 1) - np.repeat(starts, np.diff(self.edges))
        return position


@dataclass
class _Column:
    """One position of many words. An array of one entry stands for all of them."""

    ids: Array
    position: int
    integer: type
    carried: dict[int, list[Array]]
    """For each step that looks back, what it needs of the positions before."""

    def then(self, ids: Array, copies: int = 1) -> "_Column":
        def widen(array: Array) -> Array:
            return np.tile(array, copies) if copies > 1 and len(array) > 1 else array

        carried = {place: list(map(widen, arrays)) for place, arrays in self.carried.items()}
        return _Column(ids, self.position + 1, self.integer, carried)

    def compute(self, place: int, op: str, data: Any, inputs: list[Array]) -> Array:
        if op in ("letter", "int", "bool", "mod"):
            value = self.position % data[0] == data[1] if op == "mod" else data
            return self.ids == data if op == "letter" else np.array([value], self.integer if op == "int" else bool)
        zero: Array = np.zeros(1, bool if op == "ever" else self.integer)
        if self.position < 0:
            return zero
        step = inputs[0].view(np.int8) - inputs[1].view(np.int8) if op == "balance" else inputs[0]
        before = self.carried.get(place, [zero])[0]
        if op == "guard":
            seen = self.carried[place] = [*self.carried.get(place, ()), zero + step.view(np.int8)][-data - 1 :]
            return seen[0] if len(seen) > data else zero
        self.carried[place] = [before | step if op == "ever" else before + step.view(np.int8)]
        return before if data == "<" else self.carried[place][0]


def _plan(nodes: list[Expr], alphabet: Alphabet) -> tuple[list[_Step], dict[Expr, int]]:
    """Steps for all nodes. Running sums cost the most, so two common comparisons get cheaper forms."""
    steps: dict[_Step, int] = {}
    places: dict[Expr, int] = {}

    def emit(op: str, data: Any, *args: int) -> int:
        return steps.setdefault((op, data, args), len(steps))

    for node in nodes:
        counted = [places[arg.args[0]] for arg in node.args if arg.op == "count" and arg.data == "<="]
        if node.op in COMPARISONS and len(counted) == 2:
            places[node] = emit(node.op, None, emit("balance", None, *counted), emit("int", 0))
        elif counted and node.args[-1].op == "int" and (key := (node.op, node.args[-1].data)) in _EVER:
            ever = emit("ever", None, *counted)
            places[node] = ever if _EVER[key] else emit("not", None, ever)
        else:
            data = alphabet.ids[node.data] if node.op == "letter" else node.data
            places[node] = emit(node.op, data, *[places[arg] for arg in node.args])
    return list(steps), places


def _schedule(steps: list[_Step], outputs: list[int]) -> tuple[list[tuple[int, _Step, set[int]]], int]:
    """The steps that the outputs need, each with the values that it uses last; and the most alive at once."""
    needed, schedule = set(outputs), []
    most = len(needed)
    for place in reversed(range(len(steps))):
        if place in needed:
            spent = set(steps[place][2]) - needed
            schedule.append((place, steps[place], spent))
            needed |= spent
            needed.remove(place)
            most = max(most, len(needed))
    return schedule[::-1], max(most, 1)


def _growth(nodes: list[Expr]) -> tuple[int, int]:
    """A slope and an offset such that no value is larger than slope * length + offset."""
    bounds: dict[Expr, tuple[int, int]] = {}
    for node in nodes:
        terms = [bounds[arg] for arg in node.args if arg in bounds]
        if node.op in ("count", "guard"):
            bounds[node] = (1, 0)
        elif node.op == "int":
            bounds[node] = (0, abs(node.data))
        elif node.op == "*":
            bounds[node] = (terms[0][1] * terms[1][0], terms[0][1] * terms[1][1])
        elif not isinstance(node, Formula):
            join: Any = sum if node.op in ("+", "-") else max
            bounds[node] = (join(slope for slope, _ in terms), join(offset for _, offset in terms))
        if max(bounds.get(node, (0,))) >= MAX_INTEGER:
            raise AbacistError(f"this program's counts can pass {MAX_DIGITS:,} digits, which is the limit.")
    return max((b[0] for b in bounds.values()), default=0), max((b[1] for b in bounds.values()), default=0)
