"""Sets of characters, and the classes that some sets cut all characters into.

A regex reads any character, but it cannot tell two of one class apart. So one character can stand for each class.
"""

import re
import sys
import unicodedata
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain, pairwise

import numpy as np

from abacist.words import normalise

_END = sys.maxunicode + 1
_PREFERRED = "xyzwvutsrqponmlkjihgfedcba0123456789XYZWVUTSRQPONMLKJIHGFEDCBA_+@%"
"""The characters that best stand for a class in a message, in order."""


@dataclass(frozen=True)
class CharacterSet:
    edges: tuple[int, ...]
    """Rising code points. The first starts a stretch of members, the second is the first after it, and so on."""

    @classmethod
    def of(cls, stretches: Iterable[range]) -> "CharacterSet":
        edges: list[int] = []
        for stretch in sorted(stretches, key=lambda stretch: stretch.start):
            if edges and stretch.start <= edges[-1]:
                edges[-1] = max(edges[-1], stretch.stop)
            else:
                edges += (stretch.start, stretch.stop)
        return cls(tuple(edges))

    @classmethod
    def single(cls, character: str) -> "CharacterSet":
        return cls((ord(character), ord(character) + 1))

    def __contains__(self, symbol: str) -> bool:
        return len(symbol) == 1 and bisect_right(self.edges, ord(symbol)) % 2 == 1

    def __len__(self) -> int:
        return sum(map(len, self.stretches))

    def __invert__(self) -> "CharacterSet":
        return CharacterSet(tuple(sorted({*self.edges} ^ {0, _END})))

    @cached_property
    def stretches(self) -> list[range]:
        return list(map(range, self.edges[::2], self.edges[1::2]))

    def symbols(self) -> Iterator[str]:
        """The members that a word can hold."""
        return filter(can_be_symbol, map(chr, chain.from_iterable(self.stretches)))

    def representative(self) -> str | None:
        """A member that a word can hold, and that prints if any does."""
        for character in _PREFERRED:
            if character in self:
                return character
        return next(filter(str.isprintable, self.symbols()), None) or next(self.symbols(), None)


def can_be_symbol(character: str) -> bool:
    """White space separates symbols, and words are read in Unicode's form NFC."""
    return not character.isspace() and normalise(character) == character and unicodedata.category(character) != "Cs"


@cache
def matched_by(pattern: str, flags: int) -> CharacterSet:
    """The characters that a pattern for one character matches. Python's own engine is asked about each."""
    runs = re.finditer(f"{pattern}+", _all_characters(), flags)
    return CharacterSet.of(range(*run.span()) for run in runs)


@cache
def _all_characters() -> str:
    return np.arange(_END, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")


def other_classes(sets: Iterable[CharacterSet], symbols: Sequence[str]) -> dict[str, CharacterSet]:
    """The classes of the characters that are not among `symbols`, by a representative of each. The largest is last.

    Two characters are in one class if each of `sets` holds both or neither.
    """
    taken = CharacterSet.of(range(ord(symbol), ord(symbol) + 1) for symbol in symbols if len(symbol) == 1)
    distinct = list(dict.fromkeys(sets))
    cuts = sorted({0, _END, *taken.edges, *(edge for characters in distinct for edge in characters.edges)})
    holders: list[list[int]] = [[] for _ in cuts]  # for the stretch from each cut to the next, the sets that hold it
    for number, characters in enumerate(distinct):
        for stretch in characters.stretches:
            for piece in range(bisect_left(cuts, stretch.start), bisect_left(cuts, stretch.stop)):
                holders[piece].append(number)
    alike = defaultdict(list)
    for piece, (start, stop) in enumerate(pairwise(cuts)):
        if chr(start) not in taken:
            alike[tuple(holders[piece])].append(range(start, stop))
    classes = sorted(map(CharacterSet.of, alike.values()), key=len)
    return {symbol: members for members in classes if (symbol := members.representative())}
