"""The reference, the evaluator, the printer and both arithmetics agree at every position."""

import random

import pytest
import reference
from generators import by_word, random_program, random_words

import abacist
from abacist.logic import evaluator
from abacist.model import engine


def values(source, words):
    batch = source.encode(words)
    return by_word(batch, source.values(batch))


@pytest.mark.parametrize("seed", range(12))
def test_evaluator_and_printer(seed, monkeypatch):
    rng = random.Random(seed)
    for _ in range(40):
        program = random_program(rng, compilable=False, largest=rng.choice([5, 2**31, 2**62, 10**30]))
        words = random_words(rng, "abc" if program.declared else "abcx")
        expected = [reference.evaluate(program.result, word) for word in words]
        source = abacist.load(program)
        monkeypatch.setattr(source._evaluator, "_piece", rng.choice([1, 2, 5, evaluator._PIECE]))
        assert values(source, words) == expected, str(program)
        assert values(source, words[1:2]) == expected[1:2], str(program)
        again = abacist.parse(str(program))
        assert again.result is program.result
        assert values(abacist.load(again), words) == expected


@pytest.mark.parametrize("arithmetic", ["rounded", "float"])
@pytest.mark.parametrize("seed", range(8))
def test_compiled_models(seed, arithmetic, monkeypatch):
    rng = random.Random(seed)
    for _ in range(40):
        monkeypatch.setattr(engine, "_PIECE_VALUES", rng.choice([1, 1 << 23]))
        program = random_program(rng, largest=rng.choice([5, 1000, 10**6, 10**10]))
        words = random_words(rng, "abc" if program.declared else "abcx")
        compiled = abacist.compile(program, arithmetic=arithmetic, check=False)
        assert compiled.model.layers == program.depth
        assert values(compiled, words) == [reference.evaluate(program.result, word) for word in words], str(program)
        long_words = random_words(rng, number=3, longest=400)
        assert values(compiled, long_words) == values(abacist.load(program), long_words), str(program)


def test_random_programs_are_mostly_not_trivial():
    rng = random.Random(0)
    programs = [random_program(rng) for _ in range(100)]
    mixed = [len(set(abacist.load(program).results(random_words(rng, number=40)))) == 2 for program in programs]
    assert sum(mixed) > 50
    assert sum(program.depth >= 2 for program in programs) > 30
