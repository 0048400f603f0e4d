"""Affine maps, residual sums and ReLU on quantities. Each looks at one position, so none adds depth."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache

import numpy as np

from abacist.decompiler.grids import Grid, JointGrid, joint_grid
from abacist.decompiler.quantities import Quantity, Range, Summand, WeightedSum
from abacist.model.backends.rounded_attention import RoundedAttention
from abacist.model.model import Rounded
from abacist.model.network import Affine
from abacist.words import Array

_Joiner = Callable[[tuple[Grid | None, ...]], JointGrid | None]


def mantissas(arithmetic: Rounded) -> Range:
    """The range at whose ends every result saturates."""
    limit = RoundedAttention.of(arithmetic).limit
    return Range(-limit, limit - 1)


def apply_affine(affine: Affine[Array], inputs: Sequence[Quantity], arithmetic: Rounded) -> list[Quantity]:
    """Each output is summed exactly, and then floored and saturated once."""
    limits = mantissas(arithmetic)
    join_once = cache(joint_grid)  # in a dense map, all rows have the same inputs
    return [_round(row, limits, join_once) for row in _whole_rows(affine, inputs, arithmetic)]


def saturating_sum(first: Quantity, second: Quantity, arithmetic: Rounded) -> Quantity:
    exact = WeightedSum([Summand(first, 1), Summand(second, 1)], bias=0, divisor=1)
    return _round(exact, mantissas(arithmetic), joint_grid)


def relu(x: Quantity) -> Quantity:
    """A quantity is its definition clamped to its range, so ReLU keeps the definition and raises the range to 0."""
    table = None if x.table is None else Grid.of(x.table.variables, np.maximum(x.table.values, 0))
    return Quantity(max(x.low, 0), max(x.high, 0), max(x.at_bos, 0), x.definition, table)


def _whole_rows(affine: Affine[Array], inputs: Sequence[Quantity], arithmetic: Rounded) -> list[WeightedSum]:
    """Each row of the map as a sum of mantissas, with whole coefficients over one divisor.

    A float's denominator is a power of two, so the largest is a common one. The inputs are mantissas already, and so
    only the bias has to be scaled by 2^fraction_bits.
    """
    rows = [{column: Fraction(float(row[column])) for column in np.flatnonzero(row).tolist()} for row in affine.weight]
    biases = [Fraction(bias) * 2**arithmetic.fraction_bits for bias in affine.bias.tolist()]
    weights = [weight for row in rows for weight in row.values()]
    divisor = max(number.denominator for number in weights + biases)

    def whole(number: Fraction) -> int:
        return number.numerator * (divisor // number.denominator)

    return [
        WeightedSum([Summand(inputs[column], whole(weight)) for column, weight in row.items()], whole(bias), divisor)
        for row, bias in zip(rows, biases, strict=True)
    ]


def _round(exact: WeightedSum, limits: Range, join: _Joiner) -> Quantity:
    """The sum, floored and saturated, with a table if its inputs depend on few enough variables."""
    numerator_at_bos = exact.bias + sum(weight * quantity.at_bos for quantity, weight in exact.summands)
    at_bos = limits.clamp(numerator_at_bos // exact.divisor)
    varying = _fold_constants(exact)
    if joint := join(tuple(summand.quantity.grid for summand in varying.summands)):
        definition = varying if varying.summands else None
        return Quantity.from_table(_tabulate(varying, joint, limits), at_bos, definition)
    least, most = varying.numerator_range
    low = limits.clamp(least // varying.divisor)
    high = limits.clamp(most // varying.divisor)
    return Quantity(low, high, at_bos, varying)


def _fold_constants(exact: WeightedSum) -> WeightedSum:
    """The same sum after BOS, with its constant inputs moved into the bias."""
    bias = exact.bias
    varying = []
    for summand in exact.summands:
        if summand.quantity.is_constant:
            bias += summand.weight * summand.quantity.low
        else:
            varying.append(summand)
    return WeightedSum(varying, bias, exact.divisor)


def _tabulate(exact: WeightedSum, inputs: JointGrid, limits: Range) -> Grid:
    weights = [summand.weight for summand in exact.summands]
    largest = abs(exact.bias) + exact.divisor + abs(limits.low) * sum(map(abs, weights))
    dtype = np.int64 if largest < 2**62 else object  # Python's integers cannot overflow
    sums = np.array(np.tensordot(np.array(weights, dtype), inputs.values, 1), dtype)
    floored = np.array((sums + exact.bias) // exact.divisor)
    return Grid.of(inputs.variables, np.array(floored.clip(limits.low, limits.high), np.int64))
