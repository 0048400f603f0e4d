"""The text of turingmachinesimulator.com: init: and accept: lines, then rules of two lines each.

The first line of a rule is a state and a symbol. The second is the new state, the new symbol and one of < > -.
"""

import re

from abacist.errors import shorten
from abacist.machines.formats.rule_table import ONE_TAPE, Line, RuleTable
from abacist.machines.machine import LEFT, RIGHT, STAY, Action, Machine

KEY = re.compile(r"(init|accept)\s*:", re.IGNORECASE)

_HEADER = re.compile(r"(name|init|accept)\s*:(.*)", re.IGNORECASE)
_MOVES = {"<": LEFT, ">": RIGHT, "-": STAY}


def read(text: str, table: RuleTable) -> Machine:
    headers, lines = _split(text, table)
    for case, action in zip(lines[::2], lines[1::2], strict=False):
        _add_rule(case, action, table)
    if len(lines) % 2:
        table.fail(lines[-1].number, "this rule lacks its second line: the new state, the new symbol and the move.")
    if "init" not in headers:
        table.fail(None, "it names no start state. Add a line such as init: q0")
    start = headers["init"].text
    accepting = set(_fields(headers["accept"])) - {""} if "accept" in headers else set()
    working = {state for state, _ in table.rules}
    if start not in working | accepting:
        table.fail(headers["init"].number, f"the start state {shorten(start)!r} has no rules.")
    if busy := accepting & working:
        table.fail(
            headers["accept"].number,
            f"the accepting state {shorten(min(busy))} has rules, so it is unclear whether entering it ends the run. "
            "Accept in a state without rules.",
        )
    return table.machine(start, "_", accepting=accepting)


def _split(text: str, table: RuleTable) -> tuple[dict[str, Line], list[Line]]:
    """The value of each header, and the lines of the rules."""
    headers: dict[str, Line] = {}
    lines = []
    for number, line in enumerate(text.split("\n"), 1):
        content = line.partition("//")[0].strip()
        if header := _HEADER.fullmatch(content):
            key = header[1].lower()
            if key in headers:
                table.fail(number, f"{key}: is also on line {headers[key].number}, and a file holds one machine.")
            headers[key] = Line(number, header[2].strip())
        elif content:
            lines.append(Line(number, content))
    return headers, lines


def _fields(line: Line) -> list[str]:
    return [field.strip() for field in line.text.split(",")]


def _add_rule(first: Line, second: Line, table: RuleTable) -> None:
    case = _fields(first)
    action = _fields(second)
    tapes = len(case) - 1
    if tapes > 1 and len(action) == 1 + 2 * tapes:
        table.fail(first.number, f"this rule reads {tapes} tapes. {ONE_TAPE}")
    if tapes != 1 or not all(case):
        table.fail(first.number, "the first line of a rule is a state and a symbol, as in q0,1")
    if len(action) != 3 or not all(action) or action[2] not in _MOVES:
        table.fail(second.number, "the second line of a rule is a state, a symbol and one of < > -, as in q1,0,>")
    state, symbol = case
    following, write, move = action
    table.add(first.number, state, symbol, Action(write, _MOVES[move], following))
