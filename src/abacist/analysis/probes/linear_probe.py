"""Linear probes: ridge regression for a number, and a support-vector machine for a class.

Least squares would not do for classes. It misses a threshold with a thin margin, such as that of #a / n > 0.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from abacist.words import Array

PENALTIES = (1e-2, 1e-4, 1e-6, 1e-9)
"""On the squared weights of standardised features. Validation chooses among them."""
_MAX_NEWTON_STEPS = 40
_TOLERANCE = 1e-3
"""Newton's method stops when a step gains less than this share of the objective."""
_NOISE = 1e-6
"""A feature that varies by less than this share of its size is a constant, up to rounding."""


class LinearProbe:
    """Fits on some rows of a matrix of features, and predicts for all of them."""

    def __init__(self, features: Array, fitting: slice, validation: slice) -> None:
        mean = features[fitting].mean(axis=0, dtype=np.float64)
        deviation = features[fitting].std(axis=0, dtype=np.float64)
        varies = deviation > _NOISE * np.abs(mean)
        standardised = (features[:, varies] - mean[varies]) / deviation[varies]
        self._x = np.column_stack((standardised, np.ones(len(features))))
        self._fitting = fitting
        self._validation = validation

    def regress(self, y: Array) -> Array:
        """The predicted number for each row."""
        x = self._x[self._fitting]
        centre = y[self._fitting].mean()
        moments = x.T @ (y[self._fitting] - centre) / len(x)
        fits = [self._x @ _ridge(self._gram, moments, penalty) + centre for penalty in PENALTIES]
        best: Array = min(fits, key=lambda fit: float(np.square(fit - y)[self._validation].sum()))
        return best

    def classify(self, classes: Array) -> Array:
        """The predicted class for each row. With more than two, each has a machine against the rest."""
        seen = np.unique(classes[self._fitting])
        if len(seen) == 1:
            return np.full(len(classes), seen[0])
        if len(seen) == 2:
            positive = classes == seen[1]
            margins = self._margins(positive)
            threshold = best_threshold(margins[self._fitting], positive[self._fitting])
            return np.asarray(np.where(margins > threshold, seen[1], seen[0]))
        predicted: Array = seen[np.argmax([self._margins(classes == each) for each in seen], axis=0)]
        return predicted

    @cached_property
    def _gram(self) -> Array:
        x = self._x[self._fitting]
        gram: Array = x.T @ x / len(x)
        return gram

    def _margins(self, positive: Array) -> Array:
        """Higher for a row that looks positive. The penalty falls for as long as validation gains by it."""
        signs = np.where(positive, 1.0, -1.0)
        checked = self._validation
        importance = _balancing(positive[checked])
        best = np.zeros(len(signs))
        least_loss = np.inf
        for weights in _machines(self._x[self._fitting], signs[self._fitting]):
            margins = self._x @ weights
            loss = _hinge_loss(margins[checked], signs[checked], importance)
            if loss > least_loss:
                break
            best = margins
            least_loss = loss
        return best


def _machines(x: Array, signs: Array) -> Iterator[Array]:
    """The weights for each penalty in turn. Each search starts where the one before ended."""
    weights = np.zeros(x.shape[1])
    for penalty in PENALTIES:
        weights = support_vector_machine(x, signs, penalty, weights)
        yield weights


def support_vector_machine(x: Array, signs: Array, penalty: float, weights: Array) -> Array:
    """Minimise the squared hinge loss, with both classes given equal weight, by Newton's method from `weights`.

    On the rows that lie inside the margin this loss is that of least squares, and on the others it is 0.
    """
    importance = _balancing(signs > 0)
    roots = np.sqrt(importance)

    def objective(candidate: Array) -> float:
        return _hinge_loss(x @ candidate, signs, importance) + penalty * float(candidate @ candidate)

    value = objective(weights)
    for _ in range(_MAX_NEWTON_STEPS):
        inside = signs * (x @ weights) < 1
        scaled = x[inside] * roots[inside, None]
        step = _ridge(scaled.T @ scaled, scaled.T @ (signs * roots)[inside], penalty) - weights
        while (reached := objective(weights + step)) > value:
            step /= 2
        weights = weights + step
        if reached >= value * (1 - _TOLERANCE):
            break
        value = reached
    return weights


def best_threshold(margins: Array, positive: Array) -> float:
    """Of the cuts midway between two margins, the one whose two sides correlate best with the classes."""
    order = np.argsort(margins)
    ranked = margins[order]
    below = np.flatnonzero(np.diff(ranked) > _NOISE) + 1  # how many rows lie below each cut
    if not len(below):
        return 0.0
    positives_below = positive[order].cumsum()[below - 1]
    correlations = (positive.mean() * below - positives_below) / np.sqrt(below * (len(ranked) - below))  # up to scale
    cut = below[correlations.argmax()]
    return float(ranked[cut - 1] + ranked[cut]) / 2


def _ridge(gram: Array, moments: Array, penalty: float) -> Array:
    return np.linalg.solve(gram + penalty * np.eye(len(gram)), moments)


def _balancing(positive: Array) -> Array:
    """A weight for each row, such that each class has a half in all."""
    sizes = np.bincount(positive, minlength=2)
    weights: Array = 0.5 / sizes[positive.astype(np.intp)]
    return weights


def _hinge_loss(margins: Array, signs: Array, importance: Array) -> float:
    return float(importance @ np.square(np.maximum(0, 1 - signs * margins)))
