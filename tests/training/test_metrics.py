"""Accuracy, its parts and its interval."""

import numpy as np
import pytest
from runs import trained

import abacist
from abacist.training.data.batch import HeldOut
from abacist.training.metrics import Scores, wilson_interval


def test_wilsons_interval_has_its_published_values():
    assert wilson_interval(81 / 263, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson_interval(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)


def test_repeated_words_do_not_narrow_the_interval():
    def scores(keys):
        return Scores.of(keys < 8, HeldOut(None, keys, 0.5, members=keys % 2 == 0, seen=keys < 6), loss=0)

    once = scores(np.arange(10))
    assert scores(np.arange(1000) % 10) == once
    assert (once.words, once.accuracy, once.overlap, once.unseen_accuracy) == (10, 0.8, 0.6, 0.5)
    assert (once.interval_low, once.interval_high) == wilson_interval(0.8, 10)


def test_members_and_non_members_are_scored_apart():
    trainer, model, result = trained({"task.name": "parity", "task.length": 8, "train.steps": 0, "test.words": 300})
    words = trainer.objective.data.words("test")
    odd, said = words.sum(axis=1) % 2 == 1, abacist.load(model).answers(words) == 1
    scores = result["metrics"]
    assert (scores["member_accuracy"], scores["non_member_accuracy"]) == (said[odd].mean(), (~said[~odd]).mean())
    assert scores["words"] == len(np.unique(words, axis=0)) < 50
