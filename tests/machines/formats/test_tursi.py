"""Tursi's text, with its #! commands."""

import pytest

from abacist import AbacistError
from abacist.machines.formats import read_machine

HEAD = "#! start s #! end e #! fill B\n"


def test_start_end_and_fill(outcome, case):
    assert outcome(case("directives.tm"), "11") == (None, "fin", 3, "111")


@pytest.mark.parametrize(
    ("text", "word", "expected"),
    [
        (HEAD + "s a b > e  # a comment\ne B c > e", "a", ("e", 1, "b")),
        (HEAD + "s a * 1 halt\nhalt B _ -1 t\nt * ## = u\nu ## ; N e", "a", ("e", 4, ";_")),
        (HEAD + "#! wildcard ?\ns ? ? R s\ns B ? L t\nt ? x S e", "ab", ("e", 4, "ax")),
        ("#! start s\ns 1 1 R s\ns * 1 R e", "1", ("e", 2, "11")),
        (HEAD + "#! write ab\ns a x R e", None, ("e", 1, "xb")),
        (HEAD + "#! write 2 b\ns B x R e", None, ("e", 1, "xBb")),
        (HEAD + "#! write 0< ab\ns b x R e", None, ("e", 3, "ax")),
        (HEAD + "#! write -3 a\ns B x R e", None, ("e", 5, "aBBx")),
    ],
)
def test_what_tursi_does(outcome, text, word, expected):
    assert outcome(text, word)[1:] == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("#! fill B\ns a a R s", "no start state"),
        (HEAD + "t a a R t", "the start state 's' has no rules"),
        (HEAD + "#! start t\ns a a R t", "m.tm:2: #! start takes one value, once"),
        (HEAD + "#! strat t\ns a a R t", "m.tm:2: the command 'strat'"),
        ("#! start s #! fill 01\ns 0 0 R s", "m.tm:1: a tape filled with a pattern"),
        (HEAD + "s a a 2 s", "m.tm:2: the move is '2'"),
        (HEAD + "s a a R s\ns # a R s", "m.tm:3: .* ## is the symbol #"),
        (HEAD + "#! write 999999999 a\ns a a R s", "m.tm:2: .* within 100,000"),
    ],
)
def test_mistakes_get_their_line(text, cause):
    with pytest.raises(AbacistError, match=cause):
        read_machine(text, "m.tm")
