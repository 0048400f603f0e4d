"""From weights back to programs, and the simplifier."""

import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from generators import all_words, random_network, random_program, random_words

import abacist
from abacist.analysis import quantities
from abacist.logic.simplify import simplify
from abacist.model.model import Model, Rounded
from abacist.model.network import Affine, Attention, Block, Head, Network, Periodic
from abacist.words import Words


def recogniser(network, arithmetic, symbols="ab", is_open=False):
    interface = {"kind": "recogniser", "symbols": list(symbols), "open": is_open, "promises": [], "program": None}
    return abacist.load(Model(network, arithmetic, interface))


def same_values(a, b, words):
    np.testing.assert_array_equal(a.values(a.encode(words)), b.values(b.encode(words)))


@pytest.mark.parametrize("seed", range(150))
def test_simplifying_keeps_every_value(seed):
    program = random_program(rng := random.Random(seed), compilable=False, largest=10 ** rng.randint(1, 30))
    simple = simplify(program)
    same_values(abacist.load(program), abacist.load(simple), random_words(rng, number=40))
    assert simple.depth <= program.depth


@pytest.mark.parametrize(
    ("text", "simple"),
    [
        ('#"a" >= 3 && #"a" > 0 && !(#"a" >= 4)', '#"a" == 3'),
        ('4 * #"a" - 2 * #"b" > 2 * #"a" + 1 || false', '#"a" > #"b"'),
        ('#"a" <= #true && min(#"b", -1) < 0', "true"),
        ('(1 if "a" else 0) + (1 if #"b" > 0 else 0) >= 2', '"a" && #"b" > 0'),
        ('#("a" && "b") > 0', "false"),
    ],
)
def test_what_the_simplifier_removes(text, simple):
    assert str(simplify(abacist.parse(f"x = {text}"))) == f"x = {simple}\n"


@pytest.mark.parametrize("seed", range(60))
def test_round_trips_keep_meaning_and_depth(seed):
    program = random_program(rng := random.Random(seed), positions=seed % 3 == 0)
    model = abacist.compile(program, check=False)
    nameless = replace(model.model, directions=(), interface={**model.model.interface, "program": None})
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


def test_rounded_training_computes_what_the_engine_does():
    from abacist.model.forward import Reader
    from abacist.training.grid import read_grid
    from abacist.training.loop import Trainer

    trainer = Trainer(read_grid("decompile-demo", {"train.steps": 30, "test.words": 8}).configs[0])
    model, rows = abacist.load(trainer.fit()), np.random.default_rng(0).integers(1, 3, (20, 30))
    tokens, network = Words.from_rows(rows).ids.reshape(20, -1), trainer.optimiser.network
    seen = trainer.ops.numbers(trainer.ops.linear(network.readout, Reader(trainer.ops, network).read(tokens)))
    assert (seen == model.engine.outputs(tokens)).mean() > 0.99
    same_values(abacist.decompile(model, check=False), model, all_words("ab", 7))
