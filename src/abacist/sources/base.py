"""What every source offers: a domain, and a result for each word in it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from abacist.errors import AbacistError
from abacist.logic import Program
from abacist.tasks import boards
from abacist.words import Alphabet, Array, Word, WordError, Words, read_words

if TYPE_CHECKING:
    from abacist.sources.program_source import ProgramSource


@dataclass(frozen=True)
class Domain:
    """The words that a source speaks of."""

    alphabet: Alphabet
    min_length: int = 0
    max_length: int | None = None
    promises: tuple["ProgramSource", ...] = ()
    """Each accepts the words that are meant. Results on other words are computed, but stand for nothing."""

    def __str__(self) -> str:
        if self.min_length == self.max_length:
            lengths = f"of length {self.max_length:,}"
        else:
            lengths = "of any length" if self.max_length is None else f"of length up to {self.max_length:,}"
        promised = "".join(f", that satisfy {promise.name}" for promise in self.promises)
        return f"words over {self.alphabet}, {lengths}{promised}"

    def keeps_promises(self, words: Words) -> Array:
        """For each position of `words`, whether the prefix that ends there is one that is meant."""
        kept = np.ones(len(words.ids), bool)
        for promise in self.promises:
            kept &= promise.values(self.alphabet.translate(words, promise.domain.alphabet))
        return kept


class Source(ABC):
    """A function from words to true or false, or to integers."""

    name: str
    domain: Domain
    is_count: bool = False
    causal: bool = True
    """Whether the value at each position is the result for the prefix that ends there."""
    steps: int | None = None
    """How many thoughts come before the answer, if it thinks."""
    board: int | None = None
    """The side of the Life board that a word stands for, if it stands for one."""

    def values(self, words: Words) -> Array:
        """The value at each position, aligned with `words.ids`."""
        raise AbacistError(f"{self.name} has a result only for a whole word, and none for its prefixes.")

    @abstractmethod
    def info(self) -> dict[str, Any]:
        """Facts about the source, fit for JSON."""

    def named_values(self, words: Words) -> dict[str, Array]:
        """Everything that has a name inside the source, aligned with `words.ids`."""
        raise AbacistError(f"{self.name} has no named values to trace.")

    @property
    @abstractmethod
    def cost(self) -> int:
        """Roughly the operations for one position. Comparisons size their search by it."""

    @property
    def guide(self) -> Program | None:
        """A program whose comparisons show where hard words lie. Results never come from it."""
        return None

    def sample(self, rng: "np.random.Generator", count: int) -> Array | None:
        """Typical words as rows of symbols counted from 0, if the source says what is typical."""
        return None

    def read(self, text: str, origin: str) -> tuple[list[str], Sequence[int]]:
        """The words in the text of a file, and their line numbers. A Life pattern is one word."""
        if not origin.lower().endswith(boards.SUFFIXES):
            return read_words(text)
        if self.board is None:
            raise AbacistError(f"{origin} is a Life pattern, and {self.name} does not read boards.")
        return [boards.read_board(text, origin, self.board)], [1]

    def final_values(self, words: Words) -> Array:
        return self.values(words)[words.ends]

    def encode(self, words: Iterable[Word]) -> Words:
        """Token ids for words, which are checked against the alphabet and the lengths."""
        if isinstance(words, str):
            raise AbacistError("this takes a list of words. For one word, use accepts() or result().")
        batch, domain = (self.domain.alphabet.encode(words if isinstance(words, list) else list(words)), self.domain)
        if domain.max_length is not None:
            lengths = batch.lengths
            for index in np.flatnonzero((lengths > domain.max_length) | (lengths < domain.min_length))[:1]:
                raise WordError(int(index), self.wrong_length(int(lengths[index])))
        return batch

    def wrong_length(self, length: int) -> str:
        return f"the word has {length:,} symbols, but {self.name} reads {self.domain}."

    def results(self, words: Iterable[Word]) -> Array:
        """The result for each word. One call on many words is far faster than a call for each."""
        return self.final_values(self.encode(words))

    def result(self, word: Word) -> bool | int:
        value: bool | int = self.results([word]).tolist()[0]
        return value

    def accepts(self, word: Word) -> bool:
        if self.is_count:
            raise AbacistError(f"{self.name} gives a count, so it neither accepts nor rejects. Use result().")
        return bool(self.result(word))

    def prefixes(self, word: Word) -> Array:
        """The value at each position of the word."""
        values = self.values(self.encode([word]))[1:]
        return values.astype(np.int64) if values.dtype == np.int32 else values

    def __repr__(self) -> str:
        return describe(self.info())


def describe(info: dict[str, Any]) -> str:
    """Facts as aligned lines. Lists are left to the JSON form."""
    shown = {key: value for key, value in info.items() if value is not None and not isinstance(value, list)}
    width = max(map(len, shown))
    return "\n".join(
        f"{key.replace('_', ' '):<{width}}  {value:{',' if type(value) is int else ''}}" for key, value in shown.items()
    )
