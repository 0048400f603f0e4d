"""Turing machines, their models, and the long-run path of the engine."""

import json
import random
from dataclasses import replace
from pathlib import Path

import pytest
from generators import all_words

import abacist
from abacist import AbacistError
from abacist.model.network import Thinking, Tokens

EXAMPLES = Path(__file__).parents[2] / "examples"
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


def test_machines_that_just_halt_are_compared_by_their_tapes():
    assert abacist.verify("tm:1RB1LB_1LA1RZ", "tm:0RZ0RZ").verdict == "differ"
    with pytest.raises(AbacistError, match="nothing could be compared"):
        abacist.verify("tm:1LA1LA", "tm:1RA1RA", max_steps=10)


def test_the_exact_range_is_enforced():
    model = abacist.compile("tm:1RA1RA", arithmetic="float32", check=False)
    assert model.run("", 1000).steps == 1000
    with pytest.raises(AbacistError, match="cells up to 1,024"):
        model.run("", 1100)
    swinger = abacist.compile("tm:1RB1RB_1LA1LA", check=False).model
    short = replace(swinger, network=replace(swinger.network, thinking=Thinking(Tokens(), 50)))
    with pytest.raises(AbacistError, match="exact for 50 tokens"):
        abacist.load(short).run()


def test_the_trace_and_the_diagram(cli):
    cli("compile", "tm:1RB1LB_1LA1RZ", "-o", "m")
    assert cli("run", "m", "--trace", "-").out.splitlines()[-1].split() == "7 Z 0 1 halt 7 all 0 1 4".split()  # noqa: SIM905
    for _ in range(2):
        assert cli("run", "m", "--trace", "t.html", "--diagram", "d.png").status == 0
    assert Path("d.png").read_bytes().startswith(b"\x89PNG")
    assert "image/svg" in Path("t.html").read_text()
