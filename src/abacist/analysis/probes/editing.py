"""Whether moving the stream along a value's direction changes the answer as overriding that value does."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from abacist.analysis.probes.overriding import Overrides, override_at_end, override_in_program
from abacist.analysis.probes.prefix_split import PrefixSplit
from abacist.analysis.probes.targets import Form, Target
from abacist.sources import Source
from abacist.sources.abilities import HasActivations, HasStates, IsProgram
from abacist.words import Array, Words

_CANDIDATES = 600
"""How many overrides are drawn for each value."""
_REPEATS = 8
"""One prefix may get this many of them, since a sparse language has few members."""
_CHANGING = 64
_KEEPING = 32
"""The most of those that the model is run on, among those where the source's answer changes and where it stays."""
_FEWEST_CASES = 5
_DEPENDENT = 1e-6
"""A value with less than this share of its variance left over is a linear function of what is held fixed."""


class Edit(NamedTuple):
    follows: float
    """Of the overrides that change the source's answer, the share for which the edited model gives the new one."""
    control: float
    """The same share for edits of the same size along a random direction."""
    keeps: float | None
    """Of the overrides that leave the source's answer as it is, the share for which the model keeps it too."""
    cases: int
    """How many overrides changed the source's answer."""


@dataclass(frozen=True, eq=False)
class _Cases:
    words: Words
    """In the model's ids."""
    moves: Array
    """How the override changes the target's columns, at each position."""
    expected: Array
    changes: Array
    """For each word, whether the expected result is another than before."""


