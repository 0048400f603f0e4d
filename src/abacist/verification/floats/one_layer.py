"""Bounds on the logits of a one-layer model without positions, from a word's letter counts and its last letter.

A token's query, key and value depend on nothing but the token. So with n_j tokens j, among them one BOS, a head gives

    sum_j n_j w_j v_j / sum_j n_j w_j,    where w_j = exp(q . k_j - m) and m is the greatest score,

and all that follows sees only this and the last token. The order of the letters changes only the order of the sums.
"""

from dataclasses import dataclass

import numpy as np

from abacist.model.model import Floating, Model
from abacist.model.network import Head
from abacist.verification.floats.enclosure import UNDERFLOW, Enclosure, Rounding
from abacist.words import Array

_EXP_ROUNDINGS = 16
"""exp is taken to be within 8 units in the last place."""
_WIDEST_GAP = 700
"""A score further below the greatest is taken to be this far below, so that its weight is not 0 in float64."""
_SAFETY = 1.001
"""Covers the rounding of the radii themselves, which are sums of positive numbers in float64."""
_SHARED_NUMBERS = 1 << 22
"""About how many numbers the shared error terms of one batch hold."""


@dataclass(frozen=True, eq=False)
class _HeadTable:
    scores: Array  # (query's token, key's token)
    score_errors: Array  # likewise
    values: Array  # (token, features)
    value_errors: Array  # likewise


def depends_only_on_counts(model: Model) -> bool:
    """Hard attention is left out, since rounding can change which positions it takes."""
    network = model.network
    if not isinstance(model.arithmetic, Floating) or model.layers != 1 or network.positions or network.thinking:
        return False
    attention = network.layers[0].attention
    return not attention.rotary and all(map(_ignores_order, attention.heads))


def _ignores_order(head: Head) -> bool:
    return head.choice == "softmax" and not head.slope and head.offset is None


class OneLayer:
    def __init__(self, model: Model) -> None:
        self.network = model.network
        self.block = model.network.layers[0]
        self.rounding = Rounding(str(model.arithmetic))
        table = self.rounding.stored(model.network.embedding)
        self.embedding = Enclosure.of(table, np.zeros_like(table), self.rounding)
        attention = self.block.attention
        inputs = self.embedding.normalised(self.block.norm)
        queries, keys, values = map(inputs.linear, (attention.query, attention.key, attention.value))
        self.heads = [self._head_table(queries, keys, values, *rows) for rows in attention.spans()]
        self._widest = max([model.width, values.centre.shape[1], *(part.bias.size for part in self.block.feedforward)])

    def logits(self, counts: Array, last: Array) -> tuple[Array, Array]:
        """The logits, and how far from them a float computation can be. That is NaN where it may overflow.

        Args:
            counts: A row for each word, with the number of each token. BOS counts too.
            last: The last token of each word.
        """
        with np.errstate(over="ignore", invalid="ignore"):
            logits = self._forward(counts, last, share_errors=False)
            errors = _SAFETY * logits.error
            doubtful = np.flatnonzero(~(np.abs(logits.centre) > errors).all(axis=1))
            size = max(1, _SHARED_NUMBERS // (4 * self._widest**2))
            for start in range(0, len(doubtful), size):
                rows = doubtful[start : start + size]
                errors[rows] = _SAFETY * self._forward(counts[rows], last[rows], share_errors=True).error
        return logits.centre, errors

    def _forward(self, counts: Array, last: Array, share_errors: bool) -> Enclosure:
        def tightened(x: Enclosure) -> Enclosure:
            return x.with_shared_errors() if share_errors else x

        mixed = tightened(self._attend(counts, last))
        stream = tightened(self.embedding.select(last).add(self.block.attention.output, mixed))
        if self.block.feedforward:
            hidden = stream.normalised(self.block.norm)
            for affine in self.block.feedforward[:-1]:
                hidden = tightened(hidden).linear(affine).relu()
            stream = stream.add(self.block.feedforward[-1], tightened(hidden))
        return stream.normalised(self.network.norm).linear(self.network.readout)

    def _head_table(self, q: Enclosure, k: Enclosure, v: Enclosure, keys: slice, values: slice) -> _HeadTable:
        scores = q.centre[:, keys] @ k.centre[:, keys].T
        largest = q.magnitude[:, keys] @ k.magnitude[:, keys].T
        from_inputs = q.error[:, keys] @ k.magnitude[:, keys].T + q.magnitude[:, keys] @ k.error[:, keys].T
        errors = from_inputs + self.rounding.gamma(keys.stop - keys.start + 1) * largest + UNDERFLOW
        value_errors = np.where(np.isnan(v.magnitude), np.nan, v.error)
        return _HeadTable(scores, errors, v.centre[:, values], value_errors[:, values])

    def _attend(self, counts: Array, last: Array) -> Enclosure:
        results = [self._head(head, counts, last) for head in self.heads]
        nothing = np.zeros((len(last), 0))
        centre = np.hstack([nothing, *(result.centre for result in results)])
        radius = np.hstack([nothing, *(result.radius for result in results)])
        return Enclosure.of(centre, radius, self.rounding)

    def _head(self, head: _HeadTable, counts: Array, last: Array) -> Enclosure:
        """Each position's weight may be off by a factor of its own, and so may its value."""
        gamma = self.rounding.gamma
        occurs = counts > 0
        scores = np.where(occurs, head.scores[last], -np.inf)
        gaps = np.where(occurs, scores.max(axis=1, keepdims=True) - scores, 0)
        weights = counts * np.exp(-np.minimum(gaps, _WIDEST_GAP))
        weights /= weights.sum(axis=1, keepdims=True)
        mixed = weights @ head.values

        # An error in m cancels. What is left is that of the score, of taking m from it, and of exp.
        score_errors = np.where(occurs, head.score_errors[last], 0)
        subtracted = gaps + 2 * score_errors.max(axis=1, keepdims=True)
        factors = np.expm1(score_errors + gamma(1) * subtracted + gamma(_EXP_ROUNDINGS))
        shifts = weights * factors
        total_shift = shifts.sum(axis=1, keepdims=True)
        least_total = np.where(total_shift < 0.5, 1 - total_shift, np.nan)

        # Weights that are off by these shifts move the mean towards values that differ from it.
        moved = sum(shifts[:, [token]] * np.abs(value - mixed) for token, value in enumerate(head.values))
        most_weights = (weights + shifts) / least_total
        from_values = most_weights @ head.value_errors
        # A term passes through the sum of the weights, the division, the product and the sum of the products.
        positions = int(counts.sum(axis=1).max())
        magnitudes = np.abs(head.values) + head.value_errors
        rounded = gamma(2 * positions + len(magnitudes) + 2) * (most_weights @ magnitudes)
        underflow = UNDERFLOW * positions * (1 + magnitudes.max(axis=0))
        return Enclosure.of(mixed, moved / least_total + from_values + rounded + underflow, self.rounding)
