"""Alphabets, and batches of words as one flat array of token ids."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from abacist.errors import AbacistError, shorten

Array = NDArray[Any]
Word = str | Sequence[str]
"""A line of text, or its symbols one by one."""

BOS = 0
"""The id before each word. Symbols count from 1, and the id after the last stands for any other."""


class WordError(AbacistError):
    """A mistake in one word of a batch. The caller knows which file and line that was."""

    def __init__(self, index: int, message: str) -> None:
        super().__init__(message)
        self.index = index


@dataclass(frozen=True, eq=False)
class Words:
    """Words laid end to end, each behind a BOS, whose slot also holds results for the empty word."""

    ids: Array
    starts: Array
    """The index of each BOS, then the total size."""

    @classmethod
    def from_flat(cls, ids: Array) -> "Words":
        return cls(ids, np.append(np.flatnonzero(ids == BOS), len(ids)))

    @classmethod
    def join(cls, words: Iterable[Array]) -> "Words":
        bos = np.zeros(1, np.uint8)
        return cls.from_flat(np.concatenate([bos[:0], *(part for word in words for part in (bos, word))]))

    @classmethod
    def from_rows(cls, rows: Array) -> "Words":
        """Words of one length, from a matrix with a row for each."""
        return cls.from_flat(np.pad(rows, ((0, 0), (1, 0))).ravel())

    @classmethod
    def from_padded(cls, rows: Array) -> "Words":
        """From a matrix in which shorter words end in zeros."""
        framed = np.pad(rows, ((0, 0), (1, 0)))
        kept = framed != BOS
        kept[:, 0] = True
        return cls.from_flat(framed[kept])

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, index: int) -> Array:
        return self.ids[self.starts[index] + 1 : self.starts[index + 1]]

    @property
    def ends(self) -> Array:
        """Where each word's result stands."""
        return self.starts[1:] - 1

    @property
    def lengths(self) -> Array:
        return self.ends - self.starts[:-1]

    @cached_property
    def offsets(self) -> Array:
        """The length of the prefix that ends at each flat position."""
        return np.asarray(np.arange(len(self.ids)) - np.repeat(self.starts[:-1], np.diff(self.starts)))

    def owner(self, position: int) -> int:
        """The word that a flat position belongs to."""
        return int(np.searchsorted(self.starts, position, side="right")) - 1

    def shortest_prefix(self, positions: Array) -> Array | None:
        """The shortest of the prefixes that end at these flat positions, if there are any."""
        if not len(positions):
            return None
        starts = self.starts[self.starts.searchsorted(positions, side="right") - 1]
        best = int((positions - starts).argmin())
        return self.ids[starts[best] + 1 : positions[best] + 1]


