"""Programs with position tests and guards."""

import random

import pytest
from generators import all_words, random_program

import abacist


@pytest.mark.parametrize("seed", range(40))
def test_programs_with_positions_compile(seed):
    rng = random.Random(seed)
    source = abacist.load(random_program(rng, positions=True))
    words = [*all_words("abc", 4), "".join(rng.choices("abc", k=300))]
    for arithmetic in ("rounded", "float"):
        model = abacist.compile(source, arithmetic=arithmetic, check=False)
        model.engine._piece = rng.choice([2, 64, 10_000])
        assert model.values(model.encode(words[-9:])).tolist() == source.values(source.encode(words[-9:])).tolist()
        model.engine._piece = 10_000
        assert model.results(words).tolist() == source.results(words).tolist()
        assert model.model.layers <= source.program.depth + 1
