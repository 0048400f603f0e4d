"""The statements for each kind of attention head. None of them goes through all the earlier positions.

In each function, `t` is the current position, counted from 0.
"""

from dataclasses import dataclass

import numpy as np

from abacist.model.longrun import kernel_ir as ir
from abacist.model.longrun.hull import STAMP, VALUES
from abacist.model.longrun.kernel_builder import HullArguments, KernelBuilder, Vector


@dataclass(frozen=True)
class Quadratic:
    """A polynomial in the position."""

    constant: float
    linear: float
    square: float

    def at(self, position: ir.Computed) -> ir.Expression:
        terms: list[ir.Expression] = []
        if self.constant:
            terms.append(self.constant)
        if self.linear:
            terms.append(self.linear * position)
        if self.square:
            terms.append(self.square * position * position)
        return ir.total(terms)


@dataclass(frozen=True)
class Parabola:
    """The keys (x, y) of a head, where x is linear in the position and y is a parabola that opens downwards."""

    x: Quadratic
    y: Quadratic

    def score(self, query: Vector, position: ir.Computed) -> ir.Computed:
        return query[0] * self.x.at(position) + query[1] * self.y.at(position)

    def vertex(self, query: Vector) -> ir.Computed:
        """Where the score peaks, if positions were real numbers."""
        return (query[0] * self.x.linear + query[1] * self.y.linear) / (query[1] * (-2 * self.y.square))


def running_mean(code: KernelBuilder, t: ir.Variable, value: Vector, result: Vector) -> None:
    """A uniform head needs only the sum of its values so far."""
    sums = code.registers.store(np.zeros(value.size))
    for i in code.each(value.size):
        code.increase(sums[i], value[i])
        code.assign(result[i], sums[i] / (t + 1))


def best_on_parabola(
    code: KernelBuilder, t: ir.Variable, query: Vector, keys: Parabola, values: list[Quadratic], result: Vector
) -> None:
    """A rightmost hard head whose keys and values depend on the position alone stores nothing.

    Its scores lie on a parabola too, so the best position is one of the two beside the vertex.
    """
    code.require(query[1] > 0)
    last = ir.call("float", t)
    vertex = ir.call("min", ir.call("max", keys.vertex(query), 0.0), last)
    left = code.let("left", ir.call("floor", vertex))
    right = code.let("right", ir.call("min", left + 1, last))
    chosen = code.let("chosen", ir.Conditional(keys.score(query, right) >= keys.score(query, left), right, left))
    for index, value in enumerate(values):
        code.assign(result[index], value.at(chosen))


def store_latest(code: KernelBuilder, t: ir.Variable, hull: HullArguments, key: Vector, value: Vector) -> None:
    """For a rightmost head, a key's row holds the last position that had this key, and the value there."""
    row = _insert(code, hull, key)
    with code.when(row >= 0):
        for i in code.each(value.size):
            code.assign(hull.points[row, VALUES + i], value[i])
        code.assign(hull.points[row, STAMP], t)


def fetch_latest(code: KernelBuilder, hull: HullArguments, query: Vector, result: Vector) -> None:
    rows = _best_rows(code, hull, query)
    for i in code.each(result.size):
        code.assign(result[i], hull.points[rows.latest, VALUES + i])


def store_sum(code: KernelBuilder, hull: HullArguments, key: Vector, value: Vector) -> None:
    """For an averaging head, a key's row holds the number of positions that had this key, and their values' sum."""
    row = _insert(code, hull, key)
    with code.when(row >= 0):
        count = hull.points[row, STAMP]
        for i in code.each(value.size):
            summed = hull.points[row, VALUES + i]
            code.assign(summed, value[i] + ir.Conditional(count > 0, summed, 0.0))
        code.increase(count, 1)


def fetch_mean(code: KernelBuilder, hull: HullArguments, query: Vector, result: Vector) -> None:
    rows = _best_rows(code, hull, query)
    count = code.let("count", 0.0)
    for i in code.each(result.size):
        code.assign(result[i], 0.0)
    with code.loop("row", rows.first, rows.stop) as row:
        code.increase(count, hull.points[row, STAMP])
        for i in code.each(result.size):
            code.increase(result[i], hull.points[row, VALUES + i])
    for i in code.each(result.size):
        code.assign(result[i], result[i] / count)


@dataclass(frozen=True)
class _BestRows:
    """The results of `hull.best`."""

    first: ir.Variable
    stop: ir.Variable
    latest: ir.Variable


def _best_rows(code: KernelBuilder, hull: HullArguments, query: Vector) -> _BestRows:
    """Each search starts from the row that this head found at the position before."""
    rows = _BestRows(code.lasting_integer("first"), ir.Variable("after"), ir.Variable("latest"))
    code.require(query[1] > 0)  # any other query could pick a key that the upper hull has dropped
    search = ir.call("best", hull.points, hull.marks, rows.first, query[0], query[1])
    code.emit(ir.Assign((rows.first, rows.stop, rows.latest), search))
    return rows


def _insert(code: KernelBuilder, hull: HullArguments, key: Vector) -> ir.Variable:
    return code.let("row", ir.call("insert", hull.points, hull.marks, key[0], key[1]))
