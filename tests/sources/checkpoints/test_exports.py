"""The folders that Abacist exports are sources as they stand."""

import json

import pytest
import safetensors.numpy
from tiny_checkpoints import random_words

import abacist
from abacist.sources.abilities import guide_of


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
