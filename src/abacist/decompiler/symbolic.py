"""A rounded model as a program. The block function runs over a backend whose values are quantities.

Only attention adds depth. For each value of a head's query, both of its sums are weighted counts of the positions that
have a given key and value, and the result is their quotient.
"""

import math
from collections import defaultdict
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from itertools import product
from typing import Any

import numpy as np

from abacist.decompiler.quantities import Grid, Quantity, Variable, extent, jointly
from abacist.errors import AbacistError
from abacist.logic.program import MAX_NODES, Program
from abacist.logic.simplify import join, on_empty, simplify, weighted
from abacist.logic.syntax import TRUE, Expr, Formula, Term, constant, count, guarded, letter, position_mod, where
from abacist.model.backends.rounded import RoundedBackend
from abacist.model.forward import Cache, run_block
from abacist.model.model import Model, Rounded
from abacist.model.network import Affine, Attention, Norm, Periodic
from abacist.words import Alphabet, Array

MAX_SIZE = MAX_NODES // 2

Vector = list[Quantity]


class _Cases:
    """The values that some quantities can take together, and a formula for any set of them."""

    def __init__(self, quantities: Vector) -> None:
        self.quantities, self.joint = quantities, jointly(quantities)
        self.size = math.prod(x.high - x.low + 1 for x in quantities)
        if self.joint:
            self.rows, self.owners = np.unique(
                self.joint[1].reshape(len(quantities), -1).T, axis=0, return_inverse=True
            )
            self.size = len(self.rows)

    def values(self) -> Array:
        return (
            self.rows if self.joint else np.array(list(product(*(range(x.low, x.high + 1) for x in self.quantities))))
        )

    def formulas(self, labels: Array) -> list[tuple[Formula, Array]]:
        """`labels` has a row for each value. Gives each different row, with the formula for having it."""
        distinct, groups = np.unique(labels, axis=0, return_inverse=True)
        if self.joint and len(distinct) * self.owners.size <= 1 << 16:
            cells = groups.ravel()[self.owners].reshape(self.joint[1].shape[1:])
            return [(Grid(self.joint[0], cells == index).formula(), row) for index, row in enumerate(distinct)]
        members = defaultdict(list)
        for group, row in zip(groups.ravel().tolist(), self.values().tolist(), strict=True):
            members[group].append(join("and", (x.between(v, v) for x, v in zip(self.quantities, row, strict=True))))
        return [(join("or", members[index]), row) for index, row in enumerate(distinct)]


