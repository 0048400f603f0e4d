"""Compiled kernels for the number set F_{e,s}, in which every operation is rounded.

A number is S * 2^k finest steps, with a significand S below 2^(2s). Its *code* is (k << (2s - 1)) + S, with the sign of
the number and the least exponent k that will do. Codes are ordered as their numbers are, and a carry out of S lands on
the right code. At e = 0 a code is the number times 2^s.

Each operation finds its exact result as a whole number times a power of two, and `pack` rounds that. Where the whole
number would not fit in 62 bits, its lowest bit records whether anything was dropped, which is all that rounding needs.
"""

import math
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros

from abacist.host import kernel
from abacist.words import Array


class Format(NamedTuple):
    """F_{e,s}, as the kernels need it."""

    s: int
    point: int
    """The finest step is 2^-point."""
    max_exponent: int
    """The largest k. It is 0 where e = 0, and then the numbers are fixed-point."""
    max_code: int


DOUBTFUL = -1
"""In place of an exp that float64 cannot settle."""
NO_ROW = -1

_COLUMNS_AT_ONCE = 512
_HALF_BITS = 29
"""A significand has up to 58 bits. The product of two halves fits in 64."""


# Single numbers.


@kernel
def _bit_length(whole: int) -> int:
    return 64 - int(leading_zeros(np.int64(whole)))  # type: ignore[call-arg]


@kernel
def _clamp(x: int, bound: int) -> int:
    return max(-bound, min(bound, x))


@kernel
def pack(whole: int, shift: int, form: Format) -> int:
    """The code nearest to whole * 2^shift finest steps, for 0 <= whole < 2^62. Ties go towards zero."""
    exponent = max(0, _bit_length(whole) + shift - 2 * form.s)
    drop = exponent - shift
    if whole == 0 or drop > 62:
        return 0
    if exponent > form.max_exponent:
        return form.max_code
    if drop <= 0:
        significand = whole << -drop
    else:
        just_under_half = (1 << (drop - 1)) - 1
        significand = (whole + just_under_half) >> drop
    return min((exponent << (2 * form.s - 1)) + significand, form.max_code)


@kernel
def unpack(code: int, s: int) -> tuple[int, int]:
    """The significand, without its sign, and the exponent."""
    exponent = max(0, (abs(code) >> (2 * s - 1)) - 1)
    return abs(code) - (exponent << (2 * s - 1)), exponent


@kernel
def _sticky_shift(whole: int, drop: int) -> int:
    """whole >> drop, made odd if anything was dropped. Two bits further on, that rounds as the exact value."""
    drop = min(drop, 62)
    dropped = whole & ((1 << drop) - 1)
    return (whole >> drop) | (dropped != 0)


@kernel
def add(a: int, b: int, form: Format) -> int:
    if form.max_exponent == 0:
        return _clamp(a + b, form.max_code)
    if abs(a) < abs(b):
        a, b = b, a
    large, large_exponent = unpack(a, form.s)
    small, small_exponent = unpack(b, form.s)
    guard_bits = 3
    large = large << guard_bits
    small = _sticky_shift(small << guard_bits, large_exponent - small_exponent)
    whole = large + small if (a < 0) == (b < 0) else large - small
    code = pack(whole, large_exponent - guard_bits, form)
    return -code if a < 0 else code


@kernel
def multiply(a: int, b: int, form: Format) -> int:
    """By long multiplication in halves, since the product of two significands can have 116 bits."""
    if a == 0 or b == 0:
        return 0
    x, x_exponent = unpack(a, form.s)
    y, y_exponent = unpack(b, form.s)
    half_mask = (1 << _HALF_BITS) - 1
    x_high, x_low = x >> _HALF_BITS, x & half_mask
    y_high, y_low = y >> _HALF_BITS, y & half_mask
    # x * y = high * 2^low_bits + low
    low_bits = 2 * _HALF_BITS
    middle = x_high * y_low + x_low * y_high
    low = x_low * y_low + ((middle & half_mask) << _HALF_BITS)
    high = x_high * y_high + (middle >> _HALF_BITS) + (low >> low_bits)
    low &= (1 << low_bits) - 1
    drop = max(0, _bit_length(high) + low_bits - 62)
    whole = (high << (low_bits - drop)) | _sticky_shift(low, drop)
    code = pack(whole, x_exponent + y_exponent + drop - form.point, form)
    return -code if (a < 0) != (b < 0) else code


@kernel
def divide(a: int, b: int, form: Format) -> int:
    """By long division, as many bits at a time as fit. b must not be 0."""
    x, x_exponent = unpack(a, form.s)
    y, y_exponent = unpack(b, form.s)
    quotient, remainder = x // y, x % y
    shift = x_exponent - y_exponent + form.point
    while remainder and _bit_length(quotient) < 2 * form.s + 3:
        bits = 62 - max(_bit_length(y), _bit_length(quotient))
        quotient = (quotient << bits) + (remainder << bits) // y
        remainder = (remainder << bits) % y
        shift -= bits
    code = pack(quotient | (remainder != 0), shift, form)
    return -code if (a < 0) != (b < 0) else code


@kernel
def _to_real(code: int, form: Format) -> float:
    significand, exponent = unpack(code, form.s)
    return math.ldexp(float(-significand if code < 0 else significand), exponent - form.point)


