"""The search for wrong words of trained models and checkpoints."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from generators import all_words
from tiny_checkpoints import tiny_module

import abacist
from abacist.report import progress
from abacist.sources.scores import Scores
from abacist.verification.floats.beam import follow_margins
from abacist.verification.floats.frontier import root
from abacist.verification.floats.judge import Judge, is_inexact
from abacist.verification.floats.prefix_tree import try_all_short_words
from abacist.verification.floats.prices import Prices
from abacist.verification.floats.rounds import POSITIONS, Budget, shortest_difference
from abacist.verification.pair import pair_up
from abacist.words import Words

QUICK = 0.03
LONG_RUNS = 'cr:#(#"(" < #")") == 0 && #"(" == #")" && #"(" < 21'
"""dyck1, but for words with more than 20 pairs."""


@cache
def as_trained(source, longest=None):
    model = abacist.compile(source, arithmetic="float32", max_length=300).model
    return abacist.load(replace(model, trained=True, max_length=longest))


def card(**keys):
    return abacist.load(abacist.Card(tiny_module(), symbols={"a": 0, "b": 1}, before=[2], **keys))


def but_for(model, word):
    """A function that has the model's result on every word of up to 8 symbols but one."""
    words = all_words("ab", 8)
    results = dict(zip(words, model.results(words).tolist(), strict=True))
    results[word] = next(result for result in results.values() if result != results[word])
    return lambda word: results[word]


def test_which_sources_get_this_search():
    compiled = abacist.compile("dyck1")
    by_hand = replace(compiled.model, codec=replace(compiled.model.codec, program=None))
    sources = [compiled, abacist.load("dyck1"), as_trained("dyck1"), abacist.load(by_hand), card(accept=0)]
    assert list(map(is_inexact, sources)) == [False, False, True, True, True]


@pytest.mark.parametrize(
    "keys",
    [
        {"accept": 0, "reject": 1},
        {"accept": 0, "reject": 1, "after": [3, 4]},
        {"answer": "next", "end": 3},
        {"answer": "generate", "after": [3], "max_tokens": 2},
    ],
)
def test_the_one_wrong_word_is_found_for_each_kind_of_result(keys):
    model = card(**keys)
    found = abacist.verify(but_for(model, "abbab"), model, max_length=8, effort=QUICK)
    assert (found.counterexample, found.covered_length) == ("abbab", 4)
    assert found.results[1] == model.result("abbab") != found.results[0]
    assert "No shorter word differs" in found.evidence


def test_a_model_without_a_cache(monkeypatch):
    model = card(accept=0, reject=1, after=[3])
    monkeypatch.setattr(model, "empty_prefix", lambda: None)
    assert abacist.verify(model, but_for(model, "babba"), max_length=8, effort=QUICK).counterexample == "babba"


def test_where_may_be_a_function_of_whole_words():
    model = card(accept=0, reject=1)
    other = but_for(model, "abbab")
    assert abacist.verify(model, other, where=lambda word: len(word) % 2 == 0, max_length=6).verdict == "proved"
    assert abacist.verify(model, other, where=lambda word: len(word) % 2 == 1, max_length=6).counterexample == "abbab"


@pytest.mark.parametrize("batch", [3, 1_000])
@pytest.mark.parametrize("where", ["re:[()]*", "re:\\(*\\)*\\(*", "dyck1"])
def test_the_tree_judges_each_word_once(monkeypatch, where, batch):
    judge = Judge(pair_up(as_trained("dyck1"), abacist.load("dyck1"), where=abacist.load(where)), 7)
    monkeypatch.setattr(judge, "most_cached", lambda length: batch)
    try_all_short_words(root(judge), 1_000)
    assert (judge.covered, judge.words) == (7, abacist.load(where).results(all_words("()", 7)).sum())


def test_a_promise_lets_the_tree_go_deep():
    found = abacist.verify(as_trained("dyck1"), "dyck1", where="re:\\(*\\)*", max_length=40, effort=0.1)
    assert (found.verdict, found.covered_length) == ("proved", 40)