@dataclass(frozen=True)
class Alphabet:
    symbols: tuple[str, ...]
    open: bool = False
    """Whether any other token may occur too. All such tokens are alike."""

    def __post_init__(self) -> None:
        for symbol in self.symbols:
            check_symbol(symbol)
        if len(self.ids) < len(self.symbols):
            twice = next(s for i, s in enumerate(self.symbols, 1) if self.ids[s] != i)
            raise AbacistError(f"the alphabet lists {twice!r} twice.")

    @classmethod
    def parse(cls, text: str) -> "Alphabet":
        """From "abc", or from symbols with spaces or commas between them. A comma with spaces round it is a symbol."""
        listed = re.fullmatch(r"[^\s,]+(,\s*[^\s,]+)+", text.strip())
        parts = normalise(text.replace(",", " ") if listed else text).split()
        return cls(tuple(parts[0] if len(parts) == 1 else parts))

    def __str__(self) -> str:
        listed = shorten(" ".join(self.symbols), 80)
        return (f"{listed} and any other token" if listed else "any token") if self.open else listed

    @cached_property
    def ids(self) -> dict[str, int]:
        return {symbol: index for index, symbol in enumerate(self.symbols, 1)}

    @property
    def other(self) -> int:
        return len(self.symbols) + 1

    @property
    def tokens(self) -> tuple[str, ...]:
        """A name for each id."""
        return ("<bos>", *self.symbols, *["<other>"] * self.open)

    @cached_property
    def by_character(self) -> bool:
        return all(len(symbol) == 1 for symbol in self.symbols)

    def split(self, word: Word) -> Sequence[str]:
        """A line with spaces is split on them; one without, into characters if all symbols are such."""
        if isinstance(word, bytes) or not hasattr(word, "__iter__"):
            raise AbacistError(f"a word is text or a list of symbols, not {shorten(repr(word))}.")
        if not isinstance(word, str):
            return [normalise(str(symbol)) for symbol in word]
        parts = normalise(word).split()
        return parts[0] if len(parts) == 1 and self.by_character else parts

    def encode(self, words: Sequence[Word]) -> Words:
        batch = self._encode_bytes(words)
        if batch is None:
            batch = self._encode_tokens(words)
        if not self.open and batch.ids.max(initial=0) == self.other:
            position = int(batch.ids.argmax())
            index = batch.owner(position)
            offset = position - int(batch.starts[index])
            hint = "" if self.by_character else " Separate symbols with spaces."
            raise WordError(
                index,
                f"symbol {offset}, {shorten(self.split(words[index])[offset - 1])!r}, "
                f"is not in the alphabet: {self}{hint and '.'}{hint}",
            )
        return batch

    def translate(self, words: Words, target: "Alphabet") -> Words:
        """The same words in the ids of another alphabet."""
        table = [BOS, *(target.ids.get(symbol, target.other) for symbol in self.symbols), target.other]
        return Words(np.array(table, np.min_scalar_type(target.other))[words.ids], words.starts)

    def _encode_tokens(self, words: Sequence[Word]) -> Words:
        lookup, others = self.ids.get, repeat(self.other)
        ids = chain.from_iterable(chain((BOS,), map(lookup, self.split(word), others)) for word in words)
        return Words.from_flat(np.fromiter(ids, np.min_scalar_type(self.other)))

    def _encode_bytes(self, words: Sequence[Any]) -> Words | None:
        """The whole batch in one pass, if it is ASCII with one character to a token."""
        if self._byte_table is None:
            return None
        try:
            data = "\n".join(["", *words]).encode("ascii").translate(self._byte_table)
        except (TypeError, UnicodeEncodeError):
            return None
        ids = np.frombuffer(data, np.uint8)
        if _SPACE in data:
            letters = (ids != _SPACE) & (ids != BOS)
            if (letters[1:] & letters[:-1]).any():
                return None
            ids = np.frombuffer(data.translate(None, bytes([_SPACE])), np.uint8)
        batch = Words.from_flat(ids)
        return batch if len(batch) == len(words) else None

    @cached_property
    def _byte_table(self) -> bytes | None:
        if not self.by_character or self.other >= _SPACE:
            return None
        codes = {c: _SPACE if c.isspace() else self.ids.get(c, self.other) for c in map(chr, range(256))}
        return bytes({**codes, "\n": BOS}.values())


_SPACE = 255


def runs_of(word: Array) -> tuple[Array, Array]:
    """The symbol and the length of each run of equal symbols, in a word that is not empty."""
    cuts = np.flatnonzero(np.append(True, word[1:] != word[:-1]))
    return word[cuts], np.diff(np.append(cuts, len(word)))


def normalise(text: str) -> str:
    """One spelling for accented letters, however the keyboard composed them."""
    return unicodedata.normalize("NFC", text)


def check_symbol(symbol: str) -> None:
    if not isinstance(symbol, str) or not re.fullmatch(r'[^\s"]+', symbol):
        raise AbacistError(f"{symbol!r} cannot be a symbol: that is text without spaces or double quotes.")


def read_words(text: str) -> tuple[list[str], Sequence[int]]:
    """The words of a file and their line numbers. A blank line is the empty word; `//` starts a comment."""
    lines = text.split("\n")
    if not lines[-1]:
        lines.pop()
    if "//" not in text:
        return lines, range(1, len(lines) + 1)
    numbers = [number for number, line in enumerate(lines, 1) if not line.lstrip().startswith("//")]
    return [lines[number - 1] for number in numbers], numbers
