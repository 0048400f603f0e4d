"""Members of a language and near misses, of given lengths, from nothing but a source's answers.

Random words almost never lie in a sparse language. So the sampler starts from members that a search finds, and edits
them at random, keeping each edit that leaves a member. An edit repeats, inserts or drops pieces of one size at a few
places, which carries a^n b^n c^n and Dyck words to any length. The draw is varied, but it is not uniform.
"""

import numpy as np

from abacist.errors import AbacistError
from abacist.sources import Source
from abacist.sources.abilities import guide_of
from abacist.verification.compare import short_words
from abacist.verification.steer import boundary_words
from abacist.words import Array, Words

GROWING, MIXING, MISSING = 120, 12, 48
"""Rounds of edits: to reach the lengths, between two draws from one chain, and to leave the language."""
REPEAT, RUN, NOISE, MEMBER = range(4)
"""What an edit adds: the piece before it again, the symbol before it, random symbols, or a whole member."""
SYMBOLS = 100_000
"""About how many symbols the chains hold together."""


def members_and_misses(source: Source, lengths: range, count: int, rng: np.random.Generator) -> Array:
    """`count` members, then as many other words of the same lengths. Rows hold ids from 1, and end in zeros."""
    chains = _Chains(source, lengths, min(count, max(256, 2 * SYMBOLS // (lengths.start + lengths.stop))), rng)
    draws: list[tuple[Array, Array]] = []
    for _ in range(GROWING):
        chains.edit()
        if np.mean(np.abs(chains.targets - chains.sizes) <= 2) > 0.95:
            break
    for _ in range(min(8, -(-count // len(chains.rows)))):
        for _ in range(MIXING):
            chains.edit()
        draws.append(chains.pairs())
    members, misses = (np.concatenate(part) for part in zip(*draws, strict=True))
    if not len(members):
        raise _none_found(source, lengths, "near miss" if (chains.sizes >= lengths.start).any() else "member")
    chosen = np.resize(rng.permutation(len(members)), count)
    return np.concatenate((members[chosen], misses[chosen]))


class _Chains:
    def __init__(self, source: Source, lengths: range, count: int, rng: np.random.Generator) -> None:
        self.source, self.lengths, self.rng = source, lengths, rng
        self.symbols = len(source.domain.alphabet.tokens) - 1
        self.targets = rng.integers(lengths.start, lengths.stop, count)
        self.columns = np.arange(lengths[-1], dtype=np.int32)
        self.seeds = self._seeds()
        self.rows = self.seeds[rng.integers(len(self.seeds), size=count)]
        random = self._noise(count) * (self.columns < self.targets[:, None])
        lucky = self._judge(random)[0]
        self.rows[lucky] = random[lucky]
        self.style = np.zeros((2, count), np.int64)
        """The kind and the number of places of the last edit that changed each length. It is often tried again."""

    @property
    def sizes(self) -> Array:
        return np.asarray(np.count_nonzero(self.rows, axis=1))

    def edit(self) -> None:
        """Each chain tries one edit, and keeps it if that gives a member no further from its target length."""
        rng, sizes, count = self.rng, self.sizes, len(self.rows)
        gap = self.targets - sizes
        trade = (gap == 0) | ((np.abs(gap) <= 4) & (rng.random(count) < 0.5))  # drop as much as is added
        fresh = np.stack((rng.integers(4, size=count), rng.integers(1, min(self.symbols, 4) + 2, count)))
        kind, sites = style = np.where((rng.random(count) < 0.6) & ~trade & (self.style[1] > 0), self.style, fresh)
        most = np.maximum(1, np.where(trade, sizes // 4, np.minimum(np.abs(gap) // sites, sizes)))
        piece = ((most + 1.0) ** rng.random(count)).astype(np.int32)
        seeds = self.seeds[rng.integers(len(self.seeds), size=count)]
        piece[kind == MEMBER] = np.count_nonzero(seeds[kind == MEMBER], axis=1)
        rows, spread = self.rows.copy(), (kind == RUN) | (rng.random(count) < 0.3)
        for site in range(sites.max()):
            on = np.flatnonzero(site < sites)
            place = np.where(spread[on], (sites[on] - site - rng.random(len(on))) / sites[on], rng.random(len(on)))
            at = (place * (sizes[on] + 1)).astype(np.int32)
            donors = np.where((kind[on] == MEMBER)[:, None], seeds[on], self._noise(len(on)))
            dropped, added = (piece[on] * (trade | (sign * gap > 0))[on] for sign in (-1, 1))
            rows[on] = self._splice(rows[on], dropped, added, at, kind[on], donors)
        new = np.count_nonzero(rows, axis=1)
        kept = self._judge(rows)[0] & (np.abs(self.targets - new) <= np.abs(gap) + 2 * (sizes < self.lengths.start))
        self.rows[kept] = rows[kept]
        self.style[:, kept & (new != sizes)] = style[:, kept & (new != sizes)]

    def pairs(self) -> tuple[Array, Array]:
        """The members that are long enough, and for each a near miss: ever more changes, until it is no member."""
        members = self.rows[self.sizes >= self.lengths.start]
        misses, pending = members.copy(), np.arange(len(members))
        for attempt in range(MISSING):
            rows, each = misses[pending], np.arange(len(pending))
            sizes = np.count_nonzero(rows, axis=1)
            here, there = self.rng.integers(sizes), self.rng.integers(sizes)
            swap = self.rng.random(len(rows)) < 0.5
            fill = np.where(swap, rows[each, there], self.rng.integers(1, self.symbols + 1, len(rows)))
            rows[each[swap], there[swap]] = rows[each[swap], here[swap]]
            run = (self.columns - here[:, None]) % sizes[:, None] < len(self.columns) ** (attempt / MISSING) // 1
            rows = np.where(run & (rows > 0), fill[:, None], rows).astype(rows.dtype)
            member, meant = self._judge(rows)
            misses[pending[meant]] = rows[meant]
            pending = pending[member | ~meant]
        return np.delete(members, pending, axis=0), np.delete(misses, pending, axis=0)

    def _splice(self, rows: Array, dropped: Array, added: Array, at: Array, kind: Array, donors: Array) -> Array:
        """Drop a piece at a random place, and add one before position `at`."""
        width, sizes = len(self.columns), np.count_nonzero(rows, axis=1)
        dropped = np.minimum(dropped, sizes)
        cut, at = self.rng.integers(sizes - dropped + 1), np.minimum(at, sizes - dropped)
        cut, at, dropped, added, kind = (part[:, None].astype(np.int32) for part in (cut, at, dropped, added, kind))
        new = (self.columns >= at) & (self.columns < at + added)
        places = np.where(new & (kind == RUN), at - 1, self.columns - added * (self.columns >= at))
        places = (places + dropped * (places >= cut)).clip(0, width)
        places = np.where(new & (kind >= NOISE), width + 1 + self.columns - at, places)
        return np.take_along_axis(np.hstack((rows, np.zeros_like(rows[:, :1]), donors)), places, axis=1)

    def _noise(self, count: int) -> Array:
        return self.rng.integers(1, self.symbols + 1, (count, len(self.columns)), np.min_scalar_type(self.symbols + 1))

    def _judge(self, rows: Array) -> tuple[Array, Array]:
        """Which rows are members, and which keep the source's promises."""
        words = Words.from_padded(rows)
        meant = self.source.domain.keeps_promises(words)[words.ends]
        return self.source.final_values(words) & meant, meant

    def _seeds(self) -> Array:
        """Members to start from: short ones, and prefixes of words at the boundaries of the source's comparisons."""
        source, domain, longest = self.source, self.source.domain, len(self.columns)
        guides = [guide for part in (source, *domain.promises) if (guide := guide_of(part))]
        batches = [batch for length, batch in short_words(domain, 100_000) if length <= longest]
        batches += boundary_words(guides, domain.alphabet, longest, 100_000, 12, self.rng)
        words = Words.from_flat(np.concatenate([batch.ids for batch in batches]))
        ends = np.flatnonzero(source.values_by_position(words) & domain.keeps_promises(words) & (words.ids > 0))
        if not len(ends):
            raise _none_found(source, self.lengths, "member")
        sizes = words.offsets[ends]
        weights = 1 / sizes / np.bincount(sizes)[sizes]
        chosen = self.rng.choice(len(ends), 1_024, p=weights / weights.sum())
        places = (ends - sizes)[chosen, None] + 1 + self.columns
        seeds: Array = words.ids.take(places, mode="clip") * (places <= ends[chosen, None])
        return seeds.astype(np.min_scalar_type(self.symbols + 1))


def _none_found(source: Source, lengths: range, what: str) -> AbacistError:
    return AbacistError(
        f"the sampler found no {what} of {source.name} of length {lengths.start} to {lengths[-1]}, so it cannot "
        "balance the labels. Choose other lengths, or give your own words with task.name=data."
    )
