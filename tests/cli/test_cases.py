"""Small inputs that once gave a false verdict or were misread, each with its right result."""

import json
import shutil
from pathlib import Path

import pytest

CASES = Path(__file__).parents[1] / "cases"


@pytest.fixture
def cli(cli):
    shutil.copytree(CASES, ".", dirs_exist_ok=True)
    return cli


def json_lines(outcome):
    assert outcome.status == 0, outcome.err
    return [json.loads(line) for line in outcome.out.splitlines()]


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        (["not_accept.tm", "a"], {"result": "halted"}),
        (["not_accept.tm", "b"], {"result": True}),
        (["stuck.yaml", "ab"], {"result": "halted"}),
        (["stuck.yaml", "ab", "--accepting", "accept"], {"result": False}),
        (["qa.tm", "a"], {"result": "halted"}),
        (["qa.tm", "a", "--accepting", "qa"], {"result": True}),
        (["qa.tm", "b", "--accepting", "qa", "--rejecting", "qr"], {"result": False}),
        (["directives.tm", "11"], {"state": "fin", "tape": "111"}),
        (["head_marker.tm"], {"state": "halt", "tape": "yx"}),
        (["state_named_table.tm"], {"tape": "ax"}),
        (["override.yaml"], {"state": "done", "steps": 3}),
        (["comma_key.yaml"], {"state": "done", "steps": 4}),
        (["simulator_com.txt", "1"], {"result": True}),
        (["a_star.jff", "a"], {"result": True}),
        (["a_star.att", "a"], {"result": True}),
        (["a_star.att", "ab"], {"result": False}),
        (["life:6,steps=24,edge=torus", "--input", "torus.rle"], {"result": 5}),
        (["life:8", "--input", "blinker.rle"], {"result": 3}),
        (['cr:#"a" > 1', "aba"], {"result": True}),
        (["re:.*aa.*", "xaay"], {"result": True}),
        (["re:\\d+", "1٣"], {"result": True}),
        (["re:[a-c]+", "q", "--alphabet", "a-z"], {"result": False}),
    ],
    ids=lambda value: " ".join(value),
)
def test_run(cli, args, expected):
    (found,) = json_lines(cli("run", *args, "--json"))
    assert {key: found[key] for key in expected} == expected


@pytest.mark.parametrize(
    ("a", "b", "word"),
    [
        ("re:a.*", "re:a+", "ax"),
        ("re:a*b*c?", "re:a*b*", "c"),
        ("re:(?i)a", "re:a", "A"),
        ("re:\\d", "re:[0-9]", "\u0660"),
        ("re:(abc){11}", "cr:x = false", "abc" * 11),
        ("a_star.att", "re:a*b?", "b"),
        ("a_star.jff", "re:.*", "x"),
        ("qa.tm", "qa_swapped.tm", ""),
        ("len7.tm", "cr:x = false", "a" * 7),
        ("all.tm", "loops_on_b.tm", "b"),
        ("all.tm", "re:.*", "x"),
        ("all.tm", "re:[ab]{0,40}", None),
    ],
)
def test_differences(cli, a, b, word):
    outcome = cli("verify", a, b, "--json")
    found = json.loads(outcome.out)
    assert (outcome.status, found["verdict"]) == (1, "differ")
    assert found["counterexample"] == word or (word is None and len(found["counterexample"]) > 40)


def test_a_model_of_a_regex_rejects_what_the_regex_does(cli):
    cli("compile", "re:a*b*", "-o", "m")
    assert cli("run", "m", "abc").out == "false\tabc\n"
    assert "on 'c'" in cli("verify", "m", "re:a*b*c?").out
    cli("compile", "re:(abc){11}", "-o", "long")
    assert json.loads(cli("verify", "long", "cr:false", "--json").out)["counterexample"] == "abc" * 11


