"""Users' labelled words: a table with the columns word and label, or a file of words and a file of labels."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from abacist import files, tables
from abacist.errors import AbacistError, plural, shorten
from abacist.tasks.labelled_words import UNLABELLED, Labelled
from abacist.words import Alphabet, Word, WordError, Words, normalise, read_words

MAX_CELLS = 500_000_000
"""The most lines times the length of the longest."""
MAX_SYMBOLS = 10_000
RARE = 0.05
"""A way of spacing that fewer lines have than this share is taken for a slip."""


@dataclass(frozen=True)
class _Column:
    """Words or labels, with the line on which each stands."""

    path: Path
    entries: Sequence[Word]
    lines: Sequence[int]

    def place(self, index: int) -> str:
        return f"{self.path}:{self.lines[index]}"


def is_table(path: Path) -> bool:
    return tables.is_table(files.read_text(path), str(path))


def read_labelled(words: Path, labels: Path | None, alphabet: Alphabet | None) -> tuple[Alphabet, Labelled]:
    """Every word has one label, or else every word has one for each position.

    Without a file of `labels`, `words` is a table. Without an alphabet, it is made of the symbols that occur.
    """
    word_column, label_column = _table_columns(words) if labels is None else _paired_lines(words, labels, alphabet)
    if not any(_text(word).strip() for word in word_column.entries):
        raise AbacistError(f"{words}:1: there are no words in it.")
    alphabet = alphabet or _infer_alphabet(word_column)
    try:
        batch = alphabet.encode(word_column.entries)
    except WordError as error:
        raise AbacistError(f"{word_column.place(error.index)}: {error}") from None
    if len(batch) * int(batch.lengths.max()) > MAX_CELLS:
        raise AbacistError(f"{words}: its lines times its longest word exceed {MAX_CELLS:,}, which is the limit.")
    return alphabet, _attach_labels(batch, label_column)


def _table_columns(path: Path) -> tuple[_Column, _Column]:
    rows = tables.read_table(files.read_text(path), str(path), ["word", "label"])
    lines = [row.line for row in rows]
    words = _Column(path, [row.cells["word"] for row in rows], lines)
    labels = _Column(path, [row.cells["label"] for row in rows], lines)
    return words, labels


def _paired_lines(words_path: Path, labels_path: Path, alphabet: Alphabet | None) -> tuple[_Column, _Column]:
    """A blank line is the empty word, but blank lines at the end that have no label are only blank lines."""
    text = files.read_text(words_path)
    words, word_lines = read_words(text, alphabet)
    if alphabet is None and any("/" in word for word in words):
        words, word_lines = read_words(text, Alphabet(("/",)))
    labels, label_lines = read_words(files.read_text(labels_path))
    while words and not words[-1].strip() and (len(words) > len(labels) or not labels[len(words) - 1].strip()):
        words.pop()
    while len(labels) > len(words) and not labels[-1].strip():
        labels.pop()
    if len(words) > len(labels):
        raise AbacistError(f"{words_path}:{word_lines[len(labels)]}: this line has no partner in {labels_path}.")
    if len(labels) > len(words):
        raise AbacistError(f"{labels_path}:{label_lines[len(words)]}: this line has no partner in {words_path}.")
    return _Column(words_path, words, word_lines), _Column(labels_path, labels, label_lines)


def _attach_labels(words: Words, labels: _Column) -> Labelled:
    digits = [_digits(labels, index) for index in range(len(words))]
    several_labels = sum(len(row) > 1 for row in digits)
    by_position = several_labels > np.count_nonzero(words.lengths > 1) / 2
    shape = len(words), int(words.lengths.max()) + 1
    found = Labelled(np.zeros(shape, words.ids.dtype), np.full(shape, UNLABELLED, np.int8))
    for index, (row, length) in enumerate(zip(digits, words.lengths.tolist(), strict=True)):
        if len(row) != (length if by_position else 1):
            need = f"its word has {plural(length, 'symbol')}" if by_position else "the other lines have one"
            raise AbacistError(f"{labels.place(index)}: this line has {plural(len(row), 'label')}, and {need}.")
        end = length + 1
        found.tokens[index, 1:end] = words[index]
        found.labels[index, end - len(row) : end] = np.frombuffer(row.encode(), np.int8) - ord("0")
    return found[np.flatnonzero(found.final != UNLABELLED)]  # by position, the empty word has nothing to label


def _digits(labels: _Column, index: int) -> str:
    """The labels of one word as a string of 0s and 1s."""
    text = _text(labels.entries[index]).lower().replace("true", "1").replace("false", "0")
    digits = re.sub(r"(?<=[01])\.0+\b|[\s,]", "", text)  # a data frame may write 1 as 1.0
    if stray := re.search("[^01]+", digits):
        raise AbacistError(
            f"{labels.place(index)}: {shorten(stray[0])!r} is not a label. Write 0 or 1, or true or false."
        )
    return digits


def _text(entry: Word) -> str:
    return entry if isinstance(entry, str) else " ".join(entry)


def _infer_alphabet(words: _Column) -> Alphabet:
    """The tokens that occur, if the file puts spaces between its symbols, and otherwise the characters."""
    texts = [normalise(_text(word)) for word in words.entries]
    lines = [text.split() for text in texts]
    _refuse_comma_lists(words, texts)
    if not any(isinstance(word, str) for word in words.entries):  # JSON lists leave no doubt
        symbols = {normalise(symbol) for word in words.entries for symbol in word}
    elif any(len(tokens) > 1 for tokens in lines):
        _refuse_stray_space(words, lines)
        _refuse_missing_space(words, lines)
        symbols = {token for tokens in lines for token in tokens}
    else:
        symbols = {character for tokens in lines for token in tokens for character in token}
    if len(symbols) > MAX_SYMBOLS:
        raise AbacistError(f"{words.path}: it has more than {MAX_SYMBOLS:,} different symbols, which is the limit.")
    try:
        return Alphabet(tuple(sorted(symbols)))
    except AbacistError as error:
        raise AbacistError(f"{words.path}: {error}") from None


def _refuse_comma_lists(words: _Column, texts: list[str]) -> None:
    comma_list = re.compile(r"\s*([^\s,]+(,\s*[^\s,]+)*)?\s*")
    if any("," in text for text in texts) and all(map(comma_list.fullmatch, texts)):
        raise AbacistError(
            f"{words.path}: put spaces between its symbols. If the comma is one of them, set task.alphabet."
        )


def _refuse_stray_space(words: _Column, lines: list[list[str]]) -> None:
    """In a file of tokens, a line without spaces is one token, which the other lines use too. Here most are not."""
    spaced = [index for index, tokens in enumerate(lines) if len(tokens) > 1]
    known = {token for index in spaced for token in lines[index]}
    unspaced = sum(len(tokens) == 1 and len(tokens[0]) > 1 and tokens[0] not in known for tokens in lines)
    if unspaced > len(spaced):
        raise AbacistError(
            f"{words.place(spaced[0])}: this word has a space in it, and most of the others have none. "
            "Remove the space, or set task.alphabet if the symbols are longer than one character."
        )


def _refuse_missing_space(words: _Column, lines: list[list[str]]) -> None:
    """Where all longer tokens are spelt with the single characters, as `ab` beside `a` and `b`, they may be slips."""
    counts = Counter(token for tokens in lines for token in set(tokens))
    characters = {token for token in counts if len(token) == 1}
    longer = counts.keys() - characters
    if not longer or not set("".join(longer)) <= characters:
        return
    suspects = [index for index, tokens in enumerate(lines) if not longer.isdisjoint(tokens)]
    are_rare = all(counts[token] <= max(1, RARE * len(lines)) for token in longer)
    if are_rare or len(longer) > len(characters):
        token = next(token for token in lines[suspects[0]] if token in longer)
        raise AbacistError(
            f"{words.place(suspects[0])}: it is unclear whether {shorten(token)!r} is one symbol or several. "
            "Put spaces between them, or set task.alphabet."
        )
