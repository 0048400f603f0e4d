"""Long words on the boundaries of a program's comparisons, which random words almost never reach.

The *margin* of a comparison is its left side minus its right. The search keeps one word for each pattern of
margin signs that it has met at each scale of length, and grows these words in two ways: by repeating a short
pattern, which keeps each prefix where a sign changes; and by solving for the runs of two symbols that bring a
margin to exactly zero. So a^n leads to a^n b^n, and that to a^n b^n c^n. It also stretches all the runs of a word
by one amount, which keeps equal counts equal, until another margin is zero.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from abacist.logic import Program
from abacist.logic.evaluator import Evaluator
from abacist.logic.syntax import COMPARISONS, combine
from abacist.words import Alphabet, Array, Words, runs_of

_MARGINS = 48
"""The most comparisons of one program that a round watches."""
_SYMBOLS = 4
"""The most symbols that are tried after one word."""
_STRETCHED = 8
"""The most words that one round stretches."""


def boundary_words(
    guides: Sequence[Program], alphabet: Alphabet, longest: int, positions: int, rounds: int, rng: np.random.Generator
) -> Iterator[Words]:
    """Batches of words of at most `longest` symbols, with about `positions` symbols in all."""
    search = _Search(guides, alphabet, longest, rng)
    share = positions // (2 * rounds)
    runs = 4 * max([4, *(guide.depth for guide in guides)])
    yield Words.join([search.random_runs(runs, min(longest, positions // 8))])
    for _ in range(rounds):
        words = search.aimed + search.random_words(runs, share // 2)
        families = search.probes(share, words)
        batch = Words.join(word[:longest] for word in words)
        yield batch
        search.learn(batch, families)


def lopsided_words(alphabet: Alphabet, length: int, runs: int, count: int, rng: np.random.Generator) -> Words:
    """Words of up to `runs` runs, of which a few hold nearly all the symbols. Soft attention misses the short ones."""
    size, words = len(alphabet.symbols), []
    for number in rng.integers(1, runs + 1, count):
        order = (rng.integers(1, max(2, size), number).cumsum() + rng.integers(size)) % size + 1
        words.append(np.repeat(order, 1 + (rng.dirichlet(np.full(number, 0.15)) * max(0, length - number)).astype(int)))
    return Words.join(words)


class _Search:
    def __init__(self, guides: Sequence[Program], alphabet: Alphabet, longest: int, rng: np.random.Generator) -> None:
        self.guides, self.alphabet, self.longest, self.rng = guides, alphabet, longest, rng
        self.symbols = np.arange(1, alphabet.other, dtype=np.min_scalar_type(alphabet.other))
        self.comparisons = [[node for node in guide.nodes if node.op in COMPARISONS] for guide in guides]
        self.met: set[int] = set()
        self.fresh: list[Array] = [self.symbols[:0]]
        self.used: list[Array] = []
        self.aimed: list[Array] = []
        self.zeroed: set[object] = set()
        self.reach = 3 * longest
        """Symbols left for words that are aimed at a far boundary."""

    def random_runs(self, runs: int, length: int) -> Array:
        """About `length` symbols in up to `runs` runs, with no two neighbours of one symbol."""
        count = int(self.rng.integers(1, runs + 1))
        steps = self.rng.integers(1, max(2, len(self.symbols)), count)
        order = (steps.cumsum() + self.rng.integers(len(self.symbols))) % len(self.symbols)
        sizes = 1 + (self.rng.dirichlet(np.ones(count)) * max(0, length - count)).astype(int)
        return np.repeat(self.symbols[order], sizes)

    def random_words(self, runs: int, positions: int) -> list[Array]:
        words: list[Array] = []
        while positions > 0:
            length = self.scale(8, min(2000, positions))
            noise = self.rng.random() < 0.3
            words.append(self.rng.choice(self.symbols, length) if noise else self.random_runs(runs, length))
            positions -= len(words[-1]) + 1
        return words

    def probes(self, positions: int, words: list[Array]) -> list[tuple[int, Array]]:
        """Append to `words` some kept words and their extensions. Returns where each family starts, and its symbols."""
        families: list[tuple[int, Array]] = []
        while positions > 0 and len(families) < 40:
            parent = self.choose()
            symbols = self.rng.permutation(self.symbols)[:_SYMBOLS]
            families.append((len(words), symbols))
            repeats = self.scale(2, 300) + min(len(parent), 1000)
            pattern = self.rng.choice(self.symbols, self.rng.integers(2, 5))
            tails = [parent[:0], *(np.full(repeats, symbol) for symbol in symbols), np.resize(pattern, 2 * repeats)]
            words += [np.concatenate((parent, tail)) for tail in tails]
            positions -= sum(len(parent) + len(tail) for tail in tails)
        return families

    def choose(self) -> Array:
        """A word that has not been extended yet, if there is one; more often a short one than a long one."""
        pool = self.fresh or self.used
        index: int = min(self.rng.integers(len(pool), size=2).tolist(), key=lambda i: len(pool[i]))
        if pool is self.used:
            return pool[index]
        self.used.append(pool.pop(index))
        return self.used[-1]

    def learn(self, batch: Words, families: list[tuple[int, Array]]) -> None:
        """Keep the prefixes that show a new pattern of signs, and aim at boundaries for the next round."""
        margins, offsets = self.margins(batch), batch.offsets
        pattern = np.log2(offsets + 1).astype(np.uint64) // np.uint64(2)
        for comparison, margin in margins.items():
            pattern = pattern * np.uint64(1_000_003) + (margin > 0) + (margin >= 0)
            if ((margin == 0) & (offsets > 0)).any():
                self.zeroed.add(comparison)
        changes = np.flatnonzero(np.append(pattern[1:] != pattern[:-1], True))
        keys, firsts = np.unique(pattern[changes], return_index=True)
        new = [p for key, p in zip(keys.tolist(), changes[firsts].tolist(), strict=True) if key not in self.met]
        new.sort(key=lambda position: -sum(margin[position] == 0 for margin in margins.values()))
        kept = [batch.ids[position + 1 - offsets[position] : position + 1] for position in new]
        self.met.update(keys.tolist())
        self.fresh += kept
        self.aimed = self.stretch([word for word in kept if 0 < len(word) <= 2000][:_STRETCHED])
        for first, symbols in families[:4]:
            unmet = [margin for comparison, margin in margins.items() if comparison not in self.zeroed]
            for targets in (unmet, list(margins.values())):
                if targets:
                    self.aim(batch, first, symbols, targets[self.rng.integers(len(targets))], targets is unmet)

    def aim(self, batch: Words, first: int, symbols: Array, margin: Array, far: bool) -> None:
        """Extend a family's parent to where this margin is zero, if the margin goes on as it ended."""
        ends = batch.ends[first : first + len(symbols) + 1]
        slopes = [int(margin[end]) - int(margin[end - 1]) for end in ends[1:]]
        options = [
            (far and slopes[a] * runs[0] + slopes[b] * runs[1] != gap, sum(runs), lead, [symbols[a], symbols[b]], runs)
            for a, b in product(range(len(symbols)), repeat=2)
            for lead in (first, first + 1 + a)
            if (runs := _solve(slopes[a], slopes[b], gap := -int(margin[batch.starts[lead + 1] - 1])))
        ]
        if options:  # a margin that has never been zero must be hit, and not just crossed, if that can be done
            _, length, lead, pair, runs = min(options, key=lambda option: option[:2])
            length += len(batch[lead])
            if length <= (min(self.longest, self.reach) if far else 2000):
                self.reach -= length * far
                beyond = [np.full(2, pair[1]), self.rng.choice(self.symbols, 3)]
                self.aimed.append(np.concatenate((batch[lead], np.repeat(pair, runs), *beyond)))

    def stretch(self, words: list[Array]) -> list[Array]:
        """Each word with its runs lengthened alike to where a margin is zero, if that margin grows evenly."""
        stretched = []
        runs = [runs_of(word) for word in words]
        batch = Words.join(np.repeat(symbols, sizes + extra) for symbols, sizes in runs for extra in (0, 1))
        ends = [margin[batch.ends].reshape(-1, 2).tolist() for margin in self.margins(batch).values()]
        for (symbols, sizes), *pairs in zip(runs, *ends, strict=True):
            amounts = [now // (now - then) for now, then in pairs if now != then]
            most = min(self.longest, max(10_000, self.reach // 10))
            if fitting := [amount for amount in amounts if 0 < amount * len(sizes) <= most]:
                stretched.append(np.repeat(symbols, sizes + fitting[self.rng.integers(len(fitting))]))
                self.reach -= max(0, len(stretched[-1]) - 10_000)
        return stretched

    def margins(self, batch: Words) -> dict[object, Array]:
        found: dict[object, Array] = {}
        for guide, comparisons in zip(self.guides, self.comparisons, strict=True):
            chosen = [comparisons[i] for i in sorted(self.rng.permutation(len(comparisons))[:_MARGINS])]
            evaluator = Evaluator([combine("-", *node.args) for node in chosen], guide.alphabet)
            found.update(zip(chosen, evaluator(self.alphabet.translate(batch, guide.alphabet)), strict=True))
        return found

    def scale(self, low: int, high: int) -> int:
        """A number between the two whose logarithm is uniform."""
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
