"""Words of one length that a search grows a symbol at a time, on the model's shared cache if it has one."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from abacist.sources.abilities import Prefixes
from abacist.sources.scores import Scores
from abacist.verification.floats.judge import Judge
from abacist.words import Array, Words


class Children(NamedTuple):
    """Longer words that have not been read yet: word `parents[i]` of a frontier, followed by `ids[i]`."""

    parents: Array
    ids: Array
    states: Array

    def select(self, wanted: Array | slice) -> "Children":
        return Children(self.parents[wanted], self.ids[wanted], self.states[wanted])


@dataclass(frozen=True, eq=False)
class Frontier:
    """Words that have been read and judged."""

    judge: Judge
    rows: Array
    states: Array
    """In the judge's table."""
    margins: Array
    cache: Prefixes | None

    @property
    def length(self) -> int:
        return int(self.rows.shape[1])

    def children(self, kept: Array) -> Children:
        """Each way to go on from these words that does not break a promise for good."""
        table = self.judge.table
        successors = table.successors(self.states[kept])
        parents, letters = np.nonzero(table.can_go_on(successors))
        return Children(kept[parents], (letters + 1).astype(self.rows.dtype), successors[parents, letters])

    def grow(self, children: Children) -> "Frontier":
        rows = np.column_stack((self.rows[children.parents], children.ids))
        cache = self.cache
        if cache is not None:
            cache = cache.extend(children.parents, own_ids(self.judge, children.ids))
        return _judged(self.judge, rows, children.states, cache)


def root(judge: Judge) -> Frontier:
    """The empty word."""
    rows = np.zeros((1, 0), np.min_scalar_type(judge.domain.alphabet.other))
    return _judged(judge, rows, np.zeros(1, np.intp), judge.model.empty_prefix())


def try_prefixes(start: Frontier, words: Words) -> None:
    """For a model that answers only at the end of a word: on the cache, each prefix costs just one more position."""
    judge = start.judge
    size = judge.most_cached(int(words.lengths.max(initial=0)))
    for first in range(0, len(words), size):
        batch = np.arange(first, min(first + size, len(words)))
        parents = np.zeros(len(batch), np.intp)
        frontier = start
        while frontier.length < judge.longest and (goes_on := words.lengths[batch] > frontier.length).any():
            batch, parents = batch[goes_on], parents[goes_on]
            ids = words.ids[words.starts[batch] + frontier.length + 1]
            frontier = frontier.grow(Children(parents, ids, judge.table.step(frontier.states[parents], ids)))
            parents = np.arange(len(batch))


def own_ids(judge: Judge, ids: Array) -> Array:
    """From the ids of the search's alphabet to those of the model's."""
    return judge.domain.alphabet.translate(Words(ids, np.array([0, len(ids)])), judge.source.domain.alphabet).ids


def _judged(judge: Judge, rows: Array, states: Array, cache: Prefixes | None) -> Frontier:
    length = rows.shape[1]
    scores = _scores(judge, rows, cache)
    if length >= judge.domain.min_length:
        meant = np.flatnonzero(_is_meant(judge, rows, states))
        if len(meant):
            judge.longest_tried = max(judge.longest_tried, length)
            expected = _expected(judge, rows[meant], states[meant])
            last_ids = rows[meant, -1].astype(np.intp) if length else meant
            of_meant = Scores(scores.results[meant], scores.margins[meant])
            judge.weigh(of_meant, expected, lambda index: rows[meant[index]], last_ids)
    return Frontier(judge, rows, states, scores.margins, cache)


def _scores(judge: Judge, rows: Array, cache: Prefixes | None) -> Scores:
    if cache is not None:
        scores = cache.scores()
        judge.prices.note(scores.results)
        judge.spend(len(rows) * judge.prices.on_cache)
        return scores
    if rows.shape[1] < judge.source.domain.min_length:
        return Scores(np.zeros(len(rows), bool), np.zeros(len(rows)))
    words = Words.from_rows(rows)
    scores = judge.scores(words)
    return Scores(scores.results[words.ends], scores.margins[words.ends]) if judge.reads_prefixes else scores


def _is_meant(judge: Judge, rows: Array, states: Array) -> Array:
    if judge.table.has_all_promises:
        meant: Array = judge.table.meant[states]
        return meant
    words = Words.from_rows(rows)
    kept: Array = judge.domain.keeps_promises(words)[words.ends]
    return kept


def _expected(judge: Judge, rows: Array, states: Array) -> Array:
    if judge.table.has_results:
        results: Array = judge.table.results[states]
        return results
    words = Words.from_rows(rows)
    return judge.expected(words, words.ends)
