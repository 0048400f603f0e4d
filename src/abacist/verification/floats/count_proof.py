"""Decides a one-layer model without positions on all words up to some length.

Its result depends only on a word's letter counts and its last letter, and that of the specification only on the state
that the word leads to. So words that share all three form a class, and a breadth-first search visits each class once.
A class is right only if each logit is further from 0 than rounding can move it.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from abacist.sources.abilities import HasModel
from abacist.sources.models.codecs import PositionCodec
from abacist.sources.scores import Scores
from abacist.verification.floats.frontier import own_ids
from abacist.verification.floats.judge import CloseCall, Judge
from abacist.verification.floats.one_layer import OneLayer, depends_only_on_counts
from abacist.words import BOS, Array

LENGTH_ON_TWO_SYMBOLS = 1_000
_COUNT_VECTORS = math.comb(LENGTH_ON_TWO_SYMBOLS + 2, 2)
"""Any alphabet gets the length up to which it has this many vectors of letter counts."""
_CLASSES = 40_000_000
"""A specification with many states gets a shorter length, at which there are this many classes."""
_STATES = 1_100_000
"""Likewise for its states. This is enough for one to each vector of counts and last letter."""
_MOST_RERUNS = 64
"""How many words of too thin a margin are run, to see if they are wrong as they stand."""
_BATCH = 4_096


@dataclass
class CountProof:
    length: int = -1
    """Every class up to this length has been visited."""
    thin_classes: int = 0
    """How many of them have a margin that rounding might cross."""
    thin_word: Array | None = None
    """A shortest word among those."""
    largest_error: float = 0.0
    """The bound on rounding, for the class whose margin is the least."""


class _Classes(NamedTuple):
    """Classes of words of one length."""

    parents: Array
    """Each class's place among the kept classes of the length before."""
    last: Array
    counts: Array
    """A column for each id. That of BOS holds 1."""
    count_keys: Array
    """Equal just where the counts are."""
    states: Array

    def select(self, rows: Array) -> "_Classes":
        return _Classes(*(column[rows] for column in self))


def prove_by_counts(judge: Judge, effort: float, on_length: Callable[[int], None] | None = None) -> CountProof | None:
    """None if the two sources allow no such proof. The judge gets any wrong word, and the length that is covered."""
    source = judge.source
    table = judge.table
    if not (isinstance(source, HasModel) and table.has_results and table.has_all_promises):
        return None
    codec = source.model.codec
    if not (isinstance(codec, PositionCodec) and depends_only_on_counts(source.model)):
        return None
    return _Prover(judge, OneLayer(source.model), codec).run(effort, on_length)


def provable_length(symbols: int, effort: float) -> int:
    length = 0
    longest = LENGTH_ON_TWO_SYMBOLS * math.sqrt(effort)
    while length + 1 <= longest and math.comb(length + 1 + symbols, symbols) <= effort * _COUNT_VECTORS:
        length += 1
    return length


