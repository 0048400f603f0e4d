"""The product of a specification and the promises, as an automaton that is built as far as it is walked."""

from collections.abc import Hashable, Sequence

import numpy as np

from abacist.sources import Domain, Source
from abacist.verification.floats.trackers import Tracker, tracker_of
from abacist.words import BOS, Array, Words

_UNKNOWN = -1


class StateTable:
    """States are numbered from 0, the start. Each public array has an entry for each state."""

    def __init__(self, specification: Source | None, domain: Domain) -> None:
        self.symbols = domain.alphabet.symbols
        self._specification = tracker_of(specification)
        trackers = list(map(tracker_of, domain.promises))
        self._promises = [tracker for tracker in trackers if tracker]
        self.has_results = self._specification is not None
        self.has_all_promises = all(trackers)
        self._trackers: list[Tracker] = self._promises.copy()
        if self._specification:
            self._trackers.append(self._specification)

        self.results = np.empty(1, object)
        """The specification's result, if it can be tracked."""
        self.meant = np.empty(1, bool)
        """Whether the promises that can be tracked hold."""
        self.hopeless = np.empty(1, bool)
        """Whether one of them is known to be broken for good."""
        self.rejected = np.empty(1, bool)
        """Whether the specification is known to be false for good."""
        self.regions = np.empty(1, np.intp)
        self._moves = np.empty((1, len(self.symbols) + 1), np.intp)
        self._states: list[Sequence[Hashable]] = []
        self._numbers: dict[Sequence[Hashable], int] = {}
        self._region_numbers: dict[Hashable, int] = {}
        self._number(tuple(tracker.start for tracker in self._trackers))

    def __len__(self) -> int:
        return len(self._states)

    def step(self, states: Array, ids: Array) -> Array:
        """The state after each symbol. The two arrays are broadcast, and BOS leaves a state as it is."""
        targets: Array = self._moves[states, ids]
        if targets.min(initial=0) != _UNKNOWN:
            return targets
        states, ids = np.broadcast_arrays(states, ids)
        unknown = targets == _UNKNOWN
        for state, symbol in dict.fromkeys(zip(states[unknown].tolist(), ids[unknown].tolist(), strict=True)):
            parts = zip(self._trackers, self._states[state], strict=True)
            target = self._number(tuple(tracker.step(part, self.symbols[symbol - 1]) for tracker, part in parts))
            self._moves[state, symbol] = target
        return self.step(states, ids)

    def successors(self, states: Array) -> Array:
        """A row for each state, with a column for each symbol."""
        return self.step(states[:, None], np.arange(1, len(self.symbols) + 1))

    def can_go_on(self, states: Array) -> Array:
        """False where no word from here on is meant. It looks one symbol further than `hopeless`."""
        alive: Array = self.meant[states]
        doubtful = ~alive & ~self.hopeless[states]
        if doubtful.any():
            following = self.successors(states[doubtful])
            alive[doubtful] = ~self.hopeless[following].all(axis=1)
        return alive

    def mended(self, rows: Array, stays_open: Array, rng: np.random.Generator) -> Words:
        """Rows that end in zeros, as words. A symbol that breaks a promise for good gives way to another, if any can.

        In the rows that `stays_open` marks, so does a symbol after which the specification rejects for good.
        """
        rows = rows.copy()
        states = np.zeros(len(rows), np.intp)
        for place, column in enumerate(rows.T):
            targets = self.step(states, column)
            closes = stays_open & self.rejected[targets] & ~self.rejected[states]
            broken = np.flatnonzero(~self.can_go_on(targets) | closes)
            if len(broken):
                previous = rows[broken, place - 1] if place else column[broken]
                column[broken] = self._replacements(states[broken], previous, stays_open[broken], rng)
                rows[column == BOS, place:] = BOS
                targets = self.step(states, column)
            states = targets
        return Words.from_padded(rows)

    def _replacements(self, states: Array, previous: Array, stays_open: Array, rng: np.random.Generator) -> Array:
        """The previous symbol is preferred, so that words of few runs keep few. BOS stands where none is legal."""
        targets = self.successors(states)
        liking = rng.random(targets.shape)
        liking[np.arange(len(states)), previous.astype(np.intp) - 1] = 1
        liking[stays_open[:, None] & ~self.rejected[targets]] += 2
        legal = self.can_go_on(targets)
        return np.where(legal.any(axis=1), np.where(legal, liking, -1).argmax(axis=1) + 1, BOS)

    def _number(self, state: Sequence[Hashable]) -> int:
        if state in self._numbers:
            return self._numbers[state]
        number = self._numbers[state] = len(self._states)
        self._states.append(state)
        if number == len(self.meant):
            self._double()
        summaries = [tracker.summary(part) for tracker, part in zip(self._trackers, state, strict=True)]
        promised = summaries[: len(self._promises)]
        region = tuple(summary.region for summary in summaries)
        self.results[number] = summaries[-1].result if self._specification else None
        self.meant[number] = all(summary.result for summary in promised)
        self.hopeless[number] = any(summary.hopeless for summary in promised)
        self.rejected[number] = self.has_results and summaries[-1].hopeless
        self.regions[number] = self._region_numbers.setdefault(region, len(self._region_numbers))
        self._moves[number] = _UNKNOWN
        self._moves[number, BOS] = number
        return number

    def _double(self) -> None:
        self.results = _doubled(self.results)
        self.meant = _doubled(self.meant)
        self.hopeless = _doubled(self.hopeless)
        self.rejected = _doubled(self.rejected)
        self.regions = _doubled(self.regions)
        self._moves = _doubled(self._moves)


def _doubled(array: Array) -> Array:
    return np.concatenate((array, array))
