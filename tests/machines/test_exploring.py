"""Proofs that a run never halts, and inputs found from a machine's rules."""

import itertools
import random

import numpy as np
import pytest

from abacist.machines.exploring import halting_inputs, never_halts
from abacist.machines.formats import read_machine
from abacist.machines.machine import Tape


def follow(machine, word, steps=2000):
    word = np.array(word, np.int64)
    tape = Tape(machine.legend, word)
    for chunk in machine.tokens(word, steps):
        tape.play(chunk)
    return tape


def random_machine(rng):
    rules = [
        f"{state} {symbol} {rng.choice('_ab')} {rng.choice('llrrr*')} {rng.choice([*'001122', 'halt'])}"
        for state in "012"
        for symbol in "_ab"
    ]
    return read_machine("\n".join(rules), "m.tm")


@pytest.mark.parametrize(
    ("text", "word", "proved"),
    [
        ("0 a a * 0", [1], True),
        ("0 a b r 1\n1 _ _ l 0\n0 b a r 1", [1], True),
        ("0 * a r 0", [1, 0, 1], True),
        ("0 * * l 0", [], True),
        ("0 _ a l 1\n1 * b r 2\n2 a a r 0", [], True),
        ("0 _ _ r 0\n0 a a r halt", [0] * 300 + [1], False),
        ("1RB1LB_1LA0LC_1RZ1LD_1RD0RA", [], False),
        ("1RB1LC_1RC1RB_1RD0LE_1LA1LD_1RZ0LA", [], False),
    ],
)
def test_only_a_recurrence_is_a_proof(text, word, proved):
    assert never_halts(read_machine(text, "m.tm"), word, 200) is proved


def test_no_run_that_halts_is_said_not_to():
    rng = random.Random(0)
    halted = proved = 0
    for _ in range(600):
        machine = random_machine(rng)
        word = rng.choices(range(3), k=rng.randrange(12))
        halts = follow(machine, word, 600).halted
        proof = never_halts(machine, word, 300)
        assert not (halts and proof)
        halted += halts
        proved += proof
    assert halted > 100
    assert proved > 0.9 * (600 - halted)


SECRET = "".join(random.Random(1).choices("abc", k=30))
CHECK = "".join(f"s{i} {symbol} * r s{i + 1}\n" for i, symbol in enumerate(SECRET)) + "s30 _ _ * halt-accept\n"


@pytest.mark.parametrize(
    "text",
    [
        "0 * * * s0\n* * * * halt-reject",
        "0 * * * s0\n* _ _ * halt-reject\n* * * r even\neven a a r odd\nodd b c r odd",
        "0 * * r 0\n0 _ _ l back\nback * * l back\nback _ _ r s0\n* * * * halt-reject",
        "0 * * * s0\n* _ _ * halt-reject\n* * * * loop\nloop * * * loop",
    ],
    ids=["rejects at once", "reads to the end", "measures first", "loops on the rest"],
)
def test_the_one_accepted_word_is_found(text):
    machine = read_machine(f"{text}\n{CHECK}", "m.tm")
    words = list(halting_inputs(machine, [1, 2, 3], 50_000))
    assert [" abc".index(symbol) for symbol in SECRET] in words
    assert {follow(machine, word).state for word in words} == {"halt-accept", "halt-reject"}
    assert list(map(len, words)) == sorted(map(len, words))


def test_inputs_halt_and_reach_what_short_words_reach():
    rng = random.Random(2)
    reached = 0
    for _ in range(60):
        machine = random_machine(rng)
        words = list(halting_inputs(machine, [1, 2], 2000))
        assert all(follow(machine, word).halted and set(word) <= {1, 2} for word in words[:30])
        short = (word for length in range(4) for word in itertools.product([1, 2], repeat=length))
        if shortest := next((word for word in short if follow(machine, word, 20).halted), None):
            assert len(words[0]) <= len(shortest)
            reached += 1
    assert reached > 10


def test_a_search_without_halts_ends():
    assert list(halting_inputs(read_machine("0 * a r 0", "m.tm"), [1], 5000)) == []
