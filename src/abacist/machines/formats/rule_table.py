"""What the readers share: a table that collects rules, checks them, and becomes a machine."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple, NoReturn

from abacist.errors import AbacistError, shorten
from abacist.machines.machine import RIGHT, Action, Legend, Machine, Transition
from abacist.machines.verdicts import verdicts_by_name

MAX_RULES = 100_000
MARKER = "\N{BLACK RIGHT-POINTING SMALL TRIANGLE}"
ONE_TAPE = "Only one tape is supported."


class Line(NamedTuple):
    number: int
    text: str


class Rule(NamedTuple):
    action: Action
    line: int | None
    excepted: str | None = None
    """A symbol that a wildcard does not cover."""


class RuleTable:
    """A rule's symbol is None for a wildcard, which covers the symbols that have no rule of their own in that state.

    A line is None in a format that has no lines to speak of.
    """

    def __init__(self, origin: str) -> None:
        self.origin = origin
        self.rules: dict[tuple[str, str | None], Rule] = {}
        self.symbols: set[str] = set()

    def fail(self, line: int | None, cause: str) -> NoReturn:
        place = self.origin if line is None else f"{self.origin}:{line}"
        raise AbacistError(f"{place}: {cause}")

    def mention(self, line: int | None, *symbols: str | None) -> None:
        """Add symbols to the tape's alphabet."""
        for symbol in symbols:
            if symbol is None or symbol in self.symbols:
                continue
            if len(symbol) != 1:
                self.fail(line, f"{shorten(symbol)!r} cannot be a symbol, which is one character. {ONE_TAPE}")
            if symbol == '"' or (symbol.isspace() and symbol != " "):
                self.fail(line, f"{symbol!r} cannot be a symbol, because a word cannot hold it. Use another character.")
            self.symbols.add(symbol)

    def add(
        self, line: int | None, state: str, symbol: str | None, action: Action, excepted: str | None = None
    ) -> None:
        self.mention(line, symbol, action.write)
        earlier = self.rules.setdefault((state, symbol), Rule(action, line, excepted))
        if earlier.action.on(state, symbol or "") != action.on(state, symbol or ""):
            case = "any symbol" if symbol is None else repr(symbol)
            where = "" if earlier.line is None else f" on line {earlier.line}"
            self.fail(
                line,
                f"state {shorten(state)} has another rule for {case}{where}, so the machine is not deterministic. "
                "Nondeterministic machines are not supported.",
            )
        self._check_size(len(self.rules))

    def _check_size(self, rules: int) -> None:
        if rules > MAX_RULES:
            self.fail(None, f"the machine has more than {MAX_RULES:,} rules, which is the limit.")

    def halt_in(self, states: Collection[str]) -> None:
        """Make the machine halt as soon as it enters one of these states."""
        self.rules = {(state, symbol): rule for (state, symbol), rule in self.rules.items() if state not in states}

    def machine(
        self, start: str, blank: str, tape: Sequence[str] = (), head: int = 0, accepting: Collection[str] = ()
    ) -> Machine:
        """`tape` is the file's own input, and `head` the cell of it to start on.

        If the file declares `accepting` states, every other halt is false. If not, the states' names decide.
        """
        symbols = [blank, *sorted({*self.symbols, *tape} - {blank})]
        names = self._typed_names(symbols)
        transitions = {
            (state, names[symbol]): transition._replace(write=names[transition.write])
            for (state, symbol), transition in self._transitions(symbols).items()
        }
        wildcards = {
            state: action._replace(write=None if action.write is None else names[action.write])
            for (state, symbol), (action, *_) in self.rules.items()
            if symbol is None
        }
        legend = Legend(list(names.values()), start, [], [names[symbol] for symbol in tape], blank == " ")
        if head:
            if MARKER in symbols:
                self.fail(None, f"the head cannot start inside the input of a machine that uses the symbol {MARKER}.")
            transitions |= _walk_to(head, legend)
            legend = replace(legend, symbols=[*legend.symbols, MARKER], tape=[MARKER, *legend.tape], marker=MARKER)
        machine = _assemble(legend, transitions, wildcards)
        if accepting:
            return machine.with_verdicts(state for state in machine.states if state in accepting)
        return machine.with_verdicts(*verdicts_by_name(machine.legend.halting))

    def _transitions(self, symbols: list[str]) -> dict[tuple[str, str], Transition]:
        """The rules with each wildcard written out."""
        transitions = {}
        for (state, symbol), rule in self.rules.items():
            if symbol is None:
                covered = [other for other in symbols if (state, other) not in self.rules and other != rule.excepted]
            else:
                covered = [symbol]
            for read in covered:
                transitions[state, read] = rule.action.on(state, read)
            self._check_size(len(transitions))
        return transitions

    def _typed_names(self, symbols: list[str]) -> dict[str, str]:
        """A word cannot hold a space, so a space on the tape is typed as _ or, if that is taken, as an open box."""
        names = {symbol: symbol for symbol in symbols}
        if " " in names:
            free = [name for name in "_\N{OPEN BOX}" if name not in names]
            if not free:
                self.fail(None, "a space is typed as _ or \N{OPEN BOX}, and this machine uses all three as symbols.")
            names[" "] = free[0]
        return names


def _walk_to(head: int, legend: Legend) -> dict[tuple[str, str], Transition]:
    """Rules that erase a marker before the file's own input, walk to a cell of that input, and start afresh there.

    A compiled model always starts on the first cell, so the walk must be part of the machine. Other words have no
    marker, and run as they would without these rules. The new states' names hold spaces, so that no file has them.
    """
    blank = legend.symbols[0]
    states = [*(f"seek {left} more" for left in range(head, 0, -1)), legend.start]
    walk = {(legend.start, MARKER): Transition(blank, RIGHT, states[0])}
    for cell in range(head):
        symbol = legend.tape[cell] if cell < len(legend.tape) else blank
        walk[states[cell], symbol] = Transition(symbol, RIGHT, states[cell + 1])
    return walk


def _assemble(legend: Legend, transitions: dict[tuple[str, str], Transition], wildcards: dict[str, Action]) -> Machine:
    """Number the transitions, and list the halting states."""
    tokens: dict[Transition, int] = {}
    rules = {case: tokens.setdefault(transition, len(tokens)) for case, transition in transitions.items()}
    working = {state for state, _ in rules}
    entered = [legend.start, *(token.state for token in tokens), *(action.state for action in wildcards.values())]
    halting = [state for state in dict.fromkeys(entered) if state is not None and state not in working]
    return Machine(replace(legend, transitions=list(tokens), halting=halting), rules, wildcards)
