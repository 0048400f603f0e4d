"""The .tm files of Tursi: rules of five fields, # for comments, and commands such as #! start q0.

Unlike in Morphett's text, * and _ are plain symbols, and a state halts only if it is an end state or has no rule.
"""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from abacist.errors import shorten
from abacist.machines.formats.rule_table import MAX_RULES, ONE_TAPE, Line, RuleTable
from abacist.machines.machine import LEFT, RIGHT, STAY, Action, Machine

_MOVES = {
    **dict.fromkeys(["l", "<", "-1"], LEFT),
    **dict.fromkeys(["n", "s", "=", "0"], STAY),
    **dict.fromkeys(["r", ">", "1", "+1"], RIGHT),
}
_COMMANDS = ("start", "end", "fill", "write", "wildcard", "break")
_DEFAULT_BLANK = "*"


class Command(NamedTuple):
    line: int
    name: str
    arguments: list[str]


@dataclass
class _Settings:
    """What the commands say."""

    start: str | None = None
    blank: str | None = None
    wildcard: str | None = None
    ends: set[str] = field(default_factory=set)
    cells: dict[int, str] = field(default_factory=dict)
    """The input. The head starts on cell 0."""


def recognises(text: str) -> bool:
    """Whether the text has rules and commands. Morphett's text with #! start or #! end added to it does not count."""
    if "#!" not in text:
        return False
    rules, commands = split(text)
    names = {command.name for command in commands}
    rows = [line.text.split() for line in rules if len(line.text.split()) == 5]
    if not any(row[3].lower() in _MOVES or row[3].lstrip("-").isdigit() for row in rows):
        return False
    if names & {"fill", "write", "wildcard"}:
        return True
    is_morphett = any("_" in row[1:3] or "*" in row[3:] for row in rows) or "$INITIAL_TAPE" in text
    return bool(names & set(_COMMANDS)) and not is_morphett


def read(text: str, table: RuleTable) -> Machine:
    rules, commands = split(text)
    settings = _Settings()
    for command in commands:
        _obey(command, settings, table)
    for line in rules:
        _add_rule(line, settings.wildcard, table)
    if settings.start is None:
        table.fail(None, f"it names no start state. Add a line such as: #! start {shorten(rules[0].text.split()[0])}")
    if settings.start not in settings.ends | {state for state, _ in table.rules}:
        table.fail(None, f"the start state {shorten(settings.start)!r} has no rules.")
    table.halt_in(settings.ends)
    blank = settings.blank or _DEFAULT_BLANK
    first = min([0, *settings.cells])
    last = max(settings.cells, default=-1)
    tape = [settings.cells.get(cell, blank) for cell in range(first, last + 1)]
    return table.machine(settings.start, blank, tape, head=-first)


def split(text: str) -> tuple[list[Line], list[Command]]:
    """The rules and the commands. On a line, ## is the symbol #, each #! starts a command, and # starts a comment."""
    rules = []
    commands = []
    for number, line in enumerate(text.split("\n"), 1):
        escaped = line.replace("##", "\n")  # no line holds a newline
        uncommented = re.split(r"#(?!!)", escaped)[0]
        rule, *calls = (part.replace("\n", "#").strip() for part in uncommented.split("#!"))
        if rule:
            rules.append(Line(number, rule))
        for call in filter(None, calls):
            name, *arguments = call.split()
            commands.append(Command(number, name, arguments))
    return rules, commands


def _obey(command: Command, settings: _Settings, table: RuleTable) -> None:
    match command.name:
        case "start":
            settings.start = _only_value(command, settings.start, table)
        case "wildcard":
            settings.wildcard = _only_value(command, settings.wildcard, table)
            if len(settings.wildcard) > 1:
                table.fail(command.line, "the wildcard is one character.")
        case "fill":
            pattern = _only_value(command, settings.blank, table)
            if len(set(pattern)) > 1:
                table.fail(
                    command.line, "a tape filled with a pattern is not supported. Fill it with one blank symbol."
                )
            settings.blank = pattern[0]
            table.mention(command.line, settings.blank)
        case "end":
            settings.ends.update(command.arguments)
        case "write":
            _write(command, settings.cells, table)
        case "break":
            pass  # it only pauses Tursi's animation
        case _:
            table.fail(command.line, f"the command {shorten(command.name)!r} is not one of {', '.join(_COMMANDS)}.")


def _only_value(command: Command, earlier: str | None, table: RuleTable) -> str:
    if len(command.arguments) != 1 or earlier not in (None, command.arguments[0]):
        table.fail(command.line, f"#! {command.name} takes one value, once.")
    return command.arguments[0]


def _write(command: Command, cells: dict[int, str], table: RuleTable) -> None:
    """One word from cell 0 on, or pairs of a cell and a word. After a cell such as 3<, the word ends there."""
    arguments = ["0", *command.arguments] if len(command.arguments) == 1 else command.arguments
    if len(arguments) % 2:
        table.fail(command.line, "#! write takes a word, or pairs of a cell and a word.")
    for place, word in zip(arguments[::2], arguments[1::2], strict=True):
        found = re.fullmatch(r"([-+]?[0-9]{1,9})(<?)", place)
        if not found or abs(int(found[1])) > MAX_RULES:
            table.fail(command.line, f"{shorten(place)!r} should be the number of a cell, within {MAX_RULES:,} of 0.")
        first = int(found[1]) - len(word) + 1 if found[2] else int(found[1])
        table.mention(command.line, *word)
        cells.update(enumerate(word, first))


def _add_rule(line: Line, wildcard: str | None, table: RuleTable) -> None:
    fields = line.text.split()
    if len(fields) != 5:
        table.fail(
            line.number,
            f"a rule has 5 fields (state, symbol, new symbol, move, new state), and this has {len(fields)}. In a file "
            f"with #! commands, # starts a comment and ## is the symbol #. {ONE_TAPE}",
        )
    state, symbol, write, move, following = fields
    if move.lower() not in _MOVES:
        table.fail(
            line.number, f"the move is {shorten(move)!r}, and must be L, R or N: the head moves one cell at most."
        )
    action = Action(None if write == wildcard else write, _MOVES[move.lower()], following)
    table.add(line.number, state, None if symbol == wildcard else symbol, action)
