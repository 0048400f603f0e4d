"""The folders that Abacist exports are sources as they stand."""

import itertools
import json

import numpy as np
import pytest
import safetensors.numpy
from tiny_checkpoints import random_words

import abacist
from abacist.model.model import Floating, Model
from abacist.model.network import map_tensors
from abacist.sources.abilities import guide_of
from abacist.sources.models.codecs import PositionCodec, PromptCodec
from abacist.training.config import ModelSettings
from abacist.training.initial import Initialiser


def export(source, folder):
    abacist.compile(source, format="hf").save(folder)
    return folder


@pytest.mark.parametrize("early", [False, True])
@pytest.mark.parametrize(("name", "symbols"), [("dyck1", "()"), ('cr:#"a" > #"b"', "abz")])
def test_an_export_gives_its_programs_results(tmp_path, name, symbols, early):
    path = export(name, tmp_path) / "config.json"
    config = json.loads(path.read_text())
    if early:
        del config["abacist_codec"], config["abacist_outputs"]
        path.write_text(json.dumps(config))
    source, program = abacist.load(tmp_path), abacist.load(name)
    words = random_words(60, 12, symbols=symbols)
    assert source.domain.alphabet == program.domain.alphabet
    assert source.domain.max_length == config["abacist_guarantee"]["exact_length_fused_attention"]
    assert source.values(source.encode(words)).tolist() == program.values(program.encode(words)).tolist()
    assert (guide_of(source) is None) == early


@pytest.mark.parametrize(
    ("codec", "tokens", "outputs", "positions"),
    [
        (PositionCodec(["a", "b"]), 3, 1, "alibi"),
        (PositionCodec(["a", "b"], answer="next"), 3, 3, "rotary"),
        (PromptCodec(["a", "b"], [4, *[[2, 3]] * 4], [False, True], [[0], [1]]), 6, 2, "learned"),
        (PromptCodec(["a", "b"], [[2, 3], [4, 5], [6, 7], [8, 9]], [3, 4, 5], [[0, 1], [1, 0], [1, 1]]), 10, 2, "none"),
    ],
)
def test_a_float_models_export_gives_its_results(tmp_path, codec, tokens, outputs, positions):
    rng = np.random.default_rng(0)
    network = Initialiser(ModelSettings(width=8, hidden=5, positions=positions), rng).network(
        tokens, outputs, 8, "none"
    )
    network = map_tensors(network, lambda _, tensor: tensor + rng.normal(0, 0.5, tensor.shape).astype(np.float32))
    model = Model(network, Floating(), codec, trained=True)
    abacist.compile(model, tmp_path, format="hf", check=False)
    words = list(itertools.product("ab", repeat=4))
    expected = abacist.load(model).results(words).tolist()
    assert abacist.load(tmp_path).results(words).tolist() == expected
    assert len(set(expected)) > 1


def test_promises_carry_over(tmp_path):
    source = abacist.load(export("blocks-3-next", tmp_path))
    expected = abacist.load("blocks-3-next").domain.promises
    assert [str(promise.program) for promise in source.domain.promises] == [str(expected[0].program)]


def test_results_come_from_the_files(tmp_path):
    weights = export("majority", tmp_path) / "model.safetensors"
    tensors = safetensors.numpy.load_file(weights)
    tensors["lm_head.weight"] = -tensors["lm_head.weight"]
    safetensors.numpy.save_file(tensors, weights)
    assert abacist.load(tmp_path).results(["aab", "abb"]).tolist() == [False, True]
