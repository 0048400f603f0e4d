"""Compiled kernels for the number set F_{e,s}, in which every operation is rounded.

A number is S * 2^k finest steps, with S below 2^(2s). Its *code* is (k << (2s - 1)) + S, with the sign of the number
and the least k that will do. Codes are ordered as their numbers are, and a carry out of S lands on the right code. At e
= 0 a code is the number times 2^s.
"""

import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros

from abacist.words import Array

Format = tuple[int, int, int, int]
"""s; the number of doublings from the finest step to 1; the largest k; the largest code."""

DOUBTFUL = -1
_BLOCK = 512
_LIMB = 29
F = TypeVar("F", bound=Callable[..., Any])


def _kernel(function: F) -> F:
    return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


@_kernel
def _length(whole: int) -> int:
    return 64 - int(leading_zeros(np.int64(whole)))  # type: ignore[call-arg]


@_kernel
def pack(whole: int, shift: int, form: Format) -> int:
    """The code nearest to whole * 2^shift finest steps, for 0 <= whole < 2^62. Ties go towards zero."""
    s, _, most, top = form
    k = max(0, _length(whole) + shift - 2 * s)
    drop = k - shift
    if whole == 0 or drop > 62:
        return 0
    if k > most:
        return top
    significand = whole << -drop if drop <= 0 else (whole + (1 << (drop - 1)) - 1) >> drop
    return min((k << (2 * s - 1)) + significand, top)


@_kernel
def _unpack(code: int, s: int) -> tuple[int, int]:
    k = max(0, (abs(code) >> (2 * s - 1)) - 1)
    return abs(code) - (k << (2 * s - 1)), k


@_kernel
def _sticky(whole: int, drop: int) -> int:
    """whole >> drop, made odd if anything was dropped. Two bits further on, that rounds as the exact value."""
    drop = min(drop, 62)
    return (whole >> drop) | (whole & ((1 << drop) - 1) != 0)


@_kernel
def add(a: int, b: int, form: Format) -> int:
    s, _, most, top = form
    if most == 0:
        return max(-top, min(top, a + b))
    if abs(a) < abs(b):
        a, b = b, a
    (large, k), (small, j) = _unpack(a, s), _unpack(b, s)
    small = _sticky(small << 3, k - j)
    code = pack((large << 3) + (small if (a < 0) == (b < 0) else -small), k - 3, form)
    return -code if a < 0 else code


@_kernel
def multiply(a: int, b: int, form: Format) -> int:
    if a == 0 or b == 0:
        return 0
    (x, k), (y, j), mask = _unpack(a, form[0]), _unpack(b, form[0]), (1 << _LIMB) - 1
    middle = (x >> _LIMB) * (y & mask) + (x & mask) * (y >> _LIMB)
    low = (x & mask) * (y & mask) + ((middle & mask) << _LIMB)
    high = (x >> _LIMB) * (y >> _LIMB) + (middle >> _LIMB) + (low >> 2 * _LIMB)
    drop = max(0, _length(high) + 2 * _LIMB - 62)
    whole = (high << (2 * _LIMB - drop)) | _sticky(low & ((1 << 2 * _LIMB) - 1), drop)
    code = pack(whole, k + j + drop - form[1], form)
    return -code if (a < 0) != (b < 0) else code


@_kernel
def divide(a: int, b: int, form: Format) -> int:
    """By long division, as many bits at a time as fit. b must not be 0."""
    (x, k), (y, j) = _unpack(a, form[0]), _unpack(b, form[0])
    quotient, rest, shift = x // y, x % y, k - j + form[1]
    while rest and _length(quotient) < 2 * form[0] + 3:
        bits = min(62 - _length(y), 62 - _length(quotient))
        quotient, rest, shift = (quotient << bits) + (rest << bits) // y, (rest << bits) % y, shift - bits
    code = pack(quotient | (rest != 0), shift, form)
    return -code if (a < 0) != (b < 0) else code


@_kernel
def _real(code: int, form: Format) -> float:
    whole, k = _unpack(code, form[0])
    return math.ldexp(float(-whole if code < 0 else whole), k - form[1])


@_kernel
def _nearest(x: float, form: Format) -> int:
    fraction, exponent = math.frexp(abs(x))
    code = pack(int(math.ldexp(fraction, 53)), exponent - 53 + form[1], form)
    return -code if x < 0 else code


@_kernel
def to_reals(codes: Array, form: Format) -> Array:
    return np.array([_real(code, form) for code in codes], np.float64)


