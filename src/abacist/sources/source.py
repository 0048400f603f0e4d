"""What every source offers: a domain, and a result for each word in it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping

import numpy as np

from abacist.errors import AbacistError
from abacist.results import Kind, Result
from abacist.sources.abilities import HasPositions
from abacist.sources.domain import Domain
from abacist.words import Alphabet, Array, Word, WordError, Words

Facts = dict[str, object]
"""What `info` prints. It is fit for JSON."""


class Source(ABC):
    """A function from words to results. `abacist.load` makes one.

    A word is a string or a list of symbols.

    >>> dyck = abacist.load("dyck1")
    >>> dyck.accepts("(())"), dyck.results(["()", ")("]).tolist()
    (True, [True, False])
    """

    name: str
    domain: Domain
    kind: Kind = Kind.TRUTH

    @abstractmethod
    def final_values(self, words: Words) -> Array:
        """The result for each word of an encoded batch."""

    @abstractmethod
    def info(self) -> Facts:
        """Facts about the source, fit for JSON.

        >>> abacist.load("dyck1").info()["depth"]
        2
        """

    @property
    @abstractmethod
    def cost(self) -> int:
        """Roughly the operations for one position. Comparisons size their search by it."""

    def results(self, words: Iterable[Word]) -> Array:
        """An array with the result for each of `words`. One call on many words is far faster than a call for each.

        >>> abacist.load('cr:#"a"').results(["aab", ""]).tolist()
        [2, 0]
        """
        return self.final_values(self.encode(words))

    def result(self, word: Word) -> Result:
        """The result for one `word`.

        >>> abacist.load("life:2").result("1111")
        4
        """
        value: Result = self.results([word]).tolist()[0]
        return value

    def accepts(self, word: Word) -> bool:
        """Whether the result for `word` is true. Any result but true or false is an error.

        >>> abacist.load("re:a+b").accepts("aab")
        True
        """
        if self.kind is not Kind.TRUTH:
            raise AbacistError(f"{self.name} gives {self.kind.value}, so it neither accepts nor rejects. Use result().")
        return bool(self.result(word))

    def prefixes(self, word: Word) -> Array:
        """An array with the value at each position of `word`.

        >>> abacist.load("dyck1").prefixes("()()").tolist()
        [False, True, False, True]
        """
        values = self.values_by_position(self.encode([word]))[1:]
        return values.astype(np.int64) if values.dtype == np.int32 else values

    def values_by_position(self, words: Words) -> Array:
        """Aligned with `words.ids`. A source without values of its own is run on each prefix."""
        if isinstance(self, HasPositions):
            return self.values(words)
        if self.domain.min_length:
            raise AbacistError(f"{self.name} has a result only for a whole word, and none for its prefixes.")
        prefixes = (words[index][:size] for index in range(len(words)) for size in range(len(words[index]) + 1))
        return self.final_values(Words.join(prefixes))

    def encode(self, words: Iterable[Word]) -> Words:
        """Token ids for words, which are checked against the alphabet and the lengths."""
        if isinstance(words, str):
            raise AbacistError("this takes a list of words. For one word, use accepts() or result().")
        batch = self.domain.alphabet.encode(words if isinstance(words, list) else list(words))
        if self.domain.max_length is not None:
            lengths = batch.lengths
            misfits = (lengths < self.domain.min_length) | (lengths > self.domain.max_length)
            if misfits.any():
                index = int(misfits.argmax())
                raise WordError(index, self.wrong_length(int(lengths[index])))
        return batch

    def wrong_length(self, length: int) -> str:
        return f"the word has {length:,} symbols, but {self.name} reads {self.domain}."

    def with_alphabet(self, alphabet: Alphabet) -> "Source":
        """The source as a user has asked for it, with this alphabet. Most have one that cannot change."""
        own = self.domain.alphabet
        if own.open or set(alphabet.symbols) != set(own.symbols):
            raise AbacistError(f"the alphabet of {self.name} is {own}, and cannot be changed to {alphabet}.")
        return self

    def domain_facts(self) -> Facts:
        return {"alphabet": list(self.domain.alphabet.symbols), "domain": str(self.domain)}

    def __repr__(self) -> str:
        return describe(self.info())


def describe(facts: Mapping[str, object]) -> str:
    """Facts as aligned lines. Lists are left to the JSON form."""
    shown = {key: value for key, value in facts.items() if value is not None and not isinstance(value, list)}
    width = max(map(len, shown))
    lines = []
    for key, value in shown.items():
        text = f"{value:,}" if type(value) is int else str(value)
        lines.append(f"{key.replace('_', ' '):<{width}}  {text}")
    return "\n".join(lines)
