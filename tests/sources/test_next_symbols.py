import random
from itertools import accumulate

import pytest
from generators import all_words, random_automaton

import abacist
from abacist.sources.next_symbols import next_symbols


def by_definition(language, prefix, symbols, horizon):
    """From the members that are at most `horizon` symbols longer."""
    endings = all_words(symbols, horizon)
    members = language.results([prefix + ending for ending in endings])
    return {ending[:1] for ending, is_member in zip(endings, members, strict=True) if is_member}


@pytest.mark.parametrize("seed", range(12))
def test_a_regular_language(seed):
    automaton = random_automaton(random.Random(seed), most=5)
    language, symbols = abacist.load(automaton), automaton.alphabet.symbols
    source, prefixes = next_symbols(language, "next"), all_words(symbols, 3)
    expected = [by_definition(language, prefix, symbols, 5) for prefix in prefixes]
    assert source.results(prefixes).tolist() == expected
    batch = source.encode(prefixes)
    assert source.domain.keeps_promises(batch)[batch.ends].tolist() == list(map(bool, expected))


def test_dyck():
    source = abacist.load("next:dyck1")
    legal = [w for w in all_words("()", 5) if min(accumulate((1 if s == "(" else -1 for s in w), initial=0)) >= 0]
    assert source.results(legal).tolist() == [by_definition(abacist.load("dyck1"), w, "()", 7) for w in legal]


def test_comparing_and_printing(cli):
    assert cli("run", "next:re:(ab)*", "ab", "a").out == "{a <end>}\tab\n{b}\ta\n"
    assert cli("verify", "next:dyck1", r"next:re:(\((\(\))*\))*").out.startswith("differ: on '(('")
    assert abacist.verify("next:re:a*", lambda word: {"a", "<end>"}, effort=0.05)
    assert "--alphabet" in cli("run", "next:re:.*a", "a").err
    assert cli("run", "next:re:.*a", "a", "--alphabet", "ab").out == "{a b <end>}\ta\n"
    assert "undecidable" in cli("run", "next:majority", "a").err
