"""Words with a label at some of their positions, and the files that hold them."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from abacist import files
from abacist.errors import AbacistError, plural, shorten
from abacist.words import Alphabet, Array, WordError, normalise, read_words

UNLABELLED = -1
MAX_CELLS = 500_000_000
"""The most lines times the length of the longest."""
MAX_SYMBOLS = 10_000


@dataclass(frozen=True, eq=False)
class Labelled:
    tokens: Array
    """(words, positions): BOS, then ids from 1, then 0 after the end of the word."""
    labels: Array
    """Of the same shape: 0, 1 or UNLABELLED."""

    @classmethod
    def of(cls, rows: Array, labels: Array, start: Array | int) -> "Labelled":
        """`start` is the label of the empty prefix."""
        made = cls(*(np.zeros((len(rows), rows.shape[1] + 1), dtype) for dtype in (rows.dtype, np.int8)))
        made.tokens[:, 1:], made.labels[:, 1:], made.labels[:, 0] = rows, labels, start
        return made

    def __len__(self) -> int:
        return len(self.tokens)

    def __getitem__(self, rows: Array) -> "Labelled":
        size = self.lengths[rows].max(initial=0) + 1
        return Labelled(self.tokens[rows, :size], self.labels[rows, :size])

    @cached_property
    def lengths(self) -> Array:
        return np.asarray(np.count_nonzero(self.tokens, axis=1))

    @cached_property
    def final(self) -> Array:
        """The label of each whole word."""
        return self.labels[np.arange(len(self)), self.lengths]


def read_labelled(words: Path, labels: Path, alphabet: Alphabet | None) -> tuple[Alphabet, Labelled]:
    """Each line of `labels` has one label for its word, or else each has one for every position."""
    (lines, numbers), (marks, mark_numbers) = (read_words(files.read_text(path)) for path in (words, labels))
    while lines and not lines[-1].strip() and (len(lines) > len(marks) or not marks[len(lines) - 1].strip()):
        lines.pop()
    while len(marks) > len(lines) and not marks[-1].strip():
        marks.pop()
    if len(lines) != len(marks):
        path, places, other = (words, numbers, labels) if len(lines) > len(marks) else (labels, mark_numbers, words)
        raise AbacistError(f"{path}:{places[min(len(lines), len(marks))]}: this line has no partner in {other}.")
    if not "".join(lines).strip():
        raise AbacistError(f"{words}:1: there are no words in it.")
    alphabet = alphabet or _symbols(lines, words)
    try:
        batch = alphabet.encode(lines)
    except WordError as error:
        raise AbacistError(f"{words}:{numbers[error.index]}: {error}") from None
    if len(batch) * (longest := int(batch.lengths.max())) > MAX_CELLS:
        raise AbacistError(f"{words}: its lines times its longest word exceed {MAX_CELLS:,}, which is the limit.")
    digits = [re.sub(r"[\s,]", "", mark.lower()).replace("true", "1").replace("false", "0") for mark in marks]
    by_position = 2 * sum(len(row) > 1 for row in digits) > np.count_nonzero(batch.lengths > 1)
    found = Labelled.of(np.zeros((len(batch), longest), batch.ids.dtype), np.array(UNLABELLED), UNLABELLED)
    for index, (row, length) in enumerate(zip(digits, batch.lengths.tolist(), strict=True)):
        place = f"{labels}:{mark_numbers[index]}"
        if stray := re.search("[^01]+", row):
            raise AbacistError(f"{place}: {shorten(stray[0])!r} is not a label. Write 0 or 1, or true or false.")
        if len(row) != (length if by_position else 1):
            need = f"its word has {plural(length, 'symbol')}" if by_position else "the other lines have one"
            raise AbacistError(f"{place}: this line has {plural(len(row), 'label')}, and {need}.")
        found.tokens[index, 1 : length + 1] = batch[index]
        found.labels[index, length + 1 - len(row) : length + 1] = np.frombuffer(row.encode(), np.int8) - ord("0")
    if len(used := set("".join(digits))) < 2:
        raise AbacistError(f"{labels}:1-{mark_numbers[len(marks) - 1]}: every label is {min(used)}. Both are needed.")
    return alphabet, found[np.flatnonzero(found.final != UNLABELLED)]


def _symbols(lines: list[str], path: Path) -> Alphabet:
    """The tokens that occur, if any line has spaces between tokens, and otherwise the characters."""
    text = normalise("\n".join(lines))
    symbols = set(text.split()) if re.search(r"\S[^\S\n]+\S", text) else set("".join(text.split()))
    if all(re.fullmatch(r"\s*([^\s,]+(,\s*[^\s,]+)*)?\s*", line) for line in lines) and "," in text:
        raise AbacistError(f"{path}: put spaces between its symbols. If the comma is one of them, set task.alphabet.")
    characters = {symbol for symbol in symbols if len(symbol) == 1}
    if len(symbols) > MAX_SYMBOLS or (
        symbols != characters == set("".join(symbols)) and len(symbols) > 2 * len(characters)
    ):
        raise AbacistError(f"{path}: it is unclear whether its symbols are characters or tokens. Set task.alphabet.")
    try:
        return Alphabet(tuple(sorted(symbols)))
    except AbacistError as error:
        raise AbacistError(f"{path}: {error}") from None
