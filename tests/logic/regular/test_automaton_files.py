"""AT&T and JFLAP files."""

import pytest

import abacist
from abacist import AbacistError
from abacist.logic.regular.automaton_files import read_att, read_jflap


def is_regex(automaton, pattern):
    symbols = " ".join(automaton.alphabet.symbols)
    return automaton.minimal == abacist.load(f"re:{pattern}", symbols).automaton


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        ("0\t0\ta\ta\n0\n", "a*"),
        (" 3 1 a \r\n\r\n1 3 b\r\n3\r\n", "(ab)*"),
        ("1\n0 1 a\n1 0 b\n", "(ba)*"),
        ("0 1 a 0.5\n1 2 b\n2 1.5\n1 Infinity\n", "ab"),
        ("0 1 a 2\n0 1 b inf\n1 0\n", "a"),
        ("0 1 a a 0.0\n1 0 @0@ @0@ 0.0\n1 0.0\n", "a+"),
        ("0 0 a\n0 0 b\n0 1 a\n1 2 <eps>\n2\n", "[ab]*a"),
        ("0 1 0 0\n1 0 1 1\n0\n", "(01)*"),
        ("0 0 0\n0 1 2\n1\n", "0*2"),
        ("0 1 0\n1 2 2\n2 2 <eps>\n2\n", "02"),
    ],
)
def test_att(text, pattern):
    assert is_regex(read_att(text, "f.att"), pattern)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "f.att: it has no arcs"),
        ("0 1 a a\n0 1 a b\n1", "f.att:2: .* transducer"),
        ("0 1 1 2\n1", "f.att:1: .* transducer"),
        ("0 1 a\n0 1 b b\n1", "f.att:2: a weight is a number"),
        ("0 1 a a 1\n0 1 b\n1", "f.att:2: this arc has 3 fields"),
        ("0 1 a a 1 1\n1", "f.att:1: this arc has 6 fields"),
        ("from to label\n0 1 a", "f.att:1: .* a state is a number"),
        ("0 1 a\n1\n--\n0 1 b", "f.att:3: a second automaton"),
        ("0 1 @_IDENTITY_SYMBOL_@\n1", "special symbol"),
        ("0 1 97\n1 2 0\n2", "0 may be a symbol or epsilon"),
        ("0 1 a\n1 2 ε\n2", "ε may be a symbol or epsilon"),
    ],
)
def test_att_refusals(text, cause):
    with pytest.raises(AbacistError, match=cause):
        read_att(text, "f.att")


def jflap(*transitions, kind="fa", layout="<automaton>{}</automaton>"):
    parts = ['<state id="0" name="p"><x>1.0</x><initial/></state>&#13;\n<state id="1"><final/></state>']
    parts += [f"<transition><from>{s}</from><to>{t}</to><read>{read}</read></transition>" for s, read, t in transitions]
    head = '<?xml version="1.0" encoding="UTF-8" standalone="no"?><!--A comment.-->'
    return f"{head}<structure><type>{kind}</type>{layout.format(''.join(parts))}</structure>"


@pytest.mark.parametrize("layout", ["<automaton>{}</automaton>", "{}"])
@pytest.mark.parametrize(
    ("transitions", "pattern"),
    [
        ([(0, "a", 0), (0, "b", 0), (0, "a", 1)], "[ab]*a"),
        ([(0, "abc", 1), (0, "acb", 1), (1, "", 0)], "(abc|acb)+"),
        ([(0, "[0-3]", 1), (1, "&lt;", 1), (1, ",", 1)], "[0-3][<,]*"),
    ],
)
def test_jflap(transitions, pattern, layout):
    assert is_regex(read_jflap(jflap(*transitions, layout=layout), "f.jff"), pattern)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (jflap(kind="pda"), "pushdown"),
        (jflap(kind="mealy"), "Mealy"),
        (jflap(kind="grammar"), "grammar"),
        ('<structure type="editor_panel"/>', "JFLAP 8"),
        ("<html/>", "not a JFLAP file"),
        (jflap()[:-5], "not the XML"),
        (jflap((0, "a", 2)), "state '2'"),
        (jflap((0, "a,b", 1)), "a transition for each"),
        (jflap((0, "a ", 1)), "' ' cannot be a symbol"),
        (jflap((0, "a", 1)).replace("<initial/>", ""), "one initial state"),
        (jflap((0, "a", 0)).replace('id="1"', 'id="0"'), "same id"),
    ],
)
def test_jflap_refusals(text, cause):
    with pytest.raises(AbacistError, match=f"f.jff: .*{cause}"):
        read_jflap(text, "f.jff")
