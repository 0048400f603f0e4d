"""Runs two sources on batches of words, keeps a record of what was tried, and words the verdict."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from abacist.comparison import Comparison
from abacist.errors import AbacistError, option, plural, shorten
from abacist.results import Result, show
from abacist.sources import Source
from abacist.sources.abilities import reads_prefixes
from abacist.verification.pair import Pair
from abacist.words import Array, Words

MACHINE_STEPS = 100_000
POSITIONS = 600_000
"""About how many symbols each stage of the search reads, for small sources and an effort of 1."""
SMALL_COST = 1_000
"""Sources that cost more than this get a smaller search."""
LEAST_SHARE = 0.05


@dataclass(frozen=True)
class Effort:
    """How hard to search."""

    scale: float = 1.0
    seed: int = 0
    max_steps: int = MACHINE_STEPS

    def __post_init__(self) -> None:
        if not isinstance(self.seed, int | np.integer) or self.seed < 0:
            raise AbacistError("the seed must be a whole number from 0.")
        if not 0 < self.scale <= 1000:
            raise AbacistError("the effort must be above 0 and at most 1,000.")

    def rng(self) -> "np.random.Generator":
        return np.random.default_rng(self.seed)


class Trial:
    def __init__(self, pair: Pair, effort: Effort) -> None:
        self.pair = pair
        self.effort = effort
        self.domain = pair.domain
        self.compares_prefixes = reads_prefixes(pair.a) and reads_prefixes(pair.b)
        self.share = max(LEAST_SHARE, min(1, SMALL_COST / (pair.a.cost + pair.b.cost)))
        """Of the search that small sources get."""
        self.positions = max(1_000, int(POSITIONS * self.share * effort.scale))
        self.words = 0
        self.longest = 0
        self.tried: list[str] = []
        """The words on which no difference was found, in phrases such as "all 7 words up to length 2"."""
        self.remarks: list[str] = []
        """Further sentences for the evidence."""
        self.witness: Array | None = None
        """The word of the last difference that was reported."""

    def for_source(self, source: Source, batch: Words) -> Words:
        return self.domain.alphabet.translate(batch, source.domain.alphabet)

    def shortest_difference(self, batch: Words) -> Array | None:
        """The shortest word of the batch on which the sources differ. If both read prefixes, those count too."""
        meant = self.domain.keeps_promises(batch)
        if self.domain.min_length:
            meant &= batch.offsets >= self.domain.min_length
        if self.compares_prefixes:
            first, second = (s.values_by_position(self.for_source(s, batch)) for s in self.pair.sources)
            places = np.flatnonzero((first != second) & meant)
            lengths = batch.lengths if meant.all() else batch.offsets[meant]
        else:
            batch = batch.select(meant[batch.ends])
            meant = np.ones(len(batch.ids), bool)
            first, second = (s.final_values(self.for_source(s, batch)) for s in self.pair.sources)
            places = batch.ends[first != second]
            lengths = batch.lengths
        self.words += int(meant[batch.ends].sum())
        self.longest = max(self.longest, int(lengths.max(initial=0)))
        return batch.shortest_prefix(places)

    def first_difference(self, batches: Iterable[Words], what: str) -> Array | None:
        """One stage of a search. If it finds nothing, the evidence will say how many of `what` it tried."""
        words_before = self.words
        longest_before = self.longest
        self.longest = 0
        for batch in batches:
            word = self.shortest_difference(batch)
            if word is not None:
                return word
        if self.words > words_before:
            self.tried.append(f"{self.words - words_before:,} {what} of up to {plural(self.longest, 'symbol')}")
        self.longest = max(self.longest, longest_before)
        return None

    def is_meant(self, word: Array) -> bool:
        """Whether a word is in the domain."""
        return self.domain.has_length(len(word)) and bool(self.domain.keeps_promises(Words.join([word]))[-1])

    def differ(self, word: Array, how: str | None = None, shown: int = 200) -> Comparison:
        """`how` says what the difference is. By default that is the two results, which are computed afresh.

        The evidence has at most `shown` characters of the word.
        """
        a, b = self.pair.sources
        self.witness = word
        results: tuple[Result, Result] | None = None
        if how is None:
            symbols = self.domain.alphabet.decode(word)
            results = a.result(symbols), b.result(symbols)
            how = f"{a.name} gives {show(results[0])} and {b.name} gives {show(results[1])}"
        self._remark_on_splitting(word)
        return self.comparison("differ", f"on {self.quoted(word, shown)}, {how}", self.spelled(word), results)

    def _remark_on_splitting(self, word: Array) -> None:
        """One long symbol has no space beside it, so a source that reads characters would take it apart."""
        if len(word) != 1:
            return
        for source in self.pair.sources:
            if len(source.domain.alphabet.split(self.spelled(word))) > 1:
                declared = option("alphabet", repr(" ".join(self.domain.alphabet.symbols)))
                self.remarks.append(f"To run {source.name} on that one symbol, give it {declared}")

    def spelled(self, word: Array) -> str:
        """As `run` takes it, for either source."""
        symbols = self.domain.alphabet.decode(word)
        by_character = all(source.domain.alphabet.by_character for source in self.pair.sources)
        return self.domain.alphabet.spell(symbols) if by_character else " ".join(symbols)

    def quoted(self, word: Array, limit: int) -> str:
        """As a sentence shows it."""
        if not len(word):
            return "the empty word"
        return f"{shorten(self.spelled(word), limit)!r} ({plural(len(word), 'symbol')})"

    def proved(self, reason: str) -> Comparison:
        return self.comparison("proved", reason)

    def tested(self) -> Comparison:
        *earlier, last = self.tried or ["no words"]
        listed = f"{', on '.join(earlier)}, or on {last}" if earlier else last
        if self.compares_prefixes and earlier:
            listed += ", or on their prefixes"
        self.remarks.append("This is not a proof")
        return self.comparison("tested", f"no difference on {listed}")

    def comparison(
        self,
        verdict: Literal["proved", "tested", "differ"],
        finding: str,
        counterexample: str | None = None,
        results: tuple[Result, Result] | None = None,
    ) -> Comparison:
        sentences = [finding, *self.remarks]
        if verdict != "differ":
            sentences += self.pair.notes
        evidence = ". ".join(sentences) + ("." if len(sentences) > 1 else "")
        names = self.pair.a.name, self.pair.b.name
        return Comparison(
            verdict, names, self.pair.description, evidence, counterexample, results, self.words, self.longest
        )