class _Prover:
    def __init__(self, judge: Judge, layer: OneLayer, codec: PositionCodec) -> None:
        self.judge = judge
        self.layer = layer
        self.codec = codec
        self.proof = CountProof()
        self.ids = np.arange(judge.domain.alphabet.other)
        self.tokens = own_ids(judge, self.ids)
        self.token_of_id = np.eye(len(codec.alphabet.tokens))[self.tokens]
        self.history: list[tuple[Array, Array]] = []
        """For each length so far, the parents and the last ids of the classes that were kept."""
        self.reruns_left = _MOST_RERUNS

    def run(self, effort: float, on_length: Callable[[int], None] | None) -> CountProof:
        judge = self.judge
        zero = np.zeros(1, np.intp)
        classes = _Classes(zero, zero, (self.ids == BOS).astype(np.int32)[None], zero, zero)
        classes_left = effort * _CLASSES
        for length in range(min(judge.longest, provable_length(len(self.ids) - 1, effort)) + 1):
            if length:
                classes = self.successors(classes)
            classes_left -= len(classes.last)
            if classes_left < 0 or len(judge.table) > effort * _STATES:
                break
            if not len(classes.last):  # the promises allow no longer word
                self.record(judge.longest)
                break
            if length >= judge.domain.min_length:
                self.decide(classes.select(np.flatnonzero(judge.table.meant[classes.states])))
            if judge.wrong is not None and len(judge.wrong) == length:
                break
            self.record(length)
            if on_length:
                on_length(length)
            classes = self.merged(classes)
        return self.proof

    def record(self, length: int) -> None:
        self.proof.length = length
        if not self.proof.thin_classes:
            self.judge.covered = max(self.judge.covered, length)

    def merged(self, classes: _Classes) -> _Classes:
        """What comes next does not depend on the last letter, so one class is kept for all that differ only in that."""
        _, firsts = np.unique(classes.count_keys * len(self.judge.table) + classes.states, return_index=True)
        kept = classes.select(firsts)
        self.history.append((kept.parents.astype(np.int32), kept.last.astype(np.min_scalar_type(len(self.ids)))))
        return kept

    def successors(self, classes: _Classes) -> _Classes:
        table = self.judge.table
        targets = table.successors(classes.states)
        parents, letters = np.nonzero(~table.hopeless[targets])
        last = letters + 1
        counts = classes.counts[parents]
        counts[np.arange(len(last)), last] += 1
        return _Classes(parents, last, counts, _row_keys(counts), targets[parents, letters])

    def decide(self, classes: _Classes) -> None:
        if not len(classes.last):
            return
        judge = self.judge
        scores, errors, is_sure = self.bounded_scores(classes)
        differs = scores.results != judge.table.results[classes.states]
        # A class that is surely wrong ends the search. One that is too thin to tell is wrong if its word is.
        thin = np.flatnonzero(~is_sure)
        reruns = thin[np.argsort(~differs[thin], kind="stable")][: min(2, self.reruns_left)]
        self.reruns_left -= len(reruns)
        for index in chain(np.flatnonzero(differs & is_sure), reruns):
            if judge.confirm(self.word(classes, int(index))):
                return
        undecided = np.flatnonzero(differs | ~is_sure)
        self.proof.thin_classes += len(undecided)
        if len(undecided) and self.proof.thin_word is None:
            self.proof.thin_word = self.word(classes, undecided[0])
        margins = np.where(differs, np.inf, scores.margins)
        closest = int(margins.argmin())
        if margins[closest] < (judge.closest.margin if judge.closest else np.inf):
            judge.closest = CloseCall(float(margins[closest]), self.word(classes, closest))
            self.proof.largest_error = float(errors[closest])

    def bounded_scores(self, classes: _Classes) -> tuple[Scores, Array, Array]:
        """For each class: its scores, the rounding error of its least logit, and whether all its logits are sure."""
        inputs = classes.count_keys * len(self.ids) + classes.last
        _, firsts, which = np.unique(inputs, return_index=True, return_inverse=True)
        batches = np.split(firsts, range(_BATCH, len(firsts), _BATCH))
        parts = [self.layer.logits(classes.counts[i] @ self.token_of_id, self.tokens[classes.last[i]]) for i in batches]
        logits, errors = map(np.concatenate, zip(*parts, strict=True))
        scores = self.codec.scores(logits)
        of_least = errors[np.arange(len(errors)), np.abs(logits).argmin(axis=1)]
        is_sure = (np.abs(logits) > errors).all(axis=1)
        return Scores(scores.results[which], scores.margins[which]), of_least[which], is_sure[which]

    def word(self, classes: _Classes, index: int) -> Array:
        """One word of a class of the newest length."""
        ids = [classes.last[index]]
        place = classes.parents[index]
        for parents, last in reversed(self.history):
            ids.append(last[place])
            place = parents[place]
        return np.array(ids[-2::-1], np.intp)  # without BOS


def _row_keys(counts: Array) -> Array:
    """Small numbers that are equal just where the rows are. All rows have the same sum."""
    keys = np.zeros(len(counts), np.intp)
    for column in counts.T[2:]:  # BOS's is always 1, and the first symbol's follows from the others
        _, keys = np.unique(keys * (int(column.max(initial=0)) + 1) + column, return_inverse=True)
    return keys
