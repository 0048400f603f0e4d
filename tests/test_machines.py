"""Turing machines, their models, and the long-run path of the engine."""

import json
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import reference
from generators import all_words, random_network

import abacist
from abacist import AbacistError
from abacist.model import decoder, engine, generation, hull
from abacist.model.model import Floating, Model
from abacist.model.network import Affine, Attention, Block, Head, Polynomial, Table, Thinking, Tokens

EXAMPLES = Path(__file__).parents[1] / "examples"
BEAVER5 = "tm:1RB1LC_1RC1RB_1RD0LE_1LA1LD_1RZ0LA"


def simulate(rules, tape, limit):
    cells, head, state, steps = dict(enumerate(tape)), 0, "0", 0
    while (state, cells.get(head, "_")) in rules and steps < limit:
        cells[head], move, state = rules[state, cells.get(head, "_")]
        head, steps = head + {"l": -1, "*": 0, "r": 1}[move], steps + 1
    text = "".join(cells.get(cell, "_") for cell in range(min(cells, default=0), max(cells, default=0) + 1))
    return (state, cells.get(head, "_")) not in rules, steps, state, text.strip("_")


@pytest.mark.parametrize(
    ("text", "steps", "ones"),
    [
        ("1RB1LB_1LA1RZ", 6, 4),
        ("1RB1RZ_1LB0RC_1LC1LA", 21, 5),
        ("1RB1LB_1LA0LC_1RZ1LD_1RD0RA", 107, 13),
        ("1rb1lb_1la---", 6, 4),
        ("1RB 1LB  1LA 1RZ", 6, 4),
        ("https://bbchallenge.org/1RB1LB_1LA1RZ&status=halt", 6, 4),
    ],
)
def test_busy_beavers(cli, text, steps, ones):
    cli("compile", f"tm:{text}", "-o", "m")
    direct, model = (json.loads(cli("run", source, "--json").out) for source in (f"tm:{text}", "m"))
    assert direct == model
    assert (model["result"], model["steps"], model["tape"].count("1")) == ("halted", steps, ones)
    for limit in (steps - 1, steps):
        cut = json.loads(cli("run", "m", "--json", "--max-steps", limit).out)
        assert (cut["halted"], cut["steps"]) == (limit == steps, limit)


@pytest.mark.parametrize("seed", range(25))
def test_random_machines_agree_token_by_token(seed):
    rng = random.Random(seed)
    states, symbols = "01234"[: rng.randint(1, 5)], "_ab"[: rng.randint(2, 3)]
    cases = [(state, symbol) for state in states for symbol in symbols if rng.random() < 0.95]
    rules = {case: (rng.choice(symbols), rng.choice("llrr*"), rng.choice(states)) for case in [("0", "a"), *cases]}
    machine = abacist.load("tm:" + "\n".join(" ".join((*case, *then)) for case, then in rules.items()), symbols)
    model = abacist.compile(machine, arithmetic=rng.choice(["float32", "float64"]), check=False)
    assert abacist.verify(machine, model, max_steps=40, effort=0.3, seed=seed).verdict == "tested"
    tape = "".join(rng.choices(symbols, k=rng.randint(0, 9)))
    for source, limit in ((machine, 25_000 if seed < 6 else 90), (model, 90)):
        outcome = source.run(tape, limit)
        assert (outcome.halted, outcome.steps, outcome.state, outcome.tape) == simulate(rules, tape, limit)


def test_a_long_run_through_the_compiled_decoder():
    model = abacist.compile(BEAVER5)
    assert abacist.verify(BEAVER5, model, max_steps=600_000).verdict == "tested"
    assert model.run("1" * 5000, 300) == abacist.load(BEAVER5).run("1" * 5000, 300)
    assert abacist.verify(BEAVER5.replace("0LE", "1LE"), model).verdict == "differ"


def test_the_examples():
    decider, adder = abacist.compile(EXAMPLES / "equal_counts.yaml"), abacist.load(EXAMPLES / "increment.tm")
    assert [decider.accepts(word) for word in all_words("ab", 4)] == abacist.load("equal").results(
        all_words("ab", 4)
    ).tolist()
    assert abacist.verify(EXAMPLES / "equal_counts.yaml", "equal").verdict == "tested"
    assert abacist.verify(EXAMPLES / "equal_counts.yaml", "majority").counterexample == ""
    assert (adder.run().tape, adder.run("111").tape, abacist.compile(adder).run().tape) == ("1100", "1000", "1100")


def test_a_state_may_start_with_a_hash():
    assert abacist.load("tm:# a comment\n0 a b r #1\n#1 a c r halt-accept").run("aa").tape == "bc"


def test_machines_that_just_halt_are_compared_by_their_tapes():
    assert abacist.verify("tm:1RB1LB_1LA1RZ", "tm:0RZ0RZ").verdict == "differ"
    with pytest.raises(AbacistError, match="nothing could be compared"):
        abacist.verify("tm:1RB1LB_1LA1RZ", "tm:1RA1RA", max_steps=10)


