"""The formulas for a quantity, against the integer arithmetic that they describe."""

import random

import numpy as np
import pytest
import reference

from abacist.decompiler.grids import Ordered, Unordered, formula_of
from abacist.decompiler.quantities import Quantity, Quotient, Summand, WeightedSum
from abacist.logic import constant, count, letter
from abacist.logic.simplify import join

WORD = "aabbbababbaaaaabbbbbbbba"


def counting(symbol, high):
    """The number of these symbols so far, clamped, with its value at each position of WORD."""
    quantity = Quantity(0, high, 0, lambda: Quotient(count(letter(symbol)), constant(1)))
    return quantity, np.minimum(np.cumsum([each == symbol for each in WORD]), high)


@pytest.mark.parametrize("seed", range(20))
def test_thresholds_digits_and_totals(seed):
    rng = random.Random(seed)
    a, a_values = counting("a", rng.randint(1, 9))
    b, b_values = counting("b", rng.randint(1, 9))
    a_weight, b_weight = rng.choices([-20, -3, -1, 1, 2, 20], k=2)
    exact = WeightedSum([Summand(a, a_weight), Summand(b, b_weight)], rng.randint(-9, 9), rng.choice([1, 1, 2, 8]))
    low, high = rng.choice([(-3, 4), (0, 21), (-400, 400)])
    quantity = Quantity(low, high, 0, exact)
    expected = np.clip((a_weight * a_values + b_weight * b_values + exact.bias) // exact.divisor, low, high)

    assert reference.evaluate(quantity.term, WORD) == expected.tolist()
    assert reference.evaluate(quantity.total(count), WORD) == expected.cumsum().tolist()
    for threshold in {*expected.tolist(), high + 1}:
        assert reference.evaluate(quantity.at_least(threshold), WORD) == (expected >= threshold).tolist()


@pytest.mark.parametrize("seed", range(10))
def test_a_truth_table_becomes_its_formula(seed):
    token = Unordered(2, lambda chosen: join("or", (letter("ab"[index]) for index in chosen)))
    number, values = counting("a", 7)
    truth = np.random.default_rng(seed).random((2, 8)) < 0.5
    formula = formula_of([token, Ordered(8, number.between)], truth)
    assert reference.evaluate(formula, WORD) == truth[["ab".index(symbol) for symbol in WORD], values].tolist()
