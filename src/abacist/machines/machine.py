"""Turing machines with one tape, and their direct simulation."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from abacist.host import compiled
from abacist.words import Array

_FIRST, _CHUNK = 20_000, 1 << 20
"""Steps before the compiled loop is worth loading, and between two returns from it."""


class Transition(NamedTuple):
    write: str
    move: int
    """-1, 0 or 1"""
    state: str

    def __str__(self) -> str:
        return f"{self.write} {'LSR'[self.move + 1]} {self.state}"


@dataclass(frozen=True)
class Legend:
    """What is needed to read a run off its tokens. Token i is transition i, and the next token means halted."""

    symbols: list[str]
    """The blank comes first."""
    start: str
    transitions: list[Transition]
    tape: list[str]
    """The input when none is given."""
    blank_is_space: bool = False

    @property
    def halt(self) -> int:
        return len(self.transitions)

    @cached_property
    def writes(self) -> Array:
        return np.array([self.symbols.index(t.write) for t in self.transitions], np.min_scalar_type(len(self.symbols)))

    @cached_property
    def moves(self) -> Array:
        return np.array([transition.move for transition in self.transitions], np.int8)


@dataclass(frozen=True)
class Machine:
    """It halts where it has no rule."""

    legend: Legend
    rules: Mapping[tuple[str, str], int]
    """From a state and a symbol to a place in the legend's transitions."""

    @cached_property
    def states(self) -> list[str]:
        entered = (transition.state for transition in self.legend.transitions)
        return list(dict.fromkeys([self.legend.start, *(state for state, _ in self.rules), *entered]))

    def tokens(self, word: Array, limit: int) -> Iterator[Array]:
        """The first `limit` tokens in chunks, from a word of places in `symbols`."""
        legend, (table, successors) = self.legend, self._tables
        tape, registers, done = word.astype(legend.writes.dtype), np.zeros(2, np.int64), 0  # the head and the state
        while done < limit:
            chunk = np.empty(min(limit - done, _CHUNK if done else _FIRST), np.min_scalar_type(legend.halt))
            if not len(chunk) <= registers[0] < len(tape) - len(chunk):
                margin = len(chunk) + len(tape) // 2 + 1
                tape, registers[0] = np.pad(tape, margin), registers[0] + margin
            made = (compiled(_steps) if done else _steps)(
                table, legend.writes, legend.moves, successors, tape, registers, chunk
            )
            yield chunk[:made]
            done = limit if chunk[made - 1] == legend.halt else done + made

    @cached_property
    def _tables(self) -> tuple[Array, Array]:
        states, symbols = ({name: i for i, name in enumerate(names)} for names in (self.states, self.legend.symbols))
        table = np.full((len(states), len(symbols)), self.legend.halt)
        for (state, symbol), token in self.rules.items():
            table[states[state], symbols[symbol]] = token
        return table, np.array([states[transition.state] for transition in self.legend.transitions], np.int64)


def _steps(
    table: Array, writes: Array, moves: Array, successors: Array, tape: Array, registers: Array, out: Array
) -> int:
    head, state = registers[0], registers[1]
    for step in range(len(out)):
        token = table[state, tape[head]]
        out[step] = token
        if token == len(writes):
            return step + 1
        tape[head] = writes[token]
        head, state = head + moves[token], successors[token]
    registers[0], registers[1] = head, state
    return len(out)


class Tape:
    """A tape that follows a run's tokens."""

    def __init__(self, legend: Legend, word: Array) -> None:
        self.legend, self.cells = legend, np.append(word, 0).astype(legend.writes.dtype)
        self.origin = self.head = self.steps = self.leftmost = self.rightmost = 0
        self.state, self.halted = legend.start, False

    def play(self, tokens: Array) -> None:
        if len(tokens) and tokens[-1] == self.legend.halt:
            tokens, self.halted = tokens[:-1], True
        if not len(tokens):
            return
        moves = self.legend.moves.take(tokens)
        heads = moves.cumsum(dtype=np.int64) + self.head
        self.leftmost, self.rightmost = min(self.leftmost, int(heads.min())), max(self.rightmost, int(heads.max()))
        if not -self.origin <= self.leftmost <= self.rightmost < len(self.cells) - self.origin:
            margin = len(tokens) + len(self.cells) // 2
            self.cells, self.origin = np.pad(self.cells, margin), self.origin + margin
        self.cells.put(heads + self.origin - moves, self.legend.writes.take(tokens))  # in order, so the last write wins
        self.head, self.steps, self.state = (
            int(heads[-1]),
            self.steps + len(tokens),
            self.legend.transitions[tokens[-1]].state,
        )

    def __str__(self) -> str:
        """Without the blanks at either end."""
        names, written = np.array(self.legend.symbols, object), np.flatnonzero(self.cells)
        gap = " " * any(len(name) > 1 for name in names)
        if self.legend.blank_is_space and not gap:
            names[0] = " "
        return gap.join(names[self.cells[written[0] : written[-1] + 1]]) if len(written) else ""
