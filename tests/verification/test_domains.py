"""Comparisons on part of a domain, and the words that each source's structure suggests."""

import random

import numpy as np
import pytest
from generators import random_automaton

import abacist
from abacist.verification.automaton_words import members_and_near_misses

NEEDLE = "abcabbacbbcaacbcabacbbaccabacbacbabcbbca"


@pytest.mark.parametrize("where", ["re:a*b*", 'cr:#("a" && #"b" > 0) == 0', lambda word: "ba" not in word])
def test_where(where):
    assert not abacist.verify("last-a", 'cr:#"b" == 0 && #"a" > 0')
    assert abacist.verify("last-a", 'cr:#"b" == 0 && #"a" > 0', where=where, effort=0.1)
    assert abacist.verify("last-a", 'cr:#"a" > 0', where=where).counterexample == "ab"


def test_where_between_automata_is_decided():
    assert abacist.verify("re:a*", "re:(aa)*", where="re:(..)*").verdict == "proved"
    assert abacist.verify("re:a*", "re:(aa)*", where="re:(...)*").counterexample == "aaa"


def test_an_empty_domain_is_no_agreement():
    with pytest.raises(abacist.AbacistError, match="nothing was compared"):
        abacist.verify("majority", "equal", where=lambda word: False, effort=0.01)


@pytest.mark.parametrize(
    ("a", "b"), [("re:a{0,30}", "re:a*"), ('cr:#"a" <= 30', "cr:true"), ('cr:#(#"a" > 30) == 0', "cr:true")]
)
def test_max_length(a, b):
    assert abacist.verify(a, b, max_length=30).verdict == "proved"
    assert abacist.verify(a, b, max_length=31).counterexample == "a" * 31


def needle_machine():
    rules = [f"{i} {symbol} * r {i + 1}\n{i} * * * halt-reject" for i, symbol in enumerate(NEEDLE)]
    return "tm:" + "\n".join([*rules, f"{len(NEEDLE)} _ _ * halt-accept", f"{len(NEEDLE)} * * * halt-reject"])


@pytest.mark.parametrize("kind", ["regex", "program", "machine"])
@pytest.mark.parametrize("nothing", ["cr:false", "tm:0 * * * halt-reject"])
def test_the_one_member_is_found(kind, nothing):
    needle = {"regex": f"re:{NEEDLE}", "program": abacist.decide(NEEDLE).program, "machine": needle_machine()}[kind]
    assert abacist.verify(needle, nothing).counterexample == NEEDLE


def test_every_short_length_is_tried_where_prefixes_cannot_be_compared():
    for length in (17, 43, 64):
        found = abacist.verify(lambda word, n=length: len(word) == n, "cr:false", alphabet="ab", effort=0.05)
        assert len(found.counterexample) == length


def test_words_from_an_automaton_are_members_and_misses():
    rng, checked = random.Random(0), 0
    for automaton in (random_automaton(rng).minimal for _ in range(30)):
        if any(automaton.accepting):
            _, _, walks, _ = members_and_near_misses(automaton, 10_000, 20_000, np.random.default_rng(0))
            assert abacist.load(automaton).final_values(walks).all()
            checked += len(walks)
    assert checked > 100


def test_the_evidence_says_what_was_tried():
    evidence = abacist.verify("re:(a|b)*", lambda word: True, alphabet="ab", effort=0.1).evidence
    assert evidence.startswith("no difference on all 4,095 words up to length 11, on 424 random words")
    assert "members and near misses of an automaton" in evidence
