"""The decision procedure, and what it prints."""

import json
import random
import re

import pytest
from generators import all_words, random_automaton

import abacist
from abacist import AbacistError, Automaton
from abacist.logic import checker, letter
from abacist.logic.regular import decision as deciding
from abacist.logic.regular.decision import Decision


@pytest.mark.parametrize(
    ("pattern", "last", "eos", "depths"),
    [
        ("(bc*ac)*", True, True, (2, 3)),
        ("(acb*cab)*", True, True, (3, 4)),  # three rounds
        ("(cabcb*aacb*ac)*", True, True, (4, 5)),  # four
        ("(acb|bb)*", False, False, (None, None)),
        ("(a|b)*aa(a|b)*", False, False, (None, None)),
        ("(aa)*", False, False, (None, None)),
        ("(a|b)*b", True, False, (0, 0)),
        ("b*ab*ab*", True, True, (1, 1)),
        ("(a(a(ab)*b)*b)*", True, True, (2, 2)),
        *(("".join("ab"[i % 2] + "+" for i in range(k)), True, True, (k, k)) for k in (1, 2, 3, 6, 90)),
    ],
    ids=lambda value: str(value)[:20],
)
def test_verdicts_and_depths(pattern, last, eos, depths):
    decision = abacist.decide(pattern, "eos", alphabet=None if "b" in pattern else "ab")
    assert (decision.under("last").definable, decision.definable) == (last, eos)
    assert (decision.depth_lower, decision.depth_upper) == depths
    if last:
        assert decision.program.depth == depths[1]


@pytest.mark.parametrize("seed", range(8))
def test_every_yes_has_a_proved_program_and_every_no_a_certificate(seed):
    rng, verdicts = random.Random(seed), []
    for automaton in (random_automaton(rng) for _ in range(60)):
        decision, source = abacist.decide(automaton), abacist.load(automaton)
        verdicts.append(decision.definable)
        if decision:
            words = all_words(automaton.alphabet.symbols, 5)
            assert abacist.load(decision.program).results(words).tolist() == source.results(words).tolist()
            assert decision.depth_lower <= decision.depth_upper
        for refused in (d for d in (decision, decision.under("eos")) if not d):
            assert checker.check(automaton.moves, automaton.accepting, json.loads(json.dumps(refused.certificate)))
            good, bad = (
                word.strip('"') if '"' in word else ""
                for word in re.match("(.*) is in the language and (.*?) is not", refused.explanation).groups()
            )
            assert (source.accepts(good), source.accepts(bad)) == (True, False)
    assert 5 < sum(verdicts) < 55


def test_a_thousand_states():
    dyck = Automaton.of(
        {h: {s: t for s, t in (("a", h + 1), ("b", h - 1)) if 0 <= t < 1000} for h in range(1000)}, 0, [0]
    )
    assert abacist.decide(dyck).program.depth == 2
    assert abacist.decide("(a{1000})*").summary == "no"
    assert len(abacist.decide("(a{1000})*").certificate["flows"]) == 1
    assert abacist.decide("(ab){500}").depth_upper == 2
    assert abacist.decide("(a{1,20}b){1,4}").depth_upper == 3
    assert abacist.decide("(a{1,100}b){1,10}").draft is None


OUTPUTS = [repr, Decision.info, Decision._repr_html_, lambda decision: decision.summary]


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("accept", ["last", "eos"])
@pytest.mark.parametrize("pattern", ["(aa)*", "(a|b)*b"])
def test_a_no_is_not_shown_unless_the_checker_accepts(pattern, accept, output, monkeypatch):
    monkeypatch.setattr(checker, "check", lambda *_: False)
    with pytest.raises(AbacistError, match=r"certificate .* fails"):
        output(abacist.decide(pattern, accept))


