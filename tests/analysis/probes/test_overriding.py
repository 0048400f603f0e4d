"""A program with one value overridden, against the same thing written out by hand."""

import numpy as np
import pytest

import abacist
from abacist.analysis.probes.overriding import overridden_results
from abacist.analysis.probes.targets import program_values
from abacist.words import Words


def dyck_with(name, word, marked, shift):
    def overridden(own_name, value):
        if own_name != name:
            return value
        return value ^ marked if value.dtype == bool else value + shift * marked

    opened = overridden("opened", np.cumsum(word == 1))
    closed = overridden("closed", np.cumsum(word == 2))
    height = overridden("opened - closed", opened - closed)
    underflow = overridden("underflow", height < 0)
    balanced = overridden("balanced", height == 0)
    return overridden("dyck1", (np.cumsum(underflow) == 0) & balanced)[-1]


@pytest.mark.parametrize("name", ["opened", "closed", "opened - closed", "underflow", "balanced", "dyck1"])
def test_overrides_in_dyck1(name):
    rng = np.random.default_rng(0)
    dyck = abacist.load("dyck1")
    rows = rng.integers(1, 3, (300, 4))
    marks = rng.random(rows.shape) < 0.4
    words = Words.from_rows(rows)
    node = program_values(dyck.program, compared=False)[name]
    found = overridden_results(dyck.program, node, words, np.pad(marks, ((0, 0), (1, 0))).ravel(), 2)
    assert found.tolist() == [dyck_with(name, row, marked, 2) for row, marked in zip(rows, marks, strict=True)]
    assert (found != dyck.final_values(words)).any()


def test_compared_quantities_are_listed_on_request():
    program = abacist.load("dyck1").program
    assert set(program_values(program, True)) - set(program_values(program, False)) == {"#underflow"}
