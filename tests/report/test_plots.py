"""The style of figures, and the figure of a spectrum."""

import abacist
from abacist.plotting.style import COLOURS, series


def test_series_differ_by_more_than_colour():
    assert len({series(index)["marker"] for index in range(len(COLOURS))}) == len(COLOURS)


def test_a_sampled_spectrum_shows_its_intervals():
    spectrum = abacist.spectrum("majority", 5, samples=200)
    weights, influences = spectrum.plot().axes
    assert [bar.get_height() for bar in weights.patches] == spectrum.weights
    intervals = [segment[:, 1].tolist() for segment in influences.collections[0].get_segments()]
    assert intervals == [list(interval) for interval in spectrum.influences_interval]
