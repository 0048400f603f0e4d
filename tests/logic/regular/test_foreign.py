"""Objects with the class names and attributes of automata-lib's."""

from types import SimpleNamespace

import pytest

import abacist
from abacist import AbacistError
from abacist.logic.regular.foreign import from_foreign, is_foreign_automaton


def foreign(kind, transitions, start, accepting):
    made = type(kind, (SimpleNamespace,), {})
    return made(transitions=transitions, initial_state=start, final_states=accepting, input_symbols={"a", "b"})


def test_a_partial_dfa():
    dfa = foreign("DFA", {"q": {"a": "q"}}, "q", {"q"})
    assert is_foreign_automaton(dfa)
    assert not is_foreign_automaton("q")
    assert from_foreign(dfa).minimal == abacist.load("re:a*", "ab").automaton


def test_an_nfa_with_epsilon_moves():
    table = {0: {"a": frozenset({0}), "b": frozenset({0}), "": frozenset({1})}, 1: {"a": frozenset({2})}}
    assert from_foreign(foreign("NFA", table, 0, {2})).minimal == abacist.load("re:(a|b)*a", "ab").automaton


def test_the_class_says_whether_a_frozenset_is_a_state():
    table = {0: {"a": frozenset({0})}, frozenset({0}): {}}
    assert from_foreign(foreign("NFA", table, 0, {0})).minimal == abacist.load("re:a*", "ab").automaton
    assert from_foreign(foreign("DFA", table, 0, {0})).minimal == abacist.load("re:", "ab").automaton


@pytest.mark.parametrize(("kind", "name"), [("GNFA", "generalised"), ("PDA", "pushdown"), ("TM", "Turing")])
def test_other_kinds_are_refused_by_name(kind, name):
    with pytest.raises(AbacistError, match=name):
        from_foreign(foreign(kind, {0: {}}, 0, {0}))
