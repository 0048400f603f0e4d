"""Readers for bbchallenge text, Morphett text and turingmachine.io YAML."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any, NoReturn

from abacist.errors import AbacistError, shorten
from abacist.machines.machine import Action, Legend, Machine, Transition
from abacist.machines.verdicts import verdicts_by_name
from abacist.words import normalise

MAX_CHARACTERS = 1_000_000
MAX_RULES = 100_000
SUFFIXES = (".tm", ".yaml", ".yml")

_MOVES = {"l": -1, "r": 1, "*": 0, "s": 0, "n": 0}
_YAML = re.compile(r"""^\W*(table|source code|start state)["']?\s*:""", re.M)
_COMPACT = re.compile(r"(\d[A-Z][A-Z]|---)\w*(\W|$)", re.I)
_QUINTUPLE = re.compile(r"(\S+\s+){3}[lr*]\s+\S+", re.I)


def is_machine(text: str, origin: str) -> bool:
    """Whether a file is meant as a machine and not as a program."""
    if (suffix := PurePath(origin).suffix.lower()) in (".cr", *SUFFIXES):
        return suffix != ".cr"
    first = next((line for line in map(str.strip, text.split("\n")) if line and line[0] not in "#/"), "")
    quintuple = _QUINTUPLE.match(first) and not re.match(r"[^\W\d]\w*\s*=\s*\S+\s+\*", first)
    return bool(first.startswith(";") or _COMPACT.match(first) or quintuple or _YAML.search(text))


def read_machine(text: str, origin: str, extra_symbols: Sequence[str] = ()) -> Machine:
    """`extra_symbols` may be on the tape, though only a wildcard speaks of them."""
    if len(text) > MAX_CHARACTERS:
        raise AbacistError(f"{origin} is longer than {MAX_CHARACTERS:,} characters, which is the limit.")
    text = re.sub(r"^\s*https?://bbchallenge\.org/([\w-]+)\S*", r"\1", text)
    text, rules = normalise(text), _Rules(origin, extra_symbols)
    if origin.lower().endswith((".yaml", ".yml")) or _YAML.search(re.sub(r"(?m)^\s*;.*", "", text)):
        return _Yaml(rules).read(text)
    stripped = enumerate((line.partition(";")[0].strip() for line in text.split("\n")), 1)
    lines = [(number, line) for number, line in stripped if line and not _is_comment(line)]
    if not lines:
        rules.fail(1, "there is no machine here. One looks like 1RB1LB_1LA1RZ.")
    if (_COMPACT.match(lines[0][1]) or len(lines[0][1].split()) == 1) and not _QUINTUPLE.match(lines[0][1]):
        return _compact(lines, rules)
    return _morphett(lines, re.search(r"\$INITIAL_TAPE:(.*)", text), rules)


def _is_comment(line: str) -> bool:
    """In Morphett text, a state may start with #."""
    return line.startswith(("#", "//")) and not (_QUINTUPLE.fullmatch(line) and line.split()[0] not in ("#", "//"))


class _Rules:
    """Collects rules with their lines, and refuses two for one case."""

    def __init__(self, origin: str, extra_symbols: Sequence[str]) -> None:
        self.origin, self.extra = origin, extra_symbols
        self.found: dict[tuple[str, str], tuple[Transition, int]] = {}

    def fail(self, line: int, cause: str) -> NoReturn:
        raise AbacistError(f"{self.origin}:{line}: {cause}")

    def add(self, line: int, state: str, symbol: str, transition: Transition) -> None:
        earlier, place = self.found.setdefault((state, symbol), (transition, line))
        if earlier != transition:
            self.fail(
                line,
                f"state {shorten(state)} has another rule for {shorten(symbol)!r} on line {place}, so the machine "
                "is not deterministic.",
            )
        for name in (symbol, transition.write):
            if not re.fullmatch(r' |[^\s"]+', name):
                self.fail(line, f"{shorten(name)!r} cannot be a symbol: that is text without spaces or double quotes.")
        if len(self.found) > MAX_RULES:
            self.fail(line, f"the machine has more than {MAX_RULES:,} rules, which is the limit.")

    def symbols(self, blank: str, tape: Iterable[str]) -> list[str]:
        mentioned = (name for (_, symbol), (then, _) in self.found.items() for name in (symbol, then.write))
        return [blank, *sorted({*mentioned, *tape, *self.extra} - {blank})]

    def machine(self, start: str, blank: str, tape: Sequence[str] = (), named: Sequence[str] = ()) -> Machine:
        """A word cannot hold a space, so a space on the tape is written _ or, if that is taken, as an open box."""
        symbols = self.symbols(blank, tape)
        names = {symbol: symbol if symbol != " " else "\u2423" if "_" in symbols else "_" for symbol in symbols}
        tokens: dict[Transition, int] = {}
        rules = {
            (state, names[symbol]): tokens.setdefault(then._replace(write=names[then.write]), len(tokens))
            for (state, symbol), (then, _) in self.found.items()
        }
        working = {state for state, _ in rules}
        entered = dict.fromkeys([start, *(transition.state for transition in tokens), *named])
        halting = [state for state in entered if state not in working]
        accepting, rejecting = verdicts_by_name(halting)
        legend = Legend(list(names.values()), start, list(tokens), [names[s] for s in tape], blank == " ")
        return Machine(replace(legend, accepting=accepting, rejecting=rejecting, halting=halting), rules)


