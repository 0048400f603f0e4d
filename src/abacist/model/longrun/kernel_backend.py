"""A backend whose operations compute nothing: they add the statements for one position to a kernel."""

from dataclasses import dataclass

import numpy as np

from abacist.model.longrun import kernel_heads as heads
from abacist.model.longrun import kernel_ir as ir
from abacist.model.longrun.kernel_builder import HullArguments, KernelBuilder, Vector
from abacist.model.longrun.kernel_heads import Parabola, Quadratic
from abacist.model.network import Affine, Attention, Head, Network, Norm, Polynomial, Table, is_uniform
from abacist.words import Array


@dataclass(frozen=True)
class _HullContents:
    """The weights that decide what a head stores. Heads of one layer that agree in these share a hull."""

    choice: str
    key: bytes
    value: bytes


@dataclass(frozen=True)
class _HeadVectors:
    """One head's part of a layer's queries, keys, values and results."""

    query: Vector
    key: Vector
    value: Vector
    result: Vector


class KernelBackend:
    """Meets `BlockBackend[Array, Vector, None]`. A value is the vector at position `t`. Zero weights leave no code."""

    def __init__(self, code: KernelBuilder, network: Network[Array], t: ir.Variable) -> None:
        self._code = code
        self._network = network
        self._t = t
        self._written = np.asarray(network.embedding.any(axis=0))
        """Which directions of the residual stream hold more than the position's encoding, so far."""

    def embed(self, token: ir.Computed) -> Vector:
        """The residual stream before the first layer: the token's embedding plus the position's encoding."""
        code = self._code
        width = self._network.embedding.shape[1]
        stream = code.vector(width)
        embedding = code.reals.store(self._network.embedding)
        start = code.let("embedding", embedding.start + token * width)
        for i in code.each(width):
            always_zero = isinstance(i, int) and not self._written[i]
            code.assign(stream[i], 0.0 if always_zero else embedding.array[start + i])
        self._add_position(stream)
        return stream

    def linear(self, affine: Affine[Array], x: Vector) -> Vector:
        code = self._code
        result = code.vector(affine.bias.size)
        if code.unrolled:
            for row in range(result.size):
                code.assign(result[row], _output(affine, row, x))
            return result
        bias = code.reals.store(affine.bias)
        for i in code.each(result.size):
            code.assign(result[i], bias[i])
        # A sparse product, with the row, the column and the value of each weight that is not zero.
        nonzero = np.nonzero(affine.weight)
        rows, columns = map(code.indices.store, nonzero)
        weights = code.reals.store(affine.weight[nonzero])
        for i in code.each(weights.size):
            code.increase(result[rows[i]], weights[i] * x[columns[i]])
        return result

    def add(self, stream: Vector, affine: Affine[Array], x: Vector) -> Vector:
        self._written |= _nonzero_outputs(affine)
        self._accumulate(stream, affine, x)
        return stream

    def activate(self, x: Vector) -> Vector:
        for i in self._code.each(x.size):
            self._code.assign(x[i], ir.Conditional(x[i] < 0, 0.0, x[i]))
        return x

    def normalise(self, norm: Norm, x: Vector) -> Vector:
        assert norm == "none", "the decoder does not support norms"
        return x

    def span(self, x: Vector, positions: slice) -> Vector:
        assert range(1)[positions], "a kernel cannot skip its one position"
        return x

    def attend(self, attention: Attention[Array], x: Vector, cache: None, skip: int = 0) -> Vector:
        """What the heads remember is in the kernel's own registers and hulls, so there is no cache."""
        queries = self.linear(attention.query, x)
        keys = self.linear(attention.key, x)
        values = self.linear(attention.value, x)
        results = self._code.vector(values.size)
        hulls: dict[_HullContents, HullArguments] = {}
        for head, (key_rows, value_rows) in zip(attention.heads, attention.spans(), strict=True):
            vectors = _HeadVectors(
                queries.part(key_rows), keys.part(key_rows), values.part(value_rows), results.part(value_rows)
            )
            if is_uniform(attention, head, key_rows):
                heads.running_mean(self._code, self._t, vectors.value, vectors.result)
            else:
                key_map = _rows(attention.key, key_rows)
                value_map = _rows(attention.value, value_rows)
                self._hard_head(head, key_map, value_map, vectors, hulls)
        return results

    def _hard_head(
        self,
        head: Head,
        key_map: Affine[Array],
        value_map: Affine[Array],
        vectors: _HeadVectors,
        hulls: dict[_HullContents, HullArguments],
    ) -> None:
        code = self._code
        rightmost = head.choice == "rightmost"
        parabola = self._as_parabola(key_map)
        polynomials = self._as_polynomials(value_map)
        if rightmost and parabola is not None and polynomials is not None:
            heads.best_on_parabola(code, self._t, vectors.query, parabola, polynomials, vectors.result)
            return
        contents = _HullContents(head.choice, _as_bytes(key_map), _as_bytes(value_map))
        if contents not in hulls:
            hulls[contents] = code.hull(head.value_width)
            if rightmost:
                heads.store_latest(code, self._t, hulls[contents], vectors.key, vectors.value)
            else:
                heads.store_sum(code, hulls[contents], vectors.key, vectors.value)
        fetch = heads.fetch_latest if rightmost else heads.fetch_mean
        fetch(code, hulls[contents], vectors.query, vectors.result)

    def _as_polynomials(self, affine: Affine[Array]) -> list[Quadratic] | None:
        """Each output as a polynomial in the position, if the map reads nothing but an encoding of t and t^2."""
        encoding = self._network.positions
        if not isinstance(encoding, Polynomial) or len(encoding.rows) != 2:
            return None
        if affine.weight[:, self._written].any():
            return None
        coefficients = np.column_stack((affine.bias, affine.weight @ encoding.rows.T))
        return [Quadratic(*row) for row in coefficients.tolist()]

    def _as_parabola(self, key_map: Affine[Array]) -> Parabola | None:
        polynomials = self._as_polynomials(key_map)
        if polynomials is None:
            return None
        x, y = polynomials
        return Parabola(x, y) if x.square == 0 and y.square < 0 else None

    def _add_position(self, stream: Vector) -> None:
        code = self._code
        encoding = self._network.positions
        if isinstance(encoding, Table):
            table = code.reals.store(encoding.rows)
            for i in code.each(stream.size):
                code.increase(stream[i], table[self._t * stream.size + i])
        elif isinstance(encoding, Polynomial):
            powers = code.vector(len(encoding.rows))
            for row in range(powers.size):
                code.assign(powers[row], ir.product([ir.call("float", self._t)] * (row + 1)))
            self._accumulate(stream, Affine(encoding.rows.T, np.zeros(stream.size)), powers)

    def _accumulate(self, stream: Vector, affine: Affine[Array], x: Vector) -> None:
        code = self._code
        if code.unrolled:
            for row in np.flatnonzero(_nonzero_outputs(affine)).tolist():
                code.increase(stream[row], _output(affine, row, x))
        else:
            update = self.linear(affine, x)
            for i in code.each(stream.size):
                code.increase(stream[i], update[i])


def _output(affine: Affine[Array], row: int, x: Vector) -> ir.Expression:
    """One output of the map, with its weights written out as numbers."""
    weights: list[float] = affine.weight[row].tolist()
    terms: list[ir.Expression] = [weight * x[column] for column, weight in enumerate(weights) if weight]
    if affine.bias[row]:
        terms.append(float(affine.bias[row]))
    return ir.total(terms)


def _nonzero_outputs(affine: Affine[Array]) -> Array:
    return np.asarray(affine.weight.any(axis=1) | (affine.bias != 0))


def _rows(affine: Affine[Array], rows: slice) -> Affine[Array]:
    return Affine(affine.weight[rows], affine.bias[rows])


def _as_bytes(affine: Affine[Array]) -> bytes:
    return affine.weight.tobytes() + affine.bias.tobytes()
