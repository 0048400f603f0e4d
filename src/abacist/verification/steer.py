"""Long words on the boundaries of a program's comparisons, which random words almost never reach.

The search keeps one word for each pattern of margin signs that it has met at each scale of length. It grows these
words in three ways:

- by repeating a short pattern, keeping each prefix where a sign changes;
- by solving for the runs of two symbols that bring a margin to exactly zero, so that a^n leads to a^n b^n;
- by stretching all the runs of a word alike, which keeps equal counts equal, until another margin is zero.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from abacist.logic import Expr, Program
from abacist.verification.margins import Margins
from abacist.words import Alphabet, Array, Words, runs_of

_SYMBOLS = 4
"""The most symbols that are tried after one word."""
_STRETCHED = 8
"""The most words that one round stretches."""
_FAMILIES = 40
_AIMED_FAMILIES = 4
_NEAR = 2_000
"""Words up to this length are cheap. Longer ones are paid for out of the search's reach."""
_FREE_STRETCH = 10_000


def boundary_words(
    guides: Sequence[Program], alphabet: Alphabet, longest: int, positions: int, rounds: int, rng: np.random.Generator
) -> Iterator[Words]:
    """Batches of words of at most `longest` symbols, with about `positions` symbols in all."""
    search = _Search(guides, alphabet, longest, rng)
    share = positions // (2 * rounds)
    runs = 4 * max([4, *(guide.depth for guide in guides)])
    yield Words.join([search.random_runs(runs, min(longest, positions // 8))[:longest]])
    for _ in range(rounds):
        words = search.aimed + search.random_words(runs, share // 2)
        families = search.add_families(words, share)
        batch = Words.join(word[:longest] for word in words)
        yield batch
        search.learn(batch, families)


def _runs(symbols: int, count: int, length: int, evenness: float, rng: np.random.Generator) -> Array:
    """About `length` ids in `count` runs, with no two neighbours of one symbol."""
    steps = rng.integers(1, max(2, symbols), count)
    order = (steps.cumsum() + rng.integers(symbols)) % symbols + 1
    shares = rng.dirichlet(np.full(count, evenness))
    sizes = 1 + (shares * max(0, length - count)).astype(int)
    return np.repeat(order.astype(np.min_scalar_type(symbols + 1)), sizes)


class _Family(NamedTuple):
    """In a batch: a parent, followed by the parent with a long run of each of some symbols."""

    parent: int
    symbols: Array


class _Aim(NamedTuple):
    """A way to a margin's zero: the word to start from, and two runs to add. The least is the best."""

    overshoots: bool
    added: int
    start: int
    symbols: tuple[int, int]
    runs: tuple[int, int]


class _Search:
    def __init__(self, guides: Sequence[Program], alphabet: Alphabet, longest: int, rng: np.random.Generator) -> None:
        self.margins = Margins(guides, alphabet)
        self.longest = longest
        self.rng = rng
        self.symbols = np.arange(1, alphabet.other, dtype=np.min_scalar_type(alphabet.other))
        self.patterns_met: set[int] = set()
        self.fresh: list[Array] = [self.symbols[:0]]
        """Words with a new pattern, which have not been extended yet."""
        self.extended: list[Array] = []
        self.aimed: list[Array] = []
        """Words for the next round."""
        self.zeroed: set[Expr] = set()
        """The comparisons whose margin has been zero."""
        self.reach = 3 * longest
        """Symbols left for words that are aimed at a far boundary."""

    def random_runs(self, runs: int, length: int) -> Array:
        return _runs(len(self.symbols), int(self.rng.integers(1, runs + 1)), length, 1, self.rng)

    def random_words(self, runs: int, positions: int) -> list[Array]:
        words: list[Array] = []
        while positions > 0:
            length = self.log_uniform(8, min(_NEAR, positions))
            is_noise = self.rng.random() < 0.3
            words.append(self.rng.choice(self.symbols, length) if is_noise else self.random_runs(runs, length))
            positions -= len(words[-1]) + 1
        return words

    def add_families(self, words: list[Array], positions: int) -> list[_Family]:
        """Append to `words` some kept words, each with its extensions."""
        families: list[_Family] = []
        while positions > 0 and len(families) < _FAMILIES:
            parent = self.choose_parent()
            symbols = self.rng.permutation(self.symbols)[:_SYMBOLS]
            families.append(_Family(len(words), symbols))
            repeats = self.log_uniform(2, 300) + min(len(parent), 1000)
            pattern = self.rng.choice(self.symbols, self.rng.integers(2, 5))
            tails = [parent[:0], *(np.full(repeats, symbol) for symbol in symbols), np.resize(pattern, 2 * repeats)]
            words += [np.concatenate((parent, tail)) for tail in tails]
            positions -= sum(len(parent) + len(tail) for tail in tails)
        return families

    def choose_parent(self) -> Array:
        """A word that has not been extended yet, if there is one; more often a short one than a long one."""
        pool = self.fresh or self.extended
        index: int = min(self.rng.integers(len(pool), size=2).tolist(), key=lambda i: len(pool[i]))
        if pool is self.extended:
            return pool[index]
        self.extended.append(pool.pop(index))
        return self.extended[-1]

    def learn(self, batch: Words, families: list[_Family]) -> None:
        """Keep the prefixes that show a new pattern of signs, and aim at boundaries for the next round."""
        margins = self.margins.of(batch, self.rng)
        for comparison, margin in margins.items():
            if ((margin == 0) & (batch.offsets > 0)).any():
                self.zeroed.add(comparison)
        kept = self.new_prefixes(batch, list(margins.values()))
        self.fresh += kept
        self.aimed = self.stretch([word for word in kept if 0 < len(word) <= _NEAR][:_STRETCHED])
        never_zero = [margin for comparison, margin in margins.items() if comparison not in self.zeroed]
        for family in families[:_AIMED_FAMILIES]:
            if never_zero:
                self.aim(batch, family, never_zero[self.rng.integers(len(never_zero))], far=True)
            if margins:
                self.aim(batch, family, list(margins.values())[self.rng.integers(len(margins))], far=False)

    def new_prefixes(self, batch: Words, margins: list[Array]) -> list[Array]:
        """A prefix for each pattern that is new. Those with the most margins at zero come first."""
        patterns = np.log2(batch.offsets + 1).astype(np.uint64) // np.uint64(2)  # a hash of the scale and the signs
        for margin in margins:
            patterns = patterns * np.uint64(1_000_003) + (margin > 0) + (margin >= 0)
        stretch_ends = np.flatnonzero(np.append(patterns[1:] != patterns[:-1], True))
        keys, firsts = np.unique(patterns[stretch_ends], return_index=True)
        found = zip(keys.tolist(), stretch_ends[firsts].tolist(), strict=True)
        ends = [end for key, end in found if key not in self.patterns_met]
        self.patterns_met.update(keys.tolist())
        ends.sort(key=lambda end: -sum(margin[end] == 0 for margin in margins))
        return [batch.ids[end + 1 - batch.offsets[end] : end + 1] for end in ends]

    def aim(self, batch: Words, family: _Family, margin: Array, far: bool) -> None:
        """Extend a word of the family to where this margin is zero, if the margin goes on as it ended.

        A margin that has never been zero is `far`. It must be hit, and not just crossed, if that can be done.
        """
        ends = batch.ends
        children = range(family.parent + 1, family.parent + 1 + len(family.symbols))
        slopes = [int(margin[ends[child]]) - int(margin[ends[child] - 1]) for child in children]
        options = []
        for first, second in product(range(len(slopes)), repeat=2):
            for start in (family.parent, children[first]):
                gap = -int(margin[ends[start]])
                if runs := _solve(slopes[first], slopes[second], gap):
                    overshoots = far and slopes[first] * runs[0] + slopes[second] * runs[1] != gap
                    symbols = family.symbols[first], family.symbols[second]
                    options.append(_Aim(overshoots, sum(runs), start, symbols, runs))
        if not options:
            return
        best = min(options, key=lambda option: (option.overshoots, option.added))
        length = len(batch[best.start]) + best.added
        if length > (min(self.longest, self.reach) if far else _NEAR):
            return
        if far:
            self.reach -= length
        beyond = np.full(2, best.symbols[1]), self.rng.choice(self.symbols, 3)
        self.aimed.append(np.concatenate((batch[best.start], np.repeat(best.symbols, best.runs), *beyond)))

    def stretch(self, words: list[Array]) -> list[Array]:
        """Each word with its runs lengthened alike to where a margin is zero, if that margin grows evenly."""
        runs = [runs_of(word) for word in words]
        batch = Words.join(np.repeat(symbols, sizes + extra) for symbols, sizes in runs for extra in (0, 1))
        # By margin and word: its value as the word is, and with each run one longer.
        at_ends = [margin[batch.ends].reshape(-1, 2).tolist() for margin in self.margins.of(batch, self.rng).values()]
        stretched = []
        for index, (symbols, sizes) in enumerate(runs):
            values = (by_word[index] for by_word in at_ends)
            amounts = [now // (now - then) for now, then in values if now != then]
            most = min(self.longest, max(_FREE_STRETCH, self.reach // 10))
            fitting = [amount for amount in amounts if 0 < amount * len(sizes) <= most]
            if fitting:
                stretched.append(np.repeat(symbols, sizes + fitting[self.rng.integers(len(fitting))]))
                self.reach -= max(0, len(stretched[-1]) - _FREE_STRETCH)
        return stretched

    def log_uniform(self, low: int, high: int) -> int:
        return int(low * (max(low, high) / low) ** self.rng.random())


def _solve(a: int, b: int, target: int) -> tuple[int, int] | None:
    """Whole x, y >= 0, not both 0, with a x + b y = target and x small; or for a = b, the first y past it."""
    if b == 0 or (a == b and target * b <= 0):
        return None
    if a == b:
        return 0, -(-abs(target) // abs(b))
    divisor = math.gcd(a, b)
    if target % divisor:
        return None
    period = abs(b) // divisor
    x = target // divisor * pow(a // divisor, -1, period) % period
    if x == target == 0:  # the empty solution; the next one is a period on
        x = period
    y = (target - a * x) // b
    return (x, y) if y >= 0 and x + y else None
