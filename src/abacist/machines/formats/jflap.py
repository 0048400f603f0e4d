"""The .jff files of JFLAP 4 to 7, for machines with one tape. A machine accepts as soon as it enters a final state.

An empty label is the blank. A transition may read ~ for any symbol or !x for any but x, and write ~ for no change.
"""

import re
from collections import Counter
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from abacist.errors import shorten
from abacist.machines.formats.rule_table import ONE_TAPE, RuleTable
from abacist.machines.machine import LEFT, RIGHT, STAY, Action, Machine

_MOVES = {"L": LEFT, "R": RIGHT, "S": STAY}
_ANY = "~"
_BOX = "\N{WHITE SQUARE}"
"""How JFLAP draws the blank."""


class _Arrow(NamedTuple):
    state: str
    symbol: str | None
    """None for any symbol but `excepted`."""
    excepted: str | None
    action: Action


def is_xml(text: str) -> bool:
    return bool(re.match(r"\s*<(\?xml|!--|structure)", text))


def holds_machine(text: str) -> bool:
    return bool(re.search(r"<type>\s*turing|<structure\s+type=\"[^\"]*turing", text, re.IGNORECASE))


def read(text: str, table: RuleTable) -> Machine:
    try:
        structure = ElementTree.fromstring(text.lstrip())
    except (ElementTree.ParseError, ValueError) as error:
        table.fail(None, f"this is not the XML that JFLAP writes: {error}.")
    _check_kind(structure, table)
    states = [*structure.iter("state"), *structure.iter("block")]  # JFLAP 7.0 saves every state as an empty block
    _check_no_building_blocks(structure, states, table)
    names = _names(states, table)
    initial = [names[_id(state)] for state in states if state.find("initial") is not None]
    final = {names[_id(state)] for state in states if state.find("final") is not None}
    if len(initial) != 1:
        table.fail(None, f"it needs one initial state, and has {len(initial)}.")

    labels = {label.text.strip() for tag in ("read", "write") for label in structure.iter(tag) if label.text}
    blank = _BOX if labels & {"_", "!_"} else "_"
    arrows = [_arrow(transition, names, blank, table) for transition in structure.iter("transition")]
    table.mention(None, blank)
    for arrow in arrows:
        table.mention(None, arrow.symbol, arrow.excepted, arrow.action.write)
    _add_rules([arrow for arrow in arrows if arrow.state not in final], table)
    return table.machine(initial[0], blank, accepting=final)


def _check_kind(structure: Element, table: RuleTable) -> None:
    if "type" in structure.attrib:
        table.fail(None, "this is the format of JFLAP 8. Draw the machine in JFLAP 7.")
    kind = structure.findtext("type", "").strip()
    if kind not in ("turing", "turingbb"):
        table.fail(None, f"this is not a Turing machine of JFLAP: its <type> is {shorten(kind)!r}.")
    tapes = structure.findtext("tapes", "1").strip()
    later_tapes = {element.get("tape", "1") for element in structure.iter()} - {"1"}
    if tapes != "1" or later_tapes:
        table.fail(None, f"this machine has several tapes. {ONE_TAPE}")


def _check_no_building_blocks(structure: Element, states: list[Element], table: RuleTable) -> None:
    """A block's <tag> names the element that holds its inner machine, so an inner machine shows as nested states."""
    automaton = structure.find("automaton")
    outer = [child for child in (structure if automaton is None else automaton) if child.tag in ("state", "block")]
    if len(outer) < len(states) or any(element.get("block") == "true" for element in structure.iter("transition")):
        table.fail(None, "this machine has building blocks, which are not supported. Draw their states in its place.")


def _id(state: Element) -> str:
    return state.get("id", "").strip()


def _names(states: list[Element], table: RuleTable) -> dict[str, str]:
    """The name of each state by its id. JFLAP lets states share a name, and then each gets its id as well."""
    shown = {_id(state): state.get("name", "").strip() or f"q{_id(state)}" for state in states}
    uses = Counter(shown.values())
    names = {key: name if uses[name] == 1 else f"{name}#{key}" for key, name in shown.items()}
    if len(set(names.values())) < len(states):
        table.fail(None, "two of its states have the same id.")
    return names


def _arrow(transition: Element, names: dict[str, str], blank: str, table: RuleTable) -> _Arrow:
    ends = [transition.findtext(tag, "").strip() for tag in ("from", "to")]
    for end in ends:
        if end not in names:
            table.fail(None, f"a transition uses the state {shorten(end)!r}, and no state has that id.")
    state, following = (names[end] for end in ends)
    move = transition.findtext("move", "").strip().upper()
    if move not in _MOVES:
        table.fail(None, f"a transition from {shorten(state)} has the move {shorten(move)!r}, and not L, R or S.")
    write = _symbol(transition.findtext("write", ""), blank)
    action = Action(None if write == _ANY else write, _MOVES[move], following)
    label = _symbol(transition.findtext("read", ""), blank)
    if "}" in label and len(label) > 1:
        table.fail(
            None, f"{shorten(label)!r} sets a variable, which is not supported. Draw a transition for each symbol."
        )
    if label == _ANY:
        return _Arrow(state, None, None, action)
    if label.startswith("!"):
        return _Arrow(state, None, _symbol(label[1:], blank), action)
    return _Arrow(state, label, None, action)


def _symbol(label: str, blank: str) -> str:
    """A label of one space is that symbol."""
    if label == " ":
        return label
    return blank if label.strip() in ("", _BOX) else label.strip()


def _add_rules(arrows: list[_Arrow], table: RuleTable) -> None:
    """Which of two matching transitions JFLAP takes depends on their order in memory, so they have to agree."""
    symbols = sorted(table.symbols)
    for arrow in dict.fromkeys(arrows):
        if arrow.symbol is not None:
            table.add(None, arrow.state, arrow.symbol, arrow.action)
            continue
        for symbol in symbols:
            if symbol != arrow.excepted:
                table.add(None, arrow.state, symbol, arrow.action)
        table.add(None, arrow.state, None, arrow.action, excepted=arrow.excepted)
