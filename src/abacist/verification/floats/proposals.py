"""Whole words that are worth a forward pass: runs, patterns, random words, boundaries, and edits of close calls."""

from collections.abc import Callable, Iterator
from itertools import cycle

import numpy as np

from abacist.sources.abilities import HasAutomaton, reads_prefixes
from abacist.verification.automaton_words import members_and_near_misses
from abacist.verification.floats.judge import Judge
from abacist.verification.steer import boundary_words
from abacist.words import Array, Words, runs_of

_BOUNDARY_ROUNDS = 4
_OPEN_SHARE = 0.6
"""Of the words, those that avoid a sure rejection. Left alone, nearly all soon leave a sparse language."""
_PARENTS = 8
"""The most close calls that are edited at a time."""


class Proposer:
    """Each public method gives words of at most `longest` symbols, with about `positions` symbols in all."""

    def __init__(self, judge: Judge, rng: np.random.Generator) -> None:
        self.judge = judge
        self.rng = rng
        self.size = len(judge.domain.alphabet.symbols)
        self.guides = judge.pair.guiding_programs()
        self.most_runs = 2 + 2 * max((guide.depth for guide in self.guides), default=3)
        self.kinds = cycle(
            [self._halves, self._shuffled, self._lopsided, self._random, self._pattern, self._lopsided, self._biased]
        )

    def fresh_words(self, longest: int, positions: int, has_all_prefixes: bool) -> Words:
        """Words that owe nothing to the model, of each kind in turn.

        If all their prefixes will be judged, they are as long as they may be.
        """
        words = (kind(longest if has_all_prefixes else self._length(longest)) for kind in self.kinds)
        return self._prepared(words, longest, positions, has_all_prefixes)

    def boundaries(self, longest: int, positions: int) -> Words:
        """Words on the boundaries of the specification's comparisons, and members and near misses of automata."""
        batches: list[Words] = []
        for source in self.judge.pair.guides:
            if isinstance(source, HasAutomaton) and source.automaton.alphabet == self.judge.domain.alphabet:
                batches += members_and_near_misses(source.automaton, longest, positions, self.rng)
        if self.guides:
            alphabet = self.judge.domain.alphabet
            batches += boundary_words(self.guides, alphabet, longest, positions, _BOUNDARY_ROUNDS, self.rng)
        words = [batch[index] for batch in batches for index in range(len(batch))]
        return self._prepared((words[index] for index in self.rng.permutation(len(words))), longest, positions)

    def edits(self, longest: int, positions: int) -> Words:
        """Changes to the wrong word, if there is one, and to the words on which the model was nearly wrong."""
        calls = sorted(self.judge.close_calls.values(), key=lambda call: call.margin)
        parents = [call.word for call in calls if len(call.word) <= longest][:_PARENTS]
        if self.judge.wrong is not None and len(self.judge.wrong):
            parents.insert(0, self.judge.wrong)
        if not parents:
            return self.fresh_words(longest, positions, self.judge.reads_prefixes)
        chosen = (parents[int(len(parents) * self.rng.random() ** 2)] for _ in range(positions))
        return self._prepared((self._edited(word, longest) for word in chosen), longest, positions)

    def _prepared(self, words: Iterator[Array], longest: int, positions: int, has_all_prefixes: bool = False) -> Words:
        """As many of the words as fit, mended where they break a promise."""
        taken = []
        for word in words:
            taken.append(word[:longest])
            positions -= self._price(len(taken[-1]), has_all_prefixes)
            if positions <= 0:
                break
        rows = np.zeros((len(taken), max(map(len, taken), default=0)), np.min_scalar_type(self.size + 1))
        for row, word in zip(rows, taken, strict=True):
            row[: len(word)] = word
        legal = self.judge.table.mended(rows, self.rng.random(len(rows)) < _OPEN_SHARE, self.rng)
        return legal if self.judge.reads_prefixes or has_all_prefixes else self._cut_at_changes(legal)

    def _price(self, length: int, has_all_prefixes: bool) -> int:
        prices = self.judge.prices
        return (length + 1) * prices.on_cache if has_all_prefixes else prices.alone(length)

    def _cut_at_changes(self, words: Words) -> Words:
        """For a model that answers only at the end: half of the words end where the specification last changed."""
        if not (len(words) and reads_prefixes(self.judge.specification)) or self.judge.domain.min_length:
            return words
        results = self.judge.expected(words, np.arange(len(words.ids)))
        changes = np.append(False, results[1:] != results[:-1])
        last_changes = np.maximum.reduceat(np.where(changes, words.offsets, 0), words.starts[:-1])
        is_cut = (self.rng.random(len(words)) < 0.5) & (last_changes > words.lengths // 4)
        lengths = np.where(is_cut, last_changes - self.rng.integers(2, size=len(words)), words.lengths)
        return Words.from_flat(words.ids[words.offsets <= np.repeat(lengths, words.lengths + 1)])

    def _length(self, longest: int) -> int:
        if self.rng.random() < 0.25:
            return longest
        return int(self.rng.integers(min(longest, max(1, self.judge.domain.min_length)), longest + 1))

    # The kinds of fresh word.

    def _random(self, length: int) -> Array:
        return self.rng.integers(1, self.size + 1, length)

    def _biased(self, length: int) -> Array:
        shares = self.rng.dirichlet(np.full(self.size, min(1, 2 / self.size)))
        return self.rng.choice(self.size, length, p=shares) + 1

    def _lopsided(self, length: int) -> Array:
        """A few runs, of which one or two hold nearly all the symbols. Soft attention loses sight of the others."""
        count = int(self.rng.integers(1, self.most_runs + 1))
        sizes = 1 + self.rng.multinomial(max(0, length - count), self.rng.dirichlet(np.full(count, 0.15)))
        return np.repeat(self._run_symbols(count), sizes)

    def _halves(self, length: int) -> Array:
        """Runs of one length, as in a^n b^n."""
        count = int(self.rng.integers(2, max(3, min(self.size, 4)) + 1))
        return np.repeat(self._run_symbols(count), -(-length // count))

    def _shuffled(self, length: int) -> Array:
        """A few symbols equally often, in any order."""
        return self.rng.permutation(self._halves(length))

    def _pattern(self, length: int) -> Array:
        """A short pattern again and again, between a short start and a short end."""
        start, end = (self._random(self._log_uniform(8) - 1) for _ in range(2))
        middle = np.resize(self._random(self._log_uniform(8) + 1), max(0, length - len(start) - len(end)))
        return np.concatenate((start, middle, end))

    def _run_symbols(self, count: int) -> Array:
        """No two neighbours are the same, unless there is only one symbol."""
        steps = self.rng.integers(1, max(2, self.size), count)
        symbols: Array = (steps.cumsum() + self.rng.integers(self.size)) % self.size + 1
        return symbols

    # Edits.

    def _edited(self, word: Array, longest: int) -> Array:
        edits: list[Callable[[Array], Array]] = [self._resize_runs, self._move, self._overwrite, self._repeat]
        edits += [self._resize_runs, self._regroup]
        for _ in range(self._log_uniform(3)):
            if len(word):
                word = edits[self.rng.integers(len(edits))](word)
        if self.judge.reads_prefixes and len(word):  # the fault may lie a little further on
            more = self._log_uniform(max(1, min(longest - len(word), len(word) // 4)))
            word = np.concatenate((word, self._random(more) if self.rng.random() < 0.5 else np.full(more, word[-1])))
        return word

    def _resize_runs(self, word: Array) -> Array:
        """One run grows or shrinks, and another often does the same, or the opposite."""
        symbols, sizes = runs_of(word)
        first, second = self.rng.integers(len(sizes), size=2)
        amount = self._log_uniform(int(max(sizes[first], sizes[second]))) * self.rng.choice((-1, 1))
        amount = max(amount, min(-1, 1 - sizes[first]))
        sizes[first] += amount
        sizes[second] += amount * self.rng.integers(-1, 2)
        return np.repeat(symbols, np.maximum(sizes, 0))

    def _move(self, word: Array) -> Array:
        """A piece goes elsewhere, which keeps the letter counts."""
        piece = self._piece(word)
        rest = np.delete(word, piece)
        return np.insert(rest, self.rng.integers(len(rest) + 1), word[piece])

    def _overwrite(self, word: Array) -> Array:
        changed = word.copy()
        changed[self._piece(word)] = self._random(1)
        return changed

    def _repeat(self, word: Array) -> Array:
        """A piece comes twice, or not at all."""
        piece = self._piece(word)
        copies = [word[piece]] * int(self.rng.choice((0, 2)))
        return np.concatenate([word[: piece.start], *copies, word[piece.stop :]])

    def _regroup(self, word: Array) -> Array:
        """The symbols of a piece are sorted into runs."""
        piece = self._piece(word)
        changed = word.copy()
        changed[piece] = np.sort(word[piece])[:: self.rng.choice((-1, 1))]
        return changed

    def _piece(self, word: Array) -> slice:
        size = self._log_uniform(len(word))
        start = int(self.rng.integers(len(word) - size + 1))
        return slice(start, start + size)

    def _log_uniform(self, most: int) -> int:
        """From 1 to `most`."""
        return min(most, int((most + 1) ** self.rng.random()))
