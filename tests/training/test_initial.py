"""Masks and loops."""

from dataclasses import replace

import numpy as np
import pytest
from runs import BLOCKS, SUM, trained

import abacist
from abacist import AbacistError
from abacist.training.config import Config
from abacist.training.objective import prepare

WORD = {"task.name": "language", "task.source": "majority", "task.predict": "word", "task.lengths": "1-16"}
SMALL = {"model.width": 16, "model.hidden": 16, "test.words": 100, "train.rate": 0.01}


def test_looped_layers_share_their_weights(tmp_path):
    values = BLOCKS | SMALL | {"train.steps": 60, "train.batch": 16}
    _, once, _ = trained(values | {"train.steps": 0})
    _, looped, result = trained(values | {"model.loops": 3})
    assert (looped.layers, looped.parameters) == (3, once.parameters)
    assert result["curve"][-1][1] < result["curve"][0][1] / 2
    abacist.load(looped).save(tmp_path)
    assert abacist.load(tmp_path).model.network.schedule == (0, 0, 0)


def test_a_bidirectional_model_learns_without_seeing_its_padding():
    values = WORD | SMALL | {"task.bins": "", "model.layers": 2, "model.mask": "bidirectional", "train.steps": 60}
    trainer, model, result = trained(values)
    assert not model.network.is_causal
    assert result["metrics"]["accuracy"] > 0.9
    batch = trainer.objective.data.training(np.random.default_rng(0), 0)
    other_padding = np.where(np.arange(batch.tokens.shape[1]) < batch.lengths[:, None], batch.tokens, 2)
    assert (other_padding != batch.tokens).any()
    first, second = (
        trainer.objective.loss(trainer.ops, trainer.optimiser.network, each.on(trainer.ops)).item()
        for each in (batch, replace(batch, tokens=other_padding))
    )
    assert first == pytest.approx(second, rel=1e-5)


def test_a_bidirectional_model_of_a_task_runs_at_the_accuracy_reported():
    trainer, model, result = trained(SUM | {"model.loops": 2, "model.mask": "bidirectional", "train.steps": 5})
    words = trainer.objective.data.words("test")
    assert (abacist.load(model).answers(words) == words.sum(axis=1) % 5).mean() == result["metrics"]["accuracy"]


@pytest.mark.parametrize("values", [BLOCKS, SUM | {"thinking.mode": "token"}, WORD | {"task.predict": "prefixes"}])
def test_a_mask_that_would_show_the_targets_is_refused(values):
    with pytest.raises(AbacistError, match="mask cannot be bidirectional"):
        prepare(Config.of(values | {"model.mask": "bidirectional"}))
