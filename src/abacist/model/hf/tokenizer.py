"""A Hugging Face tokenizer that reads text exactly as `Alphabet.encode` does.

Where Abacist would refuse a word, or the two cannot agree, the tokenizer gives an id past the model's embedding, so
that the model raises an error and gives no answer. The tokenizer itself must not fail, since TransformerLens probes it
with text of its own.
"""

import unicodedata
from collections.abc import Iterable
from functools import cache

from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, processors

from abacist.errors import AbacistError
from abacist.model.hf.vocabulary import BOS, OTHER, RESERVED, UNREADABLE, model_tokens
from abacist.words import Alphabet, normalise

_WHITE_SPACE = r"[\s\x{1c}-\x{1f}]+"
"""Python's `str.split` counts four more control characters as white space than Unicode does."""
_BETWEEN_SPACES = r"[^ ]+"
_FIRST_CHARACTER_OF_TEXT_WITHOUT_SPACES = r"\A[^ ](?=[^ ]*+\z)"
_CHARACTER_RIGHT_AFTER_THE_LAST_MATCH = r"\G(?!\A)[^ ]"

_END_OF_PLANE_ONE = 0x20000
"""Later planes have no characters that combine with others."""


def build_tokenizer(alphabet: Alphabet) -> Tokenizer:
    _check_symbols(alphabet)
    tokens = list(model_tokens(alphabet))
    if not alphabet.open:
        tokens.append(OTHER)
    tokens.append(UNREADABLE)
    ids = {token: index for index, token in enumerate(tokens)}
    tokenizer = Tokenizer(models.WordLevel(ids, unk_token=OTHER))
    tokenizer.normalizer = normalizers.Sequence(
        [
            normalizers.NFC(),
            normalizers.Replace(Regex(_WHITE_SPACE), " "),
            normalizers.Strip(),
            normalizers.Replace(Regex(_reserved_name(alphabet)), OTHER),
            *_mark_unreadable_characters(),
        ]
    )
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(_symbol(alphabet)), behavior="removed", invert=True)
    tokenizer.post_processor = processors.TemplateProcessing(
        single=f"{BOS} $A", pair=f"{BOS} $A $B", special_tokens=[(BOS, ids[BOS])]
    )
    return tokenizer


def _check_symbols(alphabet: Alphabet) -> None:
    for symbol in alphabet.symbols:
        if symbol in RESERVED:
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


def _reserved_name(alphabet: Alphabet) -> str:
    """A pattern for a symbol such as <bos>, which in a user's text is just one more that the alphabet lacks."""
    name = f"(?:{'|'.join(RESERVED)})"
    if alphabet.by_character:  # with no space beside it, the name is read character by character
        return rf"\A{name}(?= )|(?<= ){name}(?![^ ])"
    return rf"(?<![^ ]){name}(?![^ ])"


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
