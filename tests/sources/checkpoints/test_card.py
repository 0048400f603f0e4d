"""Cards and checkpoints as files, and each way in which they are refused."""

import json
import shutil
import sys
from pathlib import Path

import pytest
import safetensors.torch
import torch
from tiny_checkpoints import bpe_tokenizer, new_module, plain_logits, tiny_module

import abacist
from abacist.experiments.users_model import UsersModel

CARD = {"model": '"./gpt2"', "symbols": "{ a = 0, b = 1 }", "before": "[2]", "after": "[3]", "accept": "4"}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    new_module("gpt2", pad_token_id=2).save_pretrained(folder)
    bpe_tokenizer().save_pretrained(folder)
    return folder


@pytest.fixture
def folder(saved, cli):
    return shutil.copytree(saved, Path("cards/gpt2"))


def card(**changes):
    lines = [f"{key} = {value}\n" for key, value in {**CARD, **changes}.items() if value is not None]
    Path("cards/card.toml").write_text("".join(lines))
    return "cards/card.toml"


def change_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps({**json.loads(path.read_text()), **changes}))


def test_a_wrong_word_can_be_pasted_into_run_and_the_libraries_keep_quiet(folder, cli):
    word = json.loads(cli("verify", card(), "majority", "--json").out)["counterexample"]
    expected = plain_logits(tiny_module("gpt2"), [2, *map("ab".index, word), 3])[-1, 4] > 0
    assert expected != abacist.load("majority").accepts(word)
    outcome = cli("run", card(), word)
    assert (outcome.out, outcome.err) == (f"{str(expected).lower()}\t{word}\n", "")
    assert cli("run", card(symbols=None, accept='"y"'), word) == outcome
    assert json.loads(cli("info", card(), "--json").out)["max_length"] == 38


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model": None}, "only if it is a card"),
        ({"model": '"./nowhere"'}, "there is no folder cards/nowhere"),
        ({"model": '"gpt2/config.json"'}, "is a file"),
        ({"before": "[2"}, "not TOML"),
        ({"acept": "1"}, "Did you mean accept"),
        ({"accept": None}, "needs `accept`"),
        ({"accept": "true"}, "`accept` cannot be True"),
        ({"accept": "-1"}, "`accept` cannot be -1"),
        ({"accept": "12"}, "`accept` has the id 12, which is out of range"),
        ({"reject": '"y"'}, "`accept` and `reject` are the same token"),
        ({"end": "5"}, "no use for `end`"),
        ({"answer": '"next"'}, "no use for `accept`"),
        ({"answer": '"generate"', "accept": None}, "needs `end`"),
        ({"answer": '"sample"'}, "`answer` cannot be 'sample'"),
        ({"separator": '" "'}, "no use for `separator`"),
        ({"before": "2"}, "`before` cannot be 2"),
        ({"before": "[99]"}, "`before` has the id 99"),
        ({"before": '"?"'}, "tokenizer does not know all of that"),
        ({"before": str([2] * 39)}, "no room for a word"),
        ({"symbols": "{}"}, "`symbols` cannot be"),
        ({"symbols": "{ a = 0, b = 0 }"}, "'a' and the symbol 'b' are the same token"),
        ({"symbols": '{ a = "ab" }'}, "the symbol 'a' is 'ab', which is not one token"),
        ({"symbols": '{ a = "?" }'}, "which the tokenizer does not know"),
        ({"dtype": '"int8"'}, "`dtype` cannot be 'int8'"),
        ({"device": '"abacus"'}, "the device 'abacus' cannot be used"),
    ],
)
def test_a_card_is_refused_with_the_cause(folder, changes, message):
    with pytest.raises(abacist.AbacistError, match=f"^cards/card.toml: .*{message}"):
        abacist.load(card(**changes))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"n_layer": 3}, "some are missing"),
        ({"n_layer": 1}, "some would go unused"),
        ({"n_positions": 50}, "some have another shape"),
        ({"model_type": "t5"}, "no causal model"),
        ({"auto_map": {"AutoModelForCausalLM": "own.Own"}, "architectures": ["Own"]}, "never runs code"),
        ({"transformers_weights": "adapter_model.bin"}, "are a pickle"),
        ({"quantization_config": {"quant_method": "gptq"}}, "is quantised"),
    ],
)
def test_a_checkpoint_is_refused_with_the_cause(folder, changes, message):
    change_config(folder, **changes)
    with pytest.raises(abacist.AbacistError, match=message):
        abacist.load(card())


