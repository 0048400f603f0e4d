"""The values of programs."""

import random
from itertools import product

import numpy as np
import pytest
import reference
from generators import random_program

import abacist
from abacist import Program
from abacist.logic.evaluator import Evaluator


@pytest.mark.parametrize(
    ("text", "word", "expected"),
    [
        ('x = #"a"', "aba", [1, 1, 2]),
        ('x = #<"a"', "aba", [0, 1, 1]),
        ('x = #>="a"', "aba", [2, 1, 1]),
        ('x = #>"a"', "aba", [1, 1, 0]),
        ('#import pred2\nx = #[pred2] "a"', "abab", [0, 0, 1, 0]),
        ("x = pos_even\n#import pos_even", "aaa", [1, 0, 1]),
        ("x = pos % 3 == 2", "aaaa", [0, 0, 1, 0]),
        ('x = #"a"\nx = x + x // again\nx = x + 1', "aa", [3, 5]),
        ('alphabet = "a"\nimportant = "b"\npos = #alphabet + #important\niffy = pos', "abc", [1, 2, 2]),
        ('x = "//" || "" || "b c"', "// b", [1, 0]),
        ('größe = #"\u00e9"', "e\u0301x\u00e9", [1, 1, 2]),
        ('x = 4611686018427387904 * #"a"', "aaa", [2**62, 2**63, 3 * 2**62]),
        ('x = 1073741824 * #"a"', "aaa", [2**30, 2**31, 3 * 2**30]),
    ],
)
def test_meaning(text, word, expected):
    assert abacist.load(f"cr:{text}").prefixes(word).tolist() == expected


@pytest.mark.parametrize("piece", [1, 4, 64])
def test_all_words_at_once_agree_with_the_reference(piece):
    """The size of a piece decides how many of the five levels go side by side."""
    rng = random.Random(piece)
    words = ["".join(reversed(word)) for word in product("ab", repeat=5)]
    for _ in range(30):
        program = Program.of(random_program(rng, positions=True).result, "abc")
        evaluator = Evaluator([program.result], program.alphabet)
        evaluator._piece = piece
        expected = [reference.evaluate(program.result, word)[-1] for word in words]
        assert evaluator.all_words(np.array([1, 2], np.uint8), 5).tolist() == expected, str(program)
