"""Random float networks, exported and run by the real transformers library, against the engine."""

import itertools
import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from generators import random_network
from transformers import AutoModelForCausalLM, AutoTokenizer

import abacist
from abacist.errors import AbacistError
from abacist.model.engine import Engine
from abacist.model.hf import architectures
from abacist.model.model import Floating, Model
from abacist.model.network import (
    Affine,
    Bidirectional,
    Filler,
    Offset,
    Periodic,
    Polynomial,
    Sinusoids,
    Table,
    Thinking,
    map_tensors,
)
from abacist.sources.models.codecs import PositionCodec, PromptCodec
from abacist.training.config import ModelSettings
from abacist.training.initial import Initialiser

LENGTH = 20
TRUTH = PositionCodec(["a", "b", "c"])
NEXT = PositionCodec(["a", "b", "c"], answer="next")
ARCHITECTURES = {"none": "gpt_neox", "rotary": "gpt_neox", "learned": "gpt2", "sinusoidal": "gpt2", "alibi": "bloom"}


def like_a_trained_one(rng, tokens=4, outputs=1, **settings):
    """As training starts it, with noise on every weight and bias."""
    network = Initialiser(ModelSettings(**{"width": 6, "hidden": 5, **settings}), rng).network(
        tokens, outputs, LENGTH + 1, "none"
    )
    return map_tensors(network, lambda _, tensor: tensor + rng.normal(0, 0.2, tensor.shape).astype(np.float32))


def model_of(network, codec=TRUTH):
    return Model(network, Floating(), codec, trained=True)


def exported(model, folder, attention=None, **options):
    abacist.compile(model, folder, format="hf", check=False, **options)
    checkpoint, report = AutoModelForCausalLM.from_pretrained(
        folder, attn_implementation=attention, output_loading_info=True
    )
    assert not any(report.values())
    return checkpoint


def logits(checkpoint, tokens):
    with torch.no_grad():
        return checkpoint(torch.tensor(tokens)).logits.numpy()


def assert_same_logits(checkpoint, model, tokens):
    expected = Engine(model).outputs(tokens)
    outputs = checkpoint.config.abacist_outputs[: expected.shape[2]]
    np.testing.assert_allclose(logits(checkpoint, tokens)[..., outputs], expected, rtol=0, atol=1e-4)


@pytest.mark.parametrize(
    ("seed", "settings"), list(enumerate(itertools.product(("none", "rms", "layer"), ARCHITECTURES)))
)
def test_every_norm_with_every_encoding(seed, settings, tmp_path):
    norm, positions = settings
    rng = np.random.default_rng(seed)
    codec = (TRUTH, NEXT)[seed % 2]
    network = like_a_trained_one(
        rng,
        outputs=codec.outputs,
        norm=norm,
        positions=positions,
        layers=int(rng.integers(1, 3)),
        loops=int(rng.integers(1, 3)),
        width=int(rng.integers(3, 12)),
        hidden=int(rng.choice([1, 7, 90])),
        heads=int(rng.choice([1, 2, 4] if positions == "alibi" else [1, 2, 3])),
        key_width=int(rng.choice([2, 4, 6])),
        value_width=int(rng.integers(1, 8)),
    )
    model = model_of(network, codec)
    checkpoint = exported(model, tmp_path, attention="eager" if rng.random() < 0.5 else None)
    assert checkpoint.config.model_type == ARCHITECTURES[positions]
    assert_same_logits(checkpoint, model, rng.integers(4, size=(6, LENGTH + 1)))


@pytest.mark.parametrize("seed", range(8))
def test_uneven_heads_and_any_number_of_hidden_layers(seed, tmp_path):
    rng = np.random.default_rng(seed)
    network = random_network(rng, lambda shape: rng.normal(0, 0.5, shape))
    blocks = [replace(block, feedforward=()) if len(block.feedforward) == 1 else block for block in network.blocks]
    rows = rng.normal(0, 0.1, (3, 3))
    positions = (None, Periodic(rows, (1, 2, 3)), Polynomial(rows[:1]), Table(np.tile(rows, (7, 1))))[seed % 4]
    readout = Affine(network.readout.weight[:1], network.readout.bias[:1])
    model = model_of(replace(network, blocks=tuple(blocks), readout=readout, positions=positions))
    assert_same_logits(exported(model, tmp_path), model, rng.integers(4, size=(6, LENGTH + 1)))


def test_no_layers(tmp_path):
    rng = np.random.default_rng(0)
    model = model_of(replace(like_a_trained_one(rng), blocks=()))
    assert_same_logits(exported(model, tmp_path), model, rng.integers(4, size=(2, 5)))


def test_a_model_without_positions_has_none_at_any_length(tmp_path):
    rng = np.random.default_rng(0)
    model = model_of(like_a_trained_one(rng, layers=2))
    checkpoint = exported(model, tmp_path)
    tokens = rng.integers(4, size=(1, 2_500))
    assert_same_logits(checkpoint, model, tokens)
    start = torch.tensor(tokens[:, :9])
    far_apart = checkpoint(start, attention_mask=torch.ones_like(start), position_ids=10**6 * torch.arange(9)[None])
    assert torch.equal(far_apart.logits, checkpoint(start).logits)


