"""The YAML of turingmachine.io."""

import json
from pathlib import Path

import pytest

import abacist
from abacist import AbacistError

YAML = """\
input: 101
blank: 0
start state: A
synonyms: {stop: {write: 1, R: done}}
table:
  A:
    [1, 2]: R
    0: {write: 2, L: B}
  B: {'0,2': stop, 1: {L}}
  done:
"""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("m.yaml", YAML),
        ("m.txt", "\ufeff" + YAML.replace("  ", "\t").replace("\n", " \r\n")),
        ("m.yml", "name: x\nsource code: |\n" + "".join(f"  {line}\n" for line in YAML.splitlines())),
    ],
)
def test_yaml_as_people_write_it(cli, name, text):
    Path(name).write_text(text, newline="")
    assert json.loads(cli("run", name, "--json").out) == {
        "result": "halted",
        "halted": True,
        "steps": 4,
        "state": "done",
        "tape": "1121",
        "word": "101",
    }


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("m.yaml", YAML.replace("L: B", "L: C"), "m.yaml:8: the state 'C'"),
        ("m.yaml", YAML.replace("[1, 2]", "[1, 0]"), "m.yaml:8: .* not deterministic"),
        ("m.yaml", YAML.replace("[1, 2]: R", "1: [R, L]"), "m.yaml:7: .* nondeterministic"),
        ("m.yaml", YAML.replace("write: 2", "write: [2, 1]"), "m.yaml:8: .* one tape"),
        ("m.yaml", YAML.replace("101", "!!python/object/apply:os.mkdir [made]"), "m.yaml:1: YAML tags"),
        ("m.yaml", YAML.replace("blank: 0\n", ""), "needs the key 'blank'"),
        ("m.yaml", YAML.replace("write: 2", "write: 22"), "m.yaml:8: '22' cannot be a symbol"),
        ("m.yaml", YAML.replace("write: 2", "write: ~"), "m.yaml:8: write needs a symbol"),
        ("m.yaml", YAML.replace("1: {L}", "1: L, 1: R"), "m.yaml:9: .* twice"),
        ("m.yaml", YAML.replace("done:\n", "done: &me {<<: *me}"), "m.yaml:10: .* circle"),
        ("m.yaml", YAML.replace("{L}}", "{L}"), r"m.yaml:\d+: this is not YAML"),
    ],
)
def test_mistakes_get_their_line(tmp_path, monkeypatch, name, text, cause):
    monkeypatch.chdir(tmp_path)
    Path(name).write_text(text)
    with pytest.raises(AbacistError, match=cause):
        abacist.load(name)
    assert not Path("made").exists()


def test_a_later_key_wins(outcome, case):
    assert outcome(case("override.yaml")) == (None, "done", 3, "ab")


@pytest.mark.parametrize("key", ["'a,b,,'", "',,a,b'", "'a,,,b'", "[a, ',', b]"])
def test_a_comma_as_a_symbol(outcome, case, key):
    assert outcome(case("comma_key.yaml").replace("'a,b,,'", key)) == (None, "done", 4, "a,b")


def test_merge_keys(outcome):
    text = """\
blank: ' '
start state: s
table:
  s: &skip
    [a, b]: R
    ' ': {L: t}
  u: &erase {' ': {R: u}, c: {write: ' ', L}}
  t:
    ' ': {R: accept}
    <<: [*erase, *skip]
    [a, b]: {write: x, L}
  accept:
"""
    assert outcome(text, "ab") == (True, "accept", 6, "xx")
    assert outcome(text.replace("start state: s", "start state: t"), "c") == (True, "accept", 2, "")


def test_aliases_cannot_make_a_short_file_slow():
    levels = "".join(f"m{i + 1}: &m{i + 1} {{<<: [*m{i}, *m{i}]}}\n" for i in range(40))
    with pytest.raises(AbacistError, match="limit"):
        abacist.load(f"tm:m0: &m0 {{a: R}}\n{levels}blank: 0\nstart state: s\ntable: {{s: *m40}}")
