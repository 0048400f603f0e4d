"""The text of Anthony Morphett's simulator: a line is a state, a symbol, a new symbol, a move and a new state.

A * is any state or symbol on the left of a rule, and on the right it is no change. The closest match wins, and a rule
that names the state is closer than one that names the symbol.
"""

import re
from typing import NamedTuple

from abacist.errors import shorten
from abacist.machines.formats.rule_table import ONE_TAPE, Line, RuleTable
from abacist.machines.formats.tursi import split
from abacist.machines.machine import LEFT, RIGHT, STAY, Action, Machine

_ANY = "*"
_MOVES = {"l": LEFT, "r": RIGHT, "*": STAY, "s": STAY, "n": STAY}
_RULE = re.compile(r"\S+\s+\S+\s+\S+\s+[lrsn*]\s+\S+(\s+!)?", re.IGNORECASE)
_NAME_OF_A_START = re.compile(r"[qs]?_?(0|start|init|initial|begin)", re.IGNORECASE)


class _Input(NamedTuple):
    tape: str
    head: int


def is_rule(line: str) -> bool:
    return bool(_RULE.fullmatch(line))


def rule_lines(text: str) -> list[Line]:
    """The lines that are not empty, without their comments."""
    lines = (Line(number, line.partition(";")[0].strip()) for number, line in enumerate(text.split("\n"), 1))
    return [line for line in lines if line.text and not _is_comment(line.text)]


def _is_comment(line: str) -> bool:
    """People write comments with # and // too, but the name of a state may start with either."""
    if not line.startswith(("#", "//")):
        return False
    return line.split()[0] in ("#", "//", "#!") or not is_rule(line)


def read(text: str, table: RuleTable) -> Machine:
    for line in rule_lines(text):
        _add_rule(line, table)
    tape, head = _initial_tape(text, table)
    declared_starts = _declared("start", text)
    if len(set(declared_starts)) > 1:
        table.fail(None, f"it names several start states: {shorten(', '.join(declared_starts))}.")
    start = declared_starts[0] if declared_starts else _start(table)
    states = _named_states(table)
    if declared_starts and start not in states and not any(state == _ANY for state, _ in table.rules):
        table.fail(None, f"no rule names the start state {shorten(start)!r}.")
    states = list(dict.fromkeys([start, *states]))
    _share_rules_for_any_state(table, states)
    table.halt_in({*_declared("end", text), *(state for state in states if state.lower().startswith("halt"))})
    return table.machine(start, "_", tape, head)


def _add_rule(line: Line, table: RuleTable) -> None:
    fields = line.text.split()
    if fields[5:] == ["!"]:  # a breakpoint
        fields.pop()
    if len(fields) != 5:
        table.fail(
            line.number,
            f"a rule has 5 fields (state, symbol, new symbol, l r or *, new state), and this has {len(fields)}. "
            + ONE_TAPE,
        )
    state, symbol, write, move, following = fields
    if move.lower() not in _MOVES:
        hint = f" {ONE_TAPE}" if len(move) > 1 else ""
        table.fail(line.number, f"the move is {shorten(move)!r}, and must be l, r or *.{hint}")
    action = Action(_unless_any(write), _MOVES[move.lower()], _unless_any(following))
    table.add(line.number, state, _unless_any(symbol), action)


def _unless_any(field: str) -> str | None:
    return None if field == _ANY else field


def _declared(name: str, text: str) -> list[str]:
    """The states on lines such as #! start q0. The simulator has no way to name them in a file, so we take Tursi's."""
    _, commands = split(re.sub(";.*", "", text))
    return [state for command in commands if command.name == name for state in command.arguments]


def _initial_tape(text: str, table: RuleTable) -> _Input:
    """A space is a blank, and the head starts on the symbol after the first *."""
    found = re.search(r"\$INITIAL_TAPE\b:?(.*)", text)
    if not found:
        return _Input("", 0)
    marked = re.sub(r"\s", "_", found[1].strip())
    tape = marked.replace("*", "")
    table.mention(text.count("\n", 0, found.start()) + 1, *tape)
    return _Input(tape, max(0, marked.find("*")))


def _named_states(table: RuleTable) -> list[str]:
    names = (name for (state, _), rule in table.rules.items() for name in (state, rule.action.state))
    return [name for name in dict.fromkeys(names) if name is not None and name != _ANY]


def _start(table: RuleTable) -> str:
    """State 0, as in the simulator. A file without one starts in its first state, unless another may be meant."""
    if "0" in _named_states(table):
        return "0"
    working = list(dict.fromkeys(state for state, _ in table.rules))
    first = "0" if working[0] == _ANY else working[0]
    if _NAME_OF_A_START.fullmatch(working[0]):
        return first
    reached = _reachable(table, first)
    for other in working[1:]:
        if other not in reached or _NAME_OF_A_START.fullmatch(other):
            table.fail(
                None,
                f"there is no state 0, and the machine may start in {shorten(first)} or in {shorten(other)}. "
                f"Say which with a line such as: #! start {shorten(other)}",
            )
    return first


def _reachable(table: RuleTable, start: str) -> set[str]:
    """The states to which some chain of rules leads."""
    successors: dict[str, set[str]] = {}
    for (state, _), rule in table.rules.items():
        successors.setdefault(state, set()).add(rule.action.state or state)
    reached = {start, _ANY}
    waiting = list(reached)
    while waiting:
        new = successors.get(waiting.pop(), set()) - reached
        reached |= new
        waiting += new
    return reached


def _share_rules_for_any_state(table: RuleTable, states: list[str]) -> None:
    """Give the rules of the state * to each state that has no closer one."""
    shared = {symbol: rule for (state, symbol), rule in table.rules.items() if state == _ANY}
    table.halt_in({_ANY})
    for state in states:
        if (state, None) in table.rules:
            continue
        for symbol, rule in shared.items():
            if (state, symbol) not in table.rules:
                table.add(rule.line, state, symbol, rule.action)
