"""Theorem 4.2's argument on a token model: its function is a sum over transcripts, and so is its spectrum."""

from dataclasses import dataclass

import numpy as np

from abacist.analysis.spectrum import Cube, summarise, transform
from abacist.errors import AbacistError
from abacist.model.network import Tokens
from abacist.sources import Source
from abacist.sources.abilities import Thinks
from abacist.words import Array

MAX_LENGTH, MAX_CELLS = 20, 1 << 30


@dataclass(frozen=True, repr=False)
class Split:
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

    def __repr__(self) -> str:
        rows = (
            f"{k:>8}  {tail:>10.6f}  {bound:>10.6f}"
            for k, (tail, bound) in enumerate(zip(self.tails, self.bounds, strict=True), 1)
        )
        head = f"{self.transcripts:,} of {self.possible:,} transcripts occur and accept. Their coefficients"
        return "\n".join(
            [
                f"{head} add up to the model's, with a largest error of {self.largest_error:g}.",
                "   level        tail       bound",
                *rows,
            ]
        )


def token_thinker(source: Source) -> Thinks:
    thinking = source.model.network.thinking if isinstance(source, Thinks) else None
    if not (isinstance(source, Thinks) and thinking and isinstance(thinking.channel, Tokens)):
        raise AbacistError(
            f"{source.name} is no model that thinks in tokens. `compile parity:8 --thinking token` makes one."
        )
    return source


def split_by_transcript(cube: Cube) -> Split:
    model, size = token_thinker(cube.source), 2**cube.length
    if cube.length > MAX_LENGTH:
        raise AbacistError(f"the split by transcript is limited to length {MAX_LENGTH}.")
    written = model.transcripts(cube.ids.take(cube.points(0, size)) - 1)
    _, owners = np.unique(written, axis=0, return_inverse=True)
    accepting = np.unique(owners.ravel()[np.array(model.codec.results)[written[:, -1]]])
    if len(accepting) * size > MAX_CELLS:
        raise AbacistError(f"{len(accepting):,} transcripts times {size:,} words is past the limit of {MAX_CELLS:,}.")
    whole, total, tails = transform(cube.table(lambda words: None)), np.zeros(size), np.zeros(cube.length)
    for owner in accepting:
        total += (part := transform(owners.ravel() == owner))
        tails += _tails(part)
    error = float(np.abs(total - whole)[1:].max()) / size
    possible = model.model.network.readout.bias.size ** written.shape[1]
    return Split(len(accepting), possible, error, _tails(whole).tolist(), (len(accepting) * tails).tolist())


def _tails(coefficients: Array) -> Array:
    return summarise(coefficients)[0][:0:-1].cumsum()[::-1]
