"""The YAML of turingmachine.io: a table from states to symbols to actions, such as R or {write: 1, L: done}."""

import re

from yaml import Node, ScalarNode, SequenceNode

from abacist.errors import shorten
from abacist.machines.formats.rule_table import ONE_TAPE, RuleTable
from abacist.machines.formats.yaml_nodes import Document
from abacist.machines.machine import LEFT, RIGHT, STAY, Action, Machine

_MOVES = {"L": LEFT, "R": RIGHT, "S": STAY, "N": STAY}


def read(text: str, table: RuleTable) -> Machine:
    document, top = _unwrap(text, table)
    for key in ("tapes", "input1", "inputs"):
        if key in top:
            document.fail(top[key], ONE_TAPE.lower())
    for key in ("blank", "start state", "table"):
        if key not in top:
            document.fail(document.root, f"the machine needs the key {key!r}.")
    states = document.mapping(top["table"], "the table")
    reader = _StateReader(document, states, document.mapping(top.get("synonyms"), "synonyms"))
    for state in states:
        reader.add_rules(state)
    start = document.text(top["start state"])
    if start not in states:
        document.fail(top["start state"], f"the start state {shorten(start)!r} is not in the table.")
    blank = document.text(top["blank"])
    if not blank:
        document.fail(top["blank"], "the blank needs a symbol, as in blank: ' '.")
    table.mention(document.line(top["blank"]), blank)
    tape = ""
    if "input" in top:
        tape = document.text(top["input"])
        table.mention(document.line(top["input"]), *tape)
    return table.machine(start, blank, tape)


def _unwrap(text: str, table: RuleTable) -> tuple[Document, dict[str, Node]]:
    """The machine's document and its keys. A file that the site exports holds them as text under `source code`."""
    document = Document(text, table)
    top = document.mapping(document.root, "the file")
    if "source code" not in top:
        return document, top
    source = top["source code"]
    inner = Document(document.text(source), table, first_line=document.line(source) + 1)
    return inner, inner.mapping(inner.root, "the source code")


class _StateReader:
    def __init__(self, document: Document, states: dict[str, Node], synonyms: dict[str, Node]) -> None:
        self.document = document
        self.states = states
        self.synonyms = synonyms

    def add_rules(self, state: str) -> None:
        """Where two keys share a symbol, the later one wins.

        The site makes an exception that few mean: JavaScript puts a key such as 0 before all others, so that an
        earlier list wins over it. That case is refused.
        """
        document = self.document
        chosen: dict[str, tuple[Node, Action]] = {}
        for name, (key, value) in document.entries(self.states[state], f"state {shorten(state)}").items():
            action = self.action(value)
            if re.fullmatch("[0-9]", name) and name in chosen and chosen[name][1] != action:
                document.fail(
                    key,
                    f"state {shorten(state)} also has {name} in a list, so the machine is not deterministic. "
                    f"turingmachine.io would ignore this rule. Take {name} out of the list.",
                )
            for symbol in self.symbols(key):
                chosen[symbol] = (key, action)
        for symbol, (key, action) in chosen.items():
            document.table.add(document.line(key), state, symbol, action)

    def symbols(self, key: Node) -> list[str]:
        """A key is a list, or symbols with commas between them. Then the comma itself is written as in 'a,,,b'."""
        if isinstance(key, SequenceNode):
            return [self.document.text(symbol) for symbol in key.value]
        parts = re.findall(r"(,|[^,]+)(?:,|$)", self.document.text(key))
        if not parts:
            self.document.fail(key, "this key has no symbol. Put a space or a ~ in quotes.")
        return [part.strip() or part for part in parts]

    def action(self, node: Node) -> Action:
        document = self.document
        if isinstance(node, ScalarNode) and node.value not in ("L", "R"):  # the site lets no synonym hide these
            node = self.synonyms.get(node.value, node)
        if isinstance(node, SequenceNode):
            document.fail(
                node, "a list of actions needs a nondeterministic machine or several tapes. Neither is supported."
            )
        if isinstance(node, ScalarNode):
            return Action(None, self.move(node, [document.text(node)]), None)
        parts = document.mapping(node, "an action")
        write = document.text(parts.pop("write")) if "write" in parts else None
        if write == "":
            document.fail(node, "write needs a symbol. Put a space or a ~ in quotes.")
        move = self.move(node, list(parts))
        [target] = parts.values()
        following = document.text(target)
        if following and following not in self.states:
            document.fail(target, f"the state {shorten(following)!r} is not in the table.")
        return Action(write, move, following or None)

    def move(self, node: Node, names: list[str]) -> int:
        if len(names) != 1 or names[0].upper() not in _MOVES:
            found = shorten(", ".join(names)) or "no move"
            self.document.fail(node, f"an action has one move, L, R or S, and perhaps write. This has {found}.")
        return _MOVES[names[0].upper()]
