"""The best trivial predictor."""

import numpy as np
import pytest
from runs import own_task

from abacist import AbacistError
from abacist.training.config import Config
from abacist.training.objective import prepare

TWO_CANDIDATES = """
    def solve(self, words):
        return Solution(np.where(words[:, 2:].sum(axis=1) % 2, words[:, 0], words[:, 1]))
    def sample(self, rng, count):
        words = rng.integers(7, size=(count, 8))
        words[:, 1] = (words[:, 0] + rng.integers(1, 7, count)) % 7
        return words
"""
SEVEN = 'Shape("0123456", 8, range(7))'


def chance_of(values):
    return prepare(Config.of(values)).data.held_out("test").chance


def test_the_empty_prefix_does_not_hide_a_constant_answer():
    data = prepare(Config.of({"task.name": "language", "task.source": "dyck1", "task.bins": ""})).data
    batch = data.held_out("test").batch(slice(None))
    never_balanced = ~(batch.targets[:, 1:] == 1).any(axis=1)
    assert data.held_out("test").chance == never_balanced.mean() > 0.1


def test_with_two_candidates_it_is_a_half(tmp_path):
    assert chance_of(own_task(tmp_path, TWO_CANDIDATES, SEVEN)) == pytest.approx(0.5, abs=0.03)


def test_a_task_may_state_its_own(tmp_path):
    stated = TWO_CANDIDATES + "    def chance(self, words):\n        return {}\n"
    assert chance_of(own_task(tmp_path, stated.format(0.65), SEVEN)) == 0.65
    with pytest.raises(AbacistError, match="chance must be a number from 0 to 1, not 65"):
        chance_of(own_task(tmp_path, stated.format(65), SEVEN))


@pytest.mark.parametrize("name", ["life", "parity"])
def test_where_no_position_gives_the_answer_away_it_is_the_majority_class(name):
    config = Config.of({"task.name": name})
    data = prepare(config).data
    assert data.held_out("test").chance == np.bincount(config.task.answers(data.words("test"))).max() / 2000
