"""What is reported of a model on held-out words, and the statistics behind it."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from statistics import NormalDist

import numpy as np

from abacist.training.data.batch import HeldOut
from abacist.words import Array

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Scores:
    """The scores of a model that runs freely, with no help from a teacher. One that does not apply is None."""

    accuracy: float
    loss: float
    chance: float
    """The accuracy of the best trivial predictor on the same words."""
    interval_low: float
    interval_high: float
    words: int
    """How many of the words are distinct."""
    member_accuracy: float | None = None
    non_member_accuracy: float | None = None
    overlap: float | None = None
    """The share of the words that training has seen, where the user gave the split."""
    unseen_accuracy: float | None = None
    thought_accuracy: float | None = None
    thought_loss: float | None = None

    @classmethod
    def of(cls, right: Array, held_out: HeldOut, loss: float) -> "Scores":
        """`right` says of each held-out word whether the model is right on it."""
        accuracy = float(right.mean())
        members = held_out.members
        seen = held_out.seen
        repeats = np.unique(held_out.keys, return_counts=True)[1]
        low, high = wilson_interval(accuracy, effective_size(repeats))
        return cls(
            accuracy=accuracy,
            loss=loss,
            chance=held_out.chance,
            interval_low=low,
            interval_high=high,
            words=len(repeats),
            member_accuracy=None if members is None else _mean(right[members]),
            non_member_accuracy=None if members is None else _mean(right[~members]),
            overlap=None if seen is None else _mean(seen),
            unseen_accuracy=None if seen is None else _mean(right[~seen]),
        )

    def metrics(self) -> dict[str, float]:
        """The scores that apply, by name."""
        return {name: value for name, value in asdict(self).items() if value is not None}


@dataclass(frozen=True)
class Findings:
    """What else is reported of a finished model."""

    metrics: Mapping[str, float] = field(default_factory=dict)
    """Further columns of results.csv."""
    details: Mapping[str, object] = field(default_factory=dict)
    """Further entries of result.json."""


def effective_size(repeats: Array) -> float:
    """Kish's effective sample size, for distinct words that occur these numbers of times.

    A word that comes again is no new evidence. This is the number of distinct words if all occur equally often, and
    less if a few of them make up much of the test.
    """
    return float(repeats.sum() ** 2 / np.square(repeats).sum())


def wilson_interval(share: float, size: float) -> tuple[float, float]:
    """Wilson's score interval for a share that was observed in a sample of this size."""
    z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
    centre = (share + z**2 / (2 * size)) / (1 + z**2 / size)
    radius = z * math.sqrt(share * (1 - share) / size + (z / (2 * size)) ** 2) / (1 + z**2 / size)
    low = 0.0 if share == 0 else centre - radius  # exact at the ends, where rounding could leave the share outside
    high = 1.0 if share == 1 else centre + radius
    return low, high


def _mean(values: Array) -> float | None:
    return float(values.mean()) if len(values) else None
