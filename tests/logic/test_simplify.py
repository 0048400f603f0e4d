"""The simplifier."""

import random

import pytest
from generators import random_program, random_words
from helpers import same_values

import abacist
from abacist.logic import Program, count, letter
from abacist.logic.simplify import alike, on_empty, simplify, weighted


@pytest.mark.parametrize("seed", range(150))
def test_simplifying_keeps_every_value(seed):
    rng = random.Random(seed)
    program = random_program(rng, compilable=False, largest=10 ** rng.randint(1, 30))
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
        ('(1 if "a" else 0) + (1 if "b" else 0) > 0', '"a" || "b"'),
        ('#"a" < 3 || #"a" == 3', '#"a" <= 3'),
        ('"a" && ("b" || "a")', '"a"'),
        ('#"a" <= 0', '#"a" == 0'),
        ('#("a" && "b") > 0', "false"),
    ],
)
def test_what_the_simplifier_removes(text, simple):
    assert str(simplify(abacist.parse(f"x = {text}"))) == f"x = {simple}\n"


def test_alike_sees_through_order_and_scale():
    a = count(letter("a"))
    b = count(letter("b"))
    assert alike((a > b) & letter("a"), letter("a") & (2 * b < 2 * a))
    assert not alike(a > b, a >= b)


def test_a_sum_is_written_with_its_subtractions_last():
    a, b, c = (count(letter(symbol)) for symbol in "abc")
    assert weighted([(a, -2), (b, 1), (c, 0)], 5) is b + 5 - 2 * a
    assert weighted([(a, -1)], -3) is -a - 3


@pytest.mark.parametrize("value", [False, True])
@pytest.mark.parametrize("alphabet", ["ab", None])
@pytest.mark.parametrize("formula", [letter("a"), ~letter("a")], ids=["a", "not a"])
def test_only_the_empty_word_changes(formula, alphabet, value):
    program = Program.of(formula, alphabet)
    changed = Program.of(on_empty(formula, program.alphabet, value), alphabet)
    words = ["a", "b", "ab", "ba"]
    assert abacist.load(changed).results(["", *words]).tolist() == [value, *abacist.load(program).results(words)]
