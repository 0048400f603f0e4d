"""A source that is followed a symbol at a time agrees with the same source on whole words."""

import random

import numpy as np
import pytest
from generators import random_automaton, random_program, random_words

import abacist
from abacist.sources import Domain
from abacist.verification.floats.state_table import StateTable
from abacist.verification.floats.trackers import tracker_of
from abacist.words import Alphabet, Words


def assert_tracks(source, words):
    """Gives the number of prefixes that were called hopeless."""
    tracker = tracker_of(source)
    hopeless = 0
    for word in words:
        states = [tracker.start]
        for symbol in word:
            states.append(tracker.step(states[-1], symbol))
        summaries = list(map(tracker.summary, states))
        expected = source.values(source.encode([word])).tolist()
        assert [summary.result for summary in summaries] == expected
        for length, summary in enumerate(summaries):
            if summary.hopeless:
                hopeless += 1
                assert not any(expected[length:])
    return hopeless


def test_programs():
    rng = random.Random(0)
    programs = (random_program(rng, positions=number % 2 == 0) for number in range(80))
    assert sum(assert_tracks(abacist.load(program), random_words(rng, number=6)) for program in programs) > 0


def test_automata():
    rng = random.Random(0)
    sources = [abacist.load(random_automaton(rng)) for _ in range(20)]
    assert sum(assert_tracks(source, random_words(rng, "ab")) for source in sources) > 0


@pytest.mark.parametrize(("name", "symbols"), [("next:dyck1", "()"), ("next:re:(a(ab)*b)*", "ab")])
def test_next_symbols(name, symbols):
    assert assert_tracks(abacist.load(name), random_words(random.Random(0), symbols)) == 0


def test_a_program_that_looks_ahead_is_not_tracked():
    assert tracker_of(abacist.load('cr:#>"a" == 0')) is None


def test_settled_counts_make_no_more_states():
    source = abacist.load("blocks-4")
    table = StateTable(source, source.domain)
    states = np.zeros(1, np.intp)
    for _ in range(50):
        states = np.unique(table.successors(states))
    assert len(table) < 20


@pytest.mark.parametrize("name", ["blocks-4-next", "next:dyck1", "next:re:(1|01|001)*0?0?"])
def test_mended_words_keep_their_length_and_the_promises(name):
    source = abacist.load(name)
    rng = np.random.default_rng(0)
    rows = rng.integers(1, 3, (20, 30))
    words = StateTable(source, source.domain).mended(rows, np.zeros(20, bool), rng)
    assert words.lengths.tolist() == [30] * 20
    assert source.domain.keeps_promises(words).all()
    assert not source.domain.keeps_promises(Words.from_rows(rows)).all()


def test_a_mended_word_ends_where_nothing_is_legal():
    promise = abacist.load("re:ab?", alphabet="ab")
    table = StateTable(None, Domain(Alphabet(("a", "b")), promises=(promise,)))
    words = table.mended(np.array([[2, 1, 1, 1]]), np.zeros(1, bool), np.random.default_rng(0))
    assert words[0].tolist() == [1, 2]
