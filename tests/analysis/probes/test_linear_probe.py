"""The probes and their scores, against plain references."""

import numpy as np
import pytest

from abacist.analysis.probes.linear_probe import LinearProbe, best_threshold, support_vector_machine
from abacist.analysis.probes.reading import matthews, r_squared


def test_a_blind_guess_scores_nothing_however_rare_the_class():
    truth = np.arange(1_000) < 10
    assert matthews(truth, np.zeros(1_000, bool)) == 0
    assert matthews(truth, truth) == pytest.approx(1)
    assert matthews(truth, np.arange(1_000) < 100) < 0.31  # it finds all ten, among 90 false alarms


def test_a_value_that_hardly_varies_has_no_score():
    assert matthews(np.arange(100) < 2, np.arange(100) < 2) is None
    assert r_squared(np.ones(100), np.ones(100)) is None


@pytest.mark.parametrize("seed", range(3))
def test_the_score_and_the_threshold_follow_pearsons_correlation(seed):
    rng = np.random.default_rng(seed)
    margins = rng.standard_normal(60)
    truth = margins + rng.standard_normal(60) > 1
    best = max(np.corrcoef(truth, margins > cut)[0, 1] for cut in np.sort(margins)[:-1])
    assert matthews(truth, margins > best_threshold(margins, truth)) == pytest.approx(best)


@pytest.mark.parametrize("seed", range(3))
def test_newtons_method_finds_what_gradient_descent_finds(seed):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((200, 4))
    signs = np.where(x[:, 0] + rng.standard_normal(200) / 2 > 0.8, 1.0, -1.0)
    importance = np.where(signs > 0, 0.5 / (signs > 0).sum(), 0.5 / (signs < 0).sum())
    weights = np.zeros(4)
    for _ in range(1_000):
        shortfall = np.maximum(0, 1 - signs * (x @ weights))
        weights -= 0.2 * (0.02 * weights - 2 * x.T @ (importance * shortfall * signs))
    np.testing.assert_allclose(support_vector_machine(x, signs, 0.01, np.zeros(4)), weights, atol=0.01)


def test_it_reads_a_thin_threshold_and_three_classes():
    counts = np.random.default_rng(0).integers(0, 50, 2_000)
    probe = LinearProbe(np.column_stack((counts / 50, counts > 30, counts > 40)), slice(1_000), slice(1_000, 1_300))
    assert np.array_equal(probe.classify(counts > 0), counts > 0)
    classes = np.searchsorted([30, 40], counts)
    assert np.array_equal(probe.classify(classes), classes)


def test_nothing_is_learnt_from_the_held_out_rows():
    rng = np.random.default_rng(0)
    probe = LinearProbe(rng.standard_normal((600, 60)), slice(100), slice(100, 200))
    labels = rng.random(600) < 0.5
    assert matthews(labels[:100], probe.classify(labels)[:100]) > 0.8
    assert abs(matthews(labels[200:], probe.classify(labels)[200:])) < 0.15
