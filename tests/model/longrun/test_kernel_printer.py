"""Printed expressions mean what their trees mean."""

import functools
import operator
import random

import pytest

from abacist.model.longrun import kernel_ir as ir
from abacist.model.longrun.kernel_printer import print_expression

OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul}


def random_expression(rng, depth):
    """An expression, and its value where x is 0.1."""
    if depth == 0:
        number = rng.uniform(-1, 1) * 10.0 ** rng.randint(-9, 9)
        return rng.choice([(ir.Variable("x"), 0.1), (number, number)])
    parts, values = zip(*(random_expression(rng, rng.randrange(depth)) for _ in range(3)), strict=True)
    if rng.random() < 0.3:
        test = ir.Not(ir.Variable("x") < parts[0])
        return ir.Conditional(test, parts[1], parts[2]), values[2] if values[0] > 0.1 else values[1]
    name = rng.choice(list(OPERATORS))
    return ir.Operation(name, parts), functools.reduce(OPERATORS[name], values)


def test_printing_keeps_every_bit():
    rng = random.Random(0)
    for _ in range(300):
        expression, value = random_expression(rng, 4)
        assert eval(print_expression(expression), {"x": 0.1}) == value


def test_a_computed_value_cannot_steer_the_code_that_builds_it():
    with pytest.raises(TypeError, match="not known until the kernel runs"):
        bool(ir.Variable("x") > 0)
