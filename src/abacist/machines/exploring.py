"""What a machine's own rules show about it: that a run never halts, and which inputs lead to each halt."""

import heapq
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from abacist.machines.machine import BLANK, Machine
from abacist.words import Array

INPUTS_PER_OUTCOME = 4
"""How many inputs of one length `halting_inputs` gives for one final state."""


class _Step(NamedTuple):
    """A transition, with places for names."""

    write: int
    move: int
    state: int


def _steps_of(machine: Machine) -> list[list[_Step | None]]:
    """The step for each state and symbol, or None for a halt. Lists are quicker than arrays, one step at a time."""
    legend = machine.legend
    steps = map(_Step, legend.writes.tolist(), legend.moves.tolist(), machine.successors.tolist())
    by_token = [*steps, None]
    return [[by_token[token] for token in row] for row in machine.table.tolist()]


@dataclass(slots=True)
class _Configuration:
    state: int
    head: int
    cells: dict[int, int]
    first: int
    last: int
    """Every cell before `first` or after `last` is blank and has not been visited."""


def never_halts(machine: Machine, word: Array | Sequence[int], max_steps: int) -> bool:
    """Whether the first `max_steps` steps prove that the machine runs for ever on a word of places in its symbols.

    The proof is a configuration that recurs, in the same place or shifted towards the blanks at one end. As in Brent's
    search for a cycle, each configuration is compared with the one at the last power of two.
    """
    steps = _steps_of(machine)
    now = _Configuration(0, 0, dict(enumerate(map(int, word))), first=0, last=max(0, len(word) - 1))
    done = 0
    while done < max_steps:
        earlier = replace(now, cells=dict(now.cells))
        low = high = now.head
        stretch = min(done + 1, max_steps - done)
        for _ in range(stretch):
            step = steps[now.state][now.cells.get(now.head, BLANK)]
            if step is None:
                return False
            now.cells[now.head] = step.write
            now.head += step.move
            now.state = step.state
            if now.head < low:
                low = now.head
                now.first = min(now.first, low)
            elif now.head > high:
                high = now.head
                now.last = max(now.last, high)
            if now.state == earlier.state and _recurs(earlier, now, low, high):
                return True
        done += stretch
    return False


def _recurs(earlier: _Configuration, now: _Configuration, low: int, high: int) -> bool:
    """Whether the steps between two configurations in one state, which kept to cells `low` to `high`, repeat for ever.

    Say that the head has gone right. Those steps read nothing left of `low`. So if the whole tape from `low` on has
    been shifted with the head, they happen again, and shift it again (Lin and Radó's partial recurrence).
    """
    shift = now.head - earlier.head
    if shift == 0:
        cells = range(low, high + 1)
    elif shift > 0 and now.last == earlier.last + shift:
        cells = range(earlier.last, low - 1, -1)
    elif shift < 0 and now.first == earlier.first + shift:
        cells = range(earlier.first, high + 1)
    else:
        return False
    return all(earlier.cells.get(cell, BLANK) == now.cells.get(cell + shift, BLANK) for cell in cells)