def _compact(lines: list[tuple[int, str]], rules: _Rules) -> Machine:
    """bbchallenge: a row for each state from A, with three characters for each symbol from 0."""
    for number in [number for number, line in lines if "_" in line.strip("_")][1:]:
        rules.fail(number, "this looks like a second machine, and a file holds one.")
    if len(lines) == 1 and "_" not in lines[0][1]:  # the older notation, with wider gaps between states
        lines = [(lines[0][0], part) for part in re.split(r"\s\s+|\t", lines[0][1])]
    rows = [(number, row) for number, line in lines for row in "".join(line.upper().split()).split("_") if row]
    if len(rows) == 1 and len({*rows[0][1][2::3]} - {"A", "-"}) > 1:
        rules.fail(rows[0][0], "this names several states, but has the rules of only one. Put _ between the states.")
    if not 0 < len(rows) <= 25:
        rules.fail(lines[-1][0], "this format has room for 1 to 25 states.")
    size = max(1, len(rows[0][1]) // 3)
    for (number, row), state in zip(rows, "ABCDEFGHIJKLMNOPQRSTUVWXY", strict=False):
        if len(row) != 3 * size or not 2 <= size <= 10:
            rules.fail(
                number,
                f"state {state} is {shorten(row)!r}. Each needs one rule like 1RB for each of 2 to 10 symbols, "
                "and _ after it.",
            )
        for symbol in range(size):
            rule = row[3 * symbol : 3 * symbol + 3]
            if rule != "---" and not re.fullmatch(f"[0-{size - 1}][LRSN][A-Z]", rule):
                rules.fail(
                    number, f"{rule!r} in state {state} should be ---, or a symbol below {size}, L or R, and a state."
                )
            then = (
                Transition(str(symbol), 0, "halt")
                if rule == "---"
                else Transition(rule[0], _MOVES[rule[1].lower()], rule[2])
            )
            rules.add(number, state, str(symbol), then)
    return rules.machine("A", "0")


def _morphett(lines: list[tuple[int, str]], initial: re.Match[str] | None, rules: _Rules) -> Machine:
    """State, symbol, new symbol, move, new state. A * is any, unchanged or stay, and the closest match wins."""
    patterns = _Rules(rules.origin, rules.extra)
    for number, line in lines:
        fields = line.split()
        if len(fields) - (fields[5:] == ["!"]) != 5:
            rules.fail(
                number,
                "a rule has 5 fields (state, symbol, new symbol, l r or *, new state), and this has "
                f"{len(fields)}. Only one tape is supported.",
            )
        state, symbol, write, move, following = fields[:5]
        if move.lower() not in _MOVES:
            tapes = " Only one tape is supported." * (len(move) > 1)
            rules.fail(number, f"the move is {shorten(move)!r}, and must be l, r or *.{tapes}")
        patterns.add(number, state, symbol, Transition(write, _MOVES[move.lower()], following))
    tape = list(re.sub(r"\s", "_", initial[1].strip().removeprefix("*"))) if initial else []
    if initial and {"*", '"'} & {*tape}:
        rules.fail(
            initial.string.count("\n", 0, initial.start()) + 1,
            'the initial tape cannot hold " or a later start for the head.',
        )
    named = [name for (state, _), (then, _) in patterns.found.items() for name in (state, then.state) if name != "*"]
    start = "0" if "0" in named or not named else named[0]
    symbols = [symbol for symbol in patterns.symbols("_", tape) if symbol != "*"]
    states = [state for state in dict.fromkeys([start, *named]) if not state.lower().startswith("halt")]
    if len(states) * len(symbols) > 10 * MAX_RULES:
        rules.fail(
            1, f"the machine has more than {10 * MAX_RULES:,} pairs of a state and a symbol, which is the limit."
        )
    for state, symbol in ((state, symbol) for state in states for symbol in symbols):
        cases = (state, symbol), (state, "*"), ("*", symbol), ("*", "*")
        for (write, step, following), number in [patterns.found[c] for c in cases if c in patterns.found][:1]:
            rules.add(
                number,
                state,
                symbol,
                Transition(symbol if write == "*" else write, step, state if following == "*" else following),
            )
    wildcards = {}
    for state in states:
        if found := patterns.found.get((state, "*")) or patterns.found.get(("*", "*")):
            write, step, following = found[0]
            wildcards[state] = Action(None if write == "*" else write, step, None if following == "*" else following)
    return replace(
        rules.machine(start, "_", tape, [a.state for a in wildcards.values() if a.state]), wildcards=wildcards
    )


class _Yaml:
    """Reads the document's nodes and builds no objects from them, so a file cannot run code."""

    def __init__(self, rules: _Rules) -> None:
        self.rules, self.offset = rules, 1

    def read(self, text: str) -> Machine:
        top = self.mapping(document := self.compose(text), "the file")
        if "source code" in top:
            inner = top["source code"]
            source, self.offset = self.text(inner), self.line(inner) + 1
            top = self.mapping(document := self.compose(source), "the source code")
        for key in top.keys() & {"tapes", "input1", "inputs"}:
            self.fail(top[key], "only one tape is supported.")
        for key in (key for key in ("blank", "start state", "table") if key not in top):
            self.fail(document, f"the machine needs the key {key!r}.")
        table, synonyms = self.mapping(top["table"], "the table"), self.mapping(top.get("synonyms"), "synonyms")
        for state, node in table.items():
            for key, action in self.pairs(node, f"state {shorten(state)}"):
                symbols, (write, move, following) = self.symbols(key), self.action(action, synonyms, table)
                for symbol in symbols:
                    self.rules.add(self.line(key), state, symbol, Transition(write or symbol, move, following or state))
        if (start := self.text(top["start state"])) not in table:
            self.fail(top["start state"], f"the start state {shorten(start)!r} is not in the table.")
        tape, blank = self.text(top["input"]) if "input" in top else "", self.text(top["blank"])
        if not re.fullmatch(r' |[^\s"]+', blank) or re.search(r'"|[^\S ]', tape):
            self.fail(
                top["input" if blank.strip() else "blank"], "the blank and the input need symbols, as in blank: ' '."
            )
        return self.rules.machine(start, blank, tape)

    def action(self, node: Any, synonyms: dict[str, Any], table: dict[str, Any]) -> tuple[str, int, str]:
        """What to write, the move and the next state. An empty text means unchanged."""
        node = synonyms.get(node.value, node) if node.id == "scalar" else node
        if node.id == "sequence":
            self.fail(
                node, "a list of actions needs a nondeterministic machine or several tapes. Neither is supported."
            )
        parts = {self.text(node): None} if node.id == "scalar" else self.mapping(node, "an action")
        write = self.text(parts.pop("write")) if "write" in parts else ""
        if len(parts) != 1 or min(parts).upper() not in ("L", "R", "S", "N"):
            self.fail(
                node,
                "an action has one move, L, R or S, and perhaps write. This has "
                f"{shorten(', '.join(parts)) or 'no move'}.",
            )
        ((move, target),) = parts.items()
        if (following := "" if target is None else self.text(target)) and following not in table:
            self.fail(target, f"the state {shorten(following)!r} is not in the table.")
        return write, _MOVES[move.lower()], following

    def symbols(self, key: Any) -> list[str]:
        if key.id == "sequence":
            return list(map(self.text, key.value))
        if self.text(key) == "<<":
            self.fail(key, "YAML's merge key is not supported. Write the rules out, or use synonyms.")
        return [","] if self.text(key) == "," else [part.strip() or part for part in self.text(key).split(",")]

    def compose(self, text: str) -> Any:
        import yaml

        try:
            document = yaml.compose(text.expandtabs(4).replace("\xa0", " "), yaml.BaseLoader)
        except (yaml.YAMLError, RecursionError) as error:
            mark = getattr(error, "problem_mark", None)
            self.rules.fail(
                self.offset + (mark.line if mark else 0),
                f"this is not YAML: {getattr(error, 'problem', 'it cannot be read')}.",
            )
        return document or self.rules.fail(self.offset, "there is no machine here.")

    def pairs(self, node: Any, what: str) -> list[tuple[Any, Any]]:
        if node is None or (node.id == "scalar" and not self.text(node)):
            return []
        return list(self.plain(node).value) if node.id == "mapping" else self.fail(node, f"{what} must be a mapping.")

    def mapping(self, node: Any, what: str) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in self.pairs(node, what):
            if self.text(key) in found:
                self.fail(key, f"{shorten(key.value)!r} is in {what} twice.")
            found[self.text(key)] = self.plain(value)
        return found

    def text(self, node: Any) -> str:
        if self.plain(node).id != "scalar":
            self.fail(node, "one symbol or name belongs here. Only one tape, and one choice at a time, is supported.")
        return "" if not node.style and node.value in ("~", "null") else str(node.value)

    def plain(self, node: Any) -> Any:
        if node.tag.removeprefix("tag:yaml.org,2002:") not in ("str", "int", "seq", "map"):
            self.fail(node, "YAML tags have no meaning in a machine.")
        return node

    def line(self, node: Any) -> int:
        return int(self.offset + node.start_mark.line)

    def fail(self, node: Any, cause: str) -> NoReturn:
        self.rules.fail(self.line(node), cause)
