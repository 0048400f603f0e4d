"""The paper's finite-precision numbers, for use on their own."""

from collections.abc import Iterable
from decimal import Decimal, localcontext
from fractions import Fraction
from functools import lru_cache

import numpy as np

from abacist.errors import AbacistError, shorten
from abacist.model.backends import iterated_kernels as kernels
from abacist.model.model import Iterated
from abacist.words import Array

Number = int | float | str | Fraction


class NumberSet:
    """The finite set of numbers F_{e,s}, in which every operation rounds its result to the nearest member.

    A member is S * 2^(E - s) for a whole number S with |S| < 4^s, and one of 2^e exponents E. With `e=0` the numbers
    are fixed-point, with `s` bits on each side of the point.

    A number may be given as an int, a float, a Fraction or a text such as "3/4". `round` takes any number, and the
    other operations take only members. Results are exact fractions.

    >>> numbers = abacist.NumberSet(e=0, s=2)
    >>> numbers
    <NumberSet F_{0,2}: 31 numbers from -15/4 to 15/4, with a finest step of 1/4>
    >>> "3/4" in numbers, "1/3" in numbers
    (True, False)
    """

    def __init__(self, e: int, s: int) -> None:
        self.arithmetic = Iterated(e, s)
        e, s = int(e), int(s)
        max_exponent = 2**e - 1
        max_code = (max_exponent << (2 * s - 1)) + 4**s - 1
        self.form = kernels.Format(s, self.arithmetic.point, max_exponent, max_code)

    def __str__(self) -> str:
        return str(self.arithmetic)

    def __repr__(self) -> str:
        members = 2 * self.form.max_code + 1
        return (
            f"<NumberSet {self}: {members:,} numbers from {-self.max} to {self.max}, "
            f"with a finest step of {self.value(1)}>"
        )

    def __contains__(self, x: Number) -> bool:
        return self.round(x) == _fraction(x)

    @property
    def max(self) -> Fraction:
        """The largest member, B, at which every operation saturates.

        >>> abacist.NumberSet(0, 2).max
        Fraction(15, 4)
        """
        return self.value(self.form.max_code)

    def round(self, x: Number) -> Fraction:
        """The member that is nearest to `x`. A tie goes towards zero.

        >>> abacist.NumberSet(0, 2).round("3/8")
        Fraction(1, 4)
        """
        return self.value(self._nearest(_fraction(x)))

    def add(self, a: Number, b: Number) -> Fraction:
        """The rounded sum of the members `a` and `b`.

        >>> abacist.NumberSet(0, 2).add(3, 1)
        Fraction(15, 4)
        """
        return self.sum([a, b])

    def multiply(self, a: Number, b: Number) -> Fraction:
        """The rounded product of the members `a` and `b`.

        >>> abacist.NumberSet(0, 2).multiply("3/4", "3/4")
        Fraction(1, 2)
        """
        return self.value(kernels.multiply(self.code(a), self.code(b), self.form))

    def divide(self, a: Number, b: Number) -> Fraction:
        """The rounded quotient of the members `a` and `b`.

        >>> abacist.NumberSet(0, 2).divide(1, 3)
        Fraction(1, 4)
        """
        if not self.code(b):
            raise AbacistError(f"{a} cannot be divided by zero.")
        return self.value(kernels.divide(self.code(a), self.code(b), self.form))

    def sum(self, terms: Iterable[Number]) -> Fraction:
        """The sum of `terms` from left to right, rounded after each one. Their order matters.

        >>> numbers = abacist.NumberSet(0, 2)
        >>> numbers.sum([3, 3, -3]), numbers.sum([3, -3, 3])
        (Fraction(3, 4), Fraction(3, 1))
        """
        total = 0
        for term in terms:
            total = kernels.add(total, self.code(term), self.form)
        return self.value(total)

    def dot(self, a: Iterable[Number], b: Iterable[Number]) -> Fraction:
        """The inner product of the vectors `a` and `b`, with each product and each sum rounded.

        >>> abacist.NumberSet(0, 2).dot([2, 1], [2, -1])
        Fraction(11, 4)
        """
        left, right = list(a), list(b)
        if len(left) != len(right):
            raise AbacistError(f"an inner product needs equal lengths, not {len(left)} and {len(right)}.")
        return self.sum(map(self.multiply, left, right))

    def exp(self, x: Number) -> Fraction:
        """The member that is nearest to the exponential of the member `x`.

        >>> abacist.NumberSet(0, 2).exp(1)
        Fraction(11, 4)
        """
        codes = self.exp_codes(np.array([self.code(x)]))
        return self.value(int(codes[0]))

    def softmax(self, scores: Iterable[Number]) -> list[Fraction]:
        """The exp of each of the `scores` over their sum, all rounded. The weights need not add up to 1.

        The largest score is not subtracted first, as it is in floating point.

        >>> abacist.NumberSet(0, 2).softmax([2, 2])
        [Fraction(1, 1), Fraction(1, 1)]
        """
        terms = self.exp_codes(np.array([[self.code(score) for score in scores]], np.int64))
        if kernels.normalise(terms, 1, self.form) != kernels.NO_ROW:
            raise AbacistError(f"every exp rounds to 0 in {self}, so this softmax has a zero denominator.")
        return [self.value(code) for code in terms[0].tolist()]

    def code(self, x: Number) -> int:
        """The place of the member `x` in the order of all members, where that of zero is 0.

        >>> abacist.NumberSet(0, 2).code("-3/4")
        -3
        """
        if x not in self:
            raise AbacistError(f"{shorten(str(x))} is not in {self}. The nearest member is {self.round(x)}.")
        return self._nearest(_fraction(x))

    def value(self, code: int) -> Fraction:
        """The member that has this `code`.

        >>> abacist.NumberSet(0, 2).value(-3)
        Fraction(-3, 4)
        """
        if abs(code) > self.form.max_code:
            raise AbacistError(f"{self} has codes from {-self.form.max_code:,} to {self.form.max_code:,}.")
        significand, exponent = kernels.unpack(code, self.form.s)
        size = Fraction(significand << exponent, 2**self.form.point)
        return -size if code < 0 else size

    def exp_codes(self, codes: Array) -> Array:
        """`exp` on a NumPy array of `codes`, as an array of codes.

        >>> import numpy
        >>> abacist.NumberSet(0, 2).exp_codes(numpy.array([0, 4])).tolist()
        [4, 11]
        """
        flat = codes.ravel()
        result = kernels.exp(flat, self.form)
        if result.min(initial=0) == kernels.DOUBTFUL:
            doubtful = result == kernels.DOUBTFUL
            result[doubtful] = [_exact_exp(self, code) for code in flat[doubtful].tolist()]
        return result.reshape(codes.shape)

    def _nearest(self, x: Fraction) -> int:
        """The code nearest to x, from its leading 61 or 62 bits. The last is set if anything follows them."""
        shift = x.numerator.bit_length() - x.denominator.bit_length() - 61
        whole, rest = divmod(abs(x) / Fraction(2) ** shift, 1)
        code = kernels.pack(whole | 1 if rest else whole, shift + self.form.point, self.form)
        return -code if x < 0 else code


@lru_cache(maxsize=1 << 16)
def _exact_exp(numbers: NumberSet, code: int) -> int:
    """The exp of a rational other than 0 is irrational, so it is no tie, and enough digits always decide."""
    x = numbers.value(code)
    digits = 40
    while True:
        with localcontext(prec=digits):
            power = Fraction((Decimal(x.numerator) / x.denominator).exp())
        error = power / 10 ** (digits - 5)
        low = numbers._nearest(power - error)
        if low == numbers._nearest(power + error):
            return low
        digits *= 2


def _fraction(x: Number) -> Fraction:
    try:
        return Fraction(x.item() if isinstance(x, np.generic) else x)
    except (ValueError, TypeError, OverflowError, ZeroDivisionError):
        raise AbacistError(f"{shorten(repr(x))} is not a finite number.") from None