def test_a_config_cannot_choose_a_kernel(folder):
    change_config(folder, attn_implementation="flash_attention_2", _attn_implementation="flash_attention_2")
    assert abacist.load(card()).network.module.config._attn_implementation == "sdpa"


def test_only_safetensors_are_read(folder):
    weights = folder / "model.safetensors"
    torch.save(safetensors.torch.load_file(weights), folder / "pytorch_model.bin")
    weights.write_bytes(weights.read_bytes()[:-100])
    with pytest.raises(abacist.AbacistError, match="transformers cannot load"):
        abacist.load(card())
    weights.unlink()
    with pytest.raises(abacist.AbacistError, match=r"pytorch_model\.bin are a pickle"):
        abacist.load(card())
    (folder / "model.safetensors.index.json").write_text('{"weight_map": {"wte.weight": "shard.bin"}}')
    with pytest.raises(abacist.AbacistError, match=r"shard\.bin are a pickle"):
        abacist.load(card())


def test_shards_in_a_narrow_type_are_run_in_float32(folder):
    new_module("llama").bfloat16().save_pretrained("cards/llama", max_shard_size="4KB")
    assert abacist.load(card(model='"llama"')).info()["arithmetic"] == "float32"
    with pytest.raises(abacist.AbacistError, match="without a tokenizer"):
        abacist.load(card(model='"llama"', symbols=None))
    assert abacist.load(card(model='"llama"', tokenizer='"gpt2"', before='"y"')).prompt("b").tolist() == [2, 4, 1, 3]


def test_a_folder_or_a_module_without_a_card_is_shown_one(folder):
    with pytest.raises(abacist.AbacistError, match="needs a card") as refusal:
        abacist.load(folder)
    Path("shown.toml").write_text(str(refusal.value).partition("\n")[2])
    assert abacist.load("shown.toml").prompt("10").tolist() == [2, 1, 0, 3]
    with pytest.raises(abacist.AbacistError, match=r"abacist\.Card\(model=module"):
        abacist.load(tiny_module("gpt2"))
    with pytest.raises(abacist.AbacistError, match="no language-modelling head"):
        abacist.load(abacist.Card(tiny_module("gpt2").transformer, accept=1))


def test_without_transformers_the_extra_is_named(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(abacist.AbacistError, match=r"abacist\[hf\]"):
        abacist.load(card())


def test_a_card_without_end_is_not_held_to_the_end():
    module = new_module("gpt2")
    with torch.no_grad():  # every logit is then positive
        module.transformer.ln_f.weight.zero_()
        module.transformer.ln_f.bias.fill_(1)
        module.lm_head.weight.fill_(1)
    allows_all = abacist.Card(module, symbols={"a": 0, "b": 1}, before=[2], answer="next")
    found = abacist.verify(allows_all, "next:re:[ab]*a", max_length=5)
    assert found.verdict == "proved"
    assert "whether a word may end is left out" in found.evidence
    assert abacist.verify(allows_all, "next:re:a[ab]*").counterexample == ""


def test_a_length_past_the_models_positions_is_not_lowered_in_silence(folder):
    model = abacist.load(card())
    assert (
        f"No word is longer than {model.domain.max_length}"
        in abacist.verify(model, model, max_length=10**4, effort=0.01).evidence
    )


@pytest.mark.parametrize("symbols", ["{ a = 0, b = 1 }", None])
def test_a_checkpoint_is_inspected_token_by_token(folder, symbols):
    model = abacist.load(card(symbols=symbols))
    tokens = model.prompt("aab").tolist()
    seen, shorter = model.inspect(["aab", "b"], attention=True)
    assert seen.outputs[:, 0] == pytest.approx(plain_logits(tiny_module("gpt2"), tokens)[:, 4], abs=1e-5)
    assert seen.activations.shape == (3, len(tokens), 16)
    assert seen.attention[0].shape == (2, len(tokens), len(tokens))
    assert len(shorter.outputs) < len(tokens)


def test_a_study_takes_a_card_without_symbols(folder):
    checked = UsersModel(abacist.load("majority"), abacist.load(card(symbols=None)), None, 6, thorough=False)
    assert "Your model: accuracy by length" in [section.title for section in checked.sections()]
    assert "is wrong on" in checked.outcome
