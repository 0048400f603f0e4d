"""The simplifier."""

import random

import pytest
from generators import random_program, random_words
from helpers import same_values

import abacist
from abacist.logic.simplify import simplify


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
