"""The result of an attention head as a quantity. This is the only step that counts, so each layer adds one level.

Write rd for flooring and saturating. As `model.backends.rounded_attention` defines it, a head at position i gives
rd(N / D), or the mean of its values where D is 0, for

    N = sum over j <= i of rd(exp(q_i . k_j) * v_j)        D = the same with every v_j = 1

1. Queries, keys and values are bounded whole numbers, so there are finitely many cases of each.
2. Fix the query. A summand then depends only on the case of (k_j, v_j), so it is a constant for that case.
3. So each sum is the summand of BOS plus, over those cases, the constant times #(the case holds).
4. A conditional on the case of q_i picks the right sum, and N / D is the quotient that a quantity needs.

The constants come from the rounded backend itself, so they are rounded exactly as the model rounds them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from abacist.decompiler.affine import mantissas
from abacist.decompiler.cases import Cases
from abacist.decompiler.node_budget import NodeBudget
from abacist.decompiler.quantities import Quantity, Quotient, Range
from abacist.logic.simplify import weighted
from abacist.logic.syntax import TRUE, Term, constant, count, guarded, where
from abacist.model.backends.rounded import RoundedBackend
from abacist.model.backends.rounded_attention import RoundedAttention
from abacist.model.model import Rounded
from abacist.model.network import Head, Offset
from abacist.words import Array


@dataclass(frozen=True)
class HeadInputs:
    """The coordinates of one head's query, key and value."""

    query: Sequence[Quantity]
    key: Sequence[Quantity]
    value: Sequence[Quantity]

    @property
    def is_uniform(self) -> bool:
        """Whether every score is 0 at the positions after BOS. They use the key of BOS, but not its query."""
        return all(x.is_zero_after_bos for x in self.query) or all(x.is_zero for x in self.key)


def head_results(head: Head, inputs: HeadInputs, arithmetic: Rounded, budget: NodeBudget) -> list[Quantity]:
    """One quantity for each coordinate of the head's value."""
    if isinstance(head.mask, Offset):
        return [_earlier(value, head.mask.back) for value in inputs.value]
    at_bos = _results_at_bos(head, inputs, RoundedBackend(arithmetic))
    if inputs.is_uniform:  # a shortcut: no cases are needed
        return [replace(_mean(value), at_bos=first) for value, first in zip(inputs.value, at_bos, strict=True)]
    return _softmax(inputs, at_bos, arithmetic, budget)


def _softmax(inputs: HeadInputs, at_bos: list[int], arithmetic: Rounded, budget: NodeBudget) -> list[Quantity]:
    one = RoundedAttention.of(arithmetic).one
    queries = Cases(inputs.query)
    denominator = _AttentionSum(queries, inputs.key, Quantity(low=one, high=one, at_bos=one), arithmetic)
    numerators = [_AttentionSum(queries, inputs.key, value, arithmetic) for value in inputs.value]
    nodes = sum(total.nodes for total in (denominator, *numerators))
    budget.spend(nodes, "It grows with 2^(bits * key width): lower model.bits or model.key_width.")

    results = []
    for numerator, first in zip(numerators, at_bos, strict=True):
        low, high = _result_range(numerator)
        results.append(Quantity(low, high, first, partial(_quotient, numerator, denominator)))
    return results


