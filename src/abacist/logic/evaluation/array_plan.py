"""A graph of expressions as a list of array operations, and a bound on the integers that they make.

Running sums cost the most, so two common comparisons get cheaper operations of their own:

    balance    #F - #G as one running sum, for comparing two counts
    ever       whether F has held so far, for #F > 0 and the like
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from abacist.errors import AbacistError
from abacist.logic.syntax import COMPARISONS, MAX_DIGITS, MAX_INTEGER, Expr, Formula
from abacist.words import Alphabet

_HAS_HELD = {(">=", 1), (">", 0), ("!=", 0)}
"""The comparisons of a count with a constant which say that its formula has held."""
_HAS_NOT_HELD = {("<", 1), ("<=", 0), ("==", 0)}


class _Operation(NamedTuple):
    op: str
    data: Any
    args: tuple[int, ...]


class Step(NamedTuple):
    place: int
    """The number by which later steps know its value."""
    op: str
    """That of an `Expr`, or "balance" or "ever"."""
    data: Any
    """That of the `Expr`, but a letter's is the id of its symbol."""
    args: tuple[int, ...]
    """The places of its arguments."""
    last_uses: set[int]
    """The arguments that no later step needs, whose memory can be freed."""


class Plan(NamedTuple):
    steps: list[Step]
    outputs: list[int]
    """The place of each root."""
    most_alive: int
    """The most arrays that are needed at one time."""


class Growth(NamedTuple):
    """On words of length n, no value is further from 0 than slope * n + offset."""

    slope: int
    offset: int


def make_plan(nodes: Sequence[Expr], roots: Sequence[Expr], alphabet: Alphabet) -> Plan:
    """`nodes` are all those under the roots, each after its arguments."""
    operations: dict[_Operation, int] = {}
    places: dict[Expr, int] = {}

    def emit(op: str, data: object, *args: int) -> int:
        return operations.setdefault(_Operation(op, data, args), len(operations))

    def counted(count: Expr) -> int:
        return places[count.args[0]]

    def cheaper_comparison(op: str, left: Expr, right: Expr) -> int | None:
        if not _is_plain_count(left):
            return None
        if _is_plain_count(right):
            return emit(op, None, emit("balance", None, counted(left), counted(right)), emit("int", 0))
        if right.op == "int" and (op, right.data) in _HAS_HELD:
            return emit("ever", None, counted(left))
        if right.op == "int" and (op, right.data) in _HAS_NOT_HELD:
            return emit("not", None, emit("ever", None, counted(left)))
        return None

    for node in nodes:
        place = cheaper_comparison(node.op, *node.args) if node.op in COMPARISONS else None
        if place is None:
            data = alphabet.ids[node.data] if node.op == "letter" else node.data
            place = emit(node.op, data, *[places[arg] for arg in node.args])
        places[node] = place
    return _schedule(list(operations), [places[root] for root in roots])


def _is_plain_count(term: Expr) -> bool:
    return term.op == "count" and term.data == "<="


def _schedule(operations: list[_Operation], outputs: list[int]) -> Plan:
    """Goes backwards from the outputs, which drops unused operations and finds each value's last use."""
    alive = set(outputs)
    most_alive = max(1, len(alive))
    steps = []
    for place in reversed(range(len(operations))):
        if place not in alive:
            continue
        op, data, args = operations[place]
        last_uses = set(args) - alive
        steps.append(Step(place, op, data, args, last_uses))
        alive |= last_uses
        alive.remove(place)
        most_alive = max(most_alive, len(alive))
    steps.reverse()
    return Plan(steps, outputs, most_alive)


def growth(nodes: Sequence[Expr]) -> Growth:
    """A bound for all of the terms among these nodes, of which each comes after its arguments."""
    bounds: dict[Expr, Growth] = {}
    for node in nodes:
        if isinstance(node, Formula):
            continue
        bound = _term_growth(node, bounds)
        if max(bound) >= MAX_INTEGER:
            raise AbacistError(f"this program's counts can pass {MAX_DIGITS:,} digits, which is the limit.")
        bounds[node] = bound
    slope = max([bound.slope for bound in bounds.values()], default=0)
    offset = max([bound.offset for bound in bounds.values()], default=0)
    return Growth(slope, offset)


def _term_growth(term: Expr, bounds: dict[Expr, Growth]) -> Growth:
    match term.op:
        case "count" | "guard":
            return Growth(1, 0)
        case "int":
            return Growth(0, abs(term.data))
        case "neg":
            return bounds[term.args[0]]
    left = bounds[term.args[-2]]  # for a conditional, these two are its branches
    right = bounds[term.args[-1]]
    match term.op:
        case "*":  # the left side is a constant
            return Growth(left.offset * right.slope, left.offset * right.offset)
        case "+" | "-":
            return Growth(left.slope + right.slope, left.offset + right.offset)
    return Growth(max(left.slope, right.slope), max(left.offset, right.offset))
