"""Compares two sources on the words that both speak of."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, count
from typing import Literal

import numpy as np

from abacist.errors import AbacistError, plural, shorten
from abacist.sources import Domain, ProgramSource, Source
from abacist.sources.machine_source import Generator, Stepper
from abacist.verification import tapes as machines
from abacist.verification.shrink import shrink
from abacist.verification.steer import boundary_words, lopsided_words
from abacist.words import Alphabet, Array, Words

POSITIONS = 600_000
"""About how many symbols each of the two stages reads, for small sources and an effort of 1."""
ROUNDS = 24
MACHINE_STEPS = 100_000
SAMPLES, SAMPLED_POSITIONS = 4_000, 1_000_000
SMALL_COST = 1_000
"""Sources that cost more than this get a smaller search, down to a twentieth."""


@dataclass(frozen=True, repr=False)
class Comparison:
    """`proved` holds on the whole domain; `tested` only on the words that were tried."""

    verdict: Literal["proved", "tested", "differ"]
    sources: tuple[str, str]
    domain: str
    evidence: str
    counterexample: str | None = None
    results: tuple[bool | int, bool | int] | None = None
    """What each source says of the counterexample."""
    words: int = 0
    longest: int = 0
    agreement: float | None = None
    """For words of one length: the share of random words on which the two agree."""

    def __bool__(self) -> bool:
        return self.verdict != "differ"

    def __repr__(self) -> str:
        return f"{self.verdict}: {self.evidence}\ndomain: {self.domain}"


def compare(a: Source, b: Source, seed: int = 0, effort: float = 1.0, max_steps: int = MACHINE_STEPS) -> Comparison:
    """All short words, then long words steered to the boundary of each comparison."""
    if a.is_count != b.is_count:
        counter, other = (a, b) if a.is_count else (b, a)
        raise AbacistError(f"{counter.name} gives a count and {other.name} true or false: they cannot be compared.")
    if not isinstance(seed, int | np.integer) or seed < 0 or not 0 < effort <= 1000:
        raise AbacistError("the seed must be a whole number from 0, and the effort must be above 0 and at most 1,000.")
    trial = Trial(a, b)
    if isinstance(a, ProgramSource) and isinstance(b, ProgramSource) and a.program.result is b.program.result:
        return trial.outcome("proved", "both are the same formula")
    if isinstance(a, Stepper) or isinstance(b, Stepper):
        return trial.machines(np.random.default_rng(seed), effort, max_steps)
    share = max(0.05, min(1, SMALL_COST / (a.cost + b.cost)))
    positions = max(1_000, int(POSITIONS * share * effort))
    covered = -1
    for covered, batch in short_words(trial.domain, positions):  # noqa: B007
        if (word := trial.shortest_difference(batch)) is not None:
            return trial.difference(word)
    if covered == trial.domain.max_length:
        return trial.outcome("proved", f"they agree on all {plural(trial.words, 'word')} of the domain")
    if trial.domain.min_length == trial.domain.max_length:
        return trial.sampled(np.random.default_rng(seed), effort)
    short = trial.words
    guides = list({guide.result: guide for s in (a, b, *trial.domain.promises) if (guide := s.guide)}.values())
    longest = min(int(2 * positions * share) + 2_000, trial.domain.max_length or 10**18)
    rounds = max(2, int(ROUNDS * max(share, 0.25) * effort))
    rng = np.random.default_rng(seed)
    for batch in boundary_words(guides, trial.domain.alphabet, longest, positions, rounds, rng):
        if (word := trial.shortest_difference(batch)) is not None:
            return trial.difference(shrink(word, trial.shortest_difference, 30 * positions))
    return trial.outcome(
        "tested",
        f"no difference on all {plural(short, 'word')} up to length {covered}, or on {trial.words - short:,} "
        f"steered and random words of up to {trial.longest:,} symbols. This is not a proof.",
    )


def shortest_difference(a: Source, b: Source, known: Array | None, longest: int, positions: int) -> Array | None:
    """A short word on which two sources of one alphabet differ, from a search of a few times `positions` symbols.

    `known` is a difference to start from, if there is one.
    """
    trial, rng = Trial(a, b), np.random.default_rng(0)
    for _, batch in short_words(trial.domain, positions):
        meant = trial.domain.keeps_promises(batch)[batch.ends]
        rows = batch.ids.reshape(len(batch), -1)[meant, 1:]
        if len(rows) and (word := trial.shortest_difference(Words.from_rows(rows))) is not None:
            return word
    guides = [guide for source in (a, *a.domain.promises) if (guide := source.guide)]
    alphabet, most = trial.domain.alphabet, 2 + 2 * max((guide.depth for guide in guides), default=3)
    sizes = np.geomspace(min(16, longest), longest, 8).astype(int)
    lopsided = (lopsided_words(alphabet, size, most, positions // 8 // size + 16, rng) for size in sizes)
    for batch in chain(lopsided, boundary_words(guides, alphabet, longest, positions // 2, 4, rng)):
        meant = trial.domain.keeps_promises(batch) & (batch.offsets < (longest + 1 if known is None else len(known)))
        kept = np.minimum.reduceat(np.where(meant, len(batch.ids), batch.offsets), batch.starts[:-1])
        cut = Words.from_flat(batch.ids[batch.offsets < np.repeat(kept, batch.lengths + 1)])
        if (word := trial.shortest_difference(cut)) is not None:
            known = word
    return None if known is None else shrink(known, trial.shortest_difference, positions)


class Trial:
    """Runs both sources on batches, and keeps count."""

    def __init__(self, a: Source, b: Source) -> None:
        self.sources = a, b
        self.domain, self.described = _common_domain(a, b)
        self.words = self.longest = 0

    def shortest_difference(self, batch: Words) -> Array | None:
        """Where both sources are causal, every prefix is compared too."""
        a, b = self.sources
        first, second = (self.domain.alphabet.translate(batch, source.domain.alphabet) for source in (a, b))
        meant = self.domain.keeps_promises(batch)
        if a.causal and b.causal:
            places = np.flatnonzero((a.values(first) != b.values(second)) & meant)
            compared = np.add.reduceat(meant, batch.starts[:-1], dtype=np.int64) - 1
        else:
            places = batch.ends[(a.final_values(first) != b.final_values(second)) & meant[batch.ends]]
            compared = batch.lengths * meant[batch.ends]
        self.words += int(meant[batch.ends].sum())
        self.longest = max(self.longest, int(compared.max(initial=0)))
        return batch.shortest_prefix(places)

    def sampled(self, rng: "np.random.Generator", effort: float) -> Comparison:
        """For words of one length: typical words, which also measure agreement, and then lopsided ones."""
        alphabet, length = self.domain.alphabet, self.domain.min_length
        positions = SAMPLED_POSITIONS * min(1, SMALL_COST / sum(source.cost for source in self.sources))
        count, size = max(4, int(effort * min(SAMPLES, positions / length))), len(alphabet.symbols)
        drawn = (source.sample(rng, count) for source in self.sources if source.domain.alphabet == alphabet)
        typical = next((rows for rows in drawn if rows is not None), rng.integers(size, size=(count, length)))
        favourite, share = rng.integers(size, size=(count // 2, 1)), np.linspace(1, 0, count // 2)[:, None] ** 0.25
        lopsided = np.where(rng.random((count // 2, length)) < share, favourite, typical[: count // 2])
        batch = Words.from_rows(np.vstack((typical, lopsided)) + 1)
        a, b = (source.final_values(alphabet.translate(batch, source.domain.alphabet)) for source in self.sources)
        wrong = (a != b) & self.domain.keeps_promises(batch)[batch.ends]
        self.words, self.longest, agreement = len(batch), length, 1 - float(wrong[:count].mean())
        if not wrong.any():
            found = self.outcome("tested", f"no difference on {len(batch):,} random words. This is not a proof.")
            return replace(found, agreement=agreement)
        found = self.difference(batch[int(wrong.argmax())])
        evidence = f"{found.evidence}. They agree on {agreement:.2%} of {count:,} random words."
        return replace(found, evidence=evidence, agreement=agreement)

    def machines(self, rng: "np.random.Generator", effort: float, max_steps: int) -> Comparison:
        """A model is held to each token of a machine. Anything else is compared by its results."""
        (a, b), domain = self.sources, self.domain
        lengths = range(domain.min_length, 1 + (10**9 if domain.max_length is None else domain.max_length))
        if max_steps < 0:
            raise AbacistError("--max-steps must not be negative.")
        if isinstance(a, Stepper) and isinstance(b, Stepper) and any(isinstance(s, Generator) for s in (a, b)):
            tapes = machines.tapes(len(domain.alphabet.symbols), lengths, max(1, int(16 * effort)), rng)
            found = machines.token_by_token(a, b, domain.alphabet, tapes, max_steps)
        else:
            tapes = machines.tapes(len(domain.alphabet.symbols), lengths, max(1, int(64 * effort)), rng)
            meant = (rows[domain.keeps_promises(w := Words.from_rows(rows))[w.ends]] for rows in tapes)
            found = machines.by_result(a, b, domain.alphabet, meant, max_steps)
        self.words, self.longest = found.words, found.longest
        if found.word is None:
            return self.outcome("tested", f"{found.evidence}. This is not a proof.")
        return self.difference(found.word, found.evidence)

    def difference(self, word: Array, said: str | None = None) -> Comparison:
        a, b = self.sources
        symbols = [self.domain.alphabet.symbols[i - 1] for i in word.tolist()]
        text = ("" if a.domain.alphabet.by_character and b.domain.alphabet.by_character else " ").join(symbols)
        results = None if said else (a.result(symbols), b.result(symbols))
        if results:
            said = f"{a.name} gives {str(results[0]).lower()} and {b.name} gives {str(results[1]).lower()}"
        shown = f"{shorten(text, 200)!r} ({plural(len(word), 'symbol')})" if text else "the empty word"
        evidence = f"on {shown}, {said}"
        return Comparison("differ", (a.name, b.name), self.described, evidence, text, results, self.words, self.longest)

    def outcome(self, verdict: Literal["proved", "tested"], evidence: str) -> Comparison:
        names, symbols = (self.sources[0].name, self.sources[1].name), self.domain.alphabet.ids
        if unshared := [s for source in self.sources for s in source.domain.alphabet.symbols if s not in symbols]:
            evidence = (
                f"{evidence.rstrip('.')}. Only one of them reads {shorten(' '.join(unshared))}, so that is left out."
            )
        return Comparison(verdict, names, self.described, evidence, words=self.words, longest=self.longest)


def _common_domain(a: Source, b: Source) -> tuple[Domain, str]:
    """The domain to search, in which one fresh symbol stands for all other tokens, and its description."""
    first, second = a.domain.alphabet, b.domain.alphabet
    symbols = tuple(
        symbol
        for symbol in dict.fromkeys(first.symbols + second.symbols)
        if all(alphabet.open or symbol in alphabet.ids for alphabet in (first, second))
    )
    is_open = first.open and second.open
    low = max(a.domain.min_length, b.domain.min_length)
    high = min((s.domain.max_length for s in (a, b) if s.domain.max_length is not None), default=None)
    if not (symbols or is_open) or (high is not None and low > high):
        raise AbacistError(f"there are no words to compare on: {a.name} reads {a.domain}; {b.name} reads {b.domain}.")
    promises = tuple({p.program.result: p for p in a.domain.promises + b.domain.promises}.values())
    stand_in = next(c for c in map(chr, count(ord("x"))) if c.isalpha() and c not in symbols)
    searched = Alphabet(symbols + (stand_in,) * is_open)
    return Domain(searched, low, high, promises), str(Domain(Alphabet(symbols, is_open), low, high, promises))


def short_words(domain: Domain, positions: int) -> Iterator[tuple[int, Words]]:
    """Every word of each length in turn, for as many lengths as fit in `positions`."""
    size = len(domain.alphabet.symbols)
    for length in range(domain.min_length, min(64, 64 if domain.max_length is None else domain.max_length) + 1):
        positions -= size**length * (length + 1)
        if positions < 0 and length > 1:
            return
        digits = np.arange(size**length)[:, None] // size ** np.arange(length)[::-1] % size
        yield length, Words.from_rows((digits + 1).astype(np.min_scalar_type(size + 1)))
