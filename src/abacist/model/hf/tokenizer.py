"""A Hugging Face tokenizer that reads text exactly as `Alphabet.encode` does.

Where Abacist would refuse a word, or the two cannot agree, the tokenizer gives an id past the model's embedding, so
that the model raises an error and gives no answer. The tokenizer itself must not fail, since TransformerLens probes it
with text of its own.
"""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache

from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, processors

from abacist.errors import AbacistError
from abacist.model.hf.vocabulary import OTHER, UNREADABLE, Template, Vocabulary
from abacist.words import Alphabet, normalise

_WHITE_SPACE = r"[\s\x{1c}-\x{1f}]+"
"""Python's `str.split` counts four more control characters as white space than Unicode does."""
_BETWEEN_SPACES = r"[^ ]+"
_FIRST_CHARACTER_OF_TEXT_WITHOUT_SPACES = r"\A[^ ](?=[^ ]*+\z)"
_CHARACTER_RIGHT_AFTER_THE_LAST_MATCH = r"\G(?!\A)[^ ]"

_END_OF_PLANE_ONE = 0x20000
"""Later planes have no characters that combine with others."""


def build_tokenizer(alphabet: Alphabet, vocabulary: Vocabulary) -> Tokenizer:
    """For a vocabulary that has a template."""
    template = vocabulary.template
    assert template is not None
    tokens = list(vocabulary.tokens)
    if not alphabet.open:
        tokens.append(OTHER)
    tokens.append(UNREADABLE)
    reserved = _any_of(token for index, token in enumerate(tokens) if index not in template.symbols)
    _check_symbols(alphabet, reserved)
    ids = {token: index for index, token in enumerate(tokens)}
    tokenizer = Tokenizer(models.WordLevel(ids, unk_token=OTHER))
    tokenizer.normalizer = normalizers.Sequence(
        [
            normalizers.NFC(),
            normalizers.Replace(Regex(_WHITE_SPACE), " "),
            normalizers.Strip(),
            normalizers.Replace(Regex(_reserved_name(alphabet, reserved)), OTHER),
            *_mark_unreadable_characters(),
        ]
    )
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(_symbol(alphabet)), behavior="removed", invert=True)
    tokenizer.post_processor = _fixed_tokens(template, tokens)
    return tokenizer


def _fixed_tokens(template: Template, tokens: list[str]) -> processors.TemplateProcessing:
    """Puts the template's tokens before and after the word."""
    sides = {"before": template.before, "after": template.after}
    return processors.TemplateProcessing(
        single="before $A after",
        pair="before $A $B after",
        special_tokens=[
            {"id": side, "ids": list(ids), "tokens": [tokens[index] for index in ids]} for side, ids in sides.items()
        ],
    )


def _any_of(names: Iterable[str]) -> str:
    """A pattern for these names of tokens, with any numbers in them. So it is short for a large vocabulary too."""
    patterns = {re.sub("[0-9]+", "[0-9]+", name) for name in names}
    return f"(?:{'|'.join(sorted(patterns))})"


def _check_symbols(alphabet: Alphabet, reserved: str) -> None:
    for symbol in alphabet.symbols:
        if re.fullmatch(reserved, symbol):
            raise AbacistError(f"the tokenizer needs {symbol} for itself. Give that symbol another name.")
        if not _unreadable_characters().isdisjoint(symbol):
            raise AbacistError(
                f"the symbol {symbol!a} has a character that is too new for the tokenizers library to normalise. "
                "Give that symbol another name."
            )


def _symbol(alphabet: Alphabet) -> str:
    """A pattern that matches each symbol of a text in turn."""
    if not alphabet.by_character:
        return _BETWEEN_SPACES
    # In a text with spaces, the first pattern fails, and so does the second, since a space follows every match.
    return f"{_FIRST_CHARACTER_OF_TEXT_WITHOUT_SPACES}|{_CHARACTER_RIGHT_AFTER_THE_LAST_MATCH}|{_BETWEEN_SPACES}"


def _reserved_name(alphabet: Alphabet, reserved: str) -> str:
    """A pattern for a symbol such as <bos>, which in a user's text is just one more that the alphabet lacks."""
    if alphabet.by_character:  # with no space beside it, the name is read character by character
        return rf"\A{reserved}(?= )|(?<= ){reserved}(?![^ ])"
    return rf"(?<![^ ]){reserved}(?![^ ])"


def _mark_unreadable_characters() -> list[normalizers.Normalizer]:
    if not _unreadable_characters():
        return []
    return [normalizers.Replace(Regex(_one_of(_unreadable_characters())), f" {UNREADABLE} ")]


def _one_of(characters: Iterable[str]) -> str:
    return "[" + "".join(rf"\x{{{ord(character):x}}}" for character in sorted(characters)) + "]"


@cache
def _unreadable_characters() -> frozenset[str]:
    """The characters that the library may normalise differently from Python, because its Unicode tables are older."""
    library = normalizers.NFC()

    def agree(text: str) -> bool:
        return bool(library.normalize_str(text) == normalise(text))

    found = set()
    for character in map(chr, range(_END_OF_PLANE_ONE)):
        # Accents are sorted by their class. These two have the highest and the lowest, so one of them must move.
        if unicodedata.combining(character) and not agree(f"\u0345{character}\u0334"):
            found.add(character)
        if unicodedata.decomposition(character):
            parts = unicodedata.normalize("NFD", character)
            if not agree(parts):
                found |= {character, parts[0]}
    return frozenset(found)
