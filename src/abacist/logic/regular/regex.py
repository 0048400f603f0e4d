"""The regular part of Python's `re` syntax, as automata. Python's own parser reads the pattern."""

import importlib
import re
import warnings
from collections.abc import Iterator
from typing import Any

from abacist.errors import AbacistError, shorten
from abacist.logic.regular.automaton import Automaton, explore
from abacist.words import Alphabet, normalise

MAX_NODES, MAX_WORK = 200_000, 3_000_000
MAX_RANGE = 1_000

_PARSER: Any = importlib.import_module("re._parser")
_COMPILER: Any = importlib.import_module("re._compiler")
_REFUSED = {
    **dict.fromkeys(("GROUPREF", "GROUPREF_EXISTS"), "a back-reference, which is not regular"),
    **dict.fromkeys(("ASSERT", "ASSERT_NOT", "FAILURE"), "a look-around, which is not supported"),
    **dict.fromkeys(
        ("ATOMIC_GROUP", "POSSESSIVE_REPEAT"), "an atomic group or a possessive repeat, which is not supported"
    ),
    "AT": r"\b or \B, a look-around, which is not supported",
}


def from_regex(pattern: str, alphabet: Alphabet | None = None) -> Automaton:
    """The minimal automaton of the words that `re.fullmatch` accepts."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = _PARSER.parse(normalise(pattern))
        alphabet = alphabet or Alphabet(tuple(sorted(set(_letters(tree)))))
        if not (alphabet.symbols and alphabet.by_character):
            raise AbacistError("it needs an alphabet of single characters. Give one, as in --alphabet ab.")
        machine = _Nondeterministic(alphabet)
        return machine.determinise(machine.sequence(tree, tree.state.flags, machine.node())).minimal
    except (re.error, OverflowError, RecursionError, ValueError) as error:
        cause = "its groups nest too deeply." if isinstance(error, RecursionError) else str(error).rstrip(".") + "."
        raise AbacistError(f"the regex {shorten(pattern)!r}: {cause}") from None


def _letters(tree: Any) -> Iterator[str]:
    for op, data in tree:
        match op.name:
            case "LITERAL" | "NOT_LITERAL":
                yield chr(data)
            case "RANGE" if data[1] - data[0] < MAX_RANGE:
                yield from map(chr, range(data[0], data[1] + 1))
            case "CATEGORY" if data.name == "CATEGORY_DIGIT":
                yield from "0123456789"
            case "RANGE" | "CATEGORY":
                raise AbacistError("it has a class of very many characters. Choose some with --alphabet.")
            case "BRANCH":
                yield from (letter for branch in data[1] for letter in _letters(branch))
            case "IN" | "SUBPATTERN" | "MAX_REPEAT" | "MIN_REPEAT":
                yield from _letters(data if op.name == "IN" else data[-1])
            case name if name in _REFUSED and name != "AT":
                raise AbacistError(f"it has {_REFUSED[name]}.")


class _Nondeterministic:
    """Thompson's construction. A free edge may be limited to the start or the end of the word."""

    def __init__(self, alphabet: Alphabet) -> None:
        self.alphabet, self.work = alphabet, 0
        self.free: list[list[tuple[int, str]]] = []
        self.reads: list[list[tuple[list[int], int]]] = []
        self.classes: dict[tuple[str, int], list[int]] = {}

    def node(self, *sources: int, anchor: str = "") -> int:
        if len(self.free) > MAX_NODES:
            raise AbacistError(f"written out, it has more than {MAX_NODES:,} parts, which is the limit.")
        self.free.append([])
        self.reads.append([])
        for source in sources:
            self.free[source].append((len(self.free) - 1, anchor))
        return len(self.free) - 1

    def sequence(self, tree: Any, flags: int, at: int) -> int:
        for op, data in tree:
            match op.name:
                case "SUBPATTERN":
                    at = self.sequence(data[3], (flags | data[1]) & ~data[2], at)
                case "BRANCH":
                    at = self.node(*(self.sequence(branch, flags, at) for branch in data[1]))
                case "MAX_REPEAT" | "MIN_REPEAT":
                    at = self.repeat(*data, flags, at)  # type: ignore[call-arg]
                case "AT" if "BOUNDARY" not in data.name:
                    at = self.node(at, anchor="^" if "BEGINNING" in data.name else "$")
                case "LITERAL" | "NOT_LITERAL" | "ANY" | "IN":
                    self.reads[at].append((self.matching(op, data, flags), at := self.node()))
                case name:
                    raise AbacistError(f"it has {_REFUSED.get(name, 'a part that is not supported')}.")
        return at

    def repeat(self, least: int, most: int, body: Any, flags: int, at: int) -> int:
        endless, exits = most == _PARSER.MAXREPEAT, []
        for done in range(max(least, 1) if endless else most):
            exits += [at] * (done >= least)
            at = self.sequence(body, flags, entry := self.node(at))
        if endless:
            self.free[at].append((entry, ""))
        return self.node(at, *exits)

    def matching(self, op: Any, data: Any, flags: int) -> list[int]:
        if op.name == "LITERAL" and not flags & re.IGNORECASE:
            if chr(data) not in self.alphabet.ids:
                raise AbacistError(f"{chr(data)!r} is not in the alphabet: {self.alphabet}")
            return [self.alphabet.ids[chr(data)] - 1]
        if (key := (repr((op, data)), flags)) not in self.classes:
            single = _COMPILER.compile(_PARSER.SubPattern(_PARSER.State(), [(op, data)]), flags)
            self.classes[key] = [
                index for index, symbol in enumerate(self.alphabet.symbols) if single.fullmatch(symbol)
            ]
        return self.classes[key]

    def closure(self, nodes: frozenset[int], anchors: str) -> set[int]:
        found, pending = set(nodes), list(nodes)
        while pending:
            for target, anchor in self.free[pending.pop()]:
                if target not in found and anchor in anchors:
                    found.add(target)
                    pending.append(target)
        self.work += len(found)
        if self.work > MAX_WORK:
            raise AbacistError(f"making it deterministic takes more than {MAX_WORK:,} steps, which is the limit.")
        return found

    def determinise(self, last: int) -> Automaton:
        """Nothing leads back to node 0, so only the first state holds it."""
        accepting = []

        def successors(nodes: frozenset[int]) -> list[frozenset[int]]:
            targets: list[list[int]] = [[] for _ in self.alphabet.symbols]
            reached = self.closure(nodes, start := "^" * (0 in nodes))
            for node in reached:
                for letters, target in self.reads[node]:
                    self.work += len(letters)
                    for letter in letters:
                        targets[letter].append(target)
            accepting.append(last in (self.closure(nodes, start + "$") if anchored else reached))
            return list(map(frozenset, targets))

        anchored = any(anchor == "$" for edges in self.free for _, anchor in edges)
        return Automaton(self.alphabet, explore(frozenset([0]), successors)[1], accepting)
