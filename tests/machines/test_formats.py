"""Machine files."""

import json
from pathlib import Path

import pytest

import abacist
from abacist import AbacistError


def test_a_state_may_start_with_a_hash():
    assert abacist.load("tm:# a comment\n0 a b r #1\n#1 a c r halt-accept").run("aa").tape == "bc"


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
        ("m.tm", "1RB1LB_1LA", "m.tm:1: state B"),
        ("m.tm", "1RB1LB\n1LA2RZ", "m.tm:2: '2RZ'"),
        ("m.tm", "0 a a r 0\n; note\n0 a b r 0", "m.tm:3: state 0 has another rule for 'a' on line 1"),
        ("m.tm", "0 a a r 0\n0 a b a b r l 0", "m.tm:2: .* one tape"),
        ("m.tm", "0 a a r 0\n0 ab ab rl 0", "m.tm:2: .* one tape"),
        ("m.tm", "1RB 1LB 1LA 1RZ", "m.tm:1: this names several states"),
        ("m.tm", "1RB1LB_1LA1RZ\n1RB1LB_1LA1RZ", "m.tm:2: this looks like a second machine"),
        ("m.tm", "; nothing", "no machine"),
        ("m.yaml", YAML.replace("L: B", "L: C"), "m.yaml:8: the state 'C'"),
        ("m.yaml", YAML.replace("[1, 2]", "[1, 0]"), "m.yaml:8: .* not deterministic"),
        ("m.yaml", YAML.replace("[1, 2]: R", "1: [R, L]"), "m.yaml:7: .* nondeterministic"),
        ("m.yaml", YAML.replace("write: 2", "write: [2, 1]"), "m.yaml:8: .* one tape"),
        ("m.yaml", YAML.replace("101", "!!python/object/apply:os.mkdir [made]"), "m.yaml:1: YAML tags"),
        ("m.yaml", YAML.replace("blank: 0\n", ""), "needs the key 'blank'"),
        ("m.yaml", YAML.replace("{L}}", "{L}"), r"m.yaml:\d+: this is not YAML"),
    ],
)
def test_mistakes_get_their_line(tmp_path, monkeypatch, name, text, cause):
    monkeypatch.chdir(tmp_path)
    Path(name).write_text(text)
    with pytest.raises(AbacistError, match=cause):
        abacist.load(name)
    assert not Path("made").exists()