@pytest.mark.parametrize("accept", ["last", "eos"])
def test_a_wrong_program_gives_no_depth(accept, monkeypatch):
    monkeypatch.setattr("abacist.logic.regular.extract.extract", lambda *_: abacist.parse('x = #"a" == #"b"'))
    decision = abacist.decide("(ab)*", accept)
    assert decision.depth_upper is None
    assert decision.info()["depth_upper"] is None
    assert decision.summary == "yes, at depth 2 or more (no program was quick to build and prove)"
    with pytest.raises(AbacistError, match="build and prove"):
        _ = decision.program


def test_asking_for_the_program_tries_harder(monkeypatch):
    monkeypatch.setattr(deciding, "QUICK_PROOF", 1)
    decision = abacist.decide("(ab)*")
    assert decision.depth_upper is None
    assert decision.program.depth == decision.depth_upper == 2


def test_a_notebook_shows_text_as_text():
    assert "<b>no</b>" in abacist.decide("(<i><i>)*")._repr_html_()
    assert "<i>" not in abacist.decide("(<i><i>)*")._repr_html_()
    assert "<pre>" in abacist.decide("a+b+")._repr_html_()


CLASSES = {"a": letter("a"), "b": letter("b") | letter("d"), "c": ~(letter("a") | letter("b") | letter("d"))}


def test_programs_over_classes_agree_with_the_automaton_on_all_tokens():
    rng, words, programs = random.Random(0), all_words("abdxc", 4), 0
    representatives = [word.replace("d", "b").replace("x", "c") for word in words]
    for _ in range(150):
        automaton = random_automaton(rng, 5)
        decision = Decision(automaton, "it", "last", CLASSES)
        if len(automaton.alphabet.symbols) == 3 and decision:
            programs += 1
            assert decision.depth_lower <= decision.depth_upper == decision.program.depth
            assert decision.program.declared is None
            expected = abacist.load(automaton).results(representatives)
            assert abacist.load(decision.program).results(words).tolist() == expected.tolist()
    assert programs > 20


@pytest.mark.parametrize(("pattern", "depth"), [("[abc]*a", 0), ("[abc]*c", 1), ("([abc]*c)?", 0), ("([abc]*a)?", 1)])
def test_the_empty_word_may_cost_a_count(pattern, depth):
    decision = Decision(abacist.load(f"re:{pattern}", "abc").automaton, pattern, "eos", CLASSES)
    assert (decision.depth_lower, decision.depth_upper) == (depth, depth)
    assert abacist.load(decision.program).accepts("") == pattern.endswith("?")


def test_classes_that_leave_out_other_tokens_declare_their_alphabet():
    automaton = abacist.load("re:a+b+", "ab").automaton
    decision = Decision(automaton, "it", "last", {"a": letter("a"), "b": CLASSES["b"]})
    assert decision.program.declared.symbols == ("a", "b", "d")
    with pytest.raises(AbacistError, match="overlap"):
        _ = Decision(automaton, "it", "last", {"a": letter("a"), "b": ~letter("b")}).program


def test_letters_that_act_alike_are_counted_together():
    symbols = [chr(code) for code in range(0x400, 0x480)]
    twice = Automaton.of({n: {"a": n, **dict.fromkeys(symbols, n + 1)} for n in range(3)}, 0, [2])
    assert abacist.decide(twice).summary == "yes, at depth 1"


def test_a_yes_under_eos_has_a_program_that_reads_an_end_token():
    rng, yeses = random.Random(1), 0
    for automaton in (random_automaton(rng) for _ in range(100)):
        table = {
            state: dict(zip(automaton.alphabet.symbols, row, strict=True)) | {"$": "end" if accepts else "dead"}
            for state, (row, accepts) in enumerate(zip(automaton.moves, automaton.accepting, strict=True))
        }
        with_end = abacist.decide(Automaton.of({**table, "end": {}}, 0, ["end"]))
        assert abacist.decide(automaton, "eos").definable == (with_end.depth_upper is not None)
        yeses += with_end.definable
    assert 20 < yeses < 80
