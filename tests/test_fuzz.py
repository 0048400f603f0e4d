"""Damaged input to each reader gives a result or an AbacistError, and nothing else."""

import contextlib
import os
import random
from pathlib import Path

import pytest

import abacist
from abacist.settings import assignment
from abacist.tasks.boards import read_board
from abacist.tasks.labelled import read_labelled
from abacist.training.sweep.grid import read_grid

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 300))
EXAMPLES = Path(__file__).parents[1] / "examples"
PIECES = [
    *"\n\t \"'#;:,.*_-=!$&|()[]{}<>\\^?+%0199abLRx\u0663\u00b2\u00df\u2028",
    "//",
    "9" * 30,
    "9" * 5000,
    "null",
    "true",
    "\n  ",
    "[]",
    "{}",
    "-1",
    "1e999",
]


def source(name):
    def read(text):
        Path(name).write_text(text)
        loaded = abacist.load(name)
        loaded.max_steps = 20
        return loaded.info(), loaded.result(loaded.domain.alphabet.symbols[:1] * loaded.domain.min_length)

    return read


def config(text):
    Path("c.toml").write_text(text)
    return read_grid("c.toml", {})


def labels(text):
    for name, part in zip("wl", text.partition("~")[::2], strict=True):
        Path(name).write_text(part)
    return read_labelled(Path("w"), Path("l"), None)


READERS = {
    "program": (
        source("p.cr"),
        '#import pred2\n#alphabet "a" "b"\nx = min(#<"a", 3) * 2 if pos % 2 == 0 else #[pred2] !"b"\ny = x > 0',
    ),
    "yaml": (source("m.yaml"), (EXAMPLES / "equal_counts.yaml").read_text()),
    "morphett": (source("m.tm"), ";$INITIAL_TAPE: 1\n0 _ _ l c\n0 * * r 0\nc 1 0 l *\n* * 1 * halt"),
    "bbchallenge": (source("m.txt"), "1RB1LB_1LA---"),
    "circuit": (
        source("c.json"),
        '{"length": 1, "inputs": [[0, "a"]], "gates": [{"inputs": [0], "weights": [1], "threshold": 1}], "output": 1}',
    ),
    "regex": (lambda text: abacist.decide(text).info(), r"(?i:a|[b-c]{1,2})*\d?$"),
    "name": (lambda text: abacist.load(text).info(), "life:3,steps=2,edge=torus"),
    "rle": (lambda text: read_board(text, "b.rle", 5), "#C x\nx = 3, y = 3, rule = B3/S23\nbob$2bo$3o!"),
    "cells": (lambda text: read_board(text, "b.cells", 5), "!x\n.O\n..O\nOOO"),
    "config": (config, 'extends = "depth"\nseed = [0, 1]\ntask = { blocks = 3, bins = "5-9" }\nmodel.layers = 1'),
    "setting": (assignment, "model.layers=[1,2.5,a]"),
    "labels": (labels, "ab\nba\n\n~01\n00\n\n"),
}


@pytest.mark.parametrize(
    ("name", "text"), [("regex", "a{N}"), ("name", "life:3,steps=N"), ("config", "seed = N")], ids=lambda text: text[:7]
)
def test_a_number_of_5000_digits_is_refused(name, text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(abacist.AbacistError):
        READERS[name][0](text.replace("N", "9" * 5000))


@pytest.mark.parametrize("name", READERS)
def test_no_damage_gives_a_traceback(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (read, original), rng = READERS[name], random.Random(name)
    assert read(original)
    for _ in range(ROUNDS):
        text = original
        for _ in range(rng.randint(1, 3)):
            at, start = rng.randint(0, len(text)), rng.randint(0, len(text))
            piece = rng.choice(["", rng.choice(PIECES), rng.choice(PIECES), text[start : start + 8]])
            text = text[:at] + piece + text[at + rng.choice([0, 1, 1, 3, 30]) :]
        print(repr(text[:400]))
        with contextlib.suppress(abacist.AbacistError):
            read(text)
