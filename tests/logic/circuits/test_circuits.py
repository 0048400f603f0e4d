import json
import random
from itertools import count, product
from pathlib import Path

import numpy as np
import pytest
from generators import random_program

import abacist
from abacist.logic.circuits.circuit import read_circuit
from abacist.logic.circuits.wiring import kind


def by_the_book(data, word):
    values = [word[position] == symbol for position, symbol in data["inputs"]]
    for gate in data["gates"]:
        values.append(
            sum(w * values[i] for i, w in zip(gate["inputs"], gate["weights"], strict=True)) >= gate["threshold"]
        )
    return values[data["output"]]


@pytest.mark.parametrize("seed", range(60))
def test_circuits_agree_with_random_programs(seed):
    rng = random.Random(seed)
    programs = (random_program(rng, compilable=seed % 2, positions=True, largest=20) for _ in count())
    source = abacist.load(next(program for program in programs if not program.is_count))
    for length, gates in product((0, 1, 5, 40), ("threshold", "majority")):
        words = ["".join(rng.choices("abc", [rng.random() for _ in "abc"], k=length)) for _ in range(50)]
        built = abacist.circuit(source, length, gates=gates)
        assert built.results(words).tolist() == source.results(words).tolist()
        assert by_the_book(json.loads(built.circuit.json()), words[0]) == source.accepts(words[0])
        if gates == "majority":
            assert all(kind(weights, t) for _, weights, t in built.circuit.gates())


@pytest.mark.parametrize("name", ["dyck1", "blocks-3", "re:(ab)*", "model"])
def test_all_words_to_length_12_and_samples_at_200(name):
    source = (
        abacist.compile("never-behind")
        if name == "model"
        else abacist.load(name, "ab" if name.startswith("re:") else None)
    )
    assert {abacist.verify(abacist.circuit(source, n), source).verdict for n in range(13)} == {"proved"}
    assert abacist.verify(abacist.circuit(source, 200), source).verdict == "tested"


def test_gates_grow_linearly_at_constant_depth():
    facts = [abacist.circuit("dyck1", length).info() for length in (16, 64, 256, 1024)]
    assert len({fact["depth"] for fact in facts}) == 1
    assert len(set(np.diff([fact["gates"] for fact in facts]) / (48, 192, 768))) == 1


def test_files(cli):
    program = 'cr:x = #"<b>\\" > #"&lt;"'
    for name in ("c.json", "c.json", "c.dot", "c.svg"):
        assert cli("circuit", program, "--length", 3, "-o", name).status == 0
    assert cli("run", "c.json", "<b>\\ x y", "&lt; x <b>\\").out.split()[::4] == ["true", "false"]
    assert cli("verify", "c.json", program).out.startswith("proved")
    assert '[label="0: <b>\\\\",' in Path("c.dot").read_text()
    assert "of length 3" in cli("run", "c.json", "x y").err
    assert "limits are" in cli("circuit", "dyck1", "--length", 100_000, "-o", "big.json").err


@pytest.mark.parametrize(
    ("gates", "cause"),
    [
        ([{"inputs": [1], "weights": [1], "threshold": 1}], "does not come before"),
        ([{"inputs": [0], "weights": [0.5], "threshold": 1}], "whole numbers"),
        ([{"inputs": [0], "weights": [2**60], "threshold": 1}], "2.53"),
        ([{"inputs": [0], "weights": [1], "threshold": True}], "whole numbers"),
        ([], "its output"),
    ],
)
def test_bad_circuits_are_refused(tmp_path, gates, cause):
    (tmp_path / "c.json").write_text(json.dumps({"inputs": [[0, "a"]], "gates": gates, "output": 1}))
    with pytest.raises(abacist.AbacistError, match=cause):
        abacist.load(tmp_path / "c.json")


def one_input(symbol, **fields):
    return read_circuit(json.dumps({"inputs": [[0, symbol]], "gates": [], "output": 0, **fields}), "c.json")


@pytest.mark.parametrize("fields", [{"other_tokens": "true"}, {"length": 0}, {"length": 1.5}, {"output": False}])
def test_a_bad_field_is_named(fields):
    [name] = fields
    with pytest.raises(abacist.AbacistError, match=name):
        one_input("a", **fields)


def test_an_accent_in_a_file_may_be_composed_either_way():
    circuit = one_input("e\u0301", other_tokens=True)
    assert circuit(circuit.alphabet.encode(["\u00e9", "e"]).rows(1)).tolist() == [True, False]


def test_a_double_quote_stays_text_in_dot():
    assert r'[label="0: \"", shape=box]' in one_input('"').dot()
