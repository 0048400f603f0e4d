"""Automata from tables, deterministic or not."""

import random

import pytest
from generators import all_words

import abacist
from abacist import AbacistError, Automaton
from abacist.logic.regular import nondeterministic


def plain_accepts(table, accepting, word):
    """A search over pairs of a state and a position."""
    seen, pending = set(), [(0, 0)]
    while pending:
        state, position = pending.pop()
        if (state, position) not in seen:
            seen.add((state, position))
            pending += [(target, position) for target in table[state][""]]
            if position < len(word):
                pending += [(target, position + 1) for target in table[state][word[position]]]
    return any((state, len(word)) in seen for state in accepting)


@pytest.mark.parametrize("collection", [set, frozenset, list])
def test_the_subset_construction_agrees_with_a_search(collection):
    rng, words, answers = random.Random(0), all_words("ab", 5), set()
    for _ in range(60):
        states = range(rng.randint(1, 5))
        table = {
            state: {symbol: collection(t for t in states if rng.random() < 0.25) for symbol in ("a", "b", "")}
            for state in states
        }
        accepting = rng.sample(states, 1)
        expected = [plain_accepts(table, accepting, word) for word in words]
        assert abacist.load(Automaton.of(table, 0, accepting)).results(words).tolist() == expected
        answers.update(expected)
    assert answers == {False, True}


@pytest.mark.parametrize(("even", "odd"), [(frozenset({1}), frozenset({1, 2})), ((0, 0), (0, 1))])
def test_a_collection_may_be_the_name_of_a_state(even, odd):
    automaton = Automaton.of({even: {"a": odd}, odd: {"a": even}}, even, [even])
    assert (automaton.moves, automaton.accepting) == ([[1], [0]], [True, False])


@pytest.mark.parametrize(
    ("table", "accepting", "cause"),
    [
        ({"q0": {"a": ("q0", "q1")}, "q1": {}}, ["q1"], "one state or several"),
        ({"q0": {"a": {"q0": 0.5}}}, ["q0"], "a target is a state"),
        ({"q0": {"a": "q0"}}, "q0", "accepting state '0' is not in"),
        ({"q1": {"a": "q1"}}, [], "start state"),
        ({"q0": {"": "q0"}}, [], "at least one symbol"),
        ({"q0": {1: "q0"}}, [], "cannot be a symbol"),
    ],
)
def test_a_doubtful_table_is_refused(table, accepting, cause):
    with pytest.raises(AbacistError, match=cause):
        Automaton.of(table, "q0", accepting)


def test_accents_have_one_spelling():
    assert abacist.load(Automaton.of({0: {"e\u0301": 1}}, 0, [1])).accepts("\u00e9")


def test_the_limits(monkeypatch):
    table = {0: {"a": {0, 1}, "b": 0}} | {state: {"a": state + 1, "b": state + 1} for state in range(1, 30)}
    with pytest.raises(AbacistError, match="20,000 states"):
        Automaton.of(table, 0, [30])
    monkeypatch.setattr(nondeterministic, "MAX_STEPS", 1000)
    with pytest.raises(AbacistError, match="1,000 steps"):
        Automaton.of(table, 0, [30])