@kernel
def _nearest(x: float, form: Format) -> int:
    fraction, exponent = math.frexp(abs(x))
    code = pack(int(math.ldexp(fraction, 53)), exponent - 53 + form.point, form)
    return -code if x < 0 else code


@kernel
def _exp(code: int, form: Format) -> int:
    """The rounded exp, if both ends of float64's margin of error round alike, or else DOUBTFUL."""
    x = max(-200.0, min(200.0, _to_real(code, form)))
    error = 1e-15 * (2 + abs(x)) if code else 0
    low = _nearest(math.exp(x) * (1 - error), form)
    high = _nearest(math.exp(x) * (1 + error), form)
    return low if low == high else DOUBTFUL


# Vectors.


@kernel
def to_reals(codes: Array, form: Format) -> Array:
    return np.array([_to_real(code, form) for code in codes], np.float64)


@kernel
def to_codes(reals: Array, form: Format) -> Array:
    codes = np.zeros(len(reals), np.int64)
    for i in range(len(reals)):
        if reals[i]:
            codes[i] = _nearest(reals[i], form)
    return codes


@kernel
def exp(codes: Array, form: Format) -> Array:
    """Each rounded exp, or DOUBTFUL. A run of equal codes costs one exp."""
    result = np.empty_like(codes)
    last_code = 0
    last_exp = _exp(0, form)
    for i in range(len(codes)):
        if codes[i] != last_code:
            last_code = codes[i]
            last_exp = _exp(last_code, form)
        result[i] = last_exp
    return result


@kernel
def accumulate(sums: Array, factor: int, terms: Array, form: Format) -> None:
    """sums += factor * terms, with each product and each sum rounded. Two fixed-point cases have faster loops."""
    s, point, max_exponent, max_code = form
    is_whole = factor & ((1 << point) - 1) == 0
    if max_exponent == 0 and is_whole:  # then a product can only saturate
        whole = factor >> point
        saturating = max_code // max(1, abs(whole)) + 1  # cutting terms here keeps the product within 64 bits
        for i in range(len(sums)):
            product = _clamp(_clamp(terms[i], saturating) * whole, max_code)
            sums[i] = _clamp(sums[i] + product, max_code)
    elif max_exponent == 0 and s <= 15:  # then a product fits in 64 bits
        half = 1 << (s - 1)
        for i in range(len(sums)):
            product = factor * terms[i]
            nudge = half - 1 if product > 0 else half  # so that a tie goes towards zero
            sums[i] = _clamp(sums[i] + _clamp((product + nudge) >> s, max_code), max_code)
    else:
        for i in range(len(sums)):
            sums[i] = add(sums[i], multiply(factor, terms[i], form), form)


# The parts of a layer. Leaving out a term that is zero changes no sum.


@kernel
def affine(starts: Array, columns: Array, weights: Array, bias: Array, x: Array, form: Format) -> Array:
    """A sparse map on x of shape (inputs, n). Row r has the entries from starts[r] to starts[r + 1]."""
    result = np.zeros((len(bias), x.shape[1]), np.int64)
    for first in range(0, x.shape[1], _COLUMNS_AT_ONCE):
        stop = first + _COLUMNS_AT_ONCE
        for row in range(len(bias)):
            sums = result[row, first:stop]
            for entry in range(starts[row], starts[row + 1]):
                accumulate(sums, weights[entry], x[columns[entry], first:stop], form)
            if bias[row]:
                for i in range(len(sums)):
                    sums[i] = add(sums[i], bias[row], form)
    return result


@kernel
def scores(queries: Array, keys: Array, length: int, form: Format) -> Array:
    """From (features, words, positions) to (words, queries, keys), for the first `length` keys.

    The queries belong to the last of those positions. A query's score for a later key is left at 0.
    """
    features, words, count = queries.shape
    result = np.zeros((words, count, length), np.int64)
    for word in range(words):
        for query in range(count):
            seen = length - count + query + 1
            sums = result[word, query, :seen]
            for feature in range(features):
                if queries[feature, word, query]:
                    accumulate(sums, queries[feature, word, query], keys[feature, word, :seen], form)
    return result


@kernel
def normalise(rows: Array, queries: int, form: Format) -> int:
    """Divide each row of exps by its sum, in place. Gives the first row whose sum is 0, or NO_ROW.

    The rows come in groups of `queries`, one for each word, and the causal mask is applied to them first.
    """
    for index in range(len(rows)):
        row = rows[index]
        seen = len(row) - queries + index % queries + 1
        row[seen:] = 0
        total = 0
        for term in row:
            if term:
                total = add(total, term, form)
        if total == 0:
            return index
        last_term = 0
        last_share = 0
        for i in range(len(row)):
            if row[i]:
                if row[i] != last_term:
                    last_term = row[i]
                    last_share = divide(last_term, total, form)
                row[i] = last_share
    return NO_ROW


@kernel
def mix(weights: Array, values: Array, form: Format) -> Array:
    """From weights (words, queries, keys) and values (features, words, positions) to (features, words, queries)."""
    words, queries, keys = weights.shape
    features = len(values)
    result = np.zeros((words, queries, features), np.int64)
    value = np.empty(features, np.int64)
    for word in range(words):
        for query in range(queries):
            for key in range(keys):
                if weights[word, query, key]:
                    for feature in range(features):
                        value[feature] = values[feature, word, key]
                    accumulate(result[word, query], weights[word, query, key], value, form)
    return result.transpose(2, 0, 1)
