"""`compile` on a model that exists already: what it checks, what it says, and what it leaves alone."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from generators import all_words
from transformers import AutoModelForCausalLM, AutoTokenizer

import abacist
from abacist.api import compile_models
from abacist.errors import AbacistError
from abacist.model.hf import fitting
from abacist.model.model import Floating, Model
from abacist.model.network import Affine
from abacist.sources.models.codecs import PositionCodec
from abacist.training.config import ModelSettings
from abacist.training.initial import Initialiser


@pytest.fixture(autouse=True)
def few_words(monkeypatch):
    monkeypatch.setattr(compile_models, "CHECKED_WORDS", 2)


def tiny(output_gain=1, trained=True, **settings):
    network = Initialiser(ModelSettings(width=4, hidden=4, **settings), np.random.default_rng(0)).network(
        3, 1, 9, "none"
    )
    readout = Affine(output_gain * network.readout.weight, network.readout.bias)
    return Model(replace(network, readout=readout), Floating(), PositionCodec(["a", "b"]), trained=trained)


def config_of(folder):
    return json.loads((folder / "config.json").read_text())


def test_the_command_says_what_it_measured(cli, tmp_path):
    abacist.load(tiny()).save(tmp_path / "model")
    outcome = cli("compile", str(tmp_path / "model"), "--format", "hf", "-o", str(tmp_path / "hf"), "--json")
    facts = json.loads(outcome.out)
    assert 0 < facts["largest_logit_error"] <= 5e-5
    assert "6 words of up to 1,025 tokens" in facts["logits"]
    assert not [key for key in facts if "exact" in key]
    config = config_of(tmp_path / "hf")
    assert config["abacist_fidelity"]["logits"] == facts["logits"]
    assert config["dtype"] == "float32"
    assert "abacist_guarantee" not in config


def test_a_wrong_conversion_is_not_saved(monkeypatch, tmp_path):
    monkeypatch.setattr(fitting, "NORM_EPSILON", 0.1)
    with pytest.raises(AbacistError, match="nothing was saved"):
        abacist.compile(tiny(), tmp_path, format="hf")
    assert not list(tmp_path.iterdir())


def test_where_float32_is_too_coarse(tmp_path):
    facts = abacist.compile(tiny(output_gain=2**14), tmp_path, format="hf").info()
    assert config_of(tmp_path)["dtype"] == facts["arithmetic"] == "float64"
    assert "since float32 was off by more than 5e-05" in facts["logits"]
    facts = abacist.compile(tiny(output_gain=2**14), format="hf", arithmetic="float32").info()
    assert facts["arithmetic"] == "float32"
    assert "not within 0.0001" in facts["logits"]


def test_without_transformers_it_says_that_nothing_was_checked(monkeypatch, tmp_path):
    monkeypatch.setattr(compile_models, "find_spec", lambda name: None)
    exported = abacist.compile(tiny(), tmp_path, format="hf")
    assert "not checked, which needs transformers" in str(exported)
    assert config_of(tmp_path)["abacist_fidelity"]["largest_logit_error"] is None


@pytest.mark.parametrize(
    ("positions", "max_length", "rows"), [("sinusoidal", None, 1025), ("sinusoidal", 30, 31), ("learned", None, 9)]
)
def test_the_length_of_a_table(positions, max_length, rows, tmp_path):
    exported = abacist.compile(tiny(positions=positions), tmp_path, format="hf", max_length=max_length, check=False)
    assert config_of(tmp_path)["n_positions"] == exported.info()["max_length"] + 1 == rows


@pytest.mark.parametrize(
    ("positions", "options", "message"),
    [
        ("none", {"format": "abacist"}, "is a model already"),
        ("none", {"max_length": 5}, "without a table of positions"),
        ("learned", {"max_length": 9}, "has positions for 8 symbols"),
        ("sinusoidal", {"max_length": 0}, "at least 1"),
        ("sinusoidal", {"max_length": 10**12}, "the limit is"),
        ("none", {"arithmetic": "rounded"}, "float32 or float64"),
        ("none", {"heads": 2}, "does not apply"),
    ],
)
def test_options_that_do_not_fit(positions, options, message):
    with pytest.raises(AbacistError, match=message):
        abacist.compile(tiny(positions=positions), **{"format": "hf", **options})


@pytest.mark.parametrize("trained", [True, False])
def test_an_export_never_replaces_its_model(trained, tmp_path):
    abacist.load(tiny(trained=trained)).save(tmp_path)
    before = config_of(tmp_path)
    with pytest.raises(AbacistError, match="left alone"):
        abacist.compile(str(tmp_path), tmp_path / ".." / tmp_path.name, format="hf")
    assert config_of(tmp_path) == before


def test_the_export_of_a_trained_model_is_trained_work(tmp_path):
    abacist.compile(tiny(), tmp_path, format="hf", check=False)
    with pytest.raises(AbacistError, match="holds a trained model"):
        abacist.compile("majority", tmp_path, format="hf")


def test_a_rounded_model_is_exported_as_its_program(tmp_path):
    rounded = abacist.load(replace(abacist.compile("dyck1", check=False).model, trained=True))
    exported = abacist.compile(rounded, tmp_path, format="hf", check=False)
    assert "decompiled program" in str(exported)
    assert config_of(tmp_path)["trained"]
    words = ["".join(word) for word in all_words("()", 6) if len(word) == 6]
    tokenizer = AutoTokenizer.from_pretrained(tmp_path)
    with torch.no_grad():
        logits = AutoModelForCausalLM.from_pretrained(tmp_path)(**tokenizer(words, return_tensors="pt")).logits
    answers = tokenizer.convert_ids_to_tokens(logits[:, -1].argmax(dim=1))
    assert [answer == "<accept>" for answer in answers] == [rounded.accepts(word) for word in words]


def test_a_model_that_has_neither_floats_nor_a_program():
    with pytest.raises(AbacistError, match="which no stock architecture does"):
        abacist.compile(abacist.compile("parity:4", check=False), format="hf")


@pytest.mark.parametrize("positions", ["none", "learned", "alibi"])
def test_an_export_is_a_source_with_its_models_results(positions, tmp_path):
    model = abacist.load(tiny(positions=positions))
    abacist.compile(model, tmp_path, format="hf", check=False)
    assert abacist.verify(tmp_path, model, max_length=5).verdict != "differ"
