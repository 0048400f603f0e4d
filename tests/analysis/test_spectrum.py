import json
import random
from itertools import product

import numpy as np
import pytest
from generators import random_program

import abacist
from abacist.analysis import spectrum
from abacist.words import Alphabet


def by_definition(table):
    size = len(table)
    sets, signs = np.arange(size), 1 - 2 * table.astype(int)
    coefficients = (-1.0) ** np.bitwise_count(sets[:, None] & sets) @ signs / size
    flips = [np.mean(table != table[sets ^ (1 << bit)]) for bit in range(size.bit_length() - 1)]
    return np.bincount(np.bitwise_count(sets), coefficients**2), flips


@pytest.mark.parametrize("block", [4, 32, 1 << 16])
@pytest.mark.parametrize("length", [1, 3, 9])
def test_the_transform_matches_the_definition(length, block, monkeypatch):
    monkeypatch.setattr(spectrum, "_BLOCK", block)
    table = np.random.default_rng(length).random(2**length) < 0.4
    np.testing.assert_equal(spectrum.summarise(spectrum.transform(table)), by_definition(table))


@pytest.mark.parametrize("seed", range(40))
def test_the_prefix_tree_gives_each_words_result(seed, monkeypatch):
    source = abacist.load(random_program(random.Random(seed), compilable=False))
    if not source.program.is_count:
        monkeypatch.setattr("abacist.logic.evaluator.math.log", lambda *args: seed % 8)
        table = spectrum.Cube(source, 6, Alphabet(("a", "b"))).table(print)
        assert table.tolist() == source.results([word[::-1] for word in product("ab", repeat=6)]).tolist()


def test_average_sensitivity_has_no_factor_four(cli):
    cases = {("first-a", 4): 1, ("parity:4", 4): 4, ("majority", 3): 1.5, ("last-a", 19): 1}
    for (name, length), expected in cases.items():
        found = json.loads(cli("spectrum", name, "--length", length, "--json").out)
        assert found["average_sensitivity"] == expected == np.arange(length + 1) @ found["weights"]
    assert found["influences"] == [0] * 18 + [1]


def test_a_model_has_the_spectrum_of_its_program():
    assert abacist.spectrum(abacist.compile("dyck1"), 10).weights == abacist.spectrum("dyck1", 10).weights


@pytest.mark.parametrize("name", ["majority", "never-behind", "parity:13"])
def test_sampled_intervals_cover_the_exact_figures(name):
    truth, covered = abacist.spectrum(name, 13), []
    for seed in range(3):
        found = abacist.spectrum(name, 13, samples=100_000, seed=seed)
        figures = [*truth.weights, *truth.influences, truth.average_sensitivity]
        intervals = [*found.weights_interval, *found.influences_interval, found.average_sensitivity_interval]
        covered += [low - 1e-9 <= figure <= high + 1e-9 for figure, (low, high) in zip(figures, intervals, strict=True)]
        assert found.weights == pytest.approx(truth.weights, abs=0.04)
        assert np.ptp(found.weights_interval[1]) < 0.1
    assert np.mean(covered) > 0.88


def test_a_token_models_spectrum_splits_by_transcript():
    split = abacist.transcripts(abacist.compile("parity:7", thinking="token", hidden=4))
    assert (split.transcripts, split.possible, split.largest_error, split.tails) == (4, 8, 0, [1] * 7)
    assert all(tail <= bound for tail, bound in zip(split.tails, split.bounds, strict=True))


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("anbncn --length 4", "choose two"),
        ("majority", "--length"),
        ("parity:5 --length 4", "of length 5"),
        ("life:2", "a count"),
        ("majority --length 5000", "between 1 and"),
    ],
)
def test_refusals(cli, args, cause):
    assert cause in cli("spectrum", *args.split()).err
