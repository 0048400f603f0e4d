"""A source as a Boolean function."""

import random
from itertools import product

import pytest
from generators import random_program

import abacist
from abacist import AbacistError
from abacist.analysis.cube import Cube
from abacist.words import Alphabet


def random_formula(seed):
    """A random program whose result is true or false."""
    rng = random.Random(seed)
    while (program := random_program(rng, compilable=False)).is_count:
        pass
    return abacist.load(program)


@pytest.mark.parametrize("seed", range(40))
def test_the_prefix_tree_gives_each_words_result(seed, monkeypatch):
    source = random_formula(seed)
    monkeypatch.setattr("abacist.logic.evaluator.math.log", lambda *args: seed % 8)
    table = Cube(source, 6, Alphabet(("a", "b"))).table()
    assert table.tolist() == source.results([word[::-1] for word in product("ab", repeat=6)]).tolist()


def machine(folder, on_b):
    """A machine that accepts a word which starts with a. On b it does as it is told."""
    path = folder / "machine.tm"
    path.write_text(f"0 a a * halt-accept\n0 b b * {on_b}\n")
    return path


def test_a_machine_that_always_decides_has_a_spectrum(tmp_path):
    assert abacist.spectrum(machine(tmp_path, "halt-reject"), 2, alphabet="ab").influences == [1, 0]


@pytest.mark.parametrize("samples", [None, 100])
@pytest.mark.parametrize(("on_b", "cause"), [("halt", "neither accepts nor rejects"), ("0", "still running")])
def test_no_verdict_never_counts_as_false(tmp_path, on_b, cause, samples):
    source = abacist.load(machine(tmp_path, on_b))
    source.max_steps = 10
    with pytest.raises(AbacistError, match=f"on 'b[ab]', .* {cause}"):
        abacist.spectrum(source, 2, alphabet="ab", samples=samples)
