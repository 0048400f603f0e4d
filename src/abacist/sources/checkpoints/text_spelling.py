"""Words that a checkpoint's own tokenizer reads, as text."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from transformers import BatchEncoding

from abacist.errors import AbacistError, shorten
from abacist.model.hf.pretrained import cause
from abacist.sources.checkpoints.card import Card
from abacist.sources.checkpoints.spelling import Spelt, TokenTable
from abacist.sources.checkpoints.token_lookup import TokenLookup
from abacist.words import Alphabet, Array, WordError, Words, all_words

_BOUNDARY_TOKENS = 2
"""A word may break up a token of the text on either side of it."""
_MARKS_OF_WORD_PIECES = "Ġ▁#"
"""How byte-level BPE, SentencePiece and WordPiece show whether a token follows a space."""
_MOST_TABLE_SYMBOLS = 100
"""Every pair of symbols is tried before a table stands in for the tokenizer."""


class TextSpelling:
    """The text before the word, the word and the text after it go through the tokenizer in one call.

    A tokenizer may merge symbols, so a word's tokens need not start with those of its prefixes.
    """

    def __init__(self, card: Card, lookup: TokenLookup, alphabet: Alphabet) -> None:
        self.lookup = lookup
        self.alphabet = alphabet
        self.separator = _default_separator(lookup, alphabet) if card.separator is None else card.separator
        self._text_before = card.before if isinstance(card.before, str) else ""
        self._text_after = card.after if isinstance(card.after, str) else ""
        self._ids_before = [] if self._text_before else lookup.prompt_ids(card.before, "`before`")
        self._ids_after = [] if self._text_after else lookup.prompt_ids(card.after, "`after`")
        self._adds_special_tokens = card.before is None or isinstance(card.before, str)

    def spell(self, words: Words) -> Spelt:
        rows = self._rows(self._texts(words))
        tokens = np.fromiter(chain.from_iterable(rows), np.int64)
        spelt = Spelt(tokens, np.array([len(row) for row in rows], np.int64))
        self._check_in_range(spelt)
        self._check_known(words, spelt)
        return spelt

    def places(self, words: Words) -> Array:
        if not self.lookup.tokenizer.is_fast:
            raise AbacistError("this tokenizer cannot say which tokens spell a symbol. Give the card `symbols`.")
        encoded = self._tokenise(self._texts(words), return_offsets_mapping=True, return_special_tokens_mask=True)
        places = np.empty(len(words.ids), np.int64)
        for index, offsets in enumerate(encoded["offset_mapping"]):
            starts, stops = _spans(offsets, encoded["special_tokens_mask"][index])
            sizes = [len(symbol) + len(self.separator) for symbol in self.alphabet.decode(words[index])]
            symbol_stops = len(self._text_before) + np.cumsum(sizes) - len(self.separator)
            counts = [np.count_nonzero(stops <= len(self._text_before)), *starts.searchsorted(symbol_stops)]
            places[words.starts[index] : words.starts[index + 1]] = counts
        return places + len(self._ids_before) - 1

    def decode(self, tokens: list[int]) -> Sequence[str]:
        """The symbols of a text that the model has written."""
        text = str(self.lookup.tokenizer.decode(tokens))
        return self.alphabet.split(text.replace(self.separator, " ") if self.separator else text)

    @cached_property
    def empty_word(self) -> list[int]:
        return self._rows([""])[0]

    def longest_word(self, room: int) -> int:
        """The length up to which words fit in this many tokens, even if none of their symbols merge."""
        texts = [text for symbol in self.alphabet.symbols for text in (symbol, self.separator + symbol)]
        widest = max(len(self.lookup.encode(text)) for text in texts)
        boundaries = _BOUNDARY_TOKENS if self._text_before or self._text_after else 0
        return max(0, room - boundaries) // widest

    def as_table(self) -> TokenTable | None:
        """A table with the same tokens, if each symbol is one token wherever it stands."""
        empty = self.empty_word
        singles = self._rows(self.alphabet.symbols)
        if len(singles) > _MOST_TABLE_SYMBOLS or any(len(row) != len(empty) + 1 for row in singles):
            return None
        place = min(_shared_start(empty, row) for row in singles)
        table = TokenTable(np.array([0, *(row[place] for row in singles)]), tuple(empty[:place]), tuple(empty[place:]))
        trials = self._words_that_could_merge()
        by_table = table.spell(trials)
        rows = [row.tolist() for row in np.split(by_table.tokens, by_table.lengths.cumsum()[:-1])]
        if rows != self._rows(self._texts(trials)):
            return None
        self._check_in_range(by_table)
        return None if self.lookup.tokenizer.unk_token_id in table.tokens[1:] else table

    def _words_that_could_merge(self) -> Words:
        """Each symbol, each pair of them alone and inside a word, and each token that spells a longer word."""
        size = len(self.alphabet.symbols)
        pairs = all_words(size, 2)
        trials = [*all_words(size, 1), *pairs, pairs.ravel()]
        for token in self.lookup.tokenizer.get_vocab():
            for text in {token, token.lstrip(_MARKS_OF_WORD_PIECES)}:
                symbols = text.split(self.separator) if self.separator else text
                if len(symbols) > 2 and all(symbol in self.alphabet.ids for symbol in symbols):
                    trials.append(np.array([self.alphabet.ids[symbol] for symbol in symbols]))
        return Words.join(trials)

    def _texts(self, words: Words) -> list[str]:
        return [self.separator.join(self.alphabet.decode(words[index])) for index in range(len(words))]

    def _rows(self, texts: Sequence[str]) -> list[list[int]]:
        rows = self._tokenise(texts)["input_ids"] if texts else []
        return [self._ids_before + row + self._ids_after for row in rows]

    def _tokenise(self, texts: Sequence[str], **options: Any) -> BatchEncoding:
        whole = [self._text_before + text + self._text_after for text in texts]
        try:
            encoded: BatchEncoding = self.lookup.tokenizer(
                whole, add_special_tokens=self._adds_special_tokens, verbose=False, **options
            )
        except Exception as error:  # the tokenizers library raises a bare Exception
            raise AbacistError(f"the tokenizer cannot read the word in its prompt: {cause(error)}.") from None
        return encoded

    def _check_in_range(self, spelt: Spelt) -> None:
        self.lookup.input_id(int(spelt.tokens.max(initial=0)), "a token that the tokenizer gives")

    def _check_known(self, words: Words, spelt: Spelt) -> None:
        """The empty word's tokens are the card's own choice, even where one of them also stands for the unknown."""
        owners = np.repeat(np.arange(len(words)), spelt.lengths)
        unknown = self.lookup.tokenizer.unk_token_id
        counts = np.bincount(owners[spelt.tokens == unknown], minlength=len(words))
        if (has_more := counts > self.empty_word.count(unknown)).any():
            index = int(has_more.argmax())
            text = self._text_before + self._texts(words)[index] + self._text_after
            raise WordError(
                index,
                f"the tokenizer reads part of {shorten(text)!r} as its unknown token. The card may need `separator`, "
                "spaces in `before` and `after`, or `symbols`.",
            )


def _default_separator(lookup: TokenLookup, alphabet: Alphabet) -> str:
    """Characters are run together, unless the tokenizer then no longer knows them."""
    run_together = "".join(alphabet.symbols) * 8
    return "" if alphabet.by_character and lookup.can_read(run_together) else " "


def _spans(offsets: list[tuple[int, int]], is_added: list[int]) -> tuple[Array, Array]:
    """Where each token starts and stops in the text. Those that the tokenizer adds lie before it or after it."""
    starts, stops = np.array(offsets, float).reshape(-1, 2).T
    added = np.array(is_added, bool)
    leading = np.logical_and.accumulate(added)
    for edges in (starts, stops):
        edges[added] = math.inf
        edges[leading] = -math.inf
    return starts, stops


def _shared_start(first: list[int], second: list[int]) -> int:
    differences = (place for place, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))