def test_the_exact_range_is_enforced():
    model = abacist.compile("tm:1RA1RA", arithmetic="float32", check=False)
    assert model.run("", 1000).steps == 1000
    with pytest.raises(AbacistError, match="cells up to 1,024"):
        model.run("", 1100)
    swinger = abacist.compile("tm:1RB1RB_1LA1LA", check=False).model
    short = replace(swinger, network=replace(swinger.network, thinking=Thinking(Tokens(), 50)))
    with pytest.raises(AbacistError, match="exact for 50 tokens"):
        abacist.load(short).run()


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


def test_the_trace_and_the_diagram(cli):
    cli("compile", "tm:1RB1LB_1LA1RZ", "-o", "m")
    assert cli("run", "m", "--trace", "-").out.splitlines()[-1].split() == "7 Z 0 1 halt 7 all 0 1 4".split()  # noqa: SIM905
    for _ in range(2):
        assert cli("run", "m", "--trace", "t.html", "--diagram", "d.png").status == 0
    assert Path("d.png").read_bytes().startswith(b"\x89PNG")
    assert "image/svg" in Path("t.html").read_text()


@pytest.mark.parametrize("spread", [3, 12, 200])
def test_the_hull_finds_what_a_scan_finds(spread):
    rng, size = np.random.default_rng(spread), 400
    points, marks, hint = np.empty((2 * size + 1, 3)), np.full(3, size), 0
    xs = rng.integers(-spread, spread, size)
    keys = np.stack((xs, rng.integers(-2, 2, size) - (np.abs(xs) if spread < 100 else xs**2)), axis=1).astype(float)
    for time, key in enumerate(keys):
        if (row := hull.insert(points, marks, *key)) >= 0:
            points[row, 2] = time
        query = rng.integers((-2 * spread, 1), (2 * spread, 4)).astype(float)
        hint, _, row = hull.best(points, marks, hint, *query)
        assert points[row, 2] == time - (keys[: time + 1] @ query)[::-1].argmax()


def hard_model(seed, upward=True):
    """Whole weights, so that scores tie often, and exactly."""
    rng = np.random.default_rng(seed)

    def affine(rows, columns):
        return Affine(rng.integers(-2, 3, (rows, columns)) * 1.0, rng.integers(-2, 3, rows) * 1.0)

    heads = Head(2, 2, choice="rightmost"), Head(2, 1, choice="average"), Head(1, 1)
    attention = Attention(heads, affine(5, 3), affine(5, 3), affine(4, 3), affine(3, 4))
    attention.query.weight[4] = attention.query.bias[4] = 0
    if seed == 5:  # the first head's keys lie on a parabola, and it fetches the position
        attention.key.weight[:2], attention.value.weight[:2] = [[2, 0, 0], [1, -1, 0]], [[1, 0, 0], [3, 1, 0]]
    if upward:
        attention.query.weight[[1, 3]], attention.query.bias[[1, 3]] = 0, 1
    network = random_network(rng, lambda shape: rng.integers(-3, 4, shape) * 1.0)
    positions = [None, Table(rng.integers(-3, 4, (400, 3)) * 1.0), Polynomial(rng.integers(-1, 2, (2, 3)) * 1.0)][
        seed % 3
    ]
    if seed == 5:
        network.embedding[:, :2], positions = 0, Polynomial(np.eye(2, 3))
        attention.query.weight[0] = 0.25, 0, 1
    readout, block = Affine(rng.normal(size=(4, 3)), rng.normal(size=4)), Block(attention, (affine(4, 3), affine(3, 4)))
    network = replace(network, blocks=(block,), readout=readout, positions=positions, thinking=Thinking(Tokens(), 300))
    return Model(network, Floating("float64"), {})


@pytest.mark.parametrize(
    ("seed", "unrolled", "upward"), [(0, 600, True), (1, 0, True), (2, 600, True), (3, 0, False), (5, 0, True)]
)
def test_the_decoder_matches_plain_attention(seed, unrolled, upward, monkeypatch):
    monkeypatch.setattr(decoder, "UNROLLED", unrolled)
    model, tokens = hard_model(seed, upward), np.random.default_rng(seed).integers(4, size=200)
    expected, running = reference.float_forward(model.network, tokens)[0], engine.Engine(model)
    np.testing.assert_allclose(running.outputs(tokens[None])[0], expected, 1e-9, 1e-7)
    plain = np.hstack(list(generation.plain(running, tokens[None, :5], -1, 100)))[0]
    assert decoder.suits(model)
    if upward:
        np.testing.assert_allclose(decoder.Decoder(model.network).read(tokens), expected, 1e-9, 1e-7)
    for module, name, value in ((engine, "LONG", 10), (generation, "PLAIN", 7), (generation, "CHUNK", 30)):
        monkeypatch.setattr(module, name, value)
    np.testing.assert_allclose(running.outputs(tokens[None])[0], expected, 1e-9, 1e-7)
    np.testing.assert_array_equal(np.concatenate(list(generation.generate(running, tokens[:5], -1, 100))), plain)
