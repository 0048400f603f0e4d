"""The normal form."""

import operator
import random

import pytest
import reference
from generators import random_program, random_words

from abacist import AbacistError, parse
from abacist.logic.normal import HERE, AllOf, AtLeast, Back, Letter, Residue, lowering, normal_form

WINDOWS = {"<=": operator.le, "<": operator.lt, ">=": operator.ge, ">": operator.gt, HERE: operator.eq}


def by_definition(form, word):
    """The output at each position of a word that is not empty."""
    holds = {}
    positions = range(len(word))

    def value(gate, i):
        match gate:
            case Letter(symbol):
                return word[i] == symbol
            case Residue(modulus, remainder):
                return i % modulus == remainder
            case Back(literal, offset):
                return i >= offset and holds[literal][i - offset]
            case AllOf(literals):
                return all(holds[literal][i] for literal in literals)
        total = gate.constant
        for window, literal, weight in gate.summands:
            total += sum(weight for j in positions if WINDOWS[window](j, i) and holds[literal][j])
        return total >= 0

    for number, gate in form.gates.items():
        holds[number] = [value(gate, i) for i in positions]
        holds[-number] = [not bit for bit in holds[number]]
    return holds[form.output]


@pytest.mark.parametrize("loose", [False, True])
def test_gates_agree_with_random_programs(loose):
    rng = random.Random(0)
    for _ in range(150):
        program = random_program(rng, positions=True)
        form = normal_form(program, loose)
        assert [form.on_empty[form.output]] == reference.evaluate(program.result, "")
        for word in filter(None, random_words(rng, number=3)):
            assert by_definition(form, word) == reference.evaluate(program.result, word), str(program)


def test_multiples_and_negations_of_a_test_share_one_gate():
    form = normal_form(parse('lead = #"a" > #"b"\nx = #(lead && 3 * #"b" + 1 < 3 * #"a") > #(#"b" >= #"a")'))
    thresholds = [number for number, gate in form.gates.items() if isinstance(gate, AtLeast)]
    assert [form.name(number) for number in thresholds] == ["lead", "x"]
    assert form.name(-thresholds[0]) == "!lead"
    assert [form.depths[number] for number in thresholds] == [1, 2]


@pytest.mark.parametrize(("limit", "cause"), [("MAX_CASES", "100 cases"), ("MAX_SUMMANDS", "100 summands")])
def test_too_many_cases_are_refused(monkeypatch, limit, cause):
    monkeypatch.setattr(lowering, limit, 100)
    total = " + ".join(f'min(#"a{i}", #"b{i}")' for i in range(10))
    with pytest.raises(AbacistError, match=cause):
        normal_form(parse(f"x = {total} > 3"))
