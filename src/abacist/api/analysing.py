"""The spectrum and the protocol, for any source that they suit."""

import numpy as np

from abacist.analysis import protocol as laconic
from abacist.analysis import spectrum as fourier
from abacist.analysis.transcripts import Split, split_by_transcript
from abacist.errors import AbacistError
from abacist.report.progress import counting
from abacist.sources import SourceLike, load
from abacist.words import Alphabet, Word


def spectrum(
    source: SourceLike,
    length: int | None = None,
    *,
    alphabet: str | None = None,
    samples: int | None = None,
    seed: int = 0,
) -> fourier.Spectrum:
    """Fourier weight by level, influences and average sensitivity: exact up to length 26, and sampled past that.

    `alphabet` chooses the two symbols. With `samples`, the figures are sampled at any length.
    """
    cube = _cube(source, length, alphabet)
    if samples is None and cube.length <= fourier.MAX_EXACT:
        with counting("words", 2**cube.length) as tell:
            return fourier.exact(cube, tell)
    if seed < 0 or not (samples is None or 1 <= samples <= fourier.MAX_SAMPLES):
        raise AbacistError(f"--samples must be between 1 and {fourier.MAX_SAMPLES:,}, and --seed not negative.")
    samples = samples or min(2_000_000, 4_000_000_000 // (cube.length * max(20, cube.source.cost)))
    with counting("words", samples) as tell:
        return fourier.sampled(cube, samples, np.random.default_rng(seed), tell)


def transcripts(model: SourceLike, *, alphabet: str | None = None) -> Split:
    """A token model's spectrum, split by transcript as in the proof of Theorem 4.2."""
    return split_by_transcript(_cube(model, None, alphabet))


def protocol(model: SourceLike, word: Word) -> laconic.Conversation:
    """Run a one-layer token model as Alice, Bob and Charlie, and count the bits that they send."""
    return laconic.converse(load(model), word)


def guess_transcript(model: SourceLike) -> laconic.Guessing:
    """The exact advantage of Lemma 3.9's protocol, by trying every word with every guess."""
    return laconic.guess(load(model))


def _cube(source: SourceLike, length: int | None, alphabet: str | None) -> fourier.Cube:
    return fourier.Cube(load(source, alphabet), length, Alphabet.parse(alphabet) if alphabet else None)
