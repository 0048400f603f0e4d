"""Reads finite automata from AT&T text, as OpenFst, foma and HFST write it, and from JFLAP's XML."""

import math
import re
from collections.abc import Hashable, Iterator
from typing import NamedTuple
from xml.etree import ElementTree

from abacist.errors import AbacistError, shorten
from abacist.logic.regular.automaton import Automaton
from abacist.logic.regular.nondeterministic import EPSILON, Transition
from abacist.words import normalise

_ATT_EPSILONS = frozenset({"<eps>", "<epsilon>", "@0@", "@_EPSILON_SYMBOL_@"})

_JFLAP_KINDS = {
    "pda": "a pushdown automaton",
    "mealy": "a Mealy machine",
    "moore": "a Moore machine",
    "grammar": "a grammar",
    "re": "a regular expression",
    "lsystem": "an L-system",
    "turing": "a Turing machine",
    "turingbb": "a Turing machine with building blocks",
    "regular pumping lemma": "a pumping lemma game",
    "context-free pumping lemma": "a pumping lemma game",
}


class _Line(NamedTuple):
    number: int
    fields: list[str]


def read_att(text: str, origin: str) -> Automaton:
    """An acceptor, or a transducer that copies its input. `origin` names the text in messages.

    An arc is `source target label [weight]`, or `source target input output [weight]`. A final state is
    `state [weight]`. The first line's state is the start. A word is in the language if its weight is finite.
    """
    lines = [_Line(number, line.split()) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    arcs = [line for line in lines if len(line.fields) > 2]
    weight_column = 4 if _is_transducer(arcs) else 3
    transitions: list[Transition] = []
    accepting: dict[int, bool] = {}
    for number, fields in lines:
        try:
            if len(fields) <= 2:
                accepting[_state(fields[0])] = _is_finite(fields[1:])
                continue
            transition = Transition(_state(fields[0]), _label(fields, weight_column), _state(fields[1]))
            if _is_finite(fields[weight_column:]):
                transitions.append(transition)
        except AbacistError as error:
            raise AbacistError(f"{origin}:{number}: {error}") from None
    if not arcs:
        raise AbacistError(f"{origin}: it has no arcs, such as `0 1 a`, and so no alphabet.")
    try:
        _check_epsilon_is_clear(transitions)
        start = _state(lines[0].fields[0])
        final = [state for state, accepts in accepting.items() if accepts]
        alphabet = sorted({arc.fields[2] for arc in arcs} - _ATT_EPSILONS)
        return Automaton.from_transitions(transitions, start, final, alphabet)
    except AbacistError as error:
        raise AbacistError(f"{origin}: {error}") from None


def _is_transducer(arcs: list[_Line]) -> bool:
    """The fourth field is an output label in a transducer, and a weight in an acceptor."""
    widths = {len(arc.fields) for arc in arcs}
    if widths != {4}:
        return 5 in widths
    if all(arc.fields[2] == arc.fields[3] for arc in arcs):
        return True
    if all(arc.fields[2].isdecimal() and arc.fields[3].isdecimal() for arc in arcs):
        return True  # OpenFst's labels without a symbol table
    return any(_number(arc.fields[3]) is None for arc in arcs)


def _state(field: str) -> int:
    if field == "--":
        raise AbacistError("a second automaton starts here. Put each in a file of its own.")
    if not field.isdecimal() or len(field) > 20:
        raise AbacistError(f"in the AT&T format a state is a number, not {shorten(field)!r}.")
    return int(field)


def _label(fields: list[str], weight_column: int) -> str:
    if not weight_column <= len(fields) <= weight_column + 1:
        raise AbacistError(f"this arc has {len(fields)} fields. Write all as `0 1 a`, or all as `0 1 a a`.")
    read, written = fields[2], fields[weight_column - 1]
    if read in _ATT_EPSILONS and written in _ATT_EPSILONS:
        return EPSILON
    if read != written and normalise(read) != normalise(written):
        raise AbacistError(
            f"this arc reads {shorten(read)!r} and writes {shorten(written)!r}, so the file is a transducer. "
            "Project it onto one side first, as fstproject does."
        )
    if len(read) > 2 and read[0] == read[-1] == "@":
        raise AbacistError(f"{shorten(read)} is a special symbol of foma or HFST. Write out the symbols that it means.")
    return read


def _number(field: str) -> float | None:
    try:
        number = float(field)
    except ValueError:
        return None
    return None if math.isnan(number) else number


def _is_finite(weight: list[str]) -> bool:
    """Weights are costs. An infinite one is how the format says "not final", or "no arc"."""
    if not weight:
        return True
    if (cost := _number(weight[0])) is None:
        raise AbacistError(f"a weight is a number, not {shorten(weight[0])!r}.")
    return cost != math.inf


def _check_epsilon_is_clear(transitions: list[Transition]) -> None:
    """Refuses a label that may be a symbol or epsilon: ε, or 0, which is epsilon in OpenFst without a symbol table."""
    labels = {transition.symbol for transition in transitions}
    if EPSILON in labels:
        return
    if "ε" in labels:
        doubtful = "ε"
    elif "0" in labels and labels != {"0", "1"} and all(label.isdecimal() for label in labels):
        doubtful = "0"
    else:
        return
    if any(symbol == doubtful and source == target for source, symbol, target in transitions):
        return  # nobody writes an epsilon move from a state to itself
    raise AbacistError(
        f"the label {doubtful} may be a symbol or epsilon. For epsilon, write <eps> in its place. "
        "For a symbol, add an arc labelled <eps> from any state to itself."
    )


def read_jflap(text: str, origin: str) -> Automaton:
    """A finite automaton of JFLAP 4 to 7, which may be nondeterministic. `origin` names the text in messages."""
    try:
        structure = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise AbacistError(f"{origin}: this is not the XML that JFLAP writes: {error}.") from None
    try:
        _check_is_finite_automaton(structure)
        return _jflap_automaton(structure)
    except AbacistError as error:
        raise AbacistError(f"{origin}: {error}") from None


def _check_is_finite_automaton(structure: ElementTree.Element) -> None:
    kind = structure.findtext("type", "").strip()
    if kind == "fa":
        return
    if kind:
        described = _JFLAP_KINDS.get(kind, "another kind of object")
        raise AbacistError(f"this JFLAP file holds {described} (type {shorten(kind)}), and not a finite automaton.")
    if "type" in structure.attrib:
        raise AbacistError("this is the format of JFLAP 8. Draw the automaton in JFLAP 7.")
    raise AbacistError("it has no <type>, so it is not a JFLAP file.")


def _jflap_automaton(structure: ElementTree.Element) -> Automaton:
    """States and transitions lie inside <automaton>, or in old files beside <type>."""
    states = {state.get("id", "").strip(): state for state in structure.iter("state")}
    if len(states) < len(list(structure.iter("state"))):
        raise AbacistError("two of its states have the same id.")
    initial = [name for name, state in states.items() if state.find("initial") is not None]
    if len(initial) != 1:
        raise AbacistError(f"it needs one initial state, and has {len(initial)}.")
    final = [name for name, state in states.items() if state.find("final") is not None]

    transitions: list[Transition] = []
    for element in structure.iter("transition"):
        source = element.findtext("from", "").strip()
        target = element.findtext("to", "").strip()
        for end in (source, target):
            if end not in states:
                raise AbacistError(f"a transition uses the state {shorten(end)!r}, and no state has that id.")
        transitions += _jflap_transitions(source, normalise(element.findtext("read", "")), target)
    return Automaton.from_transitions(transitions, initial[0], final)


def _jflap_transitions(source: str, read: str, target: str) -> Iterator[Transition]:
    """A label is empty for a lambda move, a range such as [0-9], or characters that are read one after another."""
    if re.fullmatch(r".(, ?.)+", read):
        raise AbacistError(
            f"JFLAP reads the label {shorten(read)!r} as one word, commas and all. "
            "For a choice of symbols, draw a transition for each."
        )
    if span := re.fullmatch(r"\[(.)-(.)\]", read):
        for code in range(ord(span[1]), ord(span[2]) + 1):
            yield Transition(source, chr(code), target)
        return
    state: Hashable = source
    for symbol in read[:-1]:
        between = object()
        yield Transition(state, symbol, between)
        state = between
    yield Transition(state, read[-1] if read else EPSILON, target)
