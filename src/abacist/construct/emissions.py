"""How large the values in a compiled program get, and so which numbers are enough, and up to which length."""

import math
from dataclasses import dataclass
from typing import Literal

from abacist.errors import AbacistError, option
from abacist.logic.normal import AtLeast, NormalForm
from abacist.model.model import MAX_BITS, Rounded

FloatType = Literal["float32", "float64"]

MAX_LENGTH = 10**12
"""No float model is guaranteed on longer words."""
WANTED_LENGTH = 1_000_000
"""`float` means float32 if that is exact up to this length, and float64 if not."""
_SIGNIFICANT_BITS = {"float32": 24, "float64": 53}


@dataclass(frozen=True)
class Emissions:
    """Bounds on the values that positions emit for the heads to average."""

    start: int
    """On the value at BOS."""
    step: int
    """On the value at any other position."""
    partial: int
    """On the partial sums that compute these values."""

    @classmethod
    def of(cls, form: NormalForm) -> "Emissions":
        """For heads that sum to S, for each test S >= 0."""
        start = step = partial = 1
        for test in form.gates.values():
            if isinstance(test, AtLeast):
                positive = sum(weight for _, weight in test.weights if weight > 0)
                negative = sum(-weight for _, weight in test.weights if weight < 0)
                start = max(start, abs(test.constant))
                step = max(step, positive, negative)
                # The weights, a bias as large again for negated bits, and the correction at BOS.
                partial = max(partial, 2 * (positive + negative) + abs(bos_correction(test, form)))
        return cls(start, step, partial)

    def made_odd(self) -> "Emissions":
        """For heads that sum to 2S + 1, as those of a float model do."""
        return Emissions(2 * self.start + 1, 2 * self.step, 2 * self.partial + 1)

    def summed_length(self, dtype: str) -> int:
        """The longest word whose running sums are all exact whole numbers, in any order of summing."""
        exact = 2 ** _SIGNIFICANT_BITS[dtype]
        if self.partial > exact:
            return 0
        return min(MAX_LENGTH, (exact - self.start) // self.step)

    def weighted_length(self, dtype: str) -> int:
        """The same if each value is first multiplied by a rounded 1 / (n + 1), as eager attention does.

        In units of that weight the true sum is odd, and in any order the rounding errors add up to at most
        u * (n + 2) * (start + step * (n + 2) / 2) for the unit roundoff u. Keeping that to 1/2 keeps the sign.
        """
        exact = 2 ** _SIGNIFICANT_BITS[dtype]
        longest = (math.isqrt(self.start**2 + self.step * exact) - self.start) // self.step - 2
        return max(0, min(longest, self.summed_length(dtype)))

    def check_weights_fit(self) -> None:
        if self.partial >= 2 ** (MAX_BITS - 1):
            raise AbacistError(
                f"a comparison's coefficients add up to a number of {self.partial.bit_length()} bits, and "
                f"weights hold {MAX_BITS - 1}. Use smaller constants. The program can still be run."
            )

    def rounded_arithmetic(self) -> Rounded:
        """Enough bits for every emitted value and its sign. Failures may saturate: they stay at least 1."""
        return Rounded(bits=max(self.start, self.step).bit_length() + 1)

    def weight_type(self) -> FloatType:
        """The narrower float that stores a rounded model's weights exactly."""
        return "float32" if self.partial <= 2 ** _SIGNIFICANT_BITS["float32"] else "float64"

    def float_type(self, arithmetic: str, length: int | None) -> FloatType:
        """The type that `arithmetic` stands for. It must be exact up to `length`, if one is asked for."""
        float32_will_do = self.summed_length("float32") >= max(WANTED_LENGTH, length or 0)
        is_float32 = arithmetic == "float32" or (arithmetic == "float" and float32_will_do)
        dtype: FloatType = "float32" if is_float32 else "float64"
        exact_length = self.summed_length(dtype)
        rounded = option("arithmetic", "rounded")
        if exact_length < 1:
            raise AbacistError(f"this program's constants are too large for {dtype}. Use {rounded}.")
        if length is not None and length > exact_length:
            raise AbacistError(
                f"in {dtype} this program is exact up to length {exact_length:,}, not {length:,}. "
                f"Use {option('max_length', exact_length)}, or {rounded}, which is exact at every length."
            )
        return dtype


def bos_correction(test: AtLeast, form: NormalForm) -> int:
    """What BOS must add to emit the test's constant alone. Formulas can hold there too, and must not be counted."""
    return test.constant - sum(weight for literal, weight in test.weights if form.on_empty[literal])
