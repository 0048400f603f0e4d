"""How well a probe reads a value from some features. Every score is 1 for a perfect reading, and 0 for a blind one."""

from typing import NamedTuple

import numpy as np

from abacist.analysis.probes.linear_probe import LinearProbe
from abacist.analysis.probes.prefix_split import FEWEST_EXAMPLES, PrefixSplit
from abacist.analysis.probes.targets import Form, Target
from abacist.words import Alphabet, Array

_EXACT_NUMBER = 1e-4
"""A real number is read exactly if each error is below this share of its largest size."""
_OWN_FEATURE_UP_TO = 64
"""In the control, each position up to this has a feature to itself."""


class Reading(NamedTuple):
    """A score is None if the value does not vary enough on those prefixes."""

    held_out: float | None
    longer: float | None
    exact: bool
    """Whether it has a score, and is right on every held-out prefix. A count must round to the right integer."""


def read_targets(features: Array, targets: list[Target], split: PrefixSplit) -> list[Reading]:
    """From a row of features for each prefix."""
    probe = LinearProbe(features, split.fitting, split.validation)
    return [_read(probe, target, split) for target in targets]


def token_and_position(split: PrefixSplit) -> Array:
    """Features that know the last symbol of each prefix and its length, and nothing else."""
    lengths = split.lengths
    trends = np.column_stack((np.ones(len(lengths)), lengths, 1 / (lengths + 1), lengths % 2))
    by_token = (split.tokens[:, :, None] * trends[:, None, :]).reshape(len(lengths), -1)
    return np.column_stack((by_token, lengths[:, None] == np.arange(1, _OWN_FEATURE_UP_TO + 1)))


def control_width(alphabet: Alphabet) -> int:
    """How many features `token_and_position` gives."""
    return 4 * len(alphabet.symbols) + _OWN_FEATURE_UP_TO


def matthews(truth: Array, predicted: Array) -> float | None:
    """The correlation of the true and the predicted classes, as one-hot vectors.

    A blind guess gets 0 however rare a class is. Unlike balanced accuracy, it is low too if a rare class is always
    found but is swamped by false alarms.
    """
    if np.count_nonzero(np.bincount(truth) >= FEWEST_EXAMPLES) < 2:
        return None
    classes = int(max(truth.max(), predicted.max())) + 1
    true_shares = np.bincount(truth, minlength=classes) / len(truth)
    predicted_shares = np.bincount(predicted, minlength=classes) / len(truth)
    covariance = np.mean(truth == predicted) - true_shares @ predicted_shares
    variances = (1 - true_shares @ true_shares) * (1 - predicted_shares @ predicted_shares)
    return float(covariance / np.sqrt(variances)) if variances else 0.0


def r_squared(truth: Array, predicted: Array) -> float | None:
    if len(truth) < FEWEST_EXAMPLES or np.ptp(truth) == 0:
        return None
    return float(1 - np.mean(np.square(predicted - truth)) / truth.var())


def _read(probe: LinearProbe, target: Target, split: PrefixSplit) -> Reading:
    values = target.values[split.rows]
    if target.form.has_classes:
        truth = values
        predicted = probe.classify(truth)
        right = predicted == truth
        score = matthews
    else:
        truth = target.columns(values, split.lengths)[:, 0]
        predicted = probe.regress(truth)
        right = np.abs(predicted - truth) < _tolerance(target, truth, split.lengths)
        score = r_squared
    held_out = score(truth[split.held_out], predicted[split.held_out])
    longer = score(truth[split.longer], predicted[split.longer])
    return Reading(held_out, longer, held_out is not None and bool(right[split.held_out].all()))


def _tolerance(target: Target, truth: Array, lengths: Array) -> Array | float:
    if target.form is Form.NUMBER:
        return _EXACT_NUMBER * float(np.abs(truth).max())
    return target.columns(np.full(len(truth), 0.5), lengths)[:, 0]
