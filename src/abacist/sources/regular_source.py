"""A regex or an automaton as a source.

Unless an alphabet is declared, it reads any symbol. The symbols that it does not spell fall into a few classes that it
cannot tell apart, and its automaton has one letter for each class.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from typing import Any, Protocol

import numpy as np

from abacist.errors import AbacistError, option, shorten
from abacist.host import compiled
from abacist.logic import Formula, Program, count, eq, letter
from abacist.logic.regular.automaton import Automaton
from abacist.logic.regular.characters import CharacterSet, other_classes
from abacist.logic.regular.decision import Decision
from abacist.logic.regular.mealy import Convention
from abacist.logic.simplify import join
from abacist.sources.domain import Domain
from abacist.sources.source import Facts, Source
from abacist.words import Alphabet, Array, Word, WordError, Words

_COMPILED_FROM = 5_000_000
"""From this many symbols on, the compiled loop repays loading."""
_MAX_LISTED = 1_000
"""The largest class of characters that a program tests by listing its members."""


class Language(Protocol):
    """A regular language over all symbols."""

    spelled: tuple[str, ...]
    character_sets: list[CharacterSet]

    def can_read(self, symbol: str) -> bool: ...

    def check_fits(self, alphabet: Alphabet) -> None: ...

    def automaton(self, alphabet: Alphabet) -> Automaton: ...


class Undeclared:
    """The language of an automaton from a file that declares no alphabet. It rejects a symbol that no edge reads."""

    def __init__(self, automaton: Automaton) -> None:
        self._automaton = automaton
        self.spelled = automaton.alphabet.symbols
        self.character_sets: list[CharacterSet] = []

    def can_read(self, symbol: str) -> bool:
        return True

    def check_fits(self, alphabet: Alphabet) -> None:
        for symbol in self.spelled:
            if symbol not in alphabet.ids:
                raise AbacistError(f"the automaton reads {symbol!r}, which is not in the alphabet: {alphabet}")

    def automaton(self, alphabet: Alphabet) -> Automaton:
        return over_alphabet(self._automaton, alphabet)


def over_alphabet(automaton: Automaton, alphabet: Alphabet) -> Automaton:
    """The minimal automaton of its words over another alphabet. A symbol that it lacks leads to a dead state."""
    if alphabet == automaton.alphabet:
        return automaton.minimal
    dead = len(automaton.moves)
    ids = [automaton.alphabet.ids.get(symbol) for symbol in alphabet.symbols]
    moves = [[dead if i is None else row[i - 1] for i in ids] for row in automaton.moves]
    return Automaton(alphabet, [*moves, [dead] * len(ids)], [*automaton.accepting, False]).minimal


class RegularSource(Source):
    causal = True

    def __init__(self, language: Language, name: str, declared: Alphabet | None = None) -> None:
        self.name = name
        self._language = language
        self._classes: dict[str, CharacterSet] = {}
        if declared:
            self.domain = Domain(declared)
            self.automaton = language.automaton(declared)
            return
        self._classes = other_classes(language.character_sets, language.spelled)
        symbols = (*language.spelled, *self._classes)
        self.domain = Domain(Alphabet(symbols[:-1], open=True))  # the largest class is "any other token"
        self.automaton = language.automaton(Alphabet(symbols))

    @classmethod
    def of(cls, automaton: Automaton, name: str) -> RegularSource:
        """An automaton whose alphabet is declared."""
        return cls(Undeclared(automaton), name, automaton.alphabet)

    def encode(self, words: Iterable[Word]) -> Words:
        words = words if isinstance(words, str | list) else list(words)
        batch = super().encode(words)
        alphabet = self.domain.alphabet
        if not alphabet.open or batch.ids.max(initial=0) < alphabet.other:
            return batch
        return self._with_classes(words, batch)

    def values(self, words: Words) -> Array:
        return np.array(self.automaton.accepting)[self.states(words)]

    def final_values(self, words: Words) -> Array:
        return np.array(self.automaton.accepting)[self.states(words)[words.ends]]

    def named_values(self, words: Words) -> dict[str, Array]:
        states = self.states(words)
        return {"state": states, "accept": np.array(self.automaton.accepting)[states]}

    def distinctions(self) -> Sequence[CharacterSet]:
        return self._language.character_sets if self._classes else ()

    def can_read(self, symbol: str) -> bool:
        return self._language.can_read(symbol) if self._classes else symbol in self.domain.alphabet.ids

    def over(self, alphabet: Alphabet) -> RegularSource:
        return self if alphabet == self.domain.alphabet else RegularSource(self._language, self.name, alphabet)

    def with_alphabet(self, alphabet: Alphabet) -> Source:
        if not self._classes:
            return super().with_alphabet(alphabet)
        self._language.check_fits(alphabet)
        return self.over(alphabet)

    def narrowed(self) -> RegularSource:
        return self._narrowed

    def decide(self, accept: Convention = "last", name: str | None = None) -> Decision:
        """Symbols that are only ever rejected change no verdict, so they are left out, as the literature does."""
        narrowed = self._narrowed
        unwritable = narrowed._why_unwritable()
        letters = None if unwritable else narrowed._letters()
        return Decision(narrowed.automaton, name or self.name, accept, letters, unwritable)

    def exact_program(self, max_size: int | None = None) -> Program:
        program = self._decision.program
        return program if self._narrowed is self else _rejecting_others(program)

    def guide(self) -> Program | None:
        return self._decision.draft

    def has_member_with_prefix(self, prefix: Word) -> bool:
        state = int(self.states(self.encode([prefix]))[-1])
        return self.automaton.is_live(state)

    def info(self) -> Facts:
        return {
            "name": self.name,
            "kind": "regular language",
            "states": len(self.automaton.moves),
            **self.domain_facts(),
            "in_the_logic": self._decision.summary,
        }

    @property
    def cost(self) -> int:
        return 20

    @cached_property
    def _decision(self) -> Decision:
        return self.decide()

    @cached_property
    def _narrowed(self) -> RegularSource:
        automaton = self.automaton
        spelled = self._language.spelled
        if not (self._classes and spelled):
            return self
        targets = {target for row in automaton.moves for target in row[len(spelled) :]}
        if any(map(automaton.is_live, targets)):
            return self
        return RegularSource.of(over_alphabet(automaton, Alphabet(spelled)), self.name)

    def _why_unwritable(self) -> str | None:
        """Why no program can test for the automaton's letters, if none can."""
        listed = list(self._classes.values())[:-1]
        remedy = f"Choose the symbols with {option('alphabet')}."
        if any(len(members) > _MAX_LISTED for members in listed):
            return f"It has a class of more characters than a program can list. {remedy}"
        if any('"' in symbol for symbol in self.domain.alphabet.symbols) or any('"' in members for members in listed):
            return "A double quote cannot be a symbol of a program, so write another character in its place."
        return None

    def _letters(self) -> dict[str, Formula] | None:
        """For an open alphabet: the test that a program makes for each letter of the automaton."""
        if not self._classes:
            return None
        *small, largest = self._classes
        tests = {symbol: letter(symbol) for symbol in self._language.spelled}
        for symbol in small:
            tests[symbol] = join("or", map(letter, self._classes[symbol].symbols()))
        tests[largest] = ~join("or", tests.values())
        return tests

    def _with_classes(self, words: Sequence[Word], batch: Words) -> Words:
        """The batch with the id of its class for each symbol that the language does not spell."""
        alphabet = self.domain.alphabet
        ids = batch.ids.copy()

        @cache
        def class_id(symbol: str) -> int | None:
            if not self._language.can_read(symbol):
                return None
            holders = (name for name, members in self._classes.items() if symbol in members)
            return alphabet.ids.get(next(holders, ""), alphabet.other)

        has_others = np.maximum.reduceat(ids, batch.starts[:-1]) == alphabet.other
        for index in np.flatnonzero(has_others).tolist():
            symbols = alphabet.split(words[index])
            if isinstance(symbols, str) and len(self._classes) == 1:  # all characters, and all of the one class
                continue
            word = ids[batch.starts[index] + 1 : batch.starts[index + 1]]
            for place in np.flatnonzero(word == alphabet.other).tolist():
                found = class_id(symbols[place])
                if found is None:
                    raise WordError(
                        index,
                        f"symbol {place + 1}, {shorten(symbols[place])!r}, has several characters, and a regex reads "
                        "one at a time. Put a space between all symbols, or between none.",
                    )
                word[place] = found
        return Words(ids, batch.starts)

    def states(self, words: Words) -> Array:
        """The state of the automaton at each position."""
        moves = [[0, *row] for row in self.automaton.moves]  # BOS leads to the start
        if len(words.ids) < _COMPILED_FROM:
            return np.array(_walk(moves, words.ids.tolist(), [0] * len(words.ids)), np.int16)
        states = np.empty(len(words.ids), np.int16)
        compiled(_walk)(np.array(moves, np.int16), words.ids, states)
        return states


def _walk(moves: Any, ids: Any, states: Any) -> Any:
    """Runs on lists in Python, and on arrays when it is compiled."""
    state = 0
    for position in range(len(ids)):
        state = moves[state][ids[position]]
        states[position] = state
    return states


def _rejecting_others(program: Program) -> Program:
    """The program without its declared alphabet, and false once any other symbol has come."""
    result = program.result
    assert isinstance(result, Formula)
    foreign = ~join("or", map(letter, program.alphabet.symbols))
    *earlier, (name, _) = program.definitions
    return Program((*earlier, ("foreign", foreign), (name, result & eq(count(foreign), 0))))
