"""Morphett's text."""

import pytest

import abacist
from abacist import AbacistError
from abacist.machines.formats import read_machine


def test_a_state_may_start_with_a_hash():
    assert abacist.load("tm:# a comment\n0 a b r #1\n#1 a c r halt-accept").run("aa").tape == "bc"


def test_a_state_may_be_named_like_a_key(outcome, case):
    assert outcome(case("state_named_table.tm")) == (None, "halt", 2, "ax")
    assert outcome("0 a a r init\ninit : x r halt", "a:") == (None, "halt", 2, "ax")


@pytest.mark.parametrize(("word", "tape"), [("a", "1"), ("b", "2"), ("_a", "3"), ("_b", "4"), ("_c", "5")])
def test_the_closest_rule_wins(outcome, word, tape):
    text = "* * 5 * halt\n* b 4 * halt\n0 * 2 * halt\n0 a 1 * halt !\n0 _ _ r 1\n1 a 3 * halt"
    assert outcome(text, word)[3] == tape


def test_the_head_starts_at_the_marker_of_the_own_input_only(case):
    machine = abacist.load("tm:" + case("head_marker.tm"))
    for source in (machine, abacist.compile(machine)):
        assert (source.run().state, source.run().tape) == ("halt", "yx")
        assert (source.run("ba").steps, source.run("ba").tape) == (1, "ya")


@pytest.mark.parametrize(("marked", "tape"), [("*ab", "xb"), ("a b*b*a", "a_bxa"), ("ab*", "abx")])
def test_a_marker_anywhere(outcome, marked, tape):
    assert outcome(f"0 * x * halt\n;$INITIAL_TAPE: {marked}")[3] == tape


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("b a a r 0\n0 a a r b", "0"),
        ("right a a r left\nleft a a l halt", "right"),
        ("q0 a a r halt\nunused a a r q0", "q0"),
        ("* a b r halt", "0"),
        ("#! start q0\nq1 _ _ r halt\nq0 * * r q1", "q0"),
    ],
)
def test_the_start_state(text, start):
    assert read_machine(text, "m.tm").legend.start == start


def test_declared_end_states_halt(outcome):
    assert outcome("#! start go\n#! end fin\ngo * * r go\ngo _ 1 * fin\nfin * 0 * fin", "1") == (None, "fin", 2, "11")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0 a a r 0\n; note\n0 a b r 0", "m.tm:3: state 0 has another rule for 'a' on line 1"),
        ("0 a a r 0\n0 a b a b r l 0", "m.tm:2: .* one tape"),
        ("0 a a r 0\n0 ab ab rl 0", "m.tm:2: .* one tape"),
        ("0 a a r 0\n0 ab a r 0", "m.tm:2: 'ab' cannot be a symbol"),
        ("0 a X1 r 0", "m.tm:1: 'X1' cannot be a symbol"),
        ('0 a a r 0\n;$INITIAL_TAPE: "', "m.tm:2: .* cannot be a symbol"),
        ("q1 a a r q0\nq0 a a r q1", "no state 0, .* #! start q0"),
        ("back a a l halt\nscan a a r back", "no state 0, .* in back or in scan"),
        ("#! start q9\nq0 _ _ r halt", "no rule names the start state 'q9'"),
    ],
)
def test_mistakes_get_their_line(text, cause):
    with pytest.raises(AbacistError, match=cause):
        read_machine(text, "m.tm")