def test_a_declared_alphabet_narrows(cli):
    assert cli("verify", "re:a.*", "re:a+", "--alphabet", "a").out.startswith("proved")
    assert cli("verify", 'cr:"a"', 'cr:!"b" && #true > 0', "--alphabet", "ab").out.startswith("proved")
    assert "is not in the alphabet" in cli("run", 'cr:#"a" > 0', "ac", "--alphabet", "ab").err
    assert "cannot be changed" in cli("run", "majority", "a", "--alphabet", "abc").err


def test_halting_is_never_taken_for_false(cli):
    outcome = cli("verify", "qa.tm", "cr:false")
    assert (outcome.status, "--accepting" in outcome.err) == (2, True)
    assert cli("verify", "qa.tm", "re:a*", "--accepting", "qa").out.startswith("tested")
    assert cli("verify", "qa.tm", "qa_swapped.tm", "--accepting", "qa").status == 1
    assert cli("spectrum", "qa.tm", "--length", 3, "--alphabet", "ab").status == 2


def test_a_run_that_is_cut_off_is_no_agreement(cli):
    outcome = cli("verify", "all.tm", "re:[ab]*", "--max-steps", 3)
    assert (outcome.status, "still running" in outcome.err) == (2, True)


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("majority", "yes, at depth 1"),
        ("blocks-5", "yes, at depth 2 to 5"),
        ("last-a", "yes, at depth 0"),
        ("p.cr", "yes, at depth 1"),
        ("re:majority", "yes, at depth 2"),
        (".*aa.*", "no"),
        ("a_star.att", "yes, at depth 0"),
    ],
)
def test_decide_takes_a_source_for_that_source(cli, source, line):
    Path("p.cr").write_text('x = #"a" == 3')
    assert cli("decide", source).out == f"{line}\t{source}\n"


@pytest.mark.parametrize("slip", ["missing.cr", "parity", "parity:8", "majorty", "blocks-k", "qa.tm"])
def test_decide_takes_no_slip_for_a_regex(cli, slip):
    outcome = cli("decide", slip)
    assert (outcome.status, outcome.out) == (2, "")


def test_tables_of_regexes(cli):
    (found,) = json_lines(cli("decide", "--input", "empty_column.tsv", "--json"))
    assert (found["definable"], "F" in found["alphabet"]) == (False, False)
    (found,) = json_lines(cli("decide", "--input", "regexes.csv", "--json"))
    assert (found["regex"], found["alphabet"], found["definable"]) == ("(ab)*", ["a", "b"], True)


def test_files_of_words(cli):
    assert cli("run", 'cr:x = #"/" == 2', "--input", "slashes.txt").out == "true\t//\ntrue\t/ /\n"
    assert cli("run", 'cr:x = #"a" > #"b"', "--input", "word_label.csv").out == "true\taab\nfalse\tabb\n"
    assert "one_space.txt:701" in cli("run", 'cr:#"a" > #"b"', "--input", "stray_space/one_space.txt").err
    assert "edge" in cli("run", "life:6,steps=24", "--input", "torus.rle").err


@pytest.mark.parametrize(
    ("name", "text", "what"),
    [
        ("g.dot", "digraph { a -> b }", "Graphviz"),
        ("g.txt", "digraph g {\n a -> b }", "Graphviz"),
        ("a.hoa", "HOA: v1", "HOA"),
        ("m.pt", "", "pickle"),
        ("a.xml", "<automaton/>", "XML"),
        ("p.jff", "<structure><type>pda</type><automaton/></structure>", "pushdown"),
        ("notes", "to do", "unknown format"),
    ],
)
def test_another_format_is_named(cli, name, text, what):
    Path(name).write_text(text)
    outcome = cli("run", name, "a")
    assert (outcome.status, what in outcome.err) == (2, True), outcome.err


