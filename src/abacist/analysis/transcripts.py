"""Theorem 4.2's argument on a token model: its function is a sum over transcripts, and so is its spectrum."""

from dataclasses import dataclass

import numpy as np

from abacist.analysis.cube import Cube
from abacist.analysis.fourier import summarise, transform
from abacist.analysis.spectrum import Spectrum, from_coefficients
from abacist.errors import AbacistError, option
from abacist.model.network import Tokens
from abacist.sources import Source
from abacist.sources.abilities import Thinks
from abacist.words import Array

MAX_LENGTH = 20
MAX_CELLS = 1 << 30
"""The most accepting transcripts times words."""


@dataclass(frozen=True, repr=False)
class Split:
    """The spectrum of a model that thinks in tokens, split by what it writes. `abacist.transcripts` makes it.

    Each accepting transcript gives a part of the function: the words on which the model writes it.

    >>> split = abacist.transcripts(abacist.compile("parity:7", thinking="token", hidden=4))
    >>> split.transcripts, split.possible, split.spectrum.average_sensitivity
    (4, 8, 7.0)
    """

    transcripts: int
    """How many different accepting transcripts occur."""
    possible: int
    """|V| to the number of tokens, the answer included."""
    largest_error: float
    """Between a coefficient of f and the sum of those of its parts, over all sets but the empty one."""
    tails: list[float]
    """From level 1: the weight at that level and above."""
    bounds: list[float]
    """The number of transcripts times the sum of their tails, which by Cauchy-Schwarz is no less."""
    spectrum: Spectrum
    """That of the whole function."""

    def __repr__(self) -> str:
        lines = [
            f"{self.transcripts:,} of {self.possible:,} transcripts occur and accept. "
            f"Their coefficients add up to the model's, with a largest error of {self.largest_error:g}.",
            "   level        tail       bound",
        ]
        for level, (tail, bound) in enumerate(zip(self.tails, self.bounds, strict=True), 1):
            lines.append(f"{level:>8}  {tail:>10.6f}  {bound:>10.6f}")
        return "\n".join(lines)


def token_thinker(source: Source) -> Thinks:
    """The source, if it is a model that thinks in tokens."""
    if isinstance(source, Thinks):
        thinking = source.model.network.thinking
        if thinking and isinstance(thinking.channel, Tokens):
            return source
    raise AbacistError(
        f"{source.name} is no model that thinks in tokens. "
        f"Compiling parity:8 with {option('thinking', 'token')} makes one."
    )


def split_by_transcript(cube: Cube) -> Split:
    """Runs the model once on each word. Its transcripts end in its answers, so they give the truth table too."""
    thinker = token_thinker(cube.source)
    if cube.length > MAX_LENGTH:
        raise AbacistError(f"the split by transcript is limited to length {MAX_LENGTH}.")
    words = 2**cube.length
    written = thinker.transcripts(thinker.rows(cube.words(cube.points(0, words))))
    accepted = np.array(thinker.codec.results)[written[:, -1]]
    transcript_of_word = np.unique(written, axis=0, return_inverse=True)[1].ravel()
    accepting = np.unique(transcript_of_word[accepted])
    if len(accepting) * words > MAX_CELLS:
        raise AbacistError(f"{len(accepting):,} transcripts times {words:,} words is past the limit of {MAX_CELLS:,}.")

    whole = transform(accepted)
    sum_of_parts = np.zeros(words)
    sum_of_tails = np.zeros(cube.length)
    for transcript in accepting:
        part = transform(transcript_of_word == transcript)
        sum_of_parts += part
        sum_of_tails += _tails(summarise(part).weights)
    spectrum = from_coefficients(cube, whole)
    tokens = (thinker.steps or 0) + len(thinker.codec.answers[0])
    return Split(
        transcripts=len(accepting),
        possible=thinker.model.network.readout.bias.size**tokens,
        largest_error=float(np.abs(sum_of_parts - whole)[1:].max()) / words,
        tails=_tails(np.array(spectrum.weights)).tolist(),
        bounds=(len(accepting) * sum_of_tails).tolist(),
        spectrum=spectrum,
    )


def _tails(weights: Array) -> Array:
    """For each level from 1, the weight at that level and above."""
    from_the_top = weights[::-1].cumsum()
    return from_the_top[::-1][1:]
