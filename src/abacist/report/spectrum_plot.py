"""A spectrum as a part of a page."""

from abacist.analysis.spectrum import Spectrum
from abacist.report.figures import COLOURS, Plot, drawing
from abacist.report.sections import Section


def spectrum_section(spectrum: Spectrum) -> Section:
    plot = Plot("spectrum", f"On all words of length {spectrum.length} over {' and '.join(spectrum.symbols)}.")
    with drawing(plot, 1, 2, (3.6, 2.6)) as (panels,):
        panels[0].bar(range(spectrum.length + 1), spectrum.weights, color=COLOURS[0])
        panels[0].set(xlabel="level", ylabel="Fourier weight")
        panels[1].bar(range(spectrum.length), spectrum.influences, color=COLOURS[1])
        panels[1].set(xlabel="position", ylabel="influence")
        for axes in panels:
            axes.xaxis.get_major_locator().set_params(integer=True)
    text = (
        f"At length {spectrum.length}, flipping one symbol changes the answer at {spectrum.average_sensitivity:.3g} "
        "positions of a random word, on average. At constant precision, token thought needs at least that many "
        "steps, up to logarithmic factors."
    )
    return Section("Spectrum", [text], [plot])
