"""`verify` on regexes against `re.fullmatch`, over symbols that neither pattern spells as well."""

import random
import re

import pytest
from generators import all_words

import abacist

ATOMS = [
    *"aab.",
    "[ab]",
    "[^a]",
    "[^ab]",
    "[a-c]",
    r"\d",
    r"\D",
    r"\w",
    r"\W",
    "[0-9]",
    "(?i:a)",
    "(?i:[^b])",
    r"(?a:\w)",
]
SHAPES = ["{}{}", "{}{}", "({}|{})", "({})*", "({})+", "({})?"]
SYMBOLS = "abcAB7z-é٣"
WORDS = all_words(SYMBOLS, 3)


def random_pattern(rng, depth):
    if not depth:
        return rng.choice(ATOMS)
    return rng.choice(SHAPES).format(random_pattern(rng, depth - 1), random_pattern(rng, rng.randrange(depth)))


def similar_pair(rng):
    """Patterns that differ in one atom or one flag, which often changes nothing."""
    body = random_pattern(rng, 2)
    holed = rng.choice([f"({body}|@)*", f"({body})@?", f"@({body})|.+", f"({body})+|@"])
    return [rng.choice(["", "", "", "(?i)", "(?a)", "(?s)"]) + holed.replace("@", rng.choice(ATOMS)) for _ in range(2)]


def matches(pattern, words):
    return [bool(match) for match in map(re.compile(pattern).fullmatch, words)]


@pytest.mark.parametrize("seed", range(4))
def test_verify_agrees_with_fullmatch(seed):
    rng, verdicts = random.Random(seed), []
    for _ in range(50):
        a, b = similar_pair(rng)
        assert abacist.load(f"re:{a}").results(WORDS).tolist() == matches(a, WORDS), a
        found = abacist.verify(f"re:{a}", f"re:{b}")
        verdicts.append(found.verdict)
        if found.verdict == "proved":
            assert matches(a, WORDS) == matches(b, WORDS), (a, b)
        else:
            word = found.counterexample.replace(" ", "")
            assert (*matches(a, [word]), *matches(b, [word])) == found.results in [(True, False), (False, True)], (a, b)
    assert 8 < verdicts.count("proved") < 42


@pytest.mark.parametrize("pattern", [".*a", ".*[^a]", "a.*b", "(?i)a+b+", "[^b]*", r"\d+", ".?", "a*"])
def test_the_program_of_a_regex_reads_every_symbol(pattern):
    assert abacist.compile(f"re:{pattern}").results(WORDS).tolist() == matches(pattern, WORDS)


def test_a_class_too_large_for_a_program_needs_an_alphabet():
    assert abacist.decide(r"\w+").definable
    with pytest.raises(abacist.AbacistError, match="alphabet"):
        abacist.compile(r"re:\w+")
    assert abacist.compile(r"re:\w+", alphabet="a-").results(["aa", "a-"]).tolist() == [True, False]


def test_a_regex_reads_no_longer_token():
    with pytest.raises(abacist.AbacistError, match="'aa', has several characters"):
        abacist.load("re:.*").accepts("aa b")
