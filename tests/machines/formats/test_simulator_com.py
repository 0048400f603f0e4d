"""The text of turingmachinesimulator.com."""

import pytest

from abacist import AbacistError
from abacist.machines.formats import read_machine

HEAD = "init: s\naccept: yes\n"


def test_every_halt_outside_the_accepting_states_is_false(outcome, case):
    assert outcome(case("simulator_com.txt"), "1") == (True, "fin", 2, "1")
    assert outcome(case("simulator_com.txt"), "10") == (False, "s", 1, "10")


@pytest.mark.parametrize(("word", "verdict"), [("#", True), (";", True), (":", False)])
def test_comments_spaces_and_several_accepting_states(outcome, word, verdict):
    text = "// A test\nname: a: b\ninit: s\naccept: a , b\n\ns, # // hash\n\na, x, >\ns,;\nb,x,<\ns,:\naccept,x,-"
    assert outcome(text, word)[::3] == (verdict, "x")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEAD + "s,0,_\ns,0,0,>,>", "m.txt:3: this rule reads 2 tapes"),
        (HEAD + "s,0\ns,0,>\ns,0\ns,1,>", "m.txt:5: .* not deterministic"),
        (HEAD + "s,0\ns,1\ns,1,>", "m.txt:4: the second line"),
        (HEAD + "s,0\ns,0,>\ns,1", "m.txt:5: this rule lacks its second line"),
        (HEAD + "t,0\nt,0,>", "m.txt:1: the start state 's' has no rules"),
        (HEAD + "s,0\nyes,0,>\nyes,0\ns,0,>", "m.txt:2: the accepting state yes has rules"),
        (HEAD + HEAD, "m.txt:3: init: is also on line 1"),
        ("accept: yes\ns,0\ns,0,>", "no start state"),
    ],
)
def test_mistakes_get_their_line(text, cause):
    with pytest.raises(AbacistError, match=cause):
        read_machine(text, "m.txt")