class _AttentionSum:
    """The sum over j <= i of rd(exp(q_i . k_j) * v_j), for one coordinate of the value."""

    def __init__(self, queries: Cases, key: Sequence[Quantity], value: Quantity, arithmetic: Rounded) -> None:
        self.queries = queries
        self.keys_and_values = Cases([*key, value])
        self.value = value
        self.arithmetic = arithmetic
        self.one = RoundedAttention.of(arithmetic).one

    @property
    def nodes(self) -> int:
        """An estimate. Each case takes a formula and a count, and for each query a product and a sum."""
        formula_and_count = len(self.keys_and_values.quantities) + 1
        return (formula_and_count + 2 * self.queries.size) * self.keys_and_values.size

    @cached_property
    def summands(self) -> Array:
        """Step 2: a row for each query, with a column for each case of key and value, and a last one for BOS."""
        keys, values = self._columns()
        return self._rounded_products(keys, values)

    def weights(self) -> Array:
        """Beside each summand, what the same position adds to the denominator."""
        keys, values = self._columns()
        return self._rounded_products(keys, np.full_like(values, self.one))

    @cached_property
    def term(self) -> Term:
        """Steps 3 and 4. Cases with equal summands share one count, and queries with equal factors one sum."""
        counted = self.keys_and_values.group_by(self.summands[:, :-1].T)
        counts = [count(group.formula) for group in counted]
        factors_by_query = np.column_stack([*(group.label for group in counted), self.summands[:, -1]])

        def weighted_counts(row: Array) -> Term:
            *factors, of_bos = row.tolist()
            return weighted(zip(counts, factors, strict=True), of_bos)

        default, *others = self.queries.group_by(factors_by_query)
        term = weighted_counts(default.label)
        for group in others:
            term = where(group.formula, weighted_counts(group.label), term)
        return term

    @property
    def is_never_zero(self) -> bool:
        """For a denominator. No summand is negative, and the sum always takes in BOS and at least one symbol."""
        of_symbols = self.summands[:, :-1]
        of_bos = self.summands[:, -1]
        return bool(of_bos.all() or of_symbols.all())

    def _columns(self) -> tuple[Array, Array]:
        """The keys and the values, with a column for each case and a last one for BOS."""
        bos = [quantity.at_bos for quantity in self.keys_and_values.quantities]
        columns = np.vstack((self.keys_and_values.values, bos)).T.astype(float)
        return columns[:-1], columns[-1:]

    def _rounded_products(self, keys: Array, values: Array) -> Array:
        backend = RoundedBackend(self.arithmetic)
        return np.array([backend.terms(query, keys, values)[0] for query in self.queries.values], np.int64)


def _quotient(numerator: _AttentionSum, denominator: _AttentionSum) -> Quotient:
    """N / D as a mantissa, or the plain mean where D is 0."""
    scaled = numerator.one * numerator.term
    if denominator.is_never_zero:
        return Quotient(scaled, denominator.term)
    mean = _mean(numerator.value).quotient()
    has_weight = denominator.term > 0
    return Quotient(where(has_weight, scaled, mean.numerator), where(has_weight, denominator.term, mean.denominator))


def _result_range(numerator: _AttentionSum) -> Range:
    """A quotient of sums lies between the least and the greatest quotient of a summand and its weight."""
    limits = mantissas(numerator.arithmetic)
    summands = numerator.summands
    weights = numerator.weights()
    has_weight = weights > 0
    extremes = list(summands[has_weight].astype(object) * numerator.one // weights[has_weight])
    if not has_weight.all():
        mean = _mean(numerator.value)
        extremes += [mean.low, mean.high]
    # A summand of weight 0 adds to N alone, so enough of them saturate the result.
    if (summands[~has_weight] < 0).any():
        extremes.append(limits.low)
    if (summands[~has_weight] > 0).any():
        extremes.append(limits.high)
    return Range(limits.clamp(min(extremes)), limits.clamp(max(extremes)))


def _mean(value: Quantity) -> Quantity:
    """The mean over BOS and the positions so far."""
    high = max(value.high, value.at_bos)
    if value.high != value.at_bos:  # BOS and one other position always take part, and one of them is below `high`
        high -= 1

    def quotient() -> Quotient:
        return Quotient(value.total(count) + value.at_bos, count(TRUE) + 1)

    return Quantity(min(value.low, value.at_bos), high, value.at_bos, quotient)


def _earlier(value: Quantity, offset: int) -> Quantity:
    """The value `offset` positions back, and 0 if that is before BOS."""

    def quotient() -> Quotient:
        of_symbol = value.total(lambda formula: guarded(formula, offset))
        # BOS is `offset` back where there is a symbol `offset - 1` back, but none before that.
        of_bos = value.at_bos * (guarded(TRUE, offset - 1) - guarded(TRUE, offset)) if offset else 0
        return Quotient(of_symbol + of_bos, constant(1))

    low = min(value.low, value.at_bos, 0)
    high = max(value.high, value.at_bos, 0)
    return Quantity(low, high, 0 if offset else value.at_bos, quotient)


def _results_at_bos(head: Head, inputs: HeadInputs, backend: RoundedBackend) -> list[int]:
    """BOS sees only itself, so the rounded backend can compute these."""

    def at_bos(vector: Sequence[Quantity]) -> Array:
        return np.array([x.at_bos for x in vector], float).reshape(-1, 1, 1)  # one word of one position

    results = backend.softmax(at_bos(inputs.query), at_bos(inputs.key), at_bos(inputs.value), head)
    return [int(result) for result in results.ravel()]
