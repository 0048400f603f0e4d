"""From weights back to programs, and the simplifier."""

import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from generators import all_words, random_network, random_program, random_words
from helpers import recogniser, same_values, without_names

import abacist
from abacist.decompiler import quantities
from abacist.model.model import Rounded
from abacist.model.network import Affine, Attention, Block, Head, Network, Periodic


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


@pytest.mark.parametrize("cells", [quantities.CELLS, 16])
@pytest.mark.parametrize("seed", range(24))
def test_random_weights_agree_with_their_programs(seed, cells, monkeypatch):
    """Heads of all kinds, with weights large enough to saturate and to give zero denominators."""
    monkeypatch.setattr(quantities, "CELLS", cells)
    rng = np.random.default_rng(seed)
    draw = [lambda shape: rng.integers(-6, 7, shape) / 4, lambda shape: rng.normal(size=shape).astype(np.float32)][
        seed % 2
    ]
    network, arithmetic = random_network(rng, draw, tokens=3), Rounded(*[(3, 0), (3, 1), (4, 1)][seed % 3])
    if arithmetic.bits > 3:
        network = replace(network, blocks=network.blocks[:1])
    if seed % 4 == 3:
        network = replace(network, positions=Periodic(draw((3, 3)), (1, 2, 3)))
    symbols, words = (
        "ab" if seed % 5 else "a",
        [*all_words("ab", 6), "".join(rng.choice(["a", "b"], 10_000 if seed < 8 else 300, p=[0.9, 0.1]))],
    )
    for bias in np.linspace(-4, 4, 9):  # a threshold that splits the words
        model = recogniser(
            replace(network, readout=Affine(network.readout.weight[:1], np.array([bias]))),
            arithmetic,
            symbols,
            symbols == "a",
        )
        if 0.1 < model.results(words[:40]).mean() < 0.9:
            break
    back = abacist.decompile(model, check=False)
    same_values(back, model, words)
    assert back.program.depth <= model.model.layers


def test_a_zero_denominator_is_followed():
    def affine(weight, bias=0.0):
        return Affine(np.array(weight, float), np.full(len(weight), bias, float))

    attention = Attention(
        (Head(1, 1),), affine([[0, 0]], -3), affine([[1, 0]]), affine([[2, 0]], -3), affine([[0], [1]])
    )
    model = recogniser(
        Network(np.array([[1.0, 0], [2, 0], [0, 0]]), (Block(attention, ()),), affine([[0, 1]], 1)), Rounded(4)
    )
    assert model.prefixes("aaab").tolist() == [1, 1, 1, 0]  # only b has a weight above 0
    same_values(abacist.decompile(model), model, all_words("ab", 8))


def test_what_cannot_be_decompiled_says_why(cli):
    cli("compile", "dyck1", "-o", "m", "--arithmetic", "float")
    assert "train with model.bits" in cli("decompile", "m", "-o", "x.cr").err
    rng = np.random.default_rng(1)
    network = random_network(rng, lambda shape: rng.normal(size=shape), tokens=3)
    wide = replace(network, blocks=network.blocks * 3, readout=Affine(np.ones((1, 3)), np.zeros(1)))
    with pytest.raises(abacist.AbacistError, match=r"lower model\.bits"):
        abacist.decompile(recogniser(wide, Rounded(12, 6)))
