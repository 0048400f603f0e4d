"""The regular part of Python's `re` syntax, as a small tree.

Python's own parser reads the pattern. It is a private module, and this file is the only one that touches it.
"""

import importlib
import re
import warnings
from dataclasses import dataclass
from typing import Any, Literal

from abacist.errors import AbacistError
from abacist.logic.regular.characters import CharacterSet, can_be_symbol, matched_by
from abacist.words import normalise

_PARSER: Any = importlib.import_module("re._parser")

MAX_SPELLED_RANGE = 1_000
"""A range such as a-z spells out its characters, unless it has this many."""

_LOOK_AROUND = "a look-around, which is not supported"
_POSSESSIVE = "an atomic group or a possessive repeat, which is not supported"
_REFUSED = {
    "GROUPREF": "a back-reference, which is not regular",
    "GROUPREF_EXISTS": "a back-reference, which is not regular",
    "ASSERT": _LOOK_AROUND,
    "ASSERT_NOT": _LOOK_AROUND,
    "FAILURE": _LOOK_AROUND,
    "AT": rf"\b or \B, {_LOOK_AROUND}",
    "ATOMIC_GROUP": _POSSESSIVE,
    "POSSESSIVE_REPEAT": _POSSESSIVE,
}
_CATEGORIES = {
    "CATEGORY_DIGIT": r"\d",
    "CATEGORY_NOT_DIGIT": r"\D",
    "CATEGORY_SPACE": r"\s",
    "CATEGORY_NOT_SPACE": r"\S",
    "CATEGORY_WORD": r"\w",
    "CATEGORY_NOT_WORD": r"\W",
}


@dataclass(frozen=True)
class OneOf:
    """One character of a set."""

    characters: CharacterSet
    spelled: str
    """The characters that the pattern writes here, whether to allow or to exclude them."""
    is_literal: bool = False


@dataclass(frozen=True)
class Concatenation:
    parts: tuple["Node", ...]


@dataclass(frozen=True)
class Union:
    options: tuple["Node", ...]


@dataclass(frozen=True)
class Repeat:
    body: "Node"
    least: int
    most: int | None


@dataclass(frozen=True)
class Anchor:
    side: Literal["start", "end"]


Node = OneOf | Concatenation | Union | Repeat | Anchor


def parse_regex(pattern: str) -> tuple[Node, list[OneOf]]:
    """The tree, and its different leaves."""
    with warnings.catch_warnings(action="ignore"):
        parsed = _PARSER.parse(normalise(pattern))
    converter = _Converter()
    return converter.sequence(parsed, parsed.state.flags), list(converter.leaves.values())


class _Converter:
    """The parser gives a list of pairs: an operation, and data whose form depends on it."""

    def __init__(self) -> None:
        self.leaves: dict[tuple[str, str, int], OneOf] = {}

    def sequence(self, parsed: Any, flags: int) -> Node:
        return Concatenation(tuple(self.node(operation.name, data, flags) for operation, data in parsed))

    def node(self, operation: str, data: Any, flags: int) -> Node:
        match operation:
            case "LITERAL" | "NOT_LITERAL" | "ANY" | "IN":
                key = operation, repr(data), flags
                if key not in self.leaves:
                    self.leaves[key] = _one_of(operation, data, flags)
                return self.leaves[key]
            case "SUBPATTERN":
                _, added_flags, removed_flags, body = data
                if added_flags & (re.ASCII.value | re.UNICODE.value):  # either takes the place of the other
                    flags &= ~(re.ASCII.value | re.UNICODE.value)
                return self.sequence(body, (flags | added_flags) & ~removed_flags)
            case "BRANCH":
                _, options = data
                return Union(tuple(self.sequence(option, flags) for option in options))
            case "MAX_REPEAT" | "MIN_REPEAT":
                least, most, body = data
                return Repeat(self.sequence(body, flags), least, None if most == _PARSER.MAXREPEAT else most)
            case "AT" if "BOUNDARY" not in data.name:
                return Anchor("start" if "BEGINNING" in data.name else "end")
        raise AbacistError(f"it has {_REFUSED.get(operation, 'a part that is not supported')}.")


def _one_of(operation: str, data: Any, flags: int) -> OneOf:
    if operation == "ANY":  # no word holds a newline
        return OneOf(~CharacterSet(()), "")
    items = [(kind.name, value) for kind, value in data] if operation == "IN" else [("LITERAL", data)]
    negated = operation == "NOT_LITERAL" or ("NEGATE", None) in items
    stretches = [range(value, value + 1) for kind, value in items if kind == "LITERAL"]
    stretches += [range(value[0], value[1] + 1) for kind, value in items if kind == "RANGE"]
    categories = "".join(_CATEGORIES[value.name] for kind, value in items if kind == "CATEGORY")

    if categories or flags & re.IGNORECASE.value:
        listed = "".join(rf"\U{stretch[0]:08x}-\U{stretch[-1]:08x}" for stretch in stretches)
        if operation != "IN":  # Python folds the case of a literal and of a range by different rules
            listed = rf"\U{data:08x}"
        characters = matched_by(f"[{'^' if negated else ''}{listed}{categories}]", flags & ~re.VERBOSE.value)
    else:
        characters = ~CharacterSet.of(stretches) if negated else CharacterSet.of(stretches)
    if characters.edges and next(characters.symbols(), None) is None:
        raise AbacistError("it asks for white space, which only separates the symbols of a word. Use another symbol.")

    spelled = "".join(chr(code) for stretch in stretches if len(stretch) <= MAX_SPELLED_RANGE for code in stretch)
    if r"\d" in categories:
        spelled += "0123456789"
    is_literal = operation == "LITERAL" and not flags & re.IGNORECASE.value
    return OneOf(characters, "".join(filter(can_be_symbol, spelled)), is_literal)
