"""Exports, loaded by the real transformers library with no code of ours."""

import json
import random

import pytest
import reference
import torch
from generators import all_words, random_program, random_words
from transformers import AutoModelForCausalLM, AutoTokenizer, pipeline

import abacist


def export(source, path, attention="sdpa", dtype="auto"):
    abacist.compile(source, path, format="hf", check=False)
    model = AutoModelForCausalLM.from_pretrained(path, attn_implementation=attention, dtype=dtype)
    return model, AutoTokenizer.from_pretrained(path)


def verdicts(model, tokenizer, words):
    """For each word, the answer at BOS and after each symbol."""
    inputs = tokenizer([" ".join(word) for word in words], return_tensors="pt", padding=True)
    with torch.no_grad():
        best = model(**inputs).logits.argmax(-1)
    meaning = {"<accept>": True, "<reject>": False}
    rows = zip(best, inputs.attention_mask.bool(), strict=True)
    return [[meaning[token] for token in tokenizer.convert_ids_to_tokens(row[mask])] for row, mask in rows]


def expected(source, words):
    loaded = abacist.load(source)
    return [[loaded.accepts(""), *loaded.prefixes(word).tolist()] for word in words]


@pytest.mark.parametrize("attention", ["sdpa", "eager"])
@pytest.mark.parametrize("name", ["dyck1", "anbncn", "blocks-4", "last-a"])
def test_builtins(name, attention, tmp_path):
    model, tokenizer = export(name, tmp_path, attention)
    words = all_words(abacist.load(name).domain.alphabet.symbols, 6)
    assert verdicts(model, tokenizer, words) == expected(name, words)
    tokenizer.padding_side = "left"
    assert verdicts(model, tokenizer, words[:40]) == expected(name, words[:40])


@pytest.mark.parametrize("attention", ["sdpa", "eager"])
def test_random_programs(attention, tmp_path):
    rng = random.Random(attention)
    for index in range(15):
        program = random_program(rng, largest=rng.choice([5, 10**6]))
        model, tokenizer = export(program, tmp_path / str(index), attention)
        words = random_words(rng, "abc" if program.declared else "abcx")
        got = [row[1:] or row for row in verdicts(model, tokenizer, words)]  # BOS answers only for the empty word
        assert got == [reference.evaluate(program.result, word) for word in words], str(program)


@pytest.mark.parametrize(("attention", "dtype"), [("eager", "float32"), ("sdpa", "float32"), ("sdpa", "float64")])
def test_long_words(attention, dtype, tmp_path):
    model, tokenizer = export("dyck1", tmp_path, attention, dtype)
    half = model.config.abacist_guarantee["exact_length_any_attention"] // 2 if attention == "eager" else 4096
    assert half > 1000
    for word in ("(" * half + ")" * half, "()" * (half - 1) + ")("):
        assert verdicts(model, tokenizer, [word]) == expected("dyck1", [word])


def test_directions_name_the_hidden_state(tmp_path):
    model, tokenizer = export("dyck1", tmp_path)
    names = json.loads((tmp_path / "directions.json").read_text())
    hidden = model(**tokenizer("( ) ) (", return_tensors="pt"), output_hidden_states=True).hidden_states[-1][0]
    assert len(names) == hidden.shape[1]
    assert hidden[:, names.index("underflow")].tolist() == [0, 0, 0, 1, 0]


def test_the_config_says_how_to_use_the_checkpoint(tmp_path):
    model, tokenizer = export("majority", tmp_path)
    assert model.config.abacist_codec["symbols"] == ["a", "b"]
    assert tokenizer.convert_ids_to_tokens(model.config.abacist_outputs) == ["<accept>", "<reject>"]


def test_generation_gives_the_verdict_and_stops(tmp_path):
    model, tokenizer = export("majority", tmp_path)
    generated = model.generate(**tokenizer("a b a", return_tensors="pt"), max_new_tokens=5)
    assert tokenizer.decode(generated[0]) == "<bos> a b a <accept>"


@pytest.mark.parametrize("source", ["majority", 'cr:x = #"a" > #"b" && pos % 5 != 4'])
def test_a_pipeline_shows_both_answers(source, tmp_path):
    abacist.compile(source, tmp_path, format="hf", check=False)
    generate = pipeline("text-generation", str(tmp_path))
    for word, answer in (("aab", "<accept>"), ("abb", "<reject>"), ("a a b", "<accept>"), ("", "<reject>")):
        assert generate(word)[0]["generated_text"] == word + answer


def test_a_symbol_outside_the_alphabet_is_an_error(tmp_path):
    model, tokenizer = export("dyck1", tmp_path)
    with pytest.raises(IndexError):
        model(**tokenizer("(x)", return_tensors="pt"))


def test_what_cannot_be_exported(tmp_path):
    with pytest.raises(abacist.AbacistError, match="computes in floats"):
        abacist.compile("dyck1", tmp_path, format="hf", arithmetic="rounded")
    with pytest.raises(abacist.AbacistError, match="another name"):
        abacist.compile('cr:x = "<accept>"', tmp_path, format="hf", check=False)
    abacist.compile("dyck1", tmp_path, format="hf", check=False)
    with pytest.raises(abacist.AbacistError, match="cannot be compiled"):
        abacist.compile(tmp_path, format="hf")


@pytest.mark.parametrize("attention", ["sdpa", "eager"])
def test_programs_with_positions_become_gpt2(attention, tmp_path):
    rng = random.Random(attention)
    programs = ['cr:#import pred\nx = #("a" && #[pred] "a" > 0) > 0', "cr:x = pos % 3 == 1"]
    programs += [p for p in (random_program(rng, positions=True, largest=9) for _ in range(14)) if p.uses_positions]
    for index, program in enumerate(programs):
        model, tokenizer = export(program, tmp_path / str(index), attention)
        assert (model.config.model_type, model.config.abacist_guarantee["exact_length_any_attention"]) == ("gpt2", 1024)
        for words in (random_words(rng), ["".join(rng.choices("abc", k=1024))]):
            assert verdicts(model, tokenizer, words) == expected(program, words)
