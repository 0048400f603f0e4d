"""Members of a language and near misses, of given lengths, from nothing but a source's answers.

Random words almost never lie in a sparse language. So the sampler starts from members that a search finds, and edits
them at random, keeping each edit that leaves a member. An edit repeats, inserts or drops pieces of one size at a few
places, which carries a^n b^n c^n and Dyck words to any length. The draw is varied, but it is not uniform.

Many Markov chains run side by side, one to a row. Rows hold ids from 1, and end in zeros.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from abacist.errors import AbacistError
from abacist.sources import Domain, Source
from abacist.sources.abilities import guide_of
from abacist.verification.compare import short_words
from abacist.verification.steer import boundary_words
from abacist.words import Alphabet, Array, Words

GROWING_ROUNDS = 120
"""The most rounds of edits that the chains get to reach their lengths."""
MIXING_ROUNDS = 12
"""The rounds of edits between two draws from one chain."""
MAX_DRAWS = 8
MISSING_ROUNDS = 48
"""The most rounds of changes that a member gets to leave the language."""
CHAIN_SYMBOLS = 100_000
"""About how many symbols the chains hold together."""
SEEDS = 1_024
SEED_SYMBOLS = 100_000
"""About how many symbols each search for the first members reads."""

REPEAT, RUN, NOISE, MEMBER = range(4)
"""What an edit adds: the piece before it again, the symbol before it, random symbols, or a whole member."""


class _Pairs(NamedTuple):
    members: Array
    misses: Array
    """For each member, a word of the same length that is none."""


class _Verdicts(NamedTuple):
    member: Array
    meant: Array
    """Whether the word keeps the source's promises."""


@dataclass(frozen=True, eq=False)
class _Edits:
    """One edit for each chain. It is made at `sites` places, each of which loses and gains a piece."""

    kind: Array
    sites: Array
    dropped: Array
    added: Array
    seeds: Array
    """What an edit of the kind MEMBER adds."""
    spread: Array
    """Whether the places are spread evenly over the word."""


def members_and_misses(source: Source, lengths: range, count: int, rng: np.random.Generator) -> Array:
    """`count` members, then as many other words of the same lengths."""
    chains = _Chains(source, lengths, count, rng)
    draws = [chains.pairs() for _ in chains.mixed()]
    members = np.concatenate([draw.members for draw in draws])
    misses = np.concatenate([draw.misses for draw in draws])
    if not len(members):
        raise _none_found(source, lengths, "near miss" if len(chains.members()) else "member")
    chosen = np.resize(rng.permutation(len(members)), count)
    return np.concatenate((members[chosen], misses[chosen]))


def members_only(source: Source, lengths: range, count: int, rng: np.random.Generator) -> Array:
    """`count` members."""
    chains = _Chains(source, lengths, count, rng)
    members = np.concatenate([chains.members() for _ in chains.mixed()])
    if not len(members):
        raise _none_found(source, lengths, "member")
    chosen: Array = members[np.resize(rng.permutation(len(members)), count)]
    return chosen