def test_the_beam_follows_the_margin():
    """The margin is the distance to one word of 2^24, which is the only one that is wrong."""
    target = np.random.default_rng(0).integers(1, 3, 24)

    class Warmer(abacist.Source):
        name, cost, info = "warmer", 1, dict
        domain = abacist.load("majority").domain

        def final_values(self, words):
            return self.scores(words).results

        def scores(self, words):
            rows = [words[index] for index in range(len(words))]
            misses = np.array([np.count_nonzero(row != target[: len(row)]) + 24 - len(row) for row in rows])
            return Scores(misses == 0, misses + 1.0)

        def empty_prefix(self):
            return None

    judge = Judge(pair_up(Warmer(), abacist.load('cr:#"a" < 0')), 24)
    follow_margins(root(judge), 24, 3_000, True, np.random.default_rng(0))
    assert judge.wrong.tolist() == target.tolist()


def test_a_long_fault_is_found_and_shrunk(cli):
    as_trained(LONG_RUNS).save("model")
    outcome = cli("verify", "model", "dyck1", "--json", "--effort", QUICK, "--max-length", 200)
    found = json.loads(outcome.out)
    assert (outcome.status, len(found["counterexample"]), found["results"]) == (1, 42, [False, True])
    assert 5 < found["covered_length"] < 42
    assert not found["at_last_position"]
    assert found["least_margin"] > 0
    assert cli("run", "model", found["counterexample"]).out.split()[0] == "false"


def test_it_says_when_only_the_last_position_fails():
    found = abacist.verify(as_trained(LONG_RUNS, longest=42), "dyck1", effort=QUICK)
    assert found.at_last_position
    assert "only at the last of its positions" in found.evidence


def test_a_right_model_is_only_tested():
    model = as_trained("dyck1")
    found = abacist.verify(model, "dyck1", max_length=100, effort=QUICK, seed=3)
    assert (found.verdict, found.longest) == ("tested", 100)
    assert 0.5 < found.positions / (QUICK * POSITIONS) < 1.1
    assert found.least_margin == pytest.approx(model.scores(model.encode([found.least_margin_word])).margins[-1])
    assert found == abacist.verify(model, "dyck1", max_length=100, effort=QUICK, seed=3)


def test_a_difference_that_a_plain_pass_does_not_show_is_not_reported(monkeypatch):
    model = abacist.load(as_trained("dyck1").model)
    monkeypatch.setattr(model, "scores", lambda words: Scores(~model.values(words), np.ones(len(words.ids))))
    judge = Judge(pair_up(model, abacist.load("dyck1")), 10)
    assert judge.try_words(Words.from_rows(np.array([[1, 2, 1, 2]]))) is None


def test_a_rounded_model_is_still_proved_through_its_program():
    model = replace(abacist.compile("dyck1").model, trained=True)
    assert abacist.verify(model, "dyck1", effort=0.01).verdict == "proved"


def test_training_makes_the_same_search():
    model, source = as_trained(LONG_RUNS), abacist.load("dyck1")
    word = shortest_difference(source, model, None, 200, int(QUICK * POSITIONS))
    found = abacist.verify(source, model, max_length=200, effort=QUICK)
    assert "".join(source.domain.alphabet.decode(word)) == found.counterexample


def test_a_large_model_gets_fewer_positions_and_pays_for_its_prompt():
    model = card(accept=0, after=[3, 4, 5])
    prices = Prices(model, model.domain)
    assert (prices.on_cache, prices.alone(10)) == (4, 14)
    model.cost = 100_000_000
    assert Budget.of(pair_up(model, abacist.load("majority")), 1).positions < 15_000


def test_progress(monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    abacist.verify(as_trained("dyck1"), "dyck1", max_length=20, effort=0.01)
    assert "of at most 2,000 positions" in capsys.readouterr().err
