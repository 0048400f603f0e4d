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

_SPACE = 255
"""What white space becomes when ASCII text is translated to ids."""
_RANGE = re.compile(r"[a-z]-[a-z]|[A-Z]-[A-Z]|[0-9]-[0-9]|[α-ω]-[α-ω]|[а-я]-[а-я]")  # noqa: RUF001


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
        parts: list[Array] = [np.zeros(0, np.uint8)]
        for word in words:
            parts += (bos, word)
        return cls.from_flat(np.concatenate(parts))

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

    def rows(self, length: int) -> Array:
        """Words that all have this length, as a matrix with a row for each."""
        return self.ids.reshape(len(self), length + 1)[:, 1:]

    def select(self, wanted: Array) -> "Words":
        """The words for which `wanted` is true."""
        return Words.from_flat(self.ids[np.repeat(wanted, np.diff(self.starts))])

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
            twice = next(symbol for index, symbol in enumerate(self.symbols, 1) if self.ids[symbol] != index)
            raise AbacistError(f"the alphabet lists {twice!r} twice.")

    @classmethod
    def parse(cls, given: str | Iterable[str]) -> "Alphabet":
        """From "abc" or "a-z", from symbols with spaces or commas between them, or from a list of symbols.

        A comma or a hyphen with spaces round it is a symbol.
        """
        symbols = _listed_symbols(normalise(given)) if isinstance(given, str) else [normalise(str(s)) for s in given]
        if not symbols:
            raise AbacistError("the alphabet is empty.")
        return cls(tuple(symbols))

    def __str__(self) -> str:
        listed = shorten(" ".join(self.symbols), 80)
        if not self.open:
            return listed
        return f"{listed} and any other token" if listed else "any token"

    @cached_property
    def ids(self) -> dict[str, int]:
        return {symbol: index for index, symbol in enumerate(self.symbols, 1)}

    @property
    def other(self) -> int:
        return len(self.symbols) + 1

    @property
    def tokens(self) -> tuple[str, ...]:
        """A name for each id."""
        named = ("<bos>", *self.symbols)
        return (*named, "<other>") if self.open else named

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

    def spell(self, symbols: Sequence[str]) -> str:
        """The text that `split` turns back into these symbols."""
        joined = "".join(symbols)
        unambiguous = self.by_character and len(joined) == len(symbols) and normalise(joined) == joined
        return joined if unambiguous else " ".join(symbols)

    def decode(self, ids: Array) -> list[str]:
        """The symbols of one word."""
        names = self.tokens
        return [names[index] for index in ids.tolist()]

    def encode(self, words: Sequence[Word]) -> Words:
        batch = self._encode_bytes(words)
        if batch is None:
            batch = self._encode_tokens(words)
        if not self.open and batch.ids.max(initial=0) == self.other:
            raise self._unknown_symbol(words, batch)
        return batch

    def translate(self, words: Words, target: "Alphabet") -> Words:
        """The same words in the ids of another alphabet."""
        table = [BOS, *(target.ids.get(symbol, target.other) for symbol in self.symbols), target.other]
        return Words(np.array(table, np.min_scalar_type(target.other))[words.ids], words.starts)

    def _unknown_symbol(self, words: Sequence[Word], batch: Words) -> WordError:
        position = int(batch.ids.argmax())
        index = batch.owner(position)
        number = position - int(batch.starts[index])
        symbol = self.split(words[index])[number - 1]
        hint = "" if self.by_character else ". Separate symbols with spaces."
        return WordError(index, f"symbol {number}, {shorten(symbol)!r}, is not in the alphabet: {self}{hint}")

    def _encode_tokens(self, words: Sequence[Word]) -> Words:
        others = repeat(self.other)
        ids = chain.from_iterable(chain((BOS,), map(self.ids.get, self.split(word), others)) for word in words)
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
            has_longer_tokens = (letters[1:] & letters[:-1]).any()
            if has_longer_tokens:
                return None
            ids = np.frombuffer(data.translate(None, bytes([_SPACE])), np.uint8)
        batch = Words.from_flat(ids)
        return batch if len(batch) == len(words) else None  # a word may hold a newline of its own

    @cached_property
    def _byte_table(self) -> bytes | None:
        if not self.by_character or self.other >= _SPACE:
            return None
        codes = {c: _SPACE if c.isspace() else self.ids.get(c, self.other) for c in map(chr, range(256))}
        codes["\n"] = BOS
        return bytes(codes.values())


def _listed_symbols(text: str) -> list[str]:
    if re.fullmatch(r"[^\s,]+(,\s*[^\s,]+)+", text.strip()):
        text = text.replace(",", " ")
    parts = text.split()
    if len(parts) == 1:
        parts = re.findall(f"{_RANGE.pattern}|.", parts[0])
    return [symbol for part in parts for symbol in _expanded(part)]


def _expanded(part: str) -> list[str]:
    if not _RANGE.fullmatch(part):
        return [part]
    first, last = ord(part[0]), ord(part[2])
    if first >= last:
        raise AbacistError(f"the range {part} in the alphabet does not rise. For three symbols, put spaces between.")
    return list(map(chr, range(first, last + 1)))


def runs_of(word: Array) -> tuple[Array, Array]:
    """The symbol and the length of each run of equal symbols, in a word that is not empty."""
    cuts = np.flatnonzero(np.append(True, word[1:] != word[:-1]))
    return word[cuts], np.diff(np.append(cuts, len(word)))


def all_words(size: int, length: int) -> Array:
    """Every word of this length over `size` symbols, as rows of ids in alphabetical order."""
    digits = np.arange(size**length)[:, None] // size ** np.arange(length)[::-1] % size
    rows: Array = (digits + 1).astype(np.min_scalar_type(size + 1))
    return rows


def normalise(text: str) -> str:
    """One spelling for accented letters, however the keyboard composed them."""
    return unicodedata.normalize("NFC", text)


def check_symbol(symbol: str) -> None:
    if not isinstance(symbol, str) or not re.fullmatch(r"\S+", symbol):
        raise AbacistError(f"{symbol!r} cannot be a symbol: that is text without spaces.")


def read_words(text: str, alphabet: Alphabet | None = None) -> tuple[list[str], Sequence[int]]:
    """The lines of a file and their numbers. A blank line is the empty word.

    `//` starts a comment, unless a word over `alphabet` can start like that.
    """
    lines = text.split("\n")
    if not lines[-1]:
        lines.pop()
    slash_is_symbol = alphabet is not None and any(s == "/" or s.startswith("//") for s in alphabet.symbols)
    if slash_is_symbol or "//" not in text:
        return lines, range(1, len(lines) + 1)
    numbers = [number for number, line in enumerate(lines, 1) if not line.lstrip().startswith("//")]
    return [lines[number - 1] for number in numbers], numbers