def test_the_share_of_a_head_that_turns_is_never_rounded_down():
    network = like_a_trained_one(np.random.default_rng(0), positions="rotary", key_width=2, value_width=1)
    for head_width in range(2, 200):
        share = architectures._rotary_share(network, architectures.Sizes(1, head_width, 1))
        assert int(share * head_width) == 2


def test_the_likeliest_token_is_the_answer(tmp_path):
    model = model_of(like_a_trained_one(np.random.default_rng(5)))
    checkpoint = exported(model, tmp_path)
    tokenizer = AutoTokenizer.from_pretrained(tmp_path)
    word = "abcaabbbccccaaaaaaaabbbbbbbbbb"
    found = logits(checkpoint, [tokenizer.encode(word)])[0, 1:]
    expected = ["<accept>" if answer else "<reject>" for answer in abacist.load(model).prefixes(word)]
    assert tokenizer.convert_ids_to_tokens(found.argmax(axis=1)) == expected
    assert len(set(expected)) == 2
    assert not found[:, checkpoint.config.abacist_outputs[1]].any()


def test_next_symbols_keep_their_own_tokens(tmp_path):
    checkpoint = exported(model_of(like_a_trained_one(np.random.default_rng(0), outputs=4), NEXT), tmp_path)
    names = AutoTokenizer.from_pretrained(tmp_path).convert_ids_to_tokens(checkpoint.config.abacist_outputs)
    assert names == ["a", "b", "c", "<end>"]


def test_a_prompt_with_one_token_for_each_symbol_has_a_tokenizer(tmp_path):
    codec = PromptCodec(["0", "1"], [2, 2, [4, 5], [4, 5], [4, 5], 3], [False, True], [[0], [1]])
    model = model_of(like_a_trained_one(np.random.default_rng(0), 6, 2, positions="learned"), codec)
    checkpoint = exported(model, tmp_path)
    tokenizer = AutoTokenizer.from_pretrained(tmp_path)
    source = abacist.load(model)
    for word in ("011", "1 0 0"):
        assert tokenizer.encode(word) == source.prompt(word).tolist()
        answer = checkpoint.generate(**tokenizer(word, return_tensors="pt"))[0, 6:]
        assert tokenizer.decode(answer) == f"<answer:{str(source.accepts(word)).lower()}>"


@pytest.mark.parametrize("prompt", [[[3, 4], [5, 6], 2], [[3, 4], 2, [3, 4]]])
def test_any_other_prompt_has_none(prompt, tmp_path):
    rng = np.random.default_rng(0)
    codec = PromptCodec(["0", "1"], prompt, [3, 4], [[0, 1], [1, 0]])
    model = model_of(like_a_trained_one(rng, 7, 2, positions="sinusoidal"), codec)
    assert_same_logits(exported(model, tmp_path), model, rng.integers(7, size=(3, 4)))
    assert not (tmp_path / "tokenizer.json").exists()
    config = json.loads((tmp_path / "config.json").read_text())
    assert config["abacist_codec"]["prompt"] == prompt
    assert ".prompt(word)" in config["abacist_fidelity"]["input_ids"]


def plain(**settings):
    return like_a_trained_one(np.random.default_rng(0), **settings)


def with_block(network, **changes):
    first, *others = network.blocks
    return replace(network, blocks=(replace(first, **changes), *others))


def with_attention(network, **changes):
    return with_block(network, attention=replace(network.blocks[0].attention, **changes))


def with_head(network, **changes):
    first, *others = network.blocks[0].attention.heads
    return with_attention(network, heads=(replace(first, **changes), *others))


ZERO = Affine(np.zeros((6, 6)), np.zeros(6))
SQUARE = Affine(np.eye(6), np.zeros(6))


@pytest.mark.parametrize(
    ("network", "reason"),
    [
        (replace(plain(), thinking=Thinking(Filler(0), 2)), "thinking.mode=none"),
        (with_head(plain(), mask=Bidirectional()), "bidirectional attention"),
        (with_head(with_attention(plain(), query=ZERO), mask=Offset(1)), "heads with an offset"),
        (with_head(plain(), choice="average"), "hard attention"),
        (plain(positions="alibi", heads=3), "power of two"),
        (with_head(plain(positions="alibi"), slope=1.0), "fixes its slopes"),
        (with_attention(plain(positions="rotary", heads=1, layers=2), rotary=False), "in every head"),
        (replace(plain(positions="alibi"), positions=Sinusoids()), "one kind of position encoding"),
        (with_block(plain(), norm="layer"), "one kind of norm"),
        (with_block(plain(), feedforward=(SQUARE,)), "without a hidden layer"),
        (with_block(plain(), feedforward=(SQUARE,) * 3), "RMS norms keep more"),
        (plain(heads=1, key_width=8_000), "the limit is 200,000,000"),
    ],
)
def test_what_no_stock_architecture_computes(network, reason, tmp_path):
    with pytest.raises(AbacistError, match=reason):
        abacist.compile(model_of(network), tmp_path, format="hf")
    assert not list(tmp_path.iterdir())
