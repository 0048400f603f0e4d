"""One attention head, computed by parties who each hold the keys and values of some positions.

Each arithmetic has its own way to put their messages together. In each, a party computes only from what it holds and
from messages, and counts the bits that it sends.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from abacist.errors import AbacistError
from abacist.model.backends.arrays import ArrayBackend
from abacist.model.backends.floating import FloatBackend
from abacist.model.backends.rounded import RoundedBackend
from abacist.words import Array

if TYPE_CHECKING:
    from abacist.model.backends.iterated import IteratedBackend

_FLOAT_BITS = 64


@dataclass(frozen=True, eq=False)
class Share:
    """What one party knows of one head."""

    query: Array
    """(features,)"""
    keys: Array
    """(features, positions)"""
    values: Array
    """(features, positions)"""


class Exchange(NamedTuple):
    result: Array
    """What the head gives."""
    bits: list[int]
    """What each party sent to Charlie."""
    broadcast_bits: int = 0
    """What Charlie sent to each of the others, between two passes."""


def attend_together(ops: ArrayBackend, shares: Sequence[Share]) -> Exchange:
    """The head's result in the arithmetic of `ops`. The shares come in the order of their positions."""
    if isinstance(ops, FloatBackend):
        return _in_floats(shares)
    if isinstance(ops, RoundedBackend):
        return _in_rounded(ops, shares)
    from abacist.model.backends.iterated import IteratedBackend  # it loads numba

    assert isinstance(ops, IteratedBackend)
    return _in_iterated(ops, shares)


def _in_floats(shares: Sequence[Share]) -> Exchange:
    """Each party sends its top score, and its numerators and its denominator relative to that."""
    tops = []
    sums = []
    for share in shares:
        scores = share.query.astype(float) @ share.keys
        top = scores.max(initial=-np.inf)
        tops.append(top)
        sums.append(np.vstack((share.values, np.ones(len(scores)))) @ np.exp(scores - top))
    total = np.exp(np.array(tops) - max(tops)) @ np.array(sums)
    return Exchange(total[:-1] / total[-1], [(1 + len(own)) * _FLOAT_BITS for own in sums])


def _in_rounded(ops: RoundedBackend, shares: Sequence[Share]) -> Exchange:
    """Each party sends its part of the two exact sums of `RoundedAttention`."""
    term_sums = []
    value_sums = []
    bits = []
    for share in shares:
        values = ops.with_one(share.values)
        term_sums.append(_exact_sums(ops.terms(share.query, share.keys, values)))
        value_sums.append(_exact_sums(values))
        features, positions = values.shape
        bits_of_a_sum = ops.limit.bit_length() + positions.bit_length()
        bits.append(2 * features * bits_of_a_sum)
    result = ops.attention.result(np.sum(term_sums, axis=0), lambda: np.sum(value_sums, axis=0))
    return Exchange(result[:, 0], bits)


def _exact_sums(mantissas: Array) -> Array:
    """The sum of each row, as a column of Python's integers."""
    sums: Array = mantissas.astype(np.int64).astype(object).sum(axis=1, keepdims=True)
    return sums


class _SaturatingSum(NamedTuple):
    """Adding some terms to x one by one, and saturating after each, gives min(max(x + shift, low), high)."""

    shift: Array
    low: Array
    high: Array


def _in_iterated(ops: IteratedBackend, shares: Sequence[Share]) -> Exchange:
    """Two passes, for fixed-point numbers. The first finds the denominator, and the second the weighted sum."""
    largest = ops.form.max_code
    exps = [ops.exp_scores(share.query[:, None, None], share.keys[:, None]).ravel() for share in shares]
    # No exp is negative, so saturating once for each party and once at the end is as saturating after each term.
    own_denominators = [min(sum(own.tolist()), largest) for own in exps]
    denominator = min(sum(own_denominators), largest)
    if not denominator:
        raise AbacistError(f"every exp rounds to 0 in {ops.name}, a zero denominator.")

    features = len(shares[0].values)
    result = np.zeros(features, object)
    for share, own in zip(shares, exps, strict=True):
        step = _saturating_sum(ops, own, denominator, share.values)
        result = np.minimum(np.maximum(result + step.shift, step.low), step.high)

    unsigned_bits = 2 * ops.form.s
    bound_bits = unsigned_bits + 1
    shift_bits = bound_bits + 1
    bits = unsigned_bits + features * (shift_bits + 2 * bound_bits)
    return Exchange(result, [bits] * len(shares), broadcast_bits=unsigned_bits)


def _saturating_sum(ops: IteratedBackend, exps: Array, denominator: int, values: Array) -> _SaturatingSum:
    """What one party's weighted values do to a running sum. `low` and `high` are what they make of -B and of B."""
    from abacist.model.backends import iterated_kernels as kernels

    form = ops.form
    features = len(values)
    shift = np.zeros(features, object)
    low = np.full(features, -form.max_code)
    high = np.full(features, form.max_code)
    for position in np.flatnonzero(exps):
        weight = kernels.divide(exps[position], denominator, form)
        value = values[:, position].copy()
        term = np.zeros(features, np.int64)
        for sums in (term, low, high):
            kernels.accumulate(sums, weight, value, form)
        shift += term.astype(object)
    return _SaturatingSum(shift.clip(-2 * form.max_code, 2 * form.max_code), low, high)  # past 2B, it acts as 2B does
