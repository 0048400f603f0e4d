"""Python functions as sources, and so results of every kind."""

import json
from pathlib import Path

import numpy as np
import pytest

import abacist
from abacist import AbacistError

CODE = """\
from abacist.tasks import Parity

def more_a(word):
    return word.count("a") > word.count("b")

def backwards(word):
    return word[::-1]

def in_order(word):
    return sorted(word)

def last(word):
    return word[-1] == "a"

four_bits = Parity(4)
"""


@pytest.fixture
def cli(cli):
    Path("mine.py").write_text(CODE)
    return cli


def test_a_function_in_a_file(cli):
    assert cli("run", "mine.py:more_a", "aab", "--alphabet", "ab").out == "true\taab\n"
    assert cli("run", "mine.py:more_a", "abb", "--alphabet", "ab", "--prefixes").out == "100\tabb\n"
    assert cli("verify", "mine.py:more_a", "majority", "--effort", 0.05).out.startswith("tested")
    assert cli("verify", "mine.py:four_bits", "parity:4").out.startswith("proved")


def test_sequences_are_printed_compared_and_shrunk(cli):
    assert cli("run", "mine.py:backwards", "aab", "--alphabet", "ab").out == "[b a a]\taab\n"
    found = json.loads(cli("verify", "mine.py:backwards", "mine.py:in_order", "--alphabet", "ab", "--json").out)
    assert (found["counterexample"], found["results"]) == ("ab", [["b", "a"], ["a", "b"]])
    capped = abacist.verify(lambda word: word, lambda word: word[:100], alphabet="ab")
    assert len(capped.counterexample) == 101


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("run mine.py:more_a ab", "--alphabet"),
        ("run mine.py:absent ab", "defines no 'absent'"),
        ("run mine.py ab", "FILE.py:NAME"),
        ("verify mine.py:last last-a", "on the empty word, mine.py:last fails: mine.py:13: IndexError"),
        ("verify mine.py:backwards majority", "gives a sequence"),
    ],
)
def test_mistakes(cli, args, cause):
    outcome = cli(*args.split())
    assert (outcome.status, cause in outcome.err) == (2, True), outcome.err


def test_what_a_function_is_given_and_may_give():
    assert abacist.load(lambda word: word, alphabet=["up", "down"]).result("up down") == ("up", "down")
    assert abacist.load(lambda word: np.int64(len(word)), alphabet="ab").results(["ab", ""]).tolist() == [2, 0]
    with pytest.raises(AbacistError, match="gives None"):
        abacist.load(lambda word: None, alphabet="a").result("a")
    with pytest.raises(AbacistError, match="gives a count, and on other words true or false"):
        abacist.load(lambda word: len(word) == 1 or 0, alphabet="a").result("aa")
