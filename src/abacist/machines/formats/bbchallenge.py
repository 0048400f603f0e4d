"""The text of bbchallenge.org, as in 1RB1LB_1LA1RZ: a row for each state from A, and a rule for each symbol from 0."""

import re
from string import ascii_uppercase

from abacist.errors import shorten
from abacist.machines.formats.morphett import rule_lines
from abacist.machines.formats.rule_table import Line, RuleTable
from abacist.machines.machine import LEFT, RIGHT, STAY, Action, Machine

_ADDRESS = r"https?://bbchallenge\.org/([\w-]+)\S*"
START = re.compile(rf"{_ADDRESS}|(\d[A-Z][A-Z]|---)\w*(\W|$)", re.IGNORECASE)

_MOVES = {"L": LEFT, "R": RIGHT, "S": STAY, "N": STAY}
_STATES = ascii_uppercase.removesuffix("Z")
_RULE_LENGTH = 3


def read(text: str, table: RuleTable) -> Machine:
    lines = rule_lines(re.sub(_ADDRESS, r"\1", text))
    if not lines:
        table.fail(1, "there is no machine here. One looks like 1RB1LB_1LA1RZ.")
    rows = _rows(lines, table)
    symbols = len(rows[0].text) // _RULE_LENGTH
    for (number, row), state in zip(rows, _STATES, strict=False):
        if len(row) != _RULE_LENGTH * symbols or not 2 <= symbols <= 10:
            table.fail(
                number,
                f"state {state} is {shorten(row)!r}. Each needs one rule like 1RB for each of 2 to 10 symbols, "
                "and _ after it.",
            )
        for symbol in range(symbols):
            rule = row[_RULE_LENGTH * symbol : _RULE_LENGTH * (symbol + 1)]
            if rule == "---":
                table.add(number, state, str(symbol), Action(None, STAY, "halt"))
            elif re.fullmatch(f"[0-{symbols - 1}][LRSN][A-Z]", rule):
                table.add(number, state, str(symbol), Action(rule[0], _MOVES[rule[1]], rule[2]))
            else:
                table.fail(
                    number,
                    f"{rule!r} in state {state} should be ---, or a symbol below {symbols}, L or R, and a state.",
                )
    return table.machine("A", "0")


def _rows(lines: list[Line], table: RuleTable) -> list[Line]:
    """The rules of each state. States are apart by underscores, by lines or, in older papers, by wider gaps."""
    whole_machines = [line for line in lines if "_" in line.text.strip("_")]
    if len(whole_machines) > 1:
        table.fail(whole_machines[1].number, "this looks like a second machine, and a file holds one.")
    if len(lines) == 1 and "_" not in lines[0].text:
        lines = [Line(lines[0].number, part) for part in re.split(r"\s\s+|\t", lines[0].text)]
    rows = [Line(number, row) for number, text in lines for row in "".join(text.upper().split()).split("_") if row]
    if not 0 < len(rows) <= len(_STATES):
        table.fail(lines[-1].number, f"this format has room for 1 to {len(_STATES)} states.")
    entered = set(rows[0].text[2::_RULE_LENGTH])
    if len(rows) == 1 and len(entered - {"A", "-"}) > 1:
        table.fail(
            rows[0].number, "this names several states, but has the rules of only one. Put _ between the states."
        )
    return rows
