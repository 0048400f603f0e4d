"""The paper's finite-precision numbers, for use on their own."""

from collections.abc import Iterable
from decimal import Decimal, localcontext
from fractions import Fraction
from functools import lru_cache, reduce

import numpy as np

from abacist.errors import AbacistError, shorten
from abacist.model.backends import iterated_kernels as rounding
from abacist.model.model import Iterated
from abacist.words import Array

Number = int | float | str | Fraction


class NumberSet:
    """F_{e,s}. Results are exact fractions. `round` takes any number, and the other operations only members."""

    def __init__(self, e: int, s: int) -> None:
        self.arithmetic = arithmetic = Iterated(e, s)
        most = 2**e - 1
        self.form: rounding.Format = int(s), arithmetic.point, int(most), int((most << (2 * s - 1)) + 4**s - 1)

    def __repr__(self) -> str:
        return str(self.arithmetic)

    def __contains__(self, x: Number) -> bool:
        return self.round(x) == _fraction(x)

    @property
    def max(self) -> Fraction:
        """B, at which every operation saturates."""
        return self.value(self.form[3])

    def round(self, x: Number) -> Fraction:
        return self.value(self._nearest(_fraction(x)))

    def add(self, a: Number, b: Number) -> Fraction:
        return self.sum([a, b])

    def multiply(self, a: Number, b: Number) -> Fraction:
        return self.value(rounding.multiply(self.code(a), self.code(b), self.form))

    def divide(self, a: Number, b: Number) -> Fraction:
        if not self.code(b):
            raise AbacistError(f"{a} cannot be divided by zero.")
        return self.value(rounding.divide(self.code(a), self.code(b), self.form))

    def sum(self, terms: Iterable[Number]) -> Fraction:
        """From left to right, rounding after each term."""
        return self.value(reduce(lambda total, code: rounding.add(total, code, self.form), map(self.code, terms), 0))

    def dot(self, a: Iterable[Number], b: Iterable[Number]) -> Fraction:
        left, right = list(a), list(b)
        if len(left) != len(right):
            raise AbacistError(f"an inner product needs equal lengths, not {len(left)} and {len(right)}.")
        return self.sum(map(self.multiply, left, right))

    def exp(self, x: Number) -> Fraction:
        return self.value(int(self.exp_codes(np.array([self.code(x)]))[0]))

    def softmax(self, scores: Iterable[Number]) -> list[Fraction]:
        """The maximum is not subtracted, so the weights need not add up to 1."""
        terms = self.exp_codes(np.array([list(map(self.code, scores))], np.int64))
        if rounding.normalise(terms, 1, self.form) >= 0:
            raise AbacistError(f"every exp rounds to 0 in {self}, so this softmax has a zero denominator.")
        return list(map(self.value, terms[0].tolist()))

    def code(self, x: Number) -> int:
        if x not in self:
            raise AbacistError(f"{shorten(str(x))} is not in {self}. The nearest member is {self.round(x)}.")
        return self._nearest(_fraction(x))

    def value(self, code: int) -> Fraction:
        s, point = self.form[:2]
        k = max(0, (abs(code) >> (2 * s - 1)) - 1)
        return Fraction((abs(code) - (k << (2 * s - 1))) << k, -(2**point) if code < 0 else 2**point)

    def exp_codes(self, codes: Array) -> Array:
        result = rounding.exp(flat := codes.ravel(), self.form)
        if result.min(initial=0) == rounding.DOUBTFUL:
            doubtful = result == rounding.DOUBTFUL
            result[doubtful] = [_exact_exp(self, code) for code in flat[doubtful].tolist()]
        return result.reshape(codes.shape)

    def _nearest(self, x: Fraction) -> int:
        shift = x.numerator.bit_length() - x.denominator.bit_length() - 61
        whole, rest = divmod(abs(x) / Fraction(2) ** shift, 1)
        code = rounding.pack(whole | (rest != 0), shift + self.form[1], self.form)
        return -code if x < 0 else code


@lru_cache(maxsize=1 << 16)
def _exact_exp(numbers: NumberSet, code: int) -> int:
    """The exp of a rational other than 0 is irrational, so it is no tie, and enough digits always decide."""
    x, digits = numbers.value(code), 40
    while True:
        with localcontext(prec=digits):
            power = Fraction((Decimal(x.numerator) / x.denominator).exp())
        low, high = (numbers._nearest(power * (1 + Fraction(sign, 10 ** (digits - 5)))) for sign in (-1, 1))
        if low == high:
            return low
        digits *= 2


def _fraction(x: Number) -> Fraction:
    try:
        return Fraction(x.item() if isinstance(x, np.generic) else x)
    except (ValueError, TypeError, OverflowError, ZeroDivisionError):
        raise AbacistError(f"{shorten(repr(x))} is not a finite number.") from None
