"""The spectrum and the protocol, for any source that they suit."""

import numpy as np

from abacist.analysis import protocol as laconic
from abacist.analysis import spectrum as fourier
from abacist.analysis.transcripts import Split, split_by_transcript
from abacist.errors import AbacistError, option
from abacist.report.progress import counting
from abacist.sources import SourceLike, load
from abacist.sources.abilities import Adapts, HasAutomaton
from abacist.sources.resolve import AlphabetLike
from abacist.words import Alphabet, Word

_DEFAULT_SAMPLES = 2_000_000
_SAMPLED_OPERATIONS = 4_000_000_000
"""A costly source gets fewer samples by default, so that they take about this many operations."""


def spectrum(
    source: SourceLike,
    length: int | None = None,
    *,
    alphabet: AlphabetLike | None = None,
    samples: int | None = None,
    seed: int = 0,
) -> fourier.Spectrum:
    """Fourier weight by level, influences and average sensitivity: exact up to length 26, and sampled past that.

    Args:
        source: Anything that gives true or false.
        length: Of the words. A source that reads one length needs none.
        alphabet: Chooses the two symbols.
        samples: About how many words to sample. With it, the figures are sampled at any length.
        seed: Chooses those words.

    >>> abacist.spectrum("majority", 3).average_sensitivity
    1.5
    """
    cube = _cube(source, length, alphabet)
    if samples is None and cube.length <= fourier.MAX_EXACT:
        with counting("words", 2**cube.length) as on_progress:
            return fourier.exact(cube, on_progress)
    if samples is None:
        samples = min(_DEFAULT_SAMPLES, _SAMPLED_OPERATIONS // (cube.length * max(20, cube.source.cost)))
    elif not 1 <= samples <= fourier.MAX_SAMPLES:
        raise AbacistError(f"{option('samples')} must be between 1 and {fourier.MAX_SAMPLES:,}.")
    if seed < 0:
        raise AbacistError(f"{option('seed')} must not be negative.")
    with counting("words", samples) as on_progress:
        return fourier.sampled(cube, samples, np.random.default_rng(seed), on_progress)


def transcripts(model: SourceLike, *, alphabet: AlphabetLike | None = None) -> Split:
    """The spectrum of a `model` that thinks in tokens, split by transcript as in the proof of Theorem 4.2.

    `alphabet` chooses the two symbols.

    >>> abacist.transcripts(abacist.compile("parity:7", thinking="token", hidden=4)).transcripts
    4
    """
    return split_by_transcript(_cube(model, None, alphabet))


def protocol(model: SourceLike, word: Word) -> laconic.Conversation:
    """Run a one-layer token `model` on `word` as Alice, Bob and Charlie, and count the bits that they send.

    >>> abacist.protocol(abacist.compile("parity:4", thinking="token", hidden=2), "0110").matches
    True
    """
    return laconic.converse(load(model), word)


def guess_transcript(model: SourceLike) -> laconic.Guessing:
    """The exact advantage of Lemma 3.9's protocol for a one-layer token `model`, over every word and every guess.

    >>> abacist.guess_transcript(abacist.compile("parity:4", thinking="token", hidden=2)).success
    Fraction(9, 16)
    """
    return laconic.guess(load(model))


def _cube(source: SourceLike, length: int | None, alphabet: AlphabetLike | None) -> fourier.Cube:
    loaded = load(source)
    if alphabet is None:
        return fourier.Cube(loaded.narrowed() if isinstance(loaded, HasAutomaton) else loaded, length)
    symbols = Alphabet.parse(alphabet)
    if isinstance(loaded, Adapts) and all(map(loaded.can_read, symbols.symbols)):
        loaded = loaded.over(symbols)
    return fourier.Cube(loaded, length, symbols)
