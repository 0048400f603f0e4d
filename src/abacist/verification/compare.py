"""The search for a difference: all short words, then words that each source's own structure suggests."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from abacist.comparison import Comparison
from abacist.errors import AbacistError, plural
from abacist.sources import Domain, Source
from abacist.sources.abilities import HasAutomaton, RunsMachine, Samples
from abacist.verification.automaton_words import members_and_near_misses
from abacist.verification.pair import pair_up
from abacist.verification.shrink import shrink
from abacist.verification.steer import boundary_words
from abacist.verification.tapes import compare_machines
from abacist.verification.trial import SMALL_COST, Effort, Trial
from abacist.words import Array, Words, all_words

SHORT = 64
"""Every length up to this one is tried."""
ROUNDS = 24
SAMPLES = 4_000
SAMPLED_POSITIONS = 1_000_000


def checked(origin: Source, result: Source, effort: Effort) -> Comparison:
    """The search on something that Abacist has built from `origin`, in which a difference is our own fault."""
    trial = Trial(pair_up(origin, result), effort)
    comparison = search(trial)
    if comparison is None:
        comparison = conclude(trial)
    if not comparison:
        raise AbacistError(
            f"nothing was saved, since {comparison.evidence.rstrip('.')}. This is a fault in Abacist; please report it."
        )
    return comparison


def search(trial: Trial) -> Comparison | None:
    """A verdict, if the search settles the matter or is all that can be done for these sources."""
    if any(isinstance(source, RunsMachine) for source in trial.pair.sources):
        return compare_machines(trial)
    covered = -1
    for length, batch in short_words(trial.domain, trial.positions):
        word = trial.shortest_difference(batch)
        if word is not None:
            return trial.differ(word)
        covered = length
    if covered == trial.domain.max_length and trial.words:
        return trial.proved(f"they agree on all {plural(trial.words, 'word')} of the domain")
    if trial.domain.has_one_length:
        return _sample_one_length(trial)
    if trial.words:
        trial.tried.append(f"all {plural(trial.words, 'word')} up to length {covered}")
    for batches, what in _stages(trial, covered):
        word = trial.first_difference(batches, what)
        if word is not None:
            return shrunk_difference(trial, word)
    return None


def conclude(trial: Trial) -> Comparison:
    """The verdict when nothing has been found."""
    if not trial.words:
        raise AbacistError(f"nothing was compared, since the search found none of the {trial.pair.description}.")
    return trial.tested()


def shrunk_difference(trial: Trial, word: Array) -> Comparison:
    return trial.differ(shrink(word, trial.shortest_difference, 30 * trial.positions))


def short_words(domain: Domain, positions: int) -> Iterator[tuple[int, Words]]:
    """Every word of each length in turn, for as many lengths as fit in `positions`."""
    size = len(domain.alphabet.symbols)
    for length in range(domain.min_length, SHORT + 1):
        positions -= size**length * (length + 1)
        if not domain.has_length(length) or (positions < 0 and length > 1):
            return
        yield length, Words.from_rows(all_words(size, length))


def _stages(trial: Trial, covered: int) -> Iterator[tuple[Iterator[Words], str]]:
    """The batches of each stage after the short words, and what the evidence calls them."""
    domain = trial.domain
    rng = trial.effort.rng()
    longest = int(2 * trial.positions * trial.share) + 2_000
    if domain.max_length is not None:
        longest = min(longest, domain.max_length)

    if not trial.compares_prefixes:  # otherwise the prefixes of long words cover every length
        lengths = range(covered + 1, min(SHORT, longest) + 1)
        size = len(domain.alphabet.symbols)
        words = (rng.integers(1, size + 1, length) for length in lengths for _ in range(8))
        yield iter([Words.join(words)]), "random words, some of each length,"

    for source in trial.pair.guides:
        if isinstance(source, HasAutomaton):
            batches = members_and_near_misses(source.automaton, longest, trial.positions // 4, rng)
            yield batches, "members and near misses of an automaton"

    rounds = max(2, int(ROUNDS * max(trial.share, 0.25) * trial.effort.scale))
    guides = trial.pair.guiding_programs()
    batches = boundary_words(guides, domain.alphabet, longest, trial.positions, rounds, rng)
    yield batches, "steered and random words" if guides else "random words"


def _sample_one_length(trial: Trial) -> Comparison:
    """Typical words, which also measure agreement, and then words in which one symbol dominates."""
    rng = trial.effort.rng()
    length = trial.domain.min_length
    positions = SAMPLED_POSITIONS * min(1, SMALL_COST / (trial.pair.a.cost + trial.pair.b.cost))
    count = max(4, int(trial.effort.scale * min(SAMPLES, positions / length)))
    typical = _typical_rows(trial, count, rng)
    favourites = rng.integers(len(trial.domain.alphabet.symbols), size=(count // 2, 1))
    dominance = np.linspace(1, 0, count // 2)[:, None] ** 0.25
    lopsided = np.where(rng.random((count // 2, length)) < dominance, favourites, typical[: count // 2])

    batch = Words.from_rows(np.vstack((typical, lopsided)) + 1)
    first, second = (source.final_values(trial.for_source(source, batch)) for source in trial.pair.sources)
    meant = trial.domain.keeps_promises(batch)[batch.ends]
    wrong = (first != second) & meant
    trial.words = int(meant.sum())
    trial.longest = length
    measured = int(meant[:count].sum())
    agreement = 1 - int(wrong[:count].sum()) / measured if measured else None
    if not wrong.any():
        trial.tried.append(f"{trial.words:,} random words")
        return replace(conclude(trial), agreement=agreement)
    if measured:
        trial.remarks.append(f"They agree on {agreement:.2%} of {measured:,} random words")
    return replace(trial.differ(batch[int(wrong.argmax())]), agreement=agreement)


def _typical_rows(trial: Trial, count: int, rng: "np.random.Generator") -> Array:
    alphabet = trial.domain.alphabet
    uniform = rng.integers(len(alphabet.symbols), size=(count, trial.domain.min_length))
    for source in trial.pair.sources:
        if isinstance(source, Samples) and source.domain.alphabet == alphabet:
            return source.sample(rng, count)
    return uniform
