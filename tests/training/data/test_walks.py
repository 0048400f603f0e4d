import re
from collections import Counter

import numpy as np
import pytest

import abacist
from abacist.training.data.walks import walk_members


def drawn(regex, lengths, count):
    automaton = abacist.load(f"re:{regex}").narrowed().automaton
    rows = walk_members(automaton, regex, lengths, count, np.random.default_rng(0))
    return ["".join(automaton.alphabet.decode(row[row > 0])) for row in rows]


@pytest.mark.parametrize("regex", ["a*b*", "(a(ab)*b)*", "(aaa)*", "[ab]*c[ab]{3}"])
def test_every_word_is_a_member_of_a_length_that_was_asked_for(regex):
    words = drawn(regex, range(5, 41), 300)
    assert all(re.fullmatch(regex, word) and 5 <= len(word) <= 40 for word in words)
    assert len(set(map(len, words))) >= 12


def test_no_member_is_far_rarer_than_its_share():
    counts = Counter(drawn("a*b*", range(9, 10), 2000))
    assert len(counts) == 10
    assert min(counts.values()) > 70  # half of the words are uniform, which gives each about 100


def test_lengths_without_a_member_are_refused():
    with pytest.raises(abacist.AbacistError, match="no member of length 4 to 5"):
        drawn("(aaa)*", range(4, 6), 1)
