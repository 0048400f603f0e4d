"""Tasks that do not keep to their shape."""

import numpy as np
import pytest
from runs import own_task

from abacist import AbacistError
from abacist.training.config import Config
from abacist.training.objective import prepare


@pytest.mark.parametrize(
    ("solution", "values", "cause"),
    [
        ("np.where(rare, 2, 0)", {}, "its answers must .* One entry is 2"),
        ("np.where(rare, -1, 0)", {}, "its answers must .* One entry is -1"),
        ("words[:, 0], tokens=words + 2 * rare[:, None]", {"thinking.mode": "token"}, "its tokens must"),
        ("words[:, 0], states=words[:, : 2 + rare.any(), None]", {"thinking.mode": "latent"}, "one size for all"),
    ],
)
def test_a_rare_invalid_label_is_found_in_any_batch(tmp_path, solution, values, cause):
    body = f"    def solve(self, words):\n        rare = words[:, :9].all(axis=1)\n        return Solution({solution})"
    data = prepare(Config.of(own_task(tmp_path, body) | values | {"train.batch": 5000})).data
    with pytest.raises(AbacistError, match=cause):
        data.training(np.random.default_rng(0), 0)
