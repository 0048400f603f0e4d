"""A Python function as a source."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence, Set
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from abacist.errors import AbacistError, option, shorten
from abacist.results import END, Kind, NextSymbols, Result, as_array
from abacist.sources.domain import Domain
from abacist.sources.source import Facts, Source
from abacist.user_code import explain
from abacist.words import Alphabet, Array, Word, Words

if TYPE_CHECKING:
    from abacist.logic.regular.characters import CharacterSet

WordFunction = Callable[[Any], object]
"""It is given a string if every symbol is one character, and otherwise a list of symbols."""

_NO_ALPHABET = Alphabet((), open=True)
_END_MARKS = (END, None, "<end>")


class FunctionSource(Source):
    """Until it has an alphabet it can only be compared, which gives it the symbols of the other source."""

    def __init__(self, function: WordFunction, name: str, alphabet: Alphabet = _NO_ALPHABET) -> None:
        self.function = function
        self.name = name
        self.domain = Domain(alphabet)

    @cached_property
    def kind(self) -> Kind:  # type: ignore[override]
        """That of its result for the first symbol. Every other result must be of the same kind."""
        self._check_has_alphabet()
        return _kind_of(self._call(self.domain.alphabet.symbols[:1]))

    def encode(self, words: Iterable[Word]) -> Words:
        self._check_has_alphabet()
        return super().encode(words)

    def final_values(self, words: Words) -> Array:
        results = []
        for index in range(len(words)):
            symbols = self.domain.alphabet.decode(words[index])
            results.append(self._call(symbols))
            if _kind_of(results[-1]) is not self.kind:
                given = _kind_of(results[-1]).value
                raise AbacistError(f"{self._on(symbols)} gives {given}, and on other words {self.kind.value}.")
        return np.array(results, bool) if self.kind is Kind.TRUTH else as_array(results)

    def distinctions(self) -> Sequence[CharacterSet]:
        return ()

    def can_read(self, symbol: str) -> bool:
        return self.domain.alphabet.open or symbol in self.domain.alphabet.ids

    def over(self, alphabet: Alphabet) -> FunctionSource:
        return FunctionSource(self.function, self.name, alphabet) if self.domain.alphabet.open else self

    def with_alphabet(self, alphabet: Alphabet) -> Source:
        return self.over(alphabet) if self.domain.alphabet.open else super().with_alphabet(alphabet)

    def info(self) -> Facts:
        return {"name": self.name, "kind": "Python function", "result": self.kind.value, **self.domain_facts()}

    @property
    def cost(self) -> int:
        return 1_000

    def _check_has_alphabet(self) -> None:
        if self.domain.alphabet.open:
            raise AbacistError(
                f"{self.name} is a function, so it needs its symbols. Give them with {option('alphabet')}."
            )

    def _call(self, symbols: Sequence[str]) -> Result:
        try:
            value = self.function("".join(symbols) if self.domain.alphabet.by_character else list(symbols))
        except (Exception, SystemExit) as error:
            raise AbacistError(f"{self._on(symbols)} fails: {explain(error)}") from error
        result = _as_result(value)
        if result is None:
            raise AbacistError(
                f"{self._on(symbols)} gives {shorten(repr(value))}. It must give true or false, an integer, a "
                "sequence, or a set of next symbols."
            )
        return result

    def _on(self, symbols: Sequence[str]) -> str:
        word = self.domain.alphabet.spell(symbols)
        return f"on {shorten(word)!r}, {self.name}" if word else f"on the empty word, {self.name}"


def _as_result(value: object) -> Result | None:
    if hasattr(value, "tolist"):  # NumPy's and torch's numbers and arrays
        value = value.tolist()
    if isinstance(value, bool | int):
        return value
    if isinstance(value, Set):
        return NextSymbols(END if symbol in _END_MARKS else str(symbol) for symbol in value)
    if isinstance(value, str | list | tuple):
        values = tuple(item.item() if isinstance(item, np.generic) else item for item in value)
        return values if all(isinstance(item, bool | int | float | str) for item in values) else None
    return None


def _kind_of(result: Result) -> Kind:
    if isinstance(result, bool):
        return Kind.TRUTH
    if isinstance(result, int):
        return Kind.INTEGER
    return Kind.NEXT_SYMBOLS if isinstance(result, NextSymbols) else Kind.SEQUENCE
