"""From weights back to programs."""

import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from generators import all_words, random_network, random_program, random_words
from helpers import recogniser, same_values, without_names
from networks import rounded_network

import abacist
from abacist.decompiler import grids
from abacist.decompiler.symbolic import decompile
from abacist.model.model import Model, Rounded
from abacist.model.network import (
    Affine,
    Attention,
    Bidirectional,
    Block,
    Causal,
    Filler,
    Head,
    Latent,
    Network,
    Periodic,
    Table,
    Thinking,
    Tokens,
)
from abacist.words import Alphabet


@pytest.mark.parametrize("seed", range(60))
def test_round_trips_keep_meaning_and_depth(seed):
    program = random_program(rng := random.Random(seed), positions=seed % 3 == 0)
    model = abacist.compile(program, check=False)
    nameless = without_names(model.model)
    back = abacist.decompile(nameless, check=False)
    words = [*random_words(rng, number=40), *random_words(rng, number=4, longest=3000)]
    same_values(abacist.load(abacist.parse(str(back.program))), abacist.load(program), words)
    assert back.program.depth <= program.depth


def test_dyck_comes_back_readable(cli):
    cli("compile", "dyck1", "-o", "m")
    assert cli("decompile", "m", "-o", "back.cr").status == 0
    assert len(Path("back.cr").read_text().splitlines()[-1]) < 60
    assert abacist.load("back.cr").program.size <= 12
    assert abacist.verify("back.cr", "dyck1").verdict == "proved"


def random_model(rng, seed):
    """Heads of all kinds, with weights large enough to saturate and to give zero denominators."""

    def draw(shape):
        return rng.normal(size=shape).astype(np.float32) if seed % 2 else rng.integers(-6, 7, shape) / 4

    arithmetic = [Rounded(3, 0), Rounded(3, 1), Rounded(4, 1)][seed % 3]
    symbols = "ab" if seed % 5 else "a"
    while True:  # until the model accepts some short words and rejects others
        network = random_network(rng, draw, tokens=3)
        if arithmetic.bits > 3:
            network = replace(network, blocks=network.blocks[:1])
        if seed % 4 == 3:
            network = replace(network, positions=Periodic(draw((3, 3)), (1, 2, 3)))
        for bias in np.linspace(-4, 4, 9):
            readout = Affine(network.readout.weight[:1], np.array([bias]))
            model = recogniser(replace(network, readout=readout), arithmetic, symbols, symbols == "a")
            if 0.1 < model.results(all_words("ab", 4)).mean() < 0.9:
                return model


@pytest.mark.parametrize("cells", [grids.MAX_CELLS, 16])
@pytest.mark.parametrize("seed", range(24))
def test_random_weights_agree_with_their_programs(seed, cells, monkeypatch):
    monkeypatch.setattr(grids, "MAX_CELLS", cells)
    rng = np.random.default_rng(seed)
    model = random_model(rng, seed)
    long_word = "".join(rng.choice(["a", "b"], 10_000 if seed < 8 else 300, p=[0.9, 0.1]))
    back = abacist.decompile(model, check=False)
    same_values(back, model, [*all_words("ab", 6), long_word])
    assert back.program.depth <= model.model.layers


def affine(weight, bias=0.0):
    return Affine(np.array(weight, float), np.full(len(weight), bias, float))


def test_a_looped_block_runs_once_for_each_layer():
    """The block takes 1 from the stream, which starts at 2 for an a and at 3 for a b."""
    attention = Attention((Head(1, 1),), affine([[0]]), affine([[0]]), affine([[0]], -1), affine([[1]]))
    network = Network(np.array([[0.0], [2], [3]]), (Block(attention, ()),), affine([[1]]), schedule=(0, 0))
    back = abacist.decompile(recogniser(network, Rounded(4)), check=False)
    assert back.results(["a", "b"]).tolist() == [False, True]


@pytest.mark.parametrize("sign", [1, -1])
def test_a_head_that_always_saturates_is_followed(sign):
    """Every score is -1/4. Its exp rounds down to 1/2, so values of 3.5 in size give quotients of 5 or more."""
    query, key, value = affine([[0, 0]], -0.5), affine([[0, 0]], 0.5), affine([[0, 0]], 3.5 * sign)
    attention = Attention((Head(1, 1),), query, key, value, affine([[0], [0.5]]))
    embedding = np.array([[0.0, 0], [-1, 0], [-3, 0]])
    readout = affine([[1, sign]])
    model = recogniser(Network(embedding, (Block(attention, ()),), readout), Rounded(4, 1))
    assert model.results(["a", "b"]).tolist() == [True, False]
    same_values(abacist.decompile(model, check=False), model, all_words("ab", 4))


def test_a_zero_denominator_is_followed():
    attention = Attention(
        (Head(1, 1),), affine([[0, 0]], -3), affine([[1, 0]]), affine([[2, 0]], -3), affine([[0], [1]])
    )
    model = recogniser(
        Network(np.array([[1.0, 0], [2, 0], [0, 0]]), (Block(attention, ()),), affine([[0, 1]], 1)), Rounded(4)
    )
    assert model.prefixes("aaab").tolist() == [1, 1, 1, 0]  # only b has a weight above 0
    same_values(abacist.decompile(model), model, all_words("ab", 8))


@pytest.mark.parametrize("seed", range(10))
def test_offsets_and_loops_with_random_weights(seed):
    rng = np.random.default_rng(seed)
    words = all_words("ab", 5)
    while True:  # until a model with an offset accepts some words and rejects others
        network = rounded_network(rng, bidirectional=False)
        readout = Affine(network.readout.weight[:1], network.readout.bias[:1])
        model = recogniser(replace(network, readout=readout, positions=None), Rounded(3, 1), is_open=True)
        has_offset = any(head.offset is not None for block in network.blocks for head in block.attention.heads)
        if has_offset and 0.1 < model.results(words).mean() < 0.9:
            break
    same_values(abacist.decompile(model, check=False), model, words)


@pytest.mark.parametrize(
    ("mask", "parts", "name"),
    [
        (Bidirectional(), {}, "bidirectional attention"),
        (Causal(), {"positions": Table(np.zeros((9, 1)))}, "table of positions"),
        (Causal(), {"thinking": Thinking(Filler(0), 2)}, "filler tokens"),
        (Causal(), {"thinking": Thinking(Tokens(), 2)}, "thinking in tokens"),
        (Causal(), {"thinking": Thinking(Latent(), 2)}, "latent thoughts"),
    ],
)
def test_a_part_that_no_program_can_follow_is_refused_by_name(mask, parts, name):
    attention = Attention((Head(1, 1, mask=mask),), *[affine([[1]])] * 4)
    network = Network(np.ones((3, 1)), (Block(attention, ()),), affine([[1]]), **parts)
    with pytest.raises(abacist.AbacistError, match=f"the decompiler has no {name}"):
        decompile(Model(network, Rounded(4)), Alphabet(("a", "b"), False), "m")


def test_what_cannot_be_decompiled_says_why(cli):
    cli("compile", "dyck1", "-o", "m", "--arithmetic", "float")
    assert "train with model.bits" in cli("decompile", "m", "-o", "x.cr").err
    rng = np.random.default_rng(1)
    network = random_network(rng, lambda shape: rng.normal(size=shape), tokens=3)
    wide = replace(network, blocks=network.blocks * 3, readout=Affine(np.ones((1, 3)), np.zeros(1)))
    with pytest.raises(abacist.AbacistError, match=r"lower model\.bits"):
        abacist.decompile(recogniser(wide, Rounded(12, 6)))
