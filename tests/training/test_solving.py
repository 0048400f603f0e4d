"""Tasks on words of one length, with and without thoughts."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from runs import SUM, trained
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast

import abacist
from abacist.model.backends.pytorch import TorchBackend
from abacist.model.channel import channel_width
from abacist.model.network import map_tensors
from abacist.model.thinking import absorb, read_and_think
from abacist.training.config import Config
from abacist.training.data.batch import embed
from abacist.training.initial import Initialiser
from abacist.training.objective import prepare
from abacist.training.sweep.grid import read_grid


@pytest.mark.parametrize("mode", ["token", "latent"])
def test_a_users_task_is_learnt_and_runs_at_the_accuracy_reported(mode):
    values = {"thinking.mode": mode, "thinking.mlp1": 32, "train.steps": 400, "train.rate": 0.02, "train.batch": 32}
    trainer, model, result = trained(SUM | values)
    words = trainer.objective.data.words("test")
    right = abacist.load(model).results(["".join(map(str, word)) for word in words]) == words.sum(axis=1) % 5
    assert right.mean() == result["metrics"]["accuracy"] > 0.9
    assert result["metrics"]["chance"] < 0.35


@pytest.mark.parametrize("channel", ["direct", "real", "bits"])
def test_training_through_the_rollout_needs_no_latent_targets(channel):
    life = {"task.name": "life", "task.size": 3, "task.steps": 1, "model.width": 32, "test.words": 200}
    thinking = {"mode": "latent", "supervision": "rollout", "channel": channel, "steps": 2, "mlp1": 16, "mlp2": 16}
    values = life | {f"thinking.{key}": value for key, value in thinking.items()}
    before, after = (trained(values | {"train.steps": steps, "train.rate": 0.01})[2]["metrics"] for steps in (0, 100))
    assert after["loss"] < 0.8 * before["loss"]
    assert "thought_loss" not in after


def test_the_papers_path_from_text_to_text(tmp_path):
    texts = ["<eos>", "<unk>", "Answer", ":", "Row", *"0123456789"]
    plain = Tokenizer(models.WordLevel({text: index for index, text in enumerate(texts)}, "<unk>"))
    plain.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.Whitespace(), pre_tokenizers.Digits(True)])
    PreTrainedTokenizerFast(tokenizer_object=plain, eos_token="<eos>").save_pretrained(tmp_path)
    sizes = {"model.width": 16, "model.hidden": 16, "thinking.mlp1": 16, "thinking.mlp2": 16, "thinking.bottleneck": 4}
    values = {
        "task.size": 4,
        "prompt.tokenizer": str(tmp_path),
        "train.steps": 30,
        "train.rate": 0.02,
        "train.batch": 8,
    }
    (config,) = read_grid("life-paper", sizes | values | {"test.words": 40}).configs
    trainer, model, result = trained(config.flat())
    codec, words = trainer.objective.codec, trainer.objective.data.words("test")
    assert codec.tokens(words)[0].tolist() == plain.encode(config.task.question(list(map(str, words[0])))).ids
    assert [texts[token] for token in codec.answers[12]] == ["Answer", ":", "1", "2", "<eos>"]
    assert result["curve"][-1][1] < result["curve"][0][1] - 5
    assert (abacist.load(model).answers(words) == config.task.answers(words)).mean() == result["metrics"]["accuracy"]


LIFE = {"task.name": "life", "task.size": 3, "task.steps": 3, "model.width": 8, "model.hidden": 6, "model.layers": 2}


@pytest.mark.parametrize("isolated", [False, True])
@pytest.mark.parametrize("positions", ["learned", "rotary", "alibi"])
@pytest.mark.parametrize("mode", ["filler", "token", "latent"])
def test_teacher_forcing_on_its_own_thoughts_is_the_rollout(mode, positions, isolated):
    config = Config.of(LIFE | {"thinking.mode": mode, "model.positions": positions, "thinking.isolated": isolated})
    objective, ops, rng = prepare(config), TorchBackend(torch.device("cpu")), np.random.default_rng(0)
    start = objective.start(Initialiser(config.model, rng))
    network = ops.network(map_tensors(start, lambda _, x: x + 0.2 * rng.standard_normal(x.shape, np.float32)))
    batch, written = objective.data.training(rng, 0), []
    reader, state = read_and_think(ops, network, batch.tokens, written.append)
    answers = np.tile(batch.targets, 1 if positions == "learned" else 3)  # a table has no room for a longer answer
    states = ops.join([state, *(reader.read(answers[:, :1]) for _ in answers.T[1:])])
    if mode == "latent":
        inputs = absorb(ops, network.thinking.channel, ops.join(written))
    elif mode == "token":
        inputs = embed(network.embedding, ops.join(written).argmax(dim=2))
    else:
        inputs = reader.embed(np.full((len(answers), 3), network.thinking.channel.token))
    forced = objective.teacher_forced(ops, network, replace(batch, targets=answers).on(ops), inputs)
    torch.testing.assert_close(forced[:, 3:], states, rtol=1e-3, atol=1e-3)


def test_noise_is_clamped_and_has_the_deviation_asked_for():
    config = Config.of(LIFE | {"thinking.mode": "latent", "thinking.noise": 0.1, "thinking.last_noise": 5})
    noise = prepare(config).data.training(np.random.default_rng(0), 0).noise / 2
    assert noise[:, :-1].std() == pytest.approx(0.1, rel=0.1)
    assert np.abs(noise[:, -1]).max() == 0.5


@pytest.mark.parametrize(
    ("values", "width"),
    [
        ({"thinking.supervision": "rollout"}, 32),
        ({"thinking.supervision": "rollout", "thinking.bottleneck": 20}, 20),
        ({"thinking.supervision": "rollout", "model.width": 400}, 400),
        ({"thinking.supervision": "rollout", "thinking.mlp2": 12}, 12),
        ({"thinking.supervision": "rollout", "thinking.channel": "direct"}, 32),
        ({"thinking.channel": "bits", "thinking.bottleneck": 9}, 9),
        ({}, 5),  # a taught thought is one slot of five values
    ],
)
def test_the_width_that_is_reported_is_the_channels(values, width):
    _, model, result = trained(SUM | {"thinking.mode": "latent", "train.steps": 0, "test.words": 4} | values)
    assert result["metrics"]["channel_width"] == channel_width(model.network.thinking.channel, model.width) == width
    assert abacist.load(model).thoughts("01234").shape[1] >= width or "thinking.channel" in values


def test_life_shows_the_boards_that_the_model_writes():
    _, model, result = trained(LIFE | {"thinking.mode": "latent", "train.steps": 0, "test.words": 8})
    assert len(result["boards"]) == 3
    for board in result["boards"]:
        written = abacist.load(model).thoughts(board["start"][0])[:-1].reshape(3, 9, 2).argmax(axis=2)
        assert board["predicted"] == ["".join(map(str, cells)) for cells in written]
        assert board["true"][-1].count("1") == board["true_answer"] > 0
