"""The one forward pass and thinking loop, under NumPy and torch, against a slow generator without a cache."""

import numpy as np
import pytest
import reference
import torch

from abacist.model import folder
from abacist.model.backends.pytorch import TorchBackend
from abacist.model.engine import Engine
from abacist.model.network import map_tensors
from abacist.model.thinking import read_and_think
from abacist.sources import load
from abacist.training.config import Config
from abacist.training.initial import Initialiser
from abacist.training.objective import prepare

CPU = torch.device("cpu")
SMALL = {"task.name": "life", "task.size": 3, "task.steps": 3, "model.width": 8, "model.hidden": 6, "model.layers": 2}
MODES = [
    {"thinking.mode": "none"},
    {"thinking.mode": "filler"},
    {"thinking.mode": "token"},
    {"thinking.mode": "latent", "thinking.bottleneck": 3},
    {"thinking.mode": "latent", "thinking.bottleneck": 0},
    {"thinking.mode": "latent", "thinking.bottleneck": 5, "thinking.channel": "bits"},
    {"thinking.mode": "latent", "thinking.channel": "direct", "thinking.supervision": "rollout"},
]


def untrained(values, seed=0):
    config, rng = Config.of(SMALL | values), np.random.default_rng(seed)
    objective = prepare(config)
    start = objective.start(Initialiser(config.model, rng))
    shaken = map_tensors(start, lambda _, tensor: tensor + 0.2 * rng.standard_normal(tensor.shape, np.float32))
    return objective.data, objective.model(shaken)


@pytest.mark.parametrize("isolated", [False, True])
@pytest.mark.parametrize("positions", ["none", "learned", "sinusoidal", "rotary", "alibi"])
@pytest.mark.parametrize("mode", MODES, ids=lambda mode: "-".join(map(str, mode.values())))
def test_batched_cached_rollouts_equal_single_uncached_ones(mode, positions, isolated):
    norm = {"none": "none", "learned": "layer"}.get(positions, "rms")
    data, model = untrained({**mode, "model.positions": positions, "model.norm": norm, "thinking.isolated": isolated})
    prompts = data.codec.tokens(data.words("test", count=4))
    expected = [reference.rollout(model.network, prompt) for prompt in prompts]
    ops = TorchBackend(CPU)
    for each, network in ((Engine(model).ops, model.network), (ops, ops.network(model.network))):
        np.testing.assert_allclose(each.numbers(read_and_think(each, network, prompts)[1])[:, 0], expected, 2e-3, 2e-3)


@pytest.mark.parametrize(("bits", "most"), [(0, 1), (1, 2), (3, 8)])
def test_a_bit_budget_bounds_what_an_isolated_step_can_know(bits, most):
    def distinct_final_states(isolated):
        channel = {"thinking.channel": "bits", "thinking.bottleneck": bits, "thinking.isolated": isolated}
        data, model = untrained({"thinking.mode": "latent", **channel})
        prompts = data.codec.tokens(data.words("train", count=300))
        reader, state = read_and_think(Engine(model).ops, model.network, prompts)
        return len(np.unique(reader.numbers(state)[:, 0].round(3), axis=0))

    assert distinct_final_states(isolated=True) <= most < distinct_final_states(isolated=False)


@pytest.mark.parametrize("mode", MODES, ids=lambda mode: "-".join(map(str, mode.values())))
def test_thinkers_survive_saving(mode, tmp_path):
    data, model = untrained(mode)
    folder.save(model, tmp_path)
    words = ["".join(map(str, row)) for row in data.words("test", count=20)]
    assert load(tmp_path).results(words).tolist() == load(model).results(words).tolist()
    assert load(tmp_path).steps == (None if mode["thinking.mode"] == "none" else 3)