class Editor:
    """It edits only held-out prefixes on which the model and the source agree."""

    def __init__(
        self, model: Source, source: Source, targets: list[Target], split: PrefixSplit, rng: np.random.Generator
    ) -> None:
        assert isinstance(model, HasActivations)
        self._edited_results = model.edited_results
        self._model = model
        self._source = source
        self._targets = targets
        self._split = split
        self._rng = rng
        self._places, self._words, self._results = self._agreed_prefixes()

    def edits(self, target: Target, streams: Array) -> Iterator[Edit]:
        """One for each layer of `streams`, or none if too few overrides of this value change the source's answer."""
        cases = self._cases(target)
        if cases is None:
            return
        estimator = self._estimator(target)
        for layer, stream in enumerate(streams):
            yield self._edit(cases, layer, estimator @ stream[self._split.fitting])

    def _edit(self, cases: _Cases, layer: int, directions: Array) -> Edit:
        change = cases.moves @ directions
        agrees = self._edited_results(cases.words, layer, change) == cases.expected
        random = self._rng.standard_normal((len(cases.words), change.shape[1]))
        random /= np.linalg.norm(random, axis=1, keepdims=True)
        noise = np.repeat(random, np.diff(cases.words.starts), axis=0) * np.linalg.norm(change, axis=1, keepdims=True)
        by_chance = self._edited_results(cases.words, layer, noise) == cases.expected
        kept = agrees[~cases.changes]
        return Edit(
            follows=float(agrees[cases.changes].mean()),
            control=float(by_chance[cases.changes].mean()),
            keeps=float(kept.mean()) if len(kept) else None,
            cases=int(cases.changes.sum()),
        )

    def _estimator(self, target: Target) -> Array:
        """The matrix that turns the fitting streams into a direction for each column of the target.

        A direction is how far the stream moves with the value, by least squares, while the token, the position and the
        program's other Booleans stay fixed. The probe's own weights would not do: they are large wherever the stream
        hardly varies, and a step along them fools the probe while the model notices nothing.
        """
        split = self._split
        rows = split.rows[split.fitting]
        lengths = split.lengths[split.fitting]
        columns = target.columns(target.values[rows], lengths)
        columns -= columns.mean(axis=0)
        if target.node is not None:
            others = [t.values[rows] for t in self._targets if t.form is Form.BOOLEAN and t.node is not target.node]
            fixed = np.column_stack((split.tokens[split.fitting], lengths, 1 / (lengths + 1), *others))
            left_over = columns - fixed @ np.linalg.lstsq(fixed, columns)[0]
            if left_over.var() > _DEPENDENT * columns.var():
                columns = left_over
        return np.linalg.pinv(columns, rtol=_DEPENDENT)

    def _cases(self, target: Target) -> _Cases | None:
        words = self._words
        old = target.values[self._places]
        overrides = self._override(target, old) if len(words) else None
        if overrides is None:
            return None
        new = overrides.values
        starts = words.starts[:-1]
        in_range = np.logical_and.reduceat((new >= target.values.min()) & (new <= target.values.max()), starts)
        usable = in_range & np.logical_or.reduceat(new != old, starts) & _is_first_of_its_kind(words, new)
        changes = overrides.results != self._results
        if np.count_nonzero(usable & changes) < _FEWEST_CASES:
            return None
        chosen = np.zeros(len(words), bool)
        chosen[_balanced(np.flatnonzero(usable & changes), self._results, _CHANGING, self._rng)] = True
        chosen[_balanced(np.flatnonzero(usable & ~changes), self._results, _KEEPING, self._rng)] = True
        moves = target.columns(new, words.offsets) - target.columns(old, words.offsets)
        return _Cases(
            words=self._split.for_source(self._model, words.select(chosen)),
            moves=moves[np.repeat(chosen, np.diff(words.starts))],
            expected=overrides.results[chosen],
            changes=changes[chosen],
        )

    def _override(self, target: Target, old: Array) -> Overrides | None:
        source = self._source
        if isinstance(source, IsProgram):
            words = self._split.for_source(source, self._words)
            return override_in_program(source.program, target, words, old, self._rng)
        if isinstance(source, HasStates):  # it names its state and its result, and either decides the result
            return override_at_end(self._words, old, self._results, self._rng)
        return None

    def _agreed_prefixes(self) -> tuple[Array, Words, Array]:
        """Their flat positions among the split's words, themselves as words, and their results."""
        split = self._split
        all_words = split.words
        results = self._source.values_by_position(split.for_source(self._source, all_words))
        ends = _balanced(np.tile(split.rows[split.held_out], _REPEATS), results, _CANDIDATES, self._rng)
        distinct = np.unique(ends)
        words = Words.from_flat(all_words.ids[_prefix_places(all_words, distinct)])
        answers = self._model.final_values(split.for_source(self._model, words))
        agreed = ends[np.isin(ends, distinct[answers == results[distinct]])]
        places = _prefix_places(all_words, agreed)
        return places, Words.from_flat(all_words.ids[places]), results[agreed]


def _prefix_places(words: Words, ends: Array) -> Array:
    """The flat positions of the prefixes that end at `ends`, one after another, each from its BOS."""
    spans = [np.arange(end - words.offsets[end], end + 1) for end in ends]
    return np.concatenate(spans) if spans else np.zeros(0, np.intp)


def _is_first_of_its_kind(words: Words, values: Array) -> Array:
    """For each word, whether no earlier one has the same symbols and the same values."""
    parts = np.split(np.column_stack((words.ids, values)), words.starts[1:-1])
    firsts = {part.tobytes(): index for index, part in reversed(list(enumerate(parts)))}
    return np.isin(np.arange(len(words)), list(firsts.values()))


def _balanced(indices: Array, results: Array, count: int, rng: np.random.Generator) -> Array:
    """At most `count` of the indices, with each result as often as any other for as long as it has indices left."""
    shuffled = rng.permutation(indices)
    seen: dict[object, int] = {}
    ranks = []
    for result in results[shuffled].tolist():
        seen[result] = seen.get(result, 0) + 1
        ranks.append(seen[result])
    chosen: Array = shuffled[np.argsort(ranks, kind="stable")[:count]]
    return chosen
