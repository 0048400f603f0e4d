"""JFLAP's machines."""

import pytest

from abacist import AbacistError
from abacist.machines.formats import is_machine, read_machine


def jff(*transitions, tag="state", inside=""):
    """States 0, 1 and 2, of which the last is final. A transition is from, read, write, move and to."""
    marks = ["<initial/>", "", "<final/>"]
    states = "".join(f'<{tag} id="{i}" name="q{i}"><tag>Machine{i}</tag>{mark}</{tag}>' for i, mark in enumerate(marks))
    form = "<transition><from>{}</from><read>{}</read><write>{}</write><move>{}</move><to>{}</to></transition>\n"
    arrows = "".join(form.format(*transition.split("|")) for transition in transitions)
    head = '<?xml version="1.0" encoding="UTF-8" standalone="no"?><!--Created with JFLAP 7.1.-->'
    return f"{head}<structure><type>turing</type><automaton>{states}{arrows}{inside}</automaton></structure>"


@pytest.mark.parametrize("tag", ["state", "block"])
def test_it_accepts_on_entering_a_final_state(outcome, tag):
    text = jff("0|a|&lt;|R|0", "0|||L|2", "2|&lt;|b|L|1", tag=tag, inside="<Machine0/>")
    assert outcome(text, "aa") == (True, "q2", 3, "<<")
    assert outcome(text, "ab") == (False, "q0", 1, "<b")


@pytest.mark.parametrize(
    ("transitions", "word", "expected"),
    [
        (["0|!|~|R|0", "0||x|S|2"], "ab", (True, "q2", 3, "abx")),
        (["0|!b|x|R|0"], "a_cb", (False, "q0", 3, "xxxb")),
        (["0|~|~|R|1", "1|~||R|2"], "zzz", (True, "q2", 2, "z_z")),
        (["0|_||R|1", "1||_|R|2"], "_", (True, "q2", 2, "_")),
    ],
)
def test_shorthands_and_blanks(outcome, transitions, word, expected):
    assert outcome(jff(*transitions), word) == expected


def test_states_may_share_a_name(outcome):
    assert outcome(jff("0|a|a|R|1", "1|a|a|R|2").replace("q1", "q0"), "aa") == (True, "q2", 2, "aa")


def test_a_finite_automaton_is_no_machine(case):
    assert not is_machine(case("a_star.jff"), "a_star.jff")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (jff("0|a|a|R|0", "0|a|a|R|1"), "state q0 has another rule for 'a', so the machine is not deterministic"),
        (jff("0|~|a|R|0", "0|a|a|R|1"), "not deterministic"),
        (jff("0|!a|a|R|0", "0|!b|a|R|1"), "not deterministic"),
        (jff().replace("</type>", "</type><tapes>2</tapes>"), "several tapes"),
        (jff(tag="block", inside='<Machine0><block id="0"/></Machine0>'), "building blocks"),
        (jff("0|a,b}w|w|R|0"), "sets a variable"),
        (jff("0|ab|a|R|0"), "'ab' cannot be a symbol"),
        (jff("0|a|a|R|7"), "no state has that id"),
        (jff("0|a|a|U|0"), "the move 'U'"),
        (jff().replace("<initial/>", ""), "one initial state"),
        (jff().replace("turing", "pda"), "'pda'"),
        (jff()[:-5], "not the XML"),
    ],
    ids=lambda text: text[-30:],
)
def test_what_is_refused_is_named(text, cause):
    with pytest.raises(AbacistError, match=cause):
        read_machine(text, "m.jff")
