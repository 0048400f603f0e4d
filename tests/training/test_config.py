"""Settings, and their refusals."""

import numpy as np
import pytest
from runs import SUM

import abacist
from abacist import AbacistError
from abacist.training.config import Config
from abacist.training.objective import prepare
from abacist.training.sweep.grid import read_grid
from abacist.training.sweep.presets import presets


@pytest.mark.parametrize("name", sorted(presets().keys() - {"life-paper", "data"}))
def test_presets_are_valid(name):
    configs = read_grid(name, {"test.words": 8}).configs
    batch = prepare(configs[-1]).data.training(np.random.default_rng(0), 0)
    assert len(batch.tokens) == len(batch.lengths) == len(batch.thought_counts) >= configs[-1].train.batch
    assert batch.mask.shape == batch.targets.shape
    assert batch.mask.any(axis=1).all()


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"model.widht": 8}, "Did you mean model.width"),
        ({"model.layers": 0}, "model.layers cannot be 0"),
        ({"model.layers": True}, "model.layers cannot be True"),
        ({"model.heads": 3}, "model.heads .3. must divide"),
        ({"train.rate": float("nan")}, "train.rate cannot be nan"),
        ({"task.name": "chess"}, "task.name cannot be 'chess'"),
        ({"task.size": 1}, "too few different words"),
        ({"task.density": 2}, "task.density must be between"),
        ({"thinking.steps": 3}, "thinking.steps cannot be 3"),
        ({"thinking.channel": "direct"}, "thinking.channel cannot be direct"),
        ({"model.width": 65536, "model.layers": 9}, "parameters, which is the limit"),
        ({"seed": []}, "seed is an empty list"),
        ({"seed": range(200), "train.steps": range(200)}, "the limit is 10,000"),
    ],
)
def test_a_mistake_is_refused_by_name_before_anything_is_written(tmp_path, values, cause):
    with pytest.raises(AbacistError, match=cause):
        abacist.train("life-4", tmp_path / "out", values)
    assert not (tmp_path / "out").exists()


def test_keys_that_the_mode_ignores_make_no_runs():
    assert len(read_grid("life-4", {"thinking.mode": ["token", "latent"]}).configs) == 1 + 4


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"thinking.bottleneck": 30, "thinking.mlp2": 16}, "cannot be 30 while thinking.mlp2 is 16"),
        ({"thinking.bottleneck": 30, "thinking.mlp1": 16}, "cannot be 30 while thinking.mlp1 is 16"),
        ({"thinking.bottleneck": 33}, "cannot be 33 while model.width is 32"),
        ({"model.hidden": 5000}, "cannot be kfac: blocks.0.feedforward.0 has 5,000"),
        ({"model.bits": 6, "model.norm": "none", "train.precision": "bfloat16"}, "cannot be bfloat16"),
    ],
)
def test_a_setting_that_would_be_capped_is_refused(values, cause):
    with pytest.raises(AbacistError, match=cause):
        prepare(Config.of(SUM | {"thinking.mode": "latent"} | values))


def test_mlp2_follows_a_wide_bottleneck():
    config = Config.of(SUM | {"thinking.mode": "latent", "model.width": 128, "thinking.bottleneck": 100})
    assert (config.thinking.mlp1, config.thinking.mlp2) == (384, 100)
    assert Config.of(config.flat()) == config
