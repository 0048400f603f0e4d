"""Lessons and the loop, in this process."""

import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast

import abacist
from abacist import AbacistError
from abacist.training import optimiser
from abacist.training.config import Config, TrainSettings
from abacist.training.loop import Trainer
from abacist.training.objective import prepare
from abacist.training.sweep.grid import fingerprints, presets, read_grid

EXAMPLES = Path(__file__).parents[2] / "examples"
SUM = {"task.name": f"{EXAMPLES}/running_sum.py:RunningSum", "task.length": 5, "model.width": 32, "test.words": 200}
BLOCKS = {"task.name": "blocks", "task.lengths": "20-30", "task.validation": "20-30", "task.bins": "31-40"}


def trained(values):
    trainer = Trainer(Config.of(values))
    model = trainer.fit()
    return trainer, model, trainer.result(model)


@pytest.mark.parametrize("mode", ["token", "latent"])
def test_a_users_task_is_learnt_and_runs_at_the_accuracy_reported(mode):
    values = {"thinking.mode": mode, "thinking.mlp1": 32, "train.steps": 400, "train.rate": 0.02, "train.batch": 32}
    trainer, model, result = trained(SUM | values)
    words = trainer.lesson.words("test")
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
    layout, words = trainer.lesson.layout, trainer.lesson.words("test")
    assert layout.tokens(words)[0].tolist() == plain.encode(config.task.question(list(map(str, words[0])))).ids
    assert [texts[token] for token in layout.answers[12]] == ["Answer", ":", "1", "2", "<eos>"]
    assert result["curve"][-1][1] < result["curve"][0][1] - 5
    assert (abacist.load(model).answers(words) == config.task.answers(words)).mean() == result["metrics"]["accuracy"]


def test_one_layer_learns_three_blocks_and_not_five():
    small = BLOCKS | {"model.width": 16, "model.norm": "none", "train.steps": 120, "train.batch": 16, "test.words": 100}
    (_, model, easy), (_, weak, hard) = (trained(small | {"task.blocks": k}) for k in (3, 5))
    assert easy["metrics"]["accuracy_31-40"] == 1 > 0.8 > hard["metrics"]["accuracy_31-40"]
    assert abacist.load(model).prefixes("aabbba").tolist() == [0, 0, 0, 0, 0, 1]
    teacher, word = abacist.load("blocks-5-next"), hard["wrong_word"]
    assert abacist.load(weak).accepts(word) != teacher.accepts(word)
    assert teacher.domain.promises[0].accepts(word)


def test_compiled_weights_start_exact():
    _, model, result = trained(
        BLOCKS | {"task.blocks": 5, "model.layers": 3, "model.init": "compiled", "train.steps": 0, "test.words": 50}
    )
    assert (model.layers, result["metrics"]["accuracy_31-40"], result["wrong_word"]) == (3, 1, None)


def test_a_users_files_are_learnt(tmp_path):
    rows = np.random.default_rng(0).integers(2, size=(400, 15))
    (tmp_path / "main.tok").write_text("\n".join(" ".join(("up", "down")[bit] for bit in row) for row in rows))
    (tmp_path / "labels.txt").write_text("\n".join(str(int(row.sum() > 7)) for row in rows))
    values = {"task.name": "data", "task.words": str(tmp_path / "main.tok"), "model.width": 16, "train.steps": 100}
    _, model, result = trained(values)
    assert result["metrics"]["accuracy"] > 0.95
    assert abacist.load(model).accepts(["down"] * 12 + ["up"] * 3)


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


def test_adamw_takes_the_steps_of_torchs_own():
    plain = {"train.optimiser": "adamw", "train.clip": 0, "train.schedule": "constant", "train.warmup": 0}
    ours, theirs = (Trainer(Config.of(SUM | plain | {"model.heads": 32})) for _ in range(2))  # no scale to fold in
    stock = torch.optim.AdamW(theirs.optimiser.leaves.values(), 0.001, weight_decay=0.01)
    for step in range(3):
        ours.step()
        stock.zero_grad()
        batch = theirs.lesson.batch(np.random.default_rng([0, 1, step]), step)
        theirs.lesson.loss(theirs.ops, theirs.optimiser.network, batch).backward()
        stock.step()
    torch.testing.assert_close(ours.optimiser.network.readout.weight, theirs.optimiser.network.readout.weight)


def test_the_cosine_schedule():
    settings = TrainSettings(steps=1000, schedule="cosine")
    assert [optimiser.schedule(settings, step) for step in (9, 20, 510, 1000)] == pytest.approx([0.5, 1, 0.5, 0])


@pytest.mark.parametrize("name", sorted(presets().keys() - {"life-paper", "data"}))
def test_presets_are_valid(name):
    configs = read_grid(name, {"test.words": 8}).configs
    assert prepare(configs[-1]).batch(np.random.default_rng(0), 0) is not None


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


def test_a_task_is_known_by_the_neighbours_that_it_imports_too(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[:])
    (tmp_path / "mine.py").write_text("import my_helper\n" + (EXAMPLES / "running_sum.py").read_text())
    seen = []
    for text in ("x = 1", "x = 2"):
        (tmp_path / "my_helper.py").write_text(text)
        seen.append(fingerprints(Config.of({"task.name": f"{tmp_path}/mine.py:RunningSum"})))
    assert seen[0] != seen[1]
