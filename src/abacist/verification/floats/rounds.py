"""The search. Its strategies take turns in rounds, each with a larger budget, so that an easy fault is found cheaply.

A wrong word does not end it. The rest of the budget goes to shorter words, until the prefix tree has covered them all.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from abacist.sources import Source
from abacist.verification.floats.beam import follow_margins
from abacist.verification.floats.count_proof import CountProof, prove_by_counts
from abacist.verification.floats.frontier import Frontier, root, try_prefixes
from abacist.verification.floats.judge import Judge
from abacist.verification.floats.prefix_tree import try_all_short_words
from abacist.verification.floats.proposals import Proposer
from abacist.verification.pair import Pair, pair_up
from abacist.verification.shrink import shrink
from abacist.verification.trial import Effort
from abacist.words import Array

POSITIONS = 200_000
"""How many positions a small model reads at an effort of 1."""
OPERATIONS = 1.2e12
"""How much arithmetic a large one gets instead. That takes about a minute on one core."""
LONGEST = 1_024
"""The longest word at an effort of 1, and the longest of a beam at any effort."""
_FIRST_ROUND = 400
"""About how many positions the first round reads."""
_GROWTH = 3
_EDITING_TURNS = 4
_FEWEST_FRESH_WORDS = 3
_FULL_LENGTH_WORDS = 40
"""No word is so long that the budget holds fewer of them than this."""


@dataclass(frozen=True)
class Budget:
    positions: int
    longest: int

    @classmethod
    def of(cls, pair: Pair, effort: float) -> "Budget":
        positions = max(_FIRST_ROUND, int(effort * min(POSITIONS, OPERATIONS / (pair.a.cost + pair.b.cost))))
        longest = max(pair.domain.min_length, int(LONGEST * math.sqrt(max(1, effort))))
        if pair.domain.max_length is not None:  # a model is likeliest to fail at the end of its positions
            longest = min(pair.domain.max_length, max(longest, int(effort * LONGEST), positions // 40))
        return cls(positions, longest)


def find_wrong_word(
    judge: Judge, positions: int, effort: Effort, on_length: Callable[[int], None] | None = None
) -> CountProof | None:
    """What it finds is in the judge. A proof by letter counts comes first, if there can be one, and is returned."""
    proof = prove_by_counts(judge, effort.scale, on_length)
    search_in_rounds(judge, positions, effort.rng())
    return proof


def shortest_difference(a: Source, b: Source, known: Array | None, longest: int, positions: int) -> Array | None:
    """A short word on which a model and another source of its alphabet differ, from the search that `verify` makes.

    The model reads about `positions` symbols. `known` is a difference to start from, if there is one.
    """
    pair = pair_up(a, b, max_length=longest)
    judge = Judge(pair, longest if pair.domain.max_length is None else pair.domain.max_length)
    if known is not None and len(known) <= judge.longest:
        judge.confirm(known)
    find_wrong_word(judge, positions, Effort(positions / POSITIONS))
    return known if judge.wrong is None else judge.wrong


def search_in_rounds(judge: Judge, positions: int, rng: np.random.Generator) -> None:
    if not judge.is_finished:
        _Search(judge, positions, rng).run()


class _Search:
    def __init__(self, judge: Judge, positions: int, rng: np.random.Generator) -> None:
        self.judge = judge
        self.positions = positions
        self.rng = rng
        self.proposer = Proposer(judge, rng)
        self.start: Frontier = root(judge)
        self.shrunk_length: int | None = None

    def run(self) -> None:
        end = self.judge.positions + self.positions
        rounds = max(1, round(math.log(self.positions / _FIRST_ROUND, _GROWTH)))
        for left in range(rounds, 0, -1):
            share = (_GROWTH - 1) / (_GROWTH**left - 1)
            self.round(int(share * max(0, end - self.judge.positions)))

    def round(self, positions: int) -> None:
        strategies: list[tuple[Callable[[int], None], float]] = [
            (self.short_words, 0.15),
            (self.fresh_words, 0.15),
            (self.edits, 0.25),
            (self.beam_by_region, 0.2),
            (self.boundaries, 0.05),
            (self.beam_by_margin, 0.15),
        ]
        for strategy, share in strategies:
            if self.judge.is_finished:
                return
            strategy(int(share * positions) + 1)
            self.shrink(positions // 10)

    def reach(self, positions: int) -> int:
        """The longest word that a strategy with this budget tries."""
        return min(self.judge.longest, max(positions, self.judge.domain.min_length))

    def full_length(self) -> int:
        return self.reach(self.positions // (_FULL_LENGTH_WORDS * self.judge.prices.on_cache))

    def short_words(self, positions: int) -> None:
        try_all_short_words(self.start, positions)

    def fresh_words(self, positions: int) -> None:
        """Most faults grow with the length, so these words have the full length from the first round on."""
        longest = self.full_length()
        positions = max(positions, _FEWEST_FRESH_WORDS * longest)
        if self.judge.reads_prefixes or self.start.cache is None:
            self.judge.try_words(self.proposer.fresh_words(longest, positions, self.judge.reads_prefixes))
        else:
            try_prefixes(self.start, self.proposer.fresh_words(longest, positions, has_all_prefixes=True))

    def boundaries(self, positions: int) -> None:
        self.judge.try_words(self.proposer.boundaries(self.reach(positions), positions))

    def edits(self, positions: int) -> None:
        for _ in range(_EDITING_TURNS):
            if not self.judge.is_finished:
                self.judge.try_words(self.proposer.edits(self.full_length(), positions // _EDITING_TURNS))

    def beam_by_region(self, positions: int) -> None:
        follow_margins(self.start, self.beam_reach(positions), positions, True, self.rng)

    def beam_by_margin(self, positions: int) -> None:
        follow_margins(self.start, self.beam_reach(positions), positions, False, self.rng)

    def beam_reach(self, positions: int) -> int:
        """A beam gets both longer and wider with its budget. Without a cache it costs the square of its length."""
        if self.start.cache is None:
            return self.reach(min(LONGEST, int(positions**0.4)))
        words = positions / self.judge.prices.on_cache
        return self.reach(min(LONGEST, int(2 * words**0.6)))

    def shrink(self, positions: int) -> None:
        wrong = self.judge.wrong
        if wrong is not None and len(wrong) != self.shrunk_length and not self.judge.is_finished:
            self.shrunk_length = len(shrink(wrong, self.judge.try_words, positions))
