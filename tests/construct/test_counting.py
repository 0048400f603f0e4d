from dataclasses import replace

import numpy as np
import pytest

import abacist
from abacist import AbacistError
from abacist.construct.counting import compile_program
from abacist.logic import count, letter, maximum, where
from abacist.model.network import Affine


@pytest.mark.parametrize("arithmetic", ["rounded", "float"])
@pytest.mark.parametrize(("name", "layers", "most"), [("dyck1", 2, 2_000), ("blocks-10", 10, 50_000)])
def test_size(name, layers, most, arithmetic):
    model = abacist.compile(name, arithmetic=arithmetic, check=False).model
    assert model.layers == layers
    assert model.parameters < most
    assert len(set(model.directions)) == model.width


@pytest.mark.parametrize("arithmetic", ["rounded", "float"])
def test_one_symbol_in_a_million_is_noticed(arithmetic):
    half = 500_000
    words = ["(" * half + ")" * half, "(" * half + ")" * (half - 1), "()" * (half - 1) + ")("]
    assert abacist.compile("dyck1", arithmetic=arithmetic, check=False).results(words).tolist() == [True, False, False]


def test_the_float_length_holds_and_is_enforced():
    compiled = abacist.compile('cr:x = 1000 * #"a" > 999 * #"b"', arithmetic="float32")
    longest = compiled.model.max_length
    assert 2**24 - 2_003 < 2_000 * longest <= 2**24
    word = ("a" * 3996 + "b" * longest)[:longest]
    assert compiled.prefixes(word).tolist() == [b < 4000 for b in range(-3995, longest - 3995)]
    with pytest.raises(AbacistError, match=f"guaranteed up to {longest:,}"):
        compiled.accepts(word + "a")


def test_float_widens_when_float32_would_not_reach_a_million():
    model = abacist.compile('cr:x = 1000 * #"a" > 999 * #"b"', arithmetic="float", check=False).model
    assert str(model.arithmetic) == "float64"
    assert model.max_length >= 1_000_000


def test_a_length_that_is_asked_for_is_kept_or_refused():
    assert abacist.compile("majority", arithmetic="float", check=False).model.max_length == 8_388_606
    for length, dtype in [(100, "float32"), (8_388_606, "float32"), (8_388_607, "float64")]:
        model = abacist.compile("majority", arithmetic="float", max_length=length, check=False).model
        assert (model.max_length, str(model.arithmetic)) == (length, dtype)
    with pytest.raises(AbacistError, match="exact up to length 8,388,606, not 8,388,607"):
        abacist.compile("majority", arithmetic="float32", max_length=8_388_607)
    with pytest.raises(AbacistError, match="max_length is for float models"):
        compile_program(abacist.load("majority").program, "rounded", longest=100)


def test_directions_hold_what_their_names_say():
    word = "())(()"
    inside = abacist.compile("dyck1", arithmetic="float", check=False).inspect(word, attention=True)
    assert inside["underflow"][1:].tolist() == [0, 0, 1, 0, 0, 0]
    assert inside["balanced"][1:].tolist() == [0, 1, 0, 1, 0, 1]
    np.testing.assert_allclose(inside['mean(2 * (#"(" - #")") + 1)'] * np.arange(1, 8), [1, 3, 1, -1, 1, 3, 1])
    np.testing.assert_allclose(inside.attention[0][0, 3], [0.25] * 4 + [0] * 3)


def test_answers_come_from_the_weights():
    model = abacist.compile("dyck1", check=False).model
    readout = Affine(-model.network.readout.weight, -model.network.readout.bias)
    flipped = abacist.load(replace(model, network=replace(model.network, readout=readout)))
    assert flipped.results(["()", ")("]).tolist() == [False, True]


def test_many_conditionals_stay_polynomial():
    symbols = [f"t{i}" for i in range(30)]
    seen = sum(where(count(letter(symbol)) > 0, 1, 0) for symbol in symbols)
    most = count(letter("t0"))
    for symbol in symbols:
        most = maximum(most, count(letter(symbol)))
    compiled = abacist.compile((seen >= 15) & (most <= 2), check=False)
    words = [symbols[:14], symbols[:15] * 2, symbols[:15] * 3]
    assert compiled.results(words).tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('x = #"a"', "ends in a count"),
        ('x = #>"a" > 0', "future positions"),
        ("x = pos % 999999999 == 0", "smaller modulus"),
        (f'x = #"a" > {2**60}', "smaller constants"),
        ("x = " + " + ".join(f'max(#"a{i}", #"b{i}")' for i in range(40)) + ' < #"c"', "the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(text, cause):
    with pytest.raises(AbacistError, match=cause):
        abacist.compile(f"cr:{text}")


def test_a_huge_model_is_refused_before_it_is_allocated():
    with pytest.raises(AbacistError, match="parameters"):
        abacist.compile("blocks-5000")


def test_wrong_weights_are_never_saved(monkeypatch, tmp_path):
    monkeypatch.setattr("abacist.construct.counting.bos_correction", lambda test, form: test.constant - 1)
    with pytest.raises(AbacistError, match="nothing was saved"):
        abacist.compile("dyck1", tmp_path / "model")
    assert not (tmp_path / "model").exists()
