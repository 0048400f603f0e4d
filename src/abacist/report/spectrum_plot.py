"""A spectrum as a part of a page."""

from abacist.analysis.spectrum import Spectrum
from abacist.report.figures import Plot
from abacist.report.sections import Section


def spectrum_section(spectrum: Spectrum) -> Section:
    words = "all words" if spectrum.exact else f"{spectrum.samples:,} sampled words"
    caption = f"On {words} of length {spectrum.length} over {' and '.join(spectrum.symbols)}."
    text = (
        f"At length {spectrum.length}, flipping one symbol changes the answer at {spectrum.average_sensitivity:.3g} "
        "positions of a random word, on average. At constant precision, token thought needs at least that many "
        "steps, up to logarithmic factors."
    )
    return Section("Spectrum", [text], [Plot.of(spectrum.plot(), "spectrum", caption)])
