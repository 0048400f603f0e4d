"""Every key either changes a run, or is known not to."""

import pytest
from runs import BLOCKS, SUM

from abacist import AbacistError
from abacist.model.network import named_tensors
from abacist.training.config import Config
from abacist.training.loop import Trainer
from abacist.training.sweep.grid import read_grid
from abacist.training.unused_keys import unused_keys

OTHER_VALUES = {
    "model.width": 12, "model.heads": 4, "model.hidden": 6, "model.key_width": 2, "model.value_width": 2,
    "model.positions": "rotary", "model.norm": "layer", "model.fraction_bits": 1, "prompt.style": "symbols",
    "prompt.tokenizer": "another", "thinking.isolated": True, "thinking.bottleneck": 3, "thinking.mlp1": 9,
    "thinking.mlp2": 9, "thinking.noise": 0.4, "thinking.last_noise": 0.4, "train.score_rate": 0.9,
    "train.decay": 0.3, "train.oversample": 2, "train.smoothing": 0.2, "train.check_every": 2, "train.batch": 5,
    "train.weight_decay": 0.5, "train.warmup": 0.9,
}  # fmt: skip
TINY = {"model.width": 8, "model.hidden": 8, "train.steps": 3, "train.batch": 8, "test.words": 4}
LATENT = SUM | TINY | {"thinking.mode": "latent"}


@pytest.mark.parametrize(
    "values",
    [
        SUM | TINY | {"train.optimiser": "adamw", "train.schedule": "cosine"},
        SUM | TINY | {"thinking.mode": "token"},
        LATENT,
        LATENT | {"thinking.supervision": "rollout"},
        BLOCKS | TINY,
        BLOCKS | TINY | {"model.init": "compiled", "model.layers": 2, "train.optimiser": "adamw"},
    ],
)
def test_a_key_is_called_unused_exactly_if_it_changes_no_weight(values):
    def weights(changed):
        tensors = named_tensors(Trainer(Config.of(values | changed)).fit().network)
        return [tensor.tobytes() for tensor in tensors.values()]

    usual = weights({})
    without_effect = {key for key, value in OTHER_VALUES.items() if weights({key: value}) == usual}
    assert without_effect == unused_keys(Config.of(values)).keys() & OTHER_VALUES.keys()


@pytest.mark.parametrize(
    ("preset", "values"),
    [
        ("parity", {"thinking.mode": ["filler", "token"], "thinking.bottleneck": 4}),
        ("parity", {"thinking.mode": "none", "task.groups": 2}),
        ("parity", {"thinking.mode": "filler", "train.answer_weight": 2}),
        ("life-4", {"task.steps": 1, "thinking.noise": 0.1}),
        ("life-4", {"train.steps": 10, "train.stop_at": 0.9}),
        ("depth", {"task.lengths": "10-20", "train.curriculum": 0.5}),
        ("depth", {"model.layers": 1, "model.mask": "bidirectional"}),
        ("data", {"task.words": "a", "task.test_words": "b", "task.validation_words": "c", "test.words": 5}),
    ],
)
def test_a_key_that_no_run_uses_is_refused_by_name(preset, values):
    with pytest.raises(AbacistError, match=f"^{list(values)[-1]} would have no effect"):
        read_grid(preset, values)


def test_one_run_that_uses_a_key_is_enough():
    values = {"thinking.bottleneck": 4}
    configs = read_grid("parity", values).configs
    assert {"thinking.bottleneck" in unused_keys(config) for config in configs} == {True, False}
