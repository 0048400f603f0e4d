"""The words in a user's file, as a given source reads them."""

from collections.abc import Sequence
from dataclasses import dataclass

from abacist import tables
from abacist.errors import AbacistError, option, shorten
from abacist.sources.abilities import HasAutomaton, HasFileFormat
from abacist.sources.source import Source
from abacist.tasks.file_formats import FILE_FORMATS
from abacist.words import Alphabet, read_words


@dataclass(frozen=True)
class WordFile:
    words: list[str]
    lines: Sequence[int]
    """Where each word stands."""


def read_word_file(source: Source, text: str, origin: str) -> WordFile:
    """A word to a line, a table with the column `word`, or a file in the source's own format."""
    own = source.file_format if isinstance(source, HasFileFormat) else None
    for file_format in FILE_FORMATS:
        if origin.lower().endswith(file_format.suffixes):
            if not isinstance(own, file_format):
                raise AbacistError(f"{origin} is {file_format.description}, which {source.name} does not read.")
            words = own.read(text, origin)
            return WordFile(words, [1] * len(words))
    alphabet = source.domain.alphabet
    if tables.is_table(text, origin):
        found = _from_table(text, origin, source)
    else:
        found = WordFile(*read_words(text, Alphabet(("/",)) if _may_start_with_slashes(source) else alphabet))
    if alphabet.open and alphabet.by_character and (" " in text or "\t" in text):
        _check_no_stray_space(found, alphabet, origin)
    return found


def _may_start_with_slashes(source: Source) -> bool:
    """A regex reaches `/` through a dot or a class, without spelling it."""
    return isinstance(source, HasAutomaton) and source.domain.alphabet.open and source.has_member_with_prefix("//")


def _from_table(text: str, origin: str, source: Source) -> WordFile:
    rows = tables.read_table(text, origin, ["word"])
    for row in rows:
        cell = row.cells["word"]
        if isinstance(cell, list) and len(cell) == 1 and len(source.domain.alphabet.split(cell[0])) > 1:
            raise AbacistError(
                f"{origin}:{row.line}: this word is the one symbol {shorten(cell[0])!r}, and {source.name} reads "
                f"single characters. Declare longer symbols with {option('alphabet')}."
            )
    words = [cell if isinstance(cell := row.cells["word"], str) else " ".join(cell) for row in rows]
    return WordFile(words, [row.line for row in rows])


def _check_no_stray_space(found: WordFile, alphabet: Alphabet, origin: str) -> None:
    """Among words that are read by character, a space would turn one word into a few unknown tokens."""

    def is_run_of_symbols(token: str) -> bool:
        return len(token) > 1 and set(token) <= alphabet.ids.keys()

    split = [word.split() for word in found.words]
    if not any(len(tokens) == 1 and is_run_of_symbols(tokens[0]) for tokens in split):
        return
    for tokens, line in zip(split, found.lines, strict=True):
        if len(tokens) > 1 and any(map(is_run_of_symbols, tokens)):
            raise AbacistError(
                f"{origin}:{line}: this word has a space inside, and other words have none between their symbols. "
                "Take the space out, or put one between all symbols."
            )