@_kernel
def to_codes(reals: Array, form: Format) -> Array:
    codes = np.zeros(len(reals), np.int64)
    for i in range(len(reals)):
        if reals[i]:
            codes[i] = _nearest(reals[i], form)
    return codes


@_kernel
def exp(codes: Array, form: Format) -> Array:
    """Each rounded exp, or DOUBTFUL where float64 is too coarse to settle it."""
    result, last, answer = np.empty_like(codes), 0, _nearest(1.0, form)
    for i in range(len(codes)):
        if codes[i] != last:
            last = codes[i]
            x = max(-200.0, min(200.0, _real(last, form)))
            error = 1e-15 * (2 + abs(x)) if last else 0
            answer = _nearest(math.exp(x) * (1 - error), form)
            if answer != _nearest(math.exp(x) * (1 + error), form):
                answer = DOUBTFUL
        result[i] = answer
    return result


@_kernel
def accumulate(sums: Array, factor: int, terms: Array, form: Format) -> None:
    """sums += factor * terms, with each product and each sum rounded."""
    s, point, most, top = form
    if most == 0 and factor & ((1 << point) - 1) == 0:  # by a whole number, a product can only saturate
        whole = factor >> point
        bound = top // max(1, abs(whole)) + 1
        for i in range(len(sums)):
            product = max(-top, min(top, max(-bound, min(bound, terms[i])) * whole))
            sums[i] = max(-top, min(top, sums[i] + product))
    elif most == 0 and s <= 15:  # products fit in 64 bits
        for i in range(len(sums)):
            product = factor * terms[i]
            product = (product + (1 << (s - 1)) - (product > 0)) >> s
            sums[i] = max(-top, min(top, sums[i] + max(-top, min(top, product))))
    else:
        for i in range(len(sums)):
            sums[i] = add(sums[i], multiply(factor, terms[i], form), form)


@_kernel
def affine(starts: Array, columns: Array, weights: Array, bias: Array, x: Array, form: Format) -> Array:
    """A sparse map on x of shape (inputs, n). Leaving out a zero weight changes no sum."""
    result = np.zeros((len(bias), x.shape[1]), np.int64)
    for first in range(0, x.shape[1], _BLOCK):
        for row in range(len(bias)):
            sums = result[row, first : first + _BLOCK]
            for entry in range(starts[row], starts[row + 1]):
                accumulate(sums, weights[entry], x[columns[entry], first : first + _BLOCK], form)
            for i in range(len(sums) if bias[row] else 0):
                sums[i] = add(sums[i], bias[row], form)
    return result


@_kernel
def scores(queries: Array, keys: Array, size: int, form: Format) -> Array:
    """From (features, words, positions) to (words, queries, keys), for the first `size` keys."""
    result = np.zeros((queries.shape[1], queries.shape[2], size), np.int64)
    for word in range(queries.shape[1]):
        for query in range(queries.shape[2]):
            sums = result[word, query, : size - queries.shape[2] + query + 1]
            for feature in range(len(queries)):
                if queries[feature, word, query]:
                    accumulate(sums, queries[feature, word, query], keys[feature, word, : len(sums)], form)
    return result


@_kernel
def normalise(rows: Array, queries: int, form: Format) -> int:
    """Divides exps by their sum, in rows that come in causal groups of `queries`. Gives a row whose sum is 0, or -1."""
    for index in range(len(rows)):
        row, total = rows[index], 0
        row[len(row) - queries + index % queries + 1 :] = 0
        for term in row:
            total = add(total, term, form) if term else total
        if total == 0:
            return index
        last, share = 0, 0
        for i in range(len(row)):
            if row[i]:
                last, share = row[i], share if row[i] == last else divide(row[i], total, form)
                row[i] = share
    return -1


@_kernel
def mix(weights: Array, values: Array, form: Format) -> Array:
    """From (words, queries, keys) and (features, words, positions) to (features, words, queries)."""
    result = np.zeros((weights.shape[0], weights.shape[1], len(values)), np.int64)
    column = np.empty(len(values), np.int64)
    for word in range(weights.shape[0]):
        for query in range(weights.shape[1]):
            for key in range(weights.shape[2]):
                if weights[word, query, key]:
                    for feature in range(len(values)):
                        column[feature] = values[feature, word, key]
                    accumulate(result[word, query], weights[word, query, key], column, form)
    return result.transpose(2, 0, 1)
