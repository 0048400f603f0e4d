"""Turing machines with one tape, and their direct simulation.

A run is a stream of tokens, one for each step, so that a machine and a model of it can be followed by the same code.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from abacist.errors import AbacistError, shorten
from abacist.host import compiled
from abacist.words import Array, check_symbol

LEFT, STAY, RIGHT = -1, 0, 1
BLANK = 0
"""The place of the blank among a machine's symbols."""

_INTERPRETED_STEPS = 20_000
"""How long a run must last before the compiled loop is worth loading."""
_STEPS_PER_CHUNK = 1 << 20


class Transition(NamedTuple):
    write: str
    move: int
    """LEFT, STAY or RIGHT"""
    state: str

    def __str__(self) -> str:
        return f"{self.write} {'LSR'[self.move + 1]} {self.state}"


class Action(NamedTuple):
    """The right side of a rule that may cover several symbols or states. None leaves the symbol or state as it is."""

    write: str | None
    move: int
    state: str | None

    def on(self, state: str, symbol: str) -> Transition:
        write = symbol if self.write is None else self.write
        following = state if self.state is None else self.state
        return Transition(write, self.move, following)


@dataclass(frozen=True)
class Legend:
    """What is needed to read a run off its tokens. Token i is transition i, and the next token means halted.

    A compiled model saves this as JSON, so every field after the first four has a default.
    """

    symbols: list[str]
    """The blank comes first."""
    start: str
    transitions: list[Transition]
    tape: list[str]
    """The input when none is given."""
    blank_is_space: bool = False
    accepting: list[str] = field(default_factory=list)
    """The states in which halting means true."""
    rejecting: list[str] = field(default_factory=list)
    """The states in which halting means false."""
    halting: list[str] = field(default_factory=list)
    """The states that can be entered and have no rules. A machine can also halt in others, for want of a rule."""
    marker: str | None = None
    """A symbol that only `tape` starts with, and that sends the head to a later cell. It is no symbol of inputs."""

    def verdict(self, state: str) -> bool | None:
        """What it means to halt in this state. None is neither true nor false."""
        if state in self.accepting:
            return True
        if state in self.rejecting:
            return False
        return None

    @property
    def halt(self) -> int:
        """The token that ends a run."""
        return len(self.transitions)

    @cached_property
    def writes(self) -> Array:
        """For each transition, the place in `symbols` of what it writes."""
        places = {symbol: place for place, symbol in enumerate(self.symbols)}
        written = [places[transition.write] for transition in self.transitions]
        return np.array(written, np.min_scalar_type(len(self.symbols)))

    @cached_property
    def moves(self) -> Array:
        return np.array([transition.move for transition in self.transitions], np.int8)


