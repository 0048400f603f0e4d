"""The one forward pass and thinking loop, under NumPy and torch, against a slow generator without a cache."""

import numpy as np
import pytest
import reference
import torch
from generators import random_network

from abacist.model import folder
from abacist.model.backends import pytorch as backend
from abacist.model.backends.pytorch import TorchBackend, TorchEngine
from abacist.model.engine import Engine
from abacist.model.model import Floating, Model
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
    lesson = prepare(config)
    start = lesson.start(Initialiser(config.model, rng))
    shaken = map_tensors(start, lambda _, tensor: tensor + 0.2 * rng.standard_normal(tensor.shape, np.float32))
    return lesson, lesson.model(shaken)


@pytest.mark.parametrize("isolated", [False, True])
@pytest.mark.parametrize("positions", ["none", "learned", "sinusoidal", "rotary", "alibi"])
@pytest.mark.parametrize("mode", MODES, ids=lambda mode: "-".join(map(str, mode.values())))
def test_batched_cached_rollouts_equal_single_uncached_ones(mode, positions, isolated):
    norm = {"none": "none", "learned": "layer"}.get(positions, "rms")
    lesson, model = untrained({**mode, "model.positions": positions, "model.norm": norm, "thinking.isolated": isolated})
    prompts = lesson.layout.tokens(lesson.words("test", count=4))
    expected = [reference.rollout(model.network, prompt) for prompt in prompts]
    ops = TorchBackend(CPU)
    for each, network in ((Engine(model).ops, model.network), (ops, ops.network(model.network))):
        np.testing.assert_allclose(each.numbers(read_and_think(each, network, prompts)[1])[:, 0], expected, 2e-3, 2e-3)


@pytest.mark.parametrize("isolated", [False, True])
@pytest.mark.parametrize("positions", ["learned", "rotary", "alibi"])
@pytest.mark.parametrize("mode", MODES[1:4], ids=lambda mode: mode["thinking.mode"])
def test_teacher_forcing_on_its_own_thoughts_is_the_rollout(mode, positions, isolated):
    lesson, model = untrained({**mode, "model.positions": positions, "thinking.isolated": isolated})
    ops, batch, written = TorchBackend(CPU), lesson.batch(np.random.default_rng(0), 0), []
    network = ops.network(model.network)
    reader, state = read_and_think(ops, network, batch.prompts, written.append)
    thoughts = ops.numbers(ops.join(written)) if written else None
    own = thoughts.argmax(axis=2) if mode["thinking.mode"] == "token" else thoughts
    answers = np.tile(batch.answers, 1 if positions == "learned" else 3)  # a table has no room for a longer answer
    states = ops.join([state, *(reader.read(answers[:, :1]) for _ in answers.T[1:])])
    forced = lesson.forced(ops, network, type(batch)(batch.prompts, answers, own))
    torch.testing.assert_close(forced[:, 3:], states, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("seed", range(8))
def test_torch_runs_heads_of_any_widths(seed, monkeypatch):
    monkeypatch.setitem(backend.PLAIN_SCORES, torch.float32, seed % 2 * 10**6)
    rng = np.random.default_rng(seed)
    model = Model(random_network(rng, lambda shape: rng.standard_normal(shape, np.float32)), Floating())
    tokens = rng.integers(4, size=(3, 9))
    np.testing.assert_allclose(TorchEngine(model, CPU).outputs(tokens), Engine(model).outputs(tokens), 2e-3, 2e-3)


@pytest.mark.parametrize(("bits", "most"), [(0, 1), (1, 2), (3, 8)])
def test_a_bit_budget_bounds_what_an_isolated_step_can_know(bits, most):
    values = {"thinking.channel": "bits", "thinking.bottleneck": bits, "thinking.isolated": True}
    lesson, model = untrained({"thinking.mode": "latent", **values})
    ops, prompts = Engine(model).ops, lesson.layout.tokens(lesson.words("train", count=300))
    states = ops.numbers(read_and_think(ops, model.network, prompts)[1])[:, 0]
    assert len(np.unique(states.round(3), axis=0)) <= most


def test_noise_is_clamped_and_has_the_deviation_asked_for():
    lesson = prepare(Config.of(SMALL | {"thinking.mode": "latent", "thinking.noise": 0.1, "thinking.last_noise": 5}))
    noise = lesson.batch(np.random.default_rng(0), 0).noise / 2
    assert noise[:, :-1].std() == pytest.approx(0.1, rel=0.1)
    assert np.abs(noise[:, -1]).max() == 0.5


@pytest.mark.parametrize("mode", MODES, ids=lambda mode: "-".join(map(str, mode.values())))
def test_thinkers_survive_saving(mode, tmp_path):
    lesson, model = untrained(mode)
    folder.save(model, tmp_path)
    words = ["".join(map(str, row)) for row in lesson.words("test", count=20)]
    assert load(tmp_path).results(words).tolist() == load(model).results(words).tolist()
    assert load(tmp_path).steps == (None if mode["thinking.mode"] == "none" else 3)
