"""YAML as text and structure. No object is built from it, so a file cannot run code, and 0 stays the symbol 0."""

from typing import NamedTuple, NoReturn

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from abacist.errors import shorten
from abacist.machines.formats.rule_table import MAX_RULES, RuleTable

_PLAIN_TAGS = tuple(f"tag:yaml.org,2002:{name}" for name in ("str", "int", "seq", "map"))
_MAX_NODES = 8 * MAX_RULES
"""Aliases let a short file name the same nodes very often, so visits to them are counted."""
_MAX_MERGE_DEPTH = 50


class Entry(NamedTuple):
    key: Node
    value: Node


class Document:
    """The nodes of one YAML text. Mistakes in them are reported with their line in the file."""

    def __init__(self, text: str, table: RuleTable, first_line: int = 1) -> None:
        self.table = table
        self.first_line = first_line
        self.visits = 0
        try:
            root = yaml.compose(text.expandtabs(4).replace("\N{NO-BREAK SPACE}", " "), yaml.BaseLoader)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line if error.problem_mark else 0
            table.fail(first_line + line, f"this is not YAML: {error.problem}.")
        except (yaml.YAMLError, RecursionError):
            table.fail(first_line, "this is not YAML: it cannot be read.")
        if root is None:
            table.fail(first_line, "there is no machine here.")
        self.root: Node = root

    def line(self, node: Node) -> int:
        return self.first_line + int(node.start_mark.line)

    def fail(self, node: Node, cause: str) -> NoReturn:
        self.table.fail(self.line(node), cause)

    def text(self, node: Node) -> str:
        """A scalar as it is written. YAML's null is the empty text."""
        self._visit(node)
        if not isinstance(node, ScalarNode):
            self.fail(node, "one symbol or name belongs here. Only one tape, and one choice at a time, is supported.")
        return "" if not node.style and node.value in ("~", "null") else str(node.value)

    def mapping(self, node: Node | None, what: str) -> dict[str, Node]:
        return {self.text(key): value for key, value in self.entries(node, what).values()}

    def entries(self, node: Node | None, what: str, depth: int = 0) -> dict[str, Entry]:
        """A mapping's entries by their keys' text, with those that the merge key << brings in. Null is empty."""
        if node is None or (isinstance(node, ScalarNode) and not self.text(node)):
            return {}
        self._visit(node)
        if not isinstance(node, MappingNode):
            self.fail(node, f"{what} must be a mapping.")
        if depth > _MAX_MERGE_DEPTH:
            self.fail(node, f"the merge keys in {what} go round in a circle, or deeper than {_MAX_MERGE_DEPTH}.")
        entries: dict[str, Entry] = {}
        own = set()
        for key, value in node.value:
            self._visit(value)
            name = self._key_text(key)
            if name == "<<":
                for merged in value.value if isinstance(value, SequenceNode) else [value]:
                    for other, entry in self.entries(merged, f"what is merged into {what}", depth + 1).items():
                        entries.setdefault(other, entry)
            elif name in own:
                self.fail(key, f"{shorten(name)!r} is in {what} twice, so the machine is not deterministic.")
            else:
                own.add(name)
                entries[name] = Entry(key, value)
        return entries

    def _key_text(self, key: Node) -> str:
        return ",".join(map(self.text, key.value)) if isinstance(key, SequenceNode) else self.text(key)

    def _visit(self, node: Node) -> None:
        if node.tag not in _PLAIN_TAGS:
            self.fail(node, "YAML tags have no meaning in a machine.")
        self.visits += 1 + (len(node.value) // 16 if isinstance(node, ScalarNode) else 0)
        if self.visits > _MAX_NODES:
            self.fail(
                node, f"with its aliases written out, the file has over {_MAX_NODES:,} parts, which is the limit."
            )
