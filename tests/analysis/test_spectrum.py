"""Spectra, exact and sampled."""

import json
from dataclasses import replace

import numpy as np
import pytest

import abacist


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


def test_a_spectrum_shows_as_text_and_as_html():
    found = replace(abacist.spectrum("majority", 3), source="<b>")
    assert "       1  0.750000  " + "#" * 30 in repr(found).splitlines()
    page = found._repr_html_()
    assert page.startswith("<p>&lt;b&gt; on words of length 3")
    assert page.count("<meter") == 4 + 3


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
