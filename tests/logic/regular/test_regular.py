"""Regexes, the decision procedure, and its evidence."""

import copy
import json
import random
import re
from types import SimpleNamespace

import pytest
from generators import all_words, random_automaton, random_program

import abacist
from abacist import Automaton
from abacist.logic import checker
from abacist.logic.regular import invariants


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
    assert not last or decision.program.depth == depths[1]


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


def test_the_checker_rejects_what_does_not_hold():
    decision = abacist.decide("(acb|bb)*")
    moves, accepting, good = decision.automaton.moves, decision.automaton.accepting, decision.certificate
    changes = [
        lambda c: c["flows"].pop(),
        lambda c: c["flows"][0]["edges"][0].__setitem__(2, "7"),
        lambda c: c.update(pair=[c["pair"][0]] * 2),
        lambda c: c.update(suffix=[]),
        lambda c: c["blocks"].append([next(s for s in range(len(c["moves"])) if all(s not in b for b in c["blocks"]))]),
        lambda c: c["outputs"][0].__setitem__(0, not c["outputs"][0][0]),
    ]
    for change in changes:
        change(bad := copy.deepcopy(good))
        assert not checker.check(moves, accepting, bad)
    other = abacist.decide("(acb)*").automaton
    assert not checker.check(other.moves, other.accepting, good)


def test_the_prover_accepts_no_wrong_program():
    rng, proved = random.Random(0), 0
    for _ in range(400):
        program = random_program(rng, positions=True, largest=5, steps=rng.randint(1, 8))
        source = abacist.load(program)
        # The automaton that remembers up to three letters, and then gives the answer for those.
        prefixes = all_words("abc", 3)
        transitions = {word: {s: (word + s)[:3] for s in "abc"} for word in prefixes}
        automaton = Automaton.of(
            transitions, "", [w for w, ok in zip(prefixes, source.results(prefixes), strict=True) if ok]
        ).minimal
        if invariants.prove(program, automaton, 20_000):
            proved += 1
            assert (
                abacist.load(automaton).results(all_words("abc", 7)).tolist()
                == source.results(all_words("abc", 7)).tolist()
            )
    assert 30 < proved < 350


def test_a_thousand_states():
    dyck = Automaton.of(
        {h: {s: t for s, t in (("a", h + 1), ("b", h - 1)) if 0 <= t < 1000} for h in range(1000)}, 0, [0]
    )
    assert abacist.decide(dyck).program.depth == 2
    assert abacist.decide("(a{1000})*").definable is False
    assert abacist.decide("(ab){500}").depth_upper == 2
    assert abacist.decide("(a{1,20}b){1,4}").depth_upper == 3
    assert abacist.decide("(a{1,100}b){1,10}").draft is None


def test_automata_of_other_libraries():
    dfa = SimpleNamespace(
        transitions={"q": {"a": "q"}}, initial_state="q", final_states={"q"}, input_symbols={"a", "b"}
    )
    assert abacist.verify(dfa, "re:a*", alphabet="ab").verdict == "proved"
