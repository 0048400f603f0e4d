"""Builds sums, comparisons and lists of formulas as a person would write them."""

from collections.abc import Iterable
from functools import partial, reduce
from math import inf
from typing import cast

from abacist.logic.simplify.ranges import Interval, Weights
from abacist.logic.syntax import FALSE, TRUE, Expr, Formula, Term, combine, compare, connect, constant, minus

NEUTRAL = {"and": TRUE, "or": FALSE}
"""The constant that changes nothing in a conjunction or a disjunction."""
ABSORBING = {"and": FALSE, "or": TRUE}
"""The constant that decides one."""


def join(op: str, parts: Iterable[Expr]) -> Formula:
    """The "and" or the "or" of any number of formulas, without repeats and constants."""
    kept = [part for part in dict.fromkeys(parts) if part is not NEUTRAL[op]]
    if not kept:
        return NEUTRAL[op]
    if ABSORBING[op] in kept:
        return ABSORBING[op]
    return cast(Formula, reduce(partial(connect, op), kept))


def weighted(weights: Iterable[tuple[Expr, int]], offset: int = 0) -> Term:
    """The sum of each term times its coefficient, and the offset: no zeros, no factors of 1, and subtractions last."""
    summands = [(term, coefficient) for term, coefficient in weights if coefficient]
    if offset:
        sign = 1 if offset > 0 else -1
        summands.append((constant(abs(offset)), sign))
    if not summands:
        return constant(0)
    added = [(term, coefficient) for term, coefficient in summands if coefficient > 0]
    subtracted = [(term, coefficient) for term, coefficient in summands if coefficient < 0]
    first, *rest = added + subtracted
    total = _multiple(*first)
    for term, coefficient in rest:
        total = combine("+" if coefficient > 0 else "-", total, _multiple(term, abs(coefficient)))
    return total


def in_interval(weights: Weights, interval: Interval) -> Formula:
    """Comparisons which say that a sum lies in an interval. What the sum subtracts moves to their right side."""
    left = weighted([(atom, coefficient) for atom, coefficient in weights if coefficient > 0])
    right = [(atom, -coefficient) for atom, coefficient in weights if coefficient < 0]

    def compared(op: str, offset: float) -> Formula:
        return compare(op, left, weighted(right, int(offset)))

    low, high = interval
    if low == high:
        return compared("==", low)
    sides = []
    if low != -inf:
        sides.append(compared(">", 0) if low == 1 else compared(">=", low))
    if high != inf:
        sides.append(compared("<", 0) if high == -1 else compared("<=", high))
    return join("and", sides)


def _multiple(term: Expr, factor: int) -> Term:
    if factor == 1:
        return cast(Term, term)
    return minus(term) if factor == -1 else combine("*", factor, term)
