import json
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
from generators import random_network
from safetensors.numpy import load_file, save_file

import abacist
from abacist import AbacistError
from abacist.model import folder
from abacist.model.model import Model, Rounded
from abacist.model.network import named_tensors
from abacist.sources.models.codecs import read_codec


@pytest.fixture
def saved(tmp_path):
    abacist.compile("dyck1", tmp_path, check=False)
    return tmp_path


def edit_config(path, change):
    config = json.loads((path / "config.json").read_text())
    change(config)
    (path / "config.json").write_text(json.dumps(config))


def edit_weights(path, change):
    tensors = load_file(path / "model.safetensors")
    change(tensors)
    save_file(tensors, path / "model.safetensors")


def test_any_model_survives_saving(tmp_path):
    rng = np.random.default_rng(0)
    model = Model(random_network(rng, lambda shape: rng.normal(size=shape[::-1]).T), Rounded(9, 3))
    folder.save(model, tmp_path)
    again = folder.load(tmp_path, read_codec)
    np.testing.assert_equal(named_tensors(again.network), named_tensors(model.network))
    assert (again.arithmetic, again.codec) == (model.arithmetic, model.codec)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["config.json", "model.safetensors"]


def test_edited_weights_run_as_they_are(saved):
    edit_weights(saved, lambda tensors: tensors["blocks.1.attention.value.weight"].fill(0))
    assert abacist.verify("dyck1", saved).verdict == "differ"


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda p: (p / "config.json").unlink(), "no config.json"),
        (lambda p: (p / "config.json").write_text("{"), "not JSON"),
        (lambda p: (p / "model.safetensors").unlink(), "is missing"),
        (lambda p: (p / "model.safetensors").write_bytes(b"x" * 99), "cannot be read"),
        (lambda p: (f := p / "model.safetensors").write_bytes(f.read_bytes()[:-64] + bytes(64)), "fails its checksum"),
        (lambda p: edit_config(p, lambda c: c.update(format_version=99)), "newer"),
        (lambda p: edit_config(p, lambda c: c.pop("arithmetic")), "arithmetic: Field required"),
        (lambda p: edit_config(p, lambda c: c["arithmetic"].update(bits=0)), "2 to 53 bits"),
        (lambda p: edit_config(p, lambda c: c["network"]["blocks"][0].update(gate=1)), "blocks.0.gate"),
        (lambda p: edit_config(p, lambda c: c["codec"].update(symbols=["a"])), "each token"),
        (lambda p: edit_weights(p, lambda t: t.pop("readout.bias")), "lacks the tensor readout.bias"),
        (lambda p: edit_weights(p, lambda t: t.update(embedding=t["embedding"][:, :2].copy())), "shape"),
        (lambda p: edit_weights(p, lambda t: t["embedding"].fill(np.nan)), "finite"),
    ],
)
def test_damage_is_named(saved, damage, cause):
    damage(saved)
    with pytest.raises(AbacistError, match=cause):
        abacist.load(saved)


def test_no_change_to_the_config_crashes(saved):
    rng, original, refused = random.Random(0), (saved / "config.json").read_text(), 0

    def scramble(node):
        key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
        if isinstance(node[key], dict | list) and node[key] and rng.random() < 0.75:
            scramble(node[key])
        else:
            node[key] = rng.choice([None, -1, 0, 10**30, 1.5, "x", "embedding", [], [[]], {}, True])

    for _ in range(300):
        (saved / "config.json").write_text(original)
        edit_config(saved, scramble)
        try:
            abacist.load(saved).accepts("()")
        except AbacistError:
            refused += 1
    assert refused > 200


def test_saving_again_keeps_other_files_and_drops_our_stale_ones(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    abacist.compile("dyck1", tmp_path, format="hf", check=False)
    abacist.compile("majority", tmp_path, check=False)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["config.json", "model.safetensors", "notes.txt"]
    assert abacist.load(tmp_path).accepts("aab")


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "tokenizer.json"])
@pytest.mark.parametrize("ours_before", [False, True])
def test_files_of_others_are_never_replaced(tmp_path, name, ours_before):
    if ours_before:
        abacist.compile("dyck1", tmp_path, format="hf", check=False)
    (tmp_path / name).write_text('{"mine": 1}')
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(AbacistError, match="left alone"):
        abacist.compile("majority", tmp_path, format="hf", check=False)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_an_edited_config_is_never_replaced(saved):
    edit_config(saved, lambda config: config.update(max_length=5))
    with pytest.raises(AbacistError, match="left alone"):
        abacist.compile("majority", saved, check=False)


def test_a_stock_checkpoint_saves_as_one(tmp_path):
    abacist.compile("majority", format="hf", check=False).save(tmp_path)
    assert json.loads((tmp_path / "config.json").read_text())["model_type"] == "llama"


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("program", 'cr:#import pred\nx = #(pos % 2 == 0 && #[pred] "a" > 0) > #"b"'),
        ("parity", "parity:4"),
        ("machine", "tm:1RB1LB_1LA1RZ"),
    ],
)
def test_models_of_format_1_still_open(name, source):
    assert abacist.verify(Path(__file__).parents[1] / "format-1" / name, source, effort=0.1)


def test_a_sweep_of_format_1_still_opens_and_counts_as_finished(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "format-1" / "sweep", tmp_path / "sweep")
    (row,) = abacist.train(folder / "config.toml", folder, progress=False).rows
    assert row["seconds"] == json.loads(next(folder.glob("runs/*/result.json")).read_text())["metrics"]["seconds"]
    assert abacist.load(folder / row["model"]).steps == 2
    assert not list(folder.glob("runs/*/checkpoint.safetensors"))  # nothing was trained again