def halting_inputs(machine: Machine, symbols: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Inputs on which the machine halts, shortest first, with a few of each length for each final state.

    This is symbolic execution: the machine runs on an input whose cells are chosen only when a rule tells symbols
    apart. The inputs and `symbols` are places in the legend's symbols. All runs together take about `budget` steps.
    """
    search = _Search(_steps_of(machine), tuple(map(int, symbols)), budget)
    yield from map(list, sorted(search.inputs(), key=lambda word: (len(word), word)))


@dataclass(slots=True)
class _Run:
    """A run on all the inputs that the machine has not yet told apart."""

    state: int = 0
    head: int = 0
    candidates: list[tuple[int, ...]] = field(default_factory=list)
    """The symbols that each cell of the input may have held, as far as the head has come."""
    ended: bool = False
    """Whether the input is known to have no more cells."""
    written: dict[int, int] = field(default_factory=dict)
    """The cells that have been changed."""
    pauses: int = 0
    """How often the run has been set aside since its last choice, for taking long."""

    def fork(self) -> "_Run":
        return _Run(self.state, self.head, list(self.candidates), self.ended, dict(self.written))

    def take(self, step: _Step, read: int) -> None:
        if step.write != read:
            self.written[self.head] = step.write
        self.head += step.move
        self.state = step.state


class _Search:
    """Best-first search over runs. Short inputs come first, and so do runs that are somewhere new."""

    def __init__(self, steps: list[list[_Step | None]], symbols: tuple[int, ...], budget: int) -> None:
        self.steps = steps
        self.symbols = symbols
        self.budget = budget
        self.queue: list[tuple[int, int, _Run]] = []
        self.arrivals = itertools.count()
        self.visits: Counter[tuple[int, int, int, bool]] = Counter()
        self.known_classes: dict[tuple[int, tuple[int, ...]], list[tuple[int, ...]]] = {}

    def inputs(self) -> set[tuple[int, ...]]:
        by_outcome: defaultdict[tuple[int, int], set[tuple[int, ...]]] = defaultdict(set)
        self.enqueue(_Run())
        while self.queue and self.budget > 0:
            *_, run = heapq.heappop(self.queue)
            if self.advance(run):
                words = by_outcome[run.state, len(run.candidates)]
                for end in (0, -1):
                    if len(words) < INPUTS_PER_OUTCOME:
                        words.add(tuple(symbols[end] for symbols in run.candidates))
        return set().union(*by_outcome.values())

    def enqueue(self, run: _Run) -> None:
        """A run waits behind those that were in the same place before it, or the choices would multiply."""
        length = len(run.candidates)
        place = (run.state, run.head, length, run.ended)
        priority = length + self.visits[place] ** 2 + run.pauses**2
        self.visits[place] += 1
        heapq.heappush(self.queue, (priority, next(self.arrivals), run))
        self.budget -= 1 + (length + len(run.written)) // 16  # copying cells is work too

    def advance(self, run: _Run) -> bool:
        """Whether the run halts before its next choice or pause. If not, what becomes of it is in the queue."""
        for _ in range(min(self.budget, (len(run.candidates) + 8) * 2**run.pauses)):
            self.budget -= 1
            if run.head in run.written:
                symbol = run.written[run.head]
            elif 0 <= run.head < len(run.candidates):
                classes = self.classes(run.state, run.candidates[run.head])
                if len(classes) > 1:
                    self.choose_symbols(run, classes)
                    return False
                symbol = classes[0][0]
            elif run.head < 0 or run.ended:
                symbol = BLANK
            else:
                self.choose_length(run)
                return False
            step = self.steps[run.state][symbol]
            if step is None:
                return True
            run.take(step, symbol)
        run.pauses += 1
        self.enqueue(run)
        return False

    def classes(self, state: int, symbols: tuple[int, ...]) -> list[tuple[int, ...]]:
        """The symbols in groups that this state treats alike. Leaving each symbol as it is counts as alike."""
        if (state, symbols) not in self.known_classes:
            groups: defaultdict[_Step | None, list[int]] = defaultdict(list)
            for symbol in symbols:
                step = self.steps[state][symbol]
                if step is not None and step.write == symbol:
                    step = step._replace(write=-1)
                groups[step].append(symbol)
            self.known_classes[state, symbols] = [tuple(group) for group in groups.values()]
        return self.known_classes[state, symbols]

    def choose_symbols(self, run: _Run, classes: list[tuple[int, ...]]) -> None:
        for symbols in classes:
            branch = run.fork()
            branch.candidates[run.head] = symbols
            self.enqueue_past_choice(branch)

    def choose_length(self, run: _Run) -> None:
        """The head is on a new cell: either the input ended before it, or it holds any symbol."""
        for symbols in self.classes(run.state, self.symbols):
            branch = run.fork()
            branch.candidates.append(symbols)
            self.enqueue_past_choice(branch)
        run.ended = True
        run.pauses = 0
        self.enqueue(run)

    def enqueue_past_choice(self, run: _Run) -> None:
        """Take the step that was just chosen, so that the run is ranked by where the choice leads."""
        symbol = run.candidates[run.head][0]
        if step := self.steps[run.state][symbol]:
            run.take(step, symbol)
        self.enqueue(run)
