"""A spectrum as a figure, and as a part of a page."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from abacist.analysis.spectrum import Spectrum
from abacist.report.figures import BLUE, RED, Inches, Plot, new_figure, whole_number_ticks
from abacist.report.sections import Section

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def spectrum_figure(spectrum: Spectrum) -> Figure:
    """Fourier weight by level, and influence by position. Sampled figures have their 95% intervals."""
    with new_figure(Inches(3.6, 2.6), 2, columns=2) as (figure, (left, right)):
        _draw_bars(left, spectrum.weights, spectrum.weights_interval, BLUE)
        left.set(xlabel="level", ylabel="Fourier weight")
        _draw_bars(right, spectrum.influences, spectrum.influences_interval, RED)
        right.set(xlabel="position", ylabel="influence")
    return figure


def spectrum_section(spectrum: Spectrum) -> Section:
    words = "all words" if spectrum.exact else f"{spectrum.samples:,} sampled words"
    caption = f"On {words} of length {spectrum.length} over {' and '.join(spectrum.symbols)}."
    text = (
        f"At length {spectrum.length}, flipping one symbol changes the answer at {spectrum.average_sensitivity:.3g} "
        "positions of a random word, on average. At constant precision, token thought needs at least that many "
        "steps, up to logarithmic factors."
    )
    return Section("Spectrum", [text], [Plot.of(spectrum_figure(spectrum), "spectrum", caption)])


def _draw_bars(axes: Axes, values: Sequence[float], intervals: Sequence[Sequence[float]] | None, colour: str) -> None:
    axes.bar(range(len(values)), values, color=colour)
    if intervals:
        lows, highs = zip(*intervals, strict=True)
        axes.vlines(range(len(values)), lows, highs, color="black", linewidth=1)
    whole_number_ticks(axes)