@pytest.mark.parametrize(
    "args",
    [
        "run parity:4 1010 --max-steps 1",
        "run majority a --accepting q",
        "verify majority equal --max-steps 5",
        "compile parity:4 -o m --max-length 9",
        "compile tm:1RB1LB_1LA1RZ -o m --max-length 9",
        "compile parity:4 -o m --thinking token --hidden 4 --width 2",
        "compile pointers:2x2 -o m --thinking token --heads 2",
        "compile majority -o m --arithmetic float32 --max-length 999999999",
        "info --alphabet ab",
        "train life-4 -o o --set seed=0 --set seed=1",
    ],
)
def test_no_option_is_ignored(cli, args):
    outcome = cli(*args.split())
    assert (outcome.status, outcome.out, "unexpectedly" in outcome.err) == (2, "", False)


def test_a_crash_does_not_exit_as_a_difference_does(cli, monkeypatch):
    monkeypatch.setattr("abacist.verification.proofs.verify", lambda *args: 1 / 0)
    outcome = cli("verify", "majority", "equal")
    assert (outcome.status, "ZeroDivisionError" in outcome.err) == (2, True)


def test_next_symbols_are_compared_over_the_symbols_of_both(cli):
    assert "gives {a x <end>} and" in cli("verify", "next:re:a.*", "next:re:aa*").out
    assert "gives {a b <end>} and" in cli("verify", "next:re:a.*", "next:re:aa*", "--alphabet", "ab").out


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["verify", 'cr:#"a" > 0 || #"up" > 0', "re:.*a.*"], "cannot read 'up'"),
        (["verify", "re:a*", "re:b*", "--where", "re:c+", "--alphabet", "ab"], "nothing was compared"),
        (["verify", "majority", "equal", "--where", "tm:0 * * * stop"], "is halted"),
        (["verify", "len7.tm", "cr:false", "--length", "9"], "takes no machine"),
        (["decide", r"\w+", "-o", "w.cr"], "more characters than a program can list"),
        (["compile", 're:"a"', "-o", "m"], "double quote"),
    ],
)
def test_what_cannot_be_answered_is_refused(cli, args, cause):
    outcome = cli(*args)
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.err


def test_a_double_quote_does_not_prevent_a_verdict(cli):
    assert cli("decide", '[^"]*', '"a"').out == 'yes, at depth 1\t[^"]*\nyes, at depth 2\t"a"\n'


def test_a_model_is_compared_along_each_path_of_a_machine(cli):
    rules = "".join(f"{state} {symbol} * r {state + 1}\n" for state, symbol in enumerate("abbababb"))
    cli("compile", f"tm:{rules}8 _ _ * halt-accept", "-o", "m")
    assert "on 'abbababb" in cli("verify", f"tm:{rules}8 _ _ * halt-reject\nz * * * halt-accept", "m").out


def test_a_missing_rule_is_a_difference_between_machines_that_leave_tapes(cli):
    copies = "tm:0 a a r 0\n0 _ _ r halt"
    assert "on 'b'" in cli("verify", copies, copies + "\n0 b a r 0").out


def test_a_counterexample_of_one_long_symbol_says_how_to_run_it(cli):
    assert "--alphabet 'o stop x'" in cli("verify", 'cr:#"o" > 0', 'cr:#"o" > 0 || #"stop" > 0').out
    assert cli("run", 'cr:#"o" > 0', "stop", "--alphabet", "o stop x").out == "false\tstop\n"


def test_lines_that_could_mean_two_things(cli):
    assert cli("run", r"re:\W+a", "--input", "-", stdin=b"//a\n").out == "true\t//a\n"
    assert cli("run", "re:a+", "--input", "-", stdin=b"// a comment\na\n").out == "true\ta\n"
    assert "the one symbol 'up'" in cli("run", "cr:#true", "--input", "-", stdin=b'{"word": ["up"]}').err
    assert ":2: this line starts with a tab" in cli("decide", "--input", "-", stdin=b"a*\tab\n\tab\n").err