class _Symbolic:
    def __init__(self, arithmetic: Rounded, limit: int) -> None:
        self.ops, self.limit = RoundedBackend(arithmetic), limit
        self.unit, self.size = 1 << arithmetic.fraction_bits, 0
        self.fetched: Vector = []
        """The results of heads, from the first layer on."""

    def reckon(self, nodes: int, advice: str) -> None:
        self.size += nodes
        if self.size > self.limit:
            raise AbacistError(
                f"the program would have over {self.size:,} nodes, and the limit is {self.limit:,}. {advice}"
            )

    def embed(self, model: Model, alphabet: Alphabet) -> Vector:
        letters = list(map(letter, alphabet.symbols))

        def among(chosen: list[int]) -> Formula:
            others = [formula for index, formula in enumerate(letters) if index not in chosen]
            if not others and (len(letters) in chosen or not alphabet.open):
                return TRUE
            return ~join("or", others) if len(letters) in chosen else join("or", (letters[index] for index in chosen))

        token, columns = Variable(len(alphabet.tokens) - 1, among=among), self.ops.from_real(model.network.embedding).T
        stream = [
            Quantity(0, 0, int(column[0]), table=Grid.of([token], column[1:].astype(np.int64))) for column in columns
        ]
        if isinstance(table := model.network.positions, Periodic):
            for index, (column, period) in enumerate(zip(self.ops.from_real(table.rows).T, table.periods, strict=True)):
                stream[index] = self.combine([[(stream[index], 1), (self.periodic(column[:period]), 1)]], [0], 1)[0]
        return stream

    def periodic(self, column: Array) -> Quantity:
        """BOS has row 0, so position p of a program has row p + 1."""
        values, counts = np.unique(column, return_counts=True)
        usual = int(values[counts.argmax()])
        self.reckon(4 * int((column != usual).sum()), "Use a shorter period.")
        places = np.flatnonzero(column != usual).tolist()
        tests = [
            (where(position_mod(len(column), (row - 1) % len(column)), 1, 0), int(column[row]) - usual)
            for row in places
        ]
        return Quantity(
            int(values[0]), int(values[-1]), int(column[0]), ratio=lambda: (weighted(tests, usual), constant(1))
        )

    def normalise(self, norm: Norm, x: Vector) -> Vector:
        return x

    def linear(self, affine: Affine[Array], x: Vector) -> Vector:
        rows = [[(x[i], Fraction(float(row[i]))) for i in np.flatnonzero(row)] for row in affine.weight]
        biases = [Fraction(bias) * self.unit for bias in affine.bias.tolist()]
        self.reckon(2 * sum(map(len, rows)), "Lower model.width, model.hidden or model.layers.")
        divisor = max([w.denominator for row in rows for _, w in row] + [bias.denominator for bias in biases])
        return self.combine(
            [[(q, int(w * divisor)) for q, w in row] for row in rows], [int(b * divisor) for b in biases], divisor
        )

    def combine(self, rows: list[list[tuple[Quantity, int]]], biases: list[int], divisor: int) -> Vector:
        results, tables, top = [], cache(jointly), self.ops.limit
        for row, bias in zip(rows, biases, strict=True):
            start = (bias + sum(x.start * weight for x, weight in row)) // divisor
            bias += sum(x.low * weight for x, weight in row if x.low == x.high)
            inputs, table = [(x, weight) for x, weight in row if x.low < x.high], None
            if joint := tables(tuple(x for x, _ in inputs)):
                huge = abs(bias) + divisor + top * sum(abs(weight) for _, weight in inputs) >= 2**62
                sums = np.tensordot(np.array([w for _, w in inputs], object if huge else np.int64), joint[1], 1)
                values = np.array((np.array(sums, object if huge else np.int64) + bias) // divisor)
                table = Grid.of(joint[0], np.array(values.clip(-top, top - 1), np.int64))
            low, high, start = (
                max(-top, min(top - 1, v)) for v in (*((bias + e) // divisor for e in extent(inputs)), start)
            )
            results.append(Quantity(low, high, start, inputs, bias, divisor, table=table))
        return results

    def add(self, stream: Vector, affine: Affine[Array], x: Vector) -> Vector:
        pairs = zip(stream, self.linear(affine, x), strict=True)
        return [a if b.low == b.high == b.start == 0 else self.combine([[(a, 1), (b, 1)]], [0], 1)[0] for a, b in pairs]

    def activate(self, x: Vector) -> Vector:
        tables = (q.table and Grid.of(q.table.variables, np.maximum(q.table.values, 0)) for q in x)
        return [
            replace(q, low=max(q.low, 0), high=max(q.high, 0), start=max(q.start, 0), table=t)
            for q, t in zip(x, tables, strict=True)
        ]

    def attend(self, attention: Attention[Array], x: Vector, cache: Cache, skip: int = 0) -> Vector:
        queries, keys, values = (self.linear(affine, x) for affine in (attention.query, attention.key, attention.value))
        results = []
        for head, (key_rows, value_rows) in zip(attention.heads, attention.spans(), strict=True):
            query, key, own = queries[key_rows], keys[key_rows], values[value_rows]
            q0, k0, v0 = (np.array([q.start for q in part], float).reshape(-1, 1, 1) for part in (query, key, own))
            at_bos = self.ops.softmax(q0, k0, v0, head).ravel().astype(np.int64).tolist()
            if head.offset is not None:
                results += [_earlier(value, head.offset) for value in own]
            elif any(
                all(q.low == q.high == 0 and (part is query or not q.start) for q in part) for part in (query, key)
            ):
                results += [replace(_mean(value), start=start) for value, start in zip(own, at_bos, strict=True)]
            else:
                results += self.weigh(query, key, own, at_bos)
        self.fetched += results
        return results

    def weigh(self, query: Vector, key: Vector, values: Vector, at_bos: list[int]) -> Vector:
        one, asked = Quantity(self.unit, self.unit, self.unit), _Cases(query)
        offers = [_Cases([*key, value]) for value in (one, *values)]
        nodes = sum((2 * asked.size + 2 + len(key)) * offer.size for offer in offers)
        self.reckon(nodes, "It grows with 2^(bits * key width): lower model.bits or model.key_width.")
        # By query and by key and value, the rounded summand; BOS comes last.
        held = [np.vstack((offer.values(), [q.start for q in offer.quantities])).T.astype(float) for offer in offers]
        terms = [np.array([self.ops.terms(q, h[:-1], h[-1:])[0] for q in asked.values()], np.int64) for h in held]
        weights = [
            [self.ops.terms(q, h[:-1], np.full_like(h[-1:], self.unit))[0] for q in asked.values()] for h in held[1:]
        ]

        @cache
        def total(index: int) -> Term:
            counted = offers[index].formulas(terms[index][:, :-1].T)
            table = np.column_stack([*(column for _, column in counted), terms[index][:, -1]])
            choice: Any = None
            for case, row in asked.formulas(table):
                *factors, offset = row.tolist()
                own = weighted(
                    ((count(formula), factor) for (formula, _), factor in zip(counted, factors, strict=True)), offset
                )
                choice = own if choice is None else where(case, own, choice)
            return choice  # type: ignore[no-any-return]

        def ratio(index: int) -> tuple[Term, Term]:
            if terms[0][:, -1].all() or terms[0][:, :-1].all():
                return self.unit * total(index), total(0)
            plain, weighed = _mean(values[index - 1]).quotient, total(0) > 0
            return where(weighed, self.unit * total(index), plain[0]), where(weighed, total(0), plain[1])

        results = []
        for index, (value, start, weight) in enumerate(zip(values, at_bos, weights, strict=True), 1):
            low, high = self.reach(terms[index], np.array(weight, np.int64), _mean(value))
            results.append(Quantity(low, high, start, ratio=partial(ratio, index)))
        return results

    def reach(self, terms: Array, weights: Array, mean: Quantity) -> tuple[int, int]:
        """A quotient of sums lies between the quotients of its summands. One of weight 0 can take it anywhere."""
        quotients = terms.astype(object)[weights > 0] * self.unit // weights[weights > 0]
        bounds, free = [*quotients, *([mean.low, mean.high] if not weights.all() else [])], terms[weights == 0]
        top = self.ops.limit
        return max(-top, -top if (free < 0).any() else min(bounds)), min(
            top - 1, top if (free > 0).any() else max(bounds)
        )


def _mean(value: Quantity) -> Quantity:
    """BOS is always among the positions, and so is one other."""
    high = max(value.high, value.start) - (value.high != value.start)
    return Quantity(
        min(value.low, value.start),
        high,
        value.start,
        ratio=lambda: (value.total(count) + value.start, count(TRUE) + 1),
    )


def _earlier(value: Quantity, offset: int) -> Quantity:
    def ratio() -> tuple[Term, Term]:
        at_bos = value.start * (guarded(TRUE, offset - 1) - guarded(TRUE, offset)) if offset else 0
        return value.total(lambda formula: guarded(formula, offset)) + at_bos, constant(1)

    ends = value.low, value.high, value.start, 0
    return Quantity(min(ends), max(ends), 0 if offset else value.start, ratio=ratio)


def decompile(model: Model, alphabet: Alphabet, name: str, limit: int = MAX_SIZE) -> Program:
    """From the weights and the alphabet alone."""
    _check_rounded(model, name)
    assert isinstance(model.arithmetic, Rounded)
    ops: Any = _Symbolic(model.arithmetic, limit)
    stream = ops.embed(model, alphabet)
    for block in model.network.layers:
        stream = run_block(ops, block, stream, {})
    (output,) = ops.linear(model.network.readout, stream)
    for quantity in ops.fetched:  # from the first layer on, so that no formula is built by deep recursion
        _ = quantity.low == quantity.high or quantity.quotient
    declared = None if alphabet.open else alphabet
    result: Expr = (
        Grid(output.table.variables, output.table.values > 0).formula() if output.table else output.at_least(1)
    )
    result = simplify(Program((("result", result),), declared)).result
    program = simplify(Program((("result", on_empty(result, alphabet, output.start > 0)),), declared))
    # Words are split by the symbols that a program mentions, so it must go on mentioning those of the model.
    unused = [letter(symbol) for symbol in alphabet.symbols if symbol not in program.alphabet.ids]
    return Program((("unused", join("or", unused)), *program.definitions), declared) if unused else program


def _check_rounded(model: Model, name: str) -> None:
    if not isinstance(model.arithmetic, Rounded):
        raise AbacistError(
            f"{name} computes in {model.arithmetic}, and only a model in the rounded arithmetic has an "
            "exact program. Compile with --arithmetic rounded, or train with model.bits, as the preset "
            "decompile-demo does."
        )
    if not isinstance(model.network.positions, Periodic | None):
        raise AbacistError(f"{name} has a table of positions that is not periodic, which no program can follow.")
