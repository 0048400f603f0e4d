"""Formulas that say which edge of a machine a run is taking, given features of the state before the current letter.

A *feature* is a term or a formula whose value is a known function of that state, at least on some of the states. A set
of states is a Boolean vector, and a set of edges a Boolean matrix by state and letter.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from abacist.logic.regular.letter_tests import LetterTests
from abacist.logic.simplify import join
from abacist.logic.syntax import FALSE, Formula, Term
from abacist.words import Array


class Feature(NamedTuple):
    expression: Term | Formula
    values: Array
    """By state: the value, with 1 for true, or NaN where the state does not determine it."""


class Features:
    def __init__(self, letters: LetterTests, states: int) -> None:
        self.letters = letters
        self.expressions: list[Term | Formula] = []
        self._table = np.empty((16, states))  # a row for each feature; it doubles when full

    def add(self, feature: Feature) -> None:
        if len(self.expressions) == len(self._table):
            self._table = np.vstack((self._table, self._table))
        self._table[len(self.expressions)] = feature.values
        self.expressions.append(feature.expression)

    def on_edges(self, yes: Array, no: Array) -> Formula:
        """True on the edges `yes`, false on the edges `no`, and anything elsewhere. The features must suffice."""
        letters_by_test: dict[Formula, list[int]] = {}
        for letter in np.flatnonzero(yes.any(axis=0)).tolist():
            test = join("or", self._boxes(yes[:, letter], no[:, letter]))
            letters_by_test.setdefault(test, []).append(letter)
        letters_by_test.pop(FALSE, None)
        cases = [join("and", (self.letters.any_of(letters), test)) for test, letters in letters_by_test.items()]
        return join("or", cases)

    def _boxes(self, yes: Array, no: Array) -> Iterator[Formula]:
        """Conjunctions that are false on all states `no`, and between them true on all states `yes`.

        Each is a *box*: lower and upper bounds on features, such as `level1 >= 1 && level2 <= 0`.

        This is a greedy cover. Take a state that is not covered yet. Add the bound that it meets and that rules out
        the most of `no`, until all are ruled out. Each bound is as loose as it can be, to cover other states too.
        """
        values = self._table[: len(self.expressions)]
        unwanted = values[:, no]
        depths = np.array([expression.depth for expression in self.expressions])
        uncovered = yes.copy()
        while uncovered.any():
            state = uncovered.argmax()
            rules_out = _useful_bounds(values[:, state], unwanted, depths)
            remaining = np.ones(unwanted.shape[1], bool)  # the unwanted states that meet all the bounds so far
            inside = uncovered.copy()  # the uncovered states that do
            bounds = []
            while remaining.any():
                best = int(np.count_nonzero(rules_out & remaining, axis=1).argmax())
                is_upper, index = divmod(best, len(values))
                ruled_out = rules_out[best] & remaining
                if is_upper:
                    most = int(unwanted[index, ruled_out].min()) - 1
                    bounds.append(_at_most(self.expressions[index], most))
                    inside &= values[index] <= most
                else:
                    least = int(unwanted[index, ruled_out].max()) + 1
                    bounds.append(_at_least(self.expressions[index], least))
                    inside &= values[index] >= least
                remaining &= ~ruled_out
            uncovered &= ~inside
            yield join("and", bounds)


def _useful_bounds(own: Array, unwanted: Array, depths: Array) -> Array:
    """Which unwanted states each bound rules out, if a state with the values `own` must meet it.

    The rows are a lower bound on each feature, and then an upper bound on each. A comparison with NaN is false, so a
    feature rules out nothing where it is unknown. Features that are deeper than any unwanted state needs are not used.
    """
    rules_out = np.vstack((unwanted < own[:, None], unwanted > own[:, None]))
    if rules_out.size:
        row_depths = np.tile(depths, 2)
        least_depth_by_state = np.where(rules_out, row_depths[:, None], row_depths.max()).min(axis=0)
        rules_out[row_depths > least_depth_by_state.max()] = False
    return rules_out


def _at_least(feature: Term | Formula, least: int) -> Formula:
    """A formula is 0 or 1, so the only bounds on it that rule anything out are "at least 1" and "at most 0"."""
    return feature >= least if isinstance(feature, Term) else feature


def _at_most(feature: Term | Formula, most: int) -> Formula:
    return feature <= most if isinstance(feature, Term) else ~feature
