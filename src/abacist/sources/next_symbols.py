"""`next:SOURCE`: at each prefix that some member extends, the symbols that keep it so, and whether it may end."""

from __future__ import annotations

import copy
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import Protocol, runtime_checkable

import numpy as np

from abacist.errors import AbacistError, option
from abacist.logic import Program, count, eq, letter
from abacist.logic.builtins import builtin
from abacist.logic.regular.automaton import Automaton
from abacist.logic.regular.characters import CharacterSet
from abacist.results import END, Kind, NextSymbols, as_array, next_symbol_sets
from abacist.sources.domain import Domain
from abacist.sources.program_source import ProgramSource
from abacist.sources.regular_source import RegularSource
from abacist.sources.source import Facts, Source
from abacist.words import Alphabet, Array, Word, Words


@runtime_checkable
class KnowsNextSymbols(Protocol):
    """The ability to teach the next symbols of a language."""

    @property
    def language(self) -> Source: ...

    def allowed(self, words: Words) -> Array:
        """The results as a Boolean matrix: a row for each position, a column for each symbol, and one for the end."""

    def without_end(self) -> Source:
        """The same source, but that its sets never hold the end."""


def next_symbols(source: Source, name: str) -> Source:
    if isinstance(source, RegularSource):
        return RegularNext(source, name)
    dyck = builtin("dyck1")
    if dyck and isinstance(source, ProgramSource) and source.program.result is dyck.program.result:
        return DyckNext(ProgramSource(dyck.program), name)
    raise AbacistError(
        f"next: takes a regex, an automaton or dyck1, and {source.name} is none. Which prefixes of a program's "
        "language can be extended is undecidable in general."
    )


def allowed_by_state(automaton: Automaton) -> Array:
    """For a minimal automaton: a row for each state, a column for each symbol, and a last one for the end."""
    live = automaton.prefixes().accepting
    return np.column_stack((np.array(live)[np.array(automaton.moves)], automaton.accepting))


class _Next(Source):
    """Its result at each position is one of a few sets."""

    kind = Kind.NEXT_SYMBOLS
    causal = True
    _sets: Array

    @abstractmethod
    def values(self, words: Words) -> Array: ...

    def final_values(self, words: Words) -> Array:
        sets: Array = self.values(words)[words.ends]
        return sets

    def without_end(self) -> Source:
        changed = copy.copy(self)
        changed._sets = as_array(NextSymbols(allowed - {END}) for allowed in self._sets)
        return changed


class RegularNext(_Next):
    """A prefix can be extended if its state is live, which means that an accepting state can be reached."""

    def __init__(self, given: RegularSource, name: str) -> None:
        self.name = name
        self._given = given
        language = given.narrowed()
        self.language = language
        automaton = language.automaton
        self._allowed = allowed_by_state(automaton)
        self._sets = next_symbol_sets(self._allowed, (*automaton.alphabet.symbols, END))
        promise = RegularSource.of(automaton.prefixes(), f"prefix of {language.name}")
        alphabet = language.domain.alphabet  # while that is open there are no results, and so nothing to promise
        self.domain = Domain(alphabet, promises=() if alphabet.open else (promise,))

    def encode(self, words: Iterable[Word]) -> Words:
        if self.domain.alphabet.open:
            raise AbacistError(
                f"{self.name} allows symbols that it does not spell. List them with {option('alphabet')}."
            )
        return super().encode(words)

    def values(self, words: Words) -> Array:
        sets: Array = self._sets[self.language.states(words)]
        return sets

    def states(self, words: Words) -> Array:
        return self.language.states(words)

    def allowed(self, words: Words) -> Array:
        rows: Array = self._allowed[self.states(words)]
        return rows

    def named_values(self, words: Words) -> dict[str, Array]:
        return {"state": self.states(words), "next": self.values(words)}

    def distinctions(self) -> Sequence[CharacterSet]:
        return self._given.distinctions()

    def can_read(self, symbol: str) -> bool:
        return self._given.can_read(symbol)

    def over(self, alphabet: Alphabet) -> RegularNext:
        """Leaving out a symbol that members need would change which prefixes can be extended."""
        own = self.domain.alphabet
        if not own.open:
            alphabet = Alphabet(tuple(dict.fromkeys(own.symbols + alphabet.symbols)))
        return self if alphabet == own else RegularNext(self._given.over(alphabet), self.name)

    def guide(self) -> Program | None:
        return self.language.guide()

    def info(self) -> Facts:
        states = len(self.language.automaton.moves)
        return {"name": self.name, "kind": "next symbols", "states": states, **self.domain_facts()}

    @property
    def cost(self) -> int:
        return 60


class DyckNext(_Next):
    """A bracket can always open. One can close, or else the word can end, according to whether any is open."""

    def __init__(self, language: Source, name: str) -> None:
        self.name = name
        self.language = language
        height = count(letter("(")) - count(letter(")"))
        self._guide = Program.of({"height": height, "dyck1": eq(height, 0)}, "()")
        self._height = ProgramSource(Program.of(height, "()"))
        never_negative = ProgramSource(Program.of({"prefix_of_dyck1": eq(count(height < 0), 0)}, "()"))
        self.domain = Domain(self._height.domain.alphabet, promises=(never_negative,))
        when_closed = [True, False, True]
        when_open = [True, True, False]
        self._allowed = np.array([when_closed, when_open])
        self._sets = next_symbol_sets(self._allowed, ("(", ")", END))

    def states(self, words: Words) -> Array:
        return self._height.values(words)

    def values(self, words: Words) -> Array:
        sets: Array = self._sets[self._is_open(words)]
        return sets

    def allowed(self, words: Words) -> Array:
        rows: Array = self._allowed[self._is_open(words)]
        return rows

    def _is_open(self, words: Words) -> Array:
        return (self.states(words) > 0).astype(np.intp)

    def named_values(self, words: Words) -> dict[str, Array]:
        return {"height": self.states(words), "next": self.values(words)}

    def guide(self) -> Program:
        return self._guide

    def info(self) -> Facts:
        return {"name": self.name, "kind": "next symbols", **self.domain_facts()}

    @property
    def cost(self) -> int:
        return 40
