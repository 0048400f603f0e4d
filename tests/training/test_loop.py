"""Checkpoints."""

import pytest
import torch
from runs import SUM

from abacist import AbacistError
from abacist.training.config import Config
from abacist.training.devices import choose_dtype
from abacist.training.loop import Trainer


@pytest.mark.parametrize("values", [{"train.precision": "bfloat16"}, {"train.optimiser": "adamw"}, {}], ids=str)
def test_a_resumed_run_ends_with_the_same_weights(tmp_path, values):
    config = Config.of(SUM | values | {"thinking.mode": "latent", "train.steps": 20, "train.checkpoint_seconds": 0})

    def interrupt(step):
        if step == 8:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Trainer(config).fit(tmp_path / "c", interrupt)
    resumed, unbroken, steps = Trainer(config), Trainer(config), []
    resumed.fit(tmp_path / "c", steps.append)
    unbroken.fit()
    assert steps == list(range(8, 21))
    torch.testing.assert_close(resumed.optimiser.state, unbroken.optimiser.state, rtol=0, atol=0)


def test_a_checkpoint_of_other_sizes_is_refused(tmp_path):
    values = SUM | {"thinking.mode": "latent", "train.steps": 1}
    Trainer(Config.of(values)).fit(tmp_path / "c")
    with pytest.raises(AbacistError, match="a model of other sizes"):
        Trainer(Config.of(values | {"thinking.supervision": "rollout"})).fit(tmp_path / "c")


def test_a_damaged_checkpoint_is_refused(tmp_path):
    (tmp_path / "c").write_bytes(b"half a file")
    with pytest.raises(AbacistError, match="is damaged"):
        Trainer(Config.of(SUM)).fit(tmp_path / "c")


@pytest.mark.parametrize(("native", "dtype"), [(True, torch.bfloat16), (False, torch.float32)])
def test_a_torch_without_get_capabilities_is_asked_for_bfloat16_too(monkeypatch, native, dtype):
    monkeypatch.delattr(torch.cpu, "get_capabilities", raising=False)
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: native)
    assert choose_dtype(Config.of(SUM | {"model.width": 64}), torch.device("cpu")) == dtype
