"""Regexes."""

import random
import re

import pytest
from generators import all_words, random_regex

import abacist
from abacist import AbacistError

WORDS = all_words("abc", 5)


@pytest.mark.parametrize("seed", range(6))
def test_regexes_mean_what_python_means(seed):
    rng = random.Random(seed)
    for pattern in (random_regex(rng, 3) for _ in range(50)):
        expected = [bool(re.fullmatch(pattern, word)) for word in WORDS]
        assert abacist.load(f"re:{pattern}", "abc").results(WORDS).tolist() == expected, pattern
        if (decision := abacist.decide(pattern, alphabet="abc")) and rng.random() < 0.4:
            assert abacist.compile(decision.program, check=False).results(WORDS).tolist() == expected, pattern


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        (r"(a)\1", "back-reference"),
        ("a(?=b)", "look-around"),
        (r"a\b", "look-around"),
        ("a*+", "possessive"),
        ("(a", "missing"),
        (r"a\sb", "white space"),
        ("(a|b)*a(a|b){30}", "the limit"),
        ("((a{1000}){1000}){1000}", "the limit"),
        ("(" * 2000 + ")" * 2000, "nest too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(pattern, cause):
    with pytest.raises(AbacistError, match=cause):
        abacist.decide(pattern)