@dataclass(frozen=True)
class Machine:
    """A deterministic machine on a tape without ends. It halts where it has no rule."""

    legend: Legend
    rules: Mapping[tuple[str, str], int]
    """From a state and a symbol to a place in the legend's transitions."""
    wildcards: Mapping[str, Action] = field(default_factory=dict)
    """What a state does on a symbol that the machine does not mention. For the legend's symbols, it is in `rules`."""

    @cached_property
    def states(self) -> list[str]:
        """The start state comes first."""
        working = (state for state, _ in self.rules)
        entered = (transition.state for transition in self.legend.transitions)
        return list(dict.fromkeys([self.legend.start, *working, *entered, *self.legend.halting]))

    @property
    def has_wildcards(self) -> bool:
        return bool(self.wildcards)

    def with_symbols(self, symbols: Iterable[str]) -> "Machine":
        """The same machine with more tape symbols, to which only its wildcard rules apply.

        The symbols after the blank stay sorted, so their places may change.
        """
        added = sorted(set(symbols) - set(self.legend.symbols))
        if not added:
            return self
        rules = dict(self.rules)
        tokens = {transition: token for token, transition in enumerate(self.legend.transitions)}
        for symbol in added:
            check_symbol(symbol)
            for state, action in self.wildcards.items():
                rules[state, symbol] = tokens.setdefault(action.on(state, symbol), len(tokens))
        blank, *others = self.legend.symbols
        legend = replace(self.legend, symbols=[blank, *sorted(others + added)], transitions=list(tokens))
        return Machine(legend, rules, self.wildcards)

    def with_verdicts(self, accepting: Iterable[str], rejecting: Iterable[str] | None = None) -> "Machine":
        """The same machine, true where it halts in an accepting state and false where it halts in a rejecting one.

        Without `rejecting`, every other halt is false.
        """
        accepting = self._known(accepting)
        if rejecting is None:
            named = set(accepting)
            rejecting = [state for state in self.states if state not in named]
        else:
            rejecting = self._known(rejecting)
        if both := set(accepting) & set(rejecting):
            raise AbacistError(f"the state {shorten(min(both))!r} cannot both accept and reject.")
        return replace(self, legend=replace(self.legend, accepting=accepting, rejecting=rejecting))

    def _known(self, states: Iterable[str]) -> list[str]:
        names = [states] if isinstance(states, str) else list(dict.fromkeys(states))
        for name in names:
            if name not in self._state_places:
                listed = ", ".join(dict.fromkeys([*self.legend.halting, *self.states]))
                raise AbacistError(f"the machine has no state {shorten(str(name))!r}. It has {shorten(listed, 200)}.")
        return names

    def tokens(self, word: Array, limit: int) -> Iterator[Array]:
        """The first `limit` tokens in chunks, from a word of places in the legend's symbols."""
        legend = self.legend
        tape = word.astype(legend.writes.dtype)
        head = state = done = 0
        while done < limit:
            run, size = (compiled(_run), _STEPS_PER_CHUNK) if done else (_run, _INTERPRETED_STEPS)
            chunk = np.empty(min(limit - done, size), np.min_scalar_type(legend.halt))
            if not len(chunk) <= head < len(tape) - len(chunk):  # the head could run off an end within this chunk
                margin = len(chunk) + len(tape) // 2 + 1
                tape = np.pad(tape, margin)
                head += margin
            made, head, state = run(self.table, legend.writes, legend.moves, self.successors, tape, head, state, chunk)
            yield chunk[:made]
            if chunk[made - 1] == legend.halt:
                return
            done += made

    @cached_property
    def table(self) -> Array:
        """The token for each state and symbol, by their places."""
        symbols = {symbol: place for place, symbol in enumerate(self.legend.symbols)}
        table = np.full((len(self.states), len(symbols)), self.legend.halt)
        for (state, symbol), token in self.rules.items():
            table[self._state_places[state], symbols[symbol]] = token
        return table

    @cached_property
    def successors(self) -> Array:
        """For each transition, the place in `states` of the state that it enters."""
        return np.array([self._state_places[transition.state] for transition in self.legend.transitions], np.int64)

    @cached_property
    def _state_places(self) -> dict[str, int]:
        return {state: place for place, state in enumerate(self.states)}


def _run(
    table: Array, writes: Array, moves: Array, successors: Array, tape: Array, head: int, state: int, tokens: Array
) -> tuple[int, int, int]:
    """Fill `tokens`, or stop at the halt. Gives how many tokens were made, the head and the state."""
    position = np.int64(head)  # a plain int would take on the narrow type of the moves
    for step in range(len(tokens)):
        token = table[state, tape[position]]
        tokens[step] = token
        if token == len(writes):
            return step + 1, int(position), state
        tape[position] = writes[token]
        position += moves[token]
        state = successors[token]
    return len(tokens), int(position), state


class Tape:
    """A tape that follows a run's tokens. Cells are numbered from the first cell of the input."""

    def __init__(self, legend: Legend, word: Array) -> None:
        self.legend = legend
        self.cells = np.append(word, BLANK).astype(legend.writes.dtype)
        self.origin = 0
        """Where cell 0 is in `cells`."""
        self.head = self.leftmost = self.rightmost = 0
        self.steps = 0
        self.state = legend.start
        self.halted = False

    def play(self, tokens: Array) -> None:
        """Take the steps that these tokens stand for."""
        if len(tokens) and tokens[-1] == self.legend.halt:
            tokens = tokens[:-1]
            self.halted = True
        if not len(tokens):
            return
        moves = self.legend.moves.take(tokens)
        heads = moves.cumsum(dtype=np.int64) + self.head
        self.leftmost = min(self.leftmost, int(heads.min()))
        self.rightmost = max(self.rightmost, int(heads.max()))
        if self.origin + self.leftmost < 0 or self.origin + self.rightmost >= len(self.cells):
            margin = len(tokens) + len(self.cells) // 2
            self.cells = np.pad(self.cells, margin)
            self.origin += margin
        self.cells.put(heads + self.origin - moves, self.legend.writes.take(tokens))  # in order, so the last write wins
        self.head = int(heads[-1])
        self.steps += len(tokens)
        self.state = self.legend.transitions[tokens[-1]].state

    def __str__(self) -> str:
        """Without the blanks at either end, and with spaces between the symbols if any is longer than a character."""
        written = np.flatnonzero(self.cells)
        if not len(written):
            return ""
        names = np.array(self.legend.symbols, object)
        gap = " " if any(len(name) > 1 for name in names) else ""
        if self.legend.blank_is_space and not gap:
            names[BLANK] = " "
        return gap.join(names[self.cells[written[0] : written[-1] + 1]])
