"""The accuracy of the best trivial predictor, under the same metric as the model's."""

import itertools

import numpy as np

from abacist.training.data import splits
from abacist.training.metrics import effective_size, wilson_interval
from abacist.words import Array


def of_labels(labels: Array, mask: Array) -> float:
    """For words that count only if every label is right. Both arrays are (words, positions), from the empty prefix on.

    A trivial predictor always gives one answer. It may give another for the empty prefix, which all words share.
    """
    best = 0.0
    for at_start, later in itertools.product(np.unique(labels[:, 0]), np.unique(labels)):
        predicted = np.full(labels.shape[1], later, labels.dtype)
        predicted[0] = at_start
        wrong = (mask & (labels != predicted)).any(axis=1)
        best = max(best, float((~wrong).mean()))
    return best


def of_answers(words: Array, answers: Array, training_words: Array, training_answers: Array) -> float:
    """For words of one length with one answer each.

    A trivial predictor gives the most common answer, or looks at a single position: where a word names two candidates,
    it picks the first. The second kind is fitted on training words, and counts only if it is clearly the better.
    """
    constant = float(np.bincount(answers).max() / len(answers))
    symbols = int(max(words.max(), training_words.max())) + 1

    def table_at(position: int) -> Array:
        return _most_common_answers(training_words[:, position], training_answers, symbols)

    def training_hits(position: int) -> int:
        return int(np.count_nonzero(table_at(position)[training_words[:, position]] == training_answers))

    position = max(range(words.shape[1]), key=training_hits)
    one_position = float((table_at(position)[words[:, position]] == answers).mean())
    repeats = np.unique(splits.hashes(words), return_counts=True)[1]
    _, beyond_luck = wilson_interval(constant, effective_size(repeats))
    return one_position if one_position > beyond_luck else constant


def _most_common_answers(column: Array, answers: Array, symbols: int) -> Array:
    """For each symbol, the most common answer among the words that have it in this column."""
    results = int(answers.max()) + 1
    pairs, counts = np.unique(column.astype(np.int64) * results + answers, return_counts=True)
    symbol, answer = np.divmod(pairs[np.argsort(-counts, kind="stable")], results)
    present, first = np.unique(symbol, return_index=True)
    table = np.zeros(symbols, np.int64)
    table[present] = answer[first]
    return table
