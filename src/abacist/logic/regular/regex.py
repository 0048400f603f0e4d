"""A regex, with the meaning that `re.fullmatch` gives it, and its automaton over any alphabet."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from abacist.errors import AbacistError, shorten
from abacist.logic.regular.automaton import Automaton
from abacist.logic.regular.characters import CharacterSet
from abacist.logic.regular.regex_syntax import Anchor, Concatenation, Node, OneOf, Repeat, Union, parse_regex
from abacist.logic.regular.state_graphs import explore
from abacist.words import Alphabet

MAX_NODES = 200_000
MAX_WORK = 3_000_000


class Regex:
    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        with self._naming_the_pattern():
            self._tree, self._leaves = parse_regex(pattern)
        self.spelled = tuple(sorted({symbol for leaf in self._leaves for symbol in leaf.spelled}))
        """The characters that the pattern writes out."""
        self.character_sets = [leaf.characters for leaf in self._leaves]

    def can_read(self, symbol: str) -> bool:
        return len(symbol) == 1

    def check_fits(self, alphabet: Alphabet) -> None:
        """A letter of the pattern that a declared alphabet lacks is a slip in one or the other."""
        with self._naming_the_pattern():
            if not alphabet.by_character:
                raise AbacistError("it needs an alphabet of single characters.")
            for leaf in self._leaves:
                if leaf.is_literal and leaf.spelled not in alphabet.ids:
                    raise AbacistError(f"{leaf.spelled!r} is not in the alphabet: {alphabet}")

    def automaton(self, alphabet: Alphabet) -> Automaton:
        """The minimal automaton of the words over `alphabet` that match."""
        with self._naming_the_pattern():
            thompson = _Thompson(alphabet)
            final = thompson.add(self._tree, thompson.new_state())
            return thompson.determinise(final).minimal

    @contextmanager
    def _naming_the_pattern(self) -> Iterator[None]:
        try:
            yield
        except (re.error, OverflowError, RecursionError, ValueError) as error:
            cause = "its groups nest too deeply" if isinstance(error, RecursionError) else str(error).rstrip(".")
            raise AbacistError(f"the regex {shorten(self.pattern)!r}: {cause}.") from None


class _Reading(NamedTuple):
    """An edge that reads any one of some letters."""

    letters: list[int]
    target: int


class _Free(NamedTuple):
    """An edge that reads nothing. An anchor limits it to the start or the end of the word."""

    target: int
    anchor: str | None = None


class _Thompson:
    """Thompson's nondeterministic automaton. Nothing leads back to state 0, where it starts."""

    def __init__(self, alphabet: Alphabet) -> None:
        self.alphabet = alphabet
        self.free: list[list[_Free]] = []
        self.reading: list[list[_Reading]] = []
        self.letters: dict[CharacterSet, list[int]] = {}
        self.has_end_anchor = False
        self.work = 0

    def new_state(self, *sources: int, anchor: str | None = None) -> int:
        """A state with a free edge from each of `sources`."""
        state = len(self.free)
        if state > MAX_NODES:
            raise AbacistError(f"written out, it has more than {MAX_NODES:,} parts, which is the limit.")
        self.free.append([])
        self.reading.append([])
        for source in sources:
            self.free[source].append(_Free(state, anchor))
        return state

    def add(self, node: Node, state: int) -> int:
        """Add edges from `state` that read `node`, and give the state where they end."""
        if isinstance(node, OneOf):
            target = self.new_state()
            self.reading[state].append(_Reading(self.letters_in(node.characters), target))
            return target
        if isinstance(node, Concatenation):
            for part in node.parts:
                state = self.add(part, state)
            return state
        if isinstance(node, Union):
            return self.new_state(*(self.add(option, state) for option in node.options))
        if isinstance(node, Anchor):
            self.has_end_anchor = self.has_end_anchor or node.side == "end"
            return self.new_state(state, anchor=node.side)
        return self.add_repeat(node, state)

    def add_repeat(self, repeat: Repeat, state: int) -> int:
        """A copy of the body for each time round. Without an upper limit, the last copy loops."""
        copies = max(repeat.least, 1) if repeat.most is None else repeat.most
        exits = []
        for done in range(copies):
            if done >= repeat.least:
                exits.append(state)
            entry = self.new_state(state)
            state = self.add(repeat.body, entry)
        if repeat.most is None:
            self.free[state].append(_Free(entry))
        return self.new_state(state, *exits)

    def letters_in(self, characters: CharacterSet) -> list[int]:
        if characters not in self.letters:
            symbols = enumerate(self.alphabet.symbols)
            self.letters[characters] = [letter for letter, symbol in symbols if symbol in characters]
        return self.letters[characters]

    def determinise(self, final: int) -> Automaton:
        """The subset construction. A subset holds the states just after a letter, before any free edge."""
        accepting = []

        def successors(subset: frozenset[int]) -> list[frozenset[int]]:
            anchors = (None, "start") if 0 in subset else (None,)
            reached = self.closure(subset, anchors)
            at_end = self.closure(subset, (*anchors, "end")) if self.has_end_anchor else reached
            accepting.append(final in at_end)
            targets: list[list[int]] = [[] for _ in self.alphabet.symbols]
            for state in reached:
                for letters, target in self.reading[state]:
                    self.work += len(letters)
                    for letter in letters:
                        targets[letter].append(target)
            return list(map(frozenset, targets))

        _, moves = explore(frozenset([0]), successors)
        return Automaton(self.alphabet, moves, accepting)

    def closure(self, subset: frozenset[int], anchors: tuple[str | None, ...]) -> set[int]:
        """All that free edges lead to, where only these anchors hold."""
        found = set(subset)
        pending = list(subset)
        while pending:
            for target, anchor in self.free[pending.pop()]:
                if target not in found and anchor in anchors:
                    found.add(target)
                    pending.append(target)
        self.work += len(found)
        if self.work > MAX_WORK:
            raise AbacistError(f"making it deterministic takes more than {MAX_WORK:,} steps, which is the limit.")
        return found