class _Chains:
    """Each row is a member at all times, and moves towards its own target length."""

    def __init__(self, source: Source, lengths: range, wanted: int, rng: np.random.Generator) -> None:
        fitting = 2 * CHAIN_SYMBOLS // (lengths.start + lengths.stop)
        count = min(wanted, max(256, fitting))
        self.draws = min(MAX_DRAWS, -(-wanted // count))
        self.source = source
        self.lengths = lengths
        self.rng = rng
        self.symbols = len(source.domain.alphabet.tokens) - 1
        self.targets = rng.integers(lengths.start, lengths.stop, count)
        self.columns = np.arange(lengths[-1], dtype=np.int32)
        self.seeds = self._find_seeds()
        self.rows = self.seeds[rng.integers(len(self.seeds), size=count)]
        random_words = np.where(self.columns < self.targets[:, None], self._noise(count), 0)
        lucky = self._judge(random_words).member
        self.rows[lucky] = random_words[lucky]
        # The last edit that changed a chain's length is often tried again. No sites means that there was none.
        self.last_kind = np.zeros(count, np.int64)
        self.last_sites = np.zeros(count, np.int64)

    def mixed(self) -> Iterator[None]:
        """Grow the chains to their lengths, and then pause each time that they are ready for a draw."""
        for _ in range(GROWING_ROUNDS):
            self.edit()
            if np.mean(np.abs(self.targets - _sizes(self.rows)) <= 2) > 0.95:
                break
        for _ in range(self.draws):
            for _ in range(MIXING_ROUNDS):
                self.edit()
            yield

    def edit(self) -> None:
        """Each chain tries one edit, and keeps it if that gives a member no further from its target length."""
        sizes = _sizes(self.rows)
        edits = self._propose(sizes)
        edited = self._apply(edits, sizes)
        new_sizes = _sizes(edited)
        slack = np.where(sizes < self.lengths.start, 2, 0)  # a word that is still too short may have to overshoot
        no_further = np.abs(self.targets - new_sizes) <= np.abs(self.targets - sizes) + slack
        kept = self._judge(edited).member & no_further
        self.rows[kept] = edited[kept]
        resized = kept & (new_sizes != sizes)
        self.last_kind[resized] = edits.kind[resized]
        self.last_sites[resized] = edits.sites[resized]

    def members(self) -> Array:
        """The rows that are long enough."""
        rows: Array = self.rows[_sizes(self.rows) >= self.lengths.start]
        return rows

    def pairs(self) -> _Pairs:
        """The members, and for each a near miss: ever more changes, until it is no member."""
        members = self.members()
        misses = members.copy()
        pending = np.arange(len(members))
        for attempt in range(MISSING_ROUNDS):
            run_length = int(len(self.columns) ** (attempt / MISSING_ROUNDS))
            changed = self._overwrite(misses[pending], run_length)
            member, meant = self._judge(changed)
            misses[pending[meant]] = changed[meant]
            pending = pending[member | ~meant]
        return _Pairs(np.delete(members, pending, axis=0), np.delete(misses, pending, axis=0))

    def _propose(self, sizes: Array) -> _Edits:
        rng = self.rng
        count = len(sizes)
        gap = self.targets - sizes
        keeps_length = (gap == 0) | ((np.abs(gap) <= 4) & (rng.random(count) < 0.5))
        new_kind = rng.integers(4, size=count)
        new_sites = rng.integers(1, min(self.symbols, 4) + 2, count)
        again = (rng.random(count) < 0.6) & ~keeps_length & (self.last_sites > 0)
        kind = np.where(again, self.last_kind, new_kind)
        sites = np.where(again, self.last_sites, new_sites)
        largest = np.maximum(1, np.where(keeps_length, sizes // 4, np.minimum(np.abs(gap) // sites, sizes)))
        piece = ((largest + 1.0) ** rng.random(count)).astype(np.int32)  # log-uniform from 1 to the largest
        seeds = self.seeds[rng.integers(len(self.seeds), size=count)]
        piece[kind == MEMBER] = _sizes(seeds[kind == MEMBER])
        return _Edits(
            kind=kind,
            sites=sites,
            dropped=np.where(keeps_length | (gap < 0), piece, 0),
            added=np.where(keeps_length | (gap > 0), piece, 0),
            seeds=seeds,
            spread=(kind == RUN) | (rng.random(count) < 0.3),
        )

    def _apply(self, edits: _Edits, sizes: Array) -> Array:
        """Spread places go from right to left, so that what is added at one does not move the next."""
        rows = self.rows.copy()
        for site in range(edits.sites.max()):
            active = np.flatnonzero(site < edits.sites)
            sites = edits.sites[active]
            kind = edits.kind[active]
            evenly = (sites - site - self.rng.random(len(active))) / sites
            share = np.where(edits.spread[active], evenly, self.rng.random(len(active)))
            at = (share * (sizes[active] + 1)).astype(np.int32)
            donors = np.where((kind == MEMBER)[:, None], edits.seeds[active], self._noise(len(active)))
            rows[active] = self._splice(rows[active], edits.dropped[active], edits.added[active], at, kind, donors)
        return rows

    def _splice(self, rows: Array, dropped: Array, added: Array, at: Array, kind: Array, donors: Array) -> Array:
        """Drop a piece at a random place, and add one before position `at`.

        Each column of the result is looked up in the old row, followed by a zero and then by the donor.
        """
        columns = self.columns
        width = len(columns)
        sizes = _sizes(rows)
        dropped = np.minimum(dropped, sizes)
        cut = self.rng.integers(sizes - dropped + 1)
        at = np.minimum(at, sizes - dropped)
        cut, at, dropped, added, kind = (part[:, None].astype(np.int32) for part in (cut, at, dropped, added, kind))
        offsets = columns - at
        is_new = (offsets >= 0) & (offsets < added)
        origins = np.where(offsets >= 0, columns - added, columns)  # in the new piece, this repeats the one before
        np.copyto(origins, at - 1, where=is_new & (kind == RUN))
        np.add(origins, dropped, out=origins, where=origins >= cut)
        origins.clip(0, width, out=origins)
        np.copyto(origins, width + 1 + offsets, where=is_new & np.isin(kind, (NOISE, MEMBER)))
        return np.take_along_axis(np.hstack((rows, np.zeros_like(rows[:, :1]), donors)), origins, axis=1)

    def _overwrite(self, rows: Array, run_length: int) -> Array:
        """Write one symbol over a run of each row. Half the time it is swapped with the run's first, to keep counts."""
        each = np.arange(len(rows))
        sizes = _sizes(rows)
        here = self.rng.integers(sizes)
        there = self.rng.integers(sizes)
        swap = self.rng.random(len(rows)) < 0.5
        symbol = np.where(swap, rows[each, there], self.rng.integers(1, self.symbols + 1, len(rows)))
        rows[each[swap], there[swap]] = rows[each[swap], here[swap]]
        in_run = (self.columns - here[:, None]) % sizes[:, None] < run_length
        return np.where(in_run & (rows > 0), symbol[:, None], rows).astype(rows.dtype)

    def _noise(self, count: int) -> Array:
        return self.rng.integers(1, self.symbols + 1, (count, len(self.columns)), np.min_scalar_type(self.symbols + 1))

    def _judge(self, rows: Array) -> _Verdicts:
        words = Words.from_padded(rows)
        meant = self.source.domain.keeps_promises(words)[words.ends]
        return _Verdicts(self.source.final_values(words) & meant, meant)

    def _find_seeds(self) -> Array:
        """Members to start from: short ones, and prefixes of words at the boundaries of the source's comparisons."""
        domain = self.source.domain
        longest = len(self.columns)
        searched = domain if domain.alphabet.symbols else Domain(Alphabet(("x",)))  # its id is that of any other token
        guides = [guide for part in (self.source, *domain.promises) if (guide := guide_of(part))]
        batches = [batch for length, batch in short_words(searched, SEED_SYMBOLS) if length <= longest]
        batches += boundary_words(guides, searched.alphabet, longest, SEED_SYMBOLS, 12, self.rng)
        words = Words.from_flat(np.concatenate([batch.ids for batch in batches]))
        ends = np.flatnonzero(self.source.values_by_position(words) & domain.keeps_promises(words) & (words.ids > 0))
        if not len(ends):
            raise _none_found(self.source, self.lengths, "member")
        sizes = words.offsets[ends]
        weights = 1 / sizes / np.bincount(sizes)[sizes]  # a length n gets the weight 1 / n, however many words have it
        chosen = self.rng.choice(len(ends), SEEDS, p=weights / weights.sum())
        places = (ends - sizes)[chosen, None] + 1 + self.columns
        seeds = np.where(places <= ends[chosen, None], words.ids.take(places, mode="clip"), 0)
        return seeds.astype(np.min_scalar_type(self.symbols + 1))


def _sizes(rows: Array) -> Array:
    return np.asarray(np.count_nonzero(rows, axis=1))


def _none_found(source: Source, lengths: range, what: str) -> AbacistError:
    return AbacistError(
        f"the sampler found no {what} of {source.name} of length {lengths.start} to {lengths[-1]}, so it cannot "
        "make the training words. Choose other lengths, or give your own words with task.name=data."
    )
