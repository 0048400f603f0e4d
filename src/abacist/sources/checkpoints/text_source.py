"""A card without `symbols`, before it has an alphabet."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from abacist.errors import AbacistError, option
from abacist.model.inspection import Inspection
from abacist.results import Kind
from abacist.sources.checkpoints.card import Card, Token
from abacist.sources.checkpoints.card_answers import answer_of, room_for_word
from abacist.sources.checkpoints.checkpoint_source import Checkpoint, checkpoint, model_facts
from abacist.sources.checkpoints.text_spelling import TextSpelling
from abacist.sources.checkpoints.token_lookup import TokenLookup
from abacist.sources.domain import Domain
from abacist.sources.inspectable import Inspectable
from abacist.sources.source import Facts, Source
from abacist.words import Alphabet, Array, Word, Words

if TYPE_CHECKING:
    from abacist.logic.regular.characters import CharacterSet


@dataclass(frozen=True, eq=False)
class _WordsWithSource(Words):
    """Words in the ids of a source that was made for their own symbols."""

    source: Checkpoint


class TextCheckpoint(Inspectable):
    """Its tokenizer reads any symbols that it knows. A comparison gives it those of the other source."""

    def __init__(self, card: Card, name: str, lookup: TokenLookup) -> None:
        self.card = card
        self.name = name
        self.lookup = lookup
        self.kind = card.kind
        self._check_card()
        typical = TextSpelling(card, lookup, self._any_alphabet)
        room = room_for_word(card, lookup.model, len(typical.empty_word))
        self.domain = Domain(Alphabet((), open=True), 0 if typical.empty_word else 1, typical.longest_word(room))

    def _check_card(self) -> None:
        """All that can be checked without an alphabet."""
        self.lookup.prompt_ids(self.card.before, "`before`")
        self.lookup.prompt_ids(self.card.after, "`after`")
        answer_of(self.card, self.lookup, {}, lambda tokens: ())

    def distinctions(self) -> Sequence[CharacterSet]:
        return ()

    def can_read(self, symbol: str) -> bool:
        return self.lookup.can_read(symbol)

    def over(self, alphabet: Alphabet) -> Checkpoint:
        alphabet = Alphabet(alphabet.symbols)
        for symbol in alphabet.symbols:
            if not self.can_read(symbol):
                raise AbacistError(f"the tokenizer of {self.name} does not know the symbol {symbol!r}.")
        text = TextSpelling(self.card, self.lookup, alphabet)
        room = room_for_word(self.card, self.lookup.model, len(text.empty_word))
        table = text.as_table()
        tokens: list[Token] = table.tokens[1:].tolist() if table else [text.separator + s for s in alphabet.symbols]
        answer = answer_of(self.card, self.lookup, dict(zip(alphabet.symbols, tokens, strict=True)), text.decode)
        domain = Domain(alphabet, 0 if text.empty_word else 1, room if table else text.longest_word(room))
        return checkpoint(self.name, self.lookup.model, domain, table or text, answer)

    def with_alphabet(self, alphabet: Alphabet) -> Source:
        return self.over(alphabet)

    def encode(self, words: Iterable[Word]) -> Words:
        """Words that are written in characters bring their own alphabet."""
        if isinstance(words, str):
            return super().encode(words)  # which refuses it
        words = list(words)
        symbols = sorted({symbol for word in words for symbol in self.domain.alphabet.split(word)})
        alphabet = Alphabet(tuple(symbols))
        if self.kind is Kind.NEXT_SYMBOLS or not alphabet.by_character:
            raise self._needs_alphabet()
        source = self.over(alphabet if symbols else self._any_alphabet)
        batch = source.encode(words)
        return _WordsWithSource(batch.ids, batch.starts, source)

    def final_values(self, words: Words) -> Array:
        return self._source_for(words).final_values(words)

    def values_by_position(self, words: Words) -> Array:
        return self._source_for(words).values_by_position(words)

    def activations(self, words: Words) -> Array:
        return self._source_for(words).activations(words)

    def edited_results(self, words: Words, layer: int, change: Array) -> Array:
        return self._source_for(words).edited_results(words, layer, change)

    def attention(self, word: Array) -> list[Array]:
        """Ids mean nothing without an alphabet, so only the source that `over` gives can answer."""
        raise self._needs_alphabet()

    def info(self) -> Facts:
        domain = "words over any symbols that its tokenizer knows"
        return {**model_facts(self.name, self.lookup.model), "result": self.kind.value, "domain": domain}

    @property
    def cost(self) -> int:
        return self.lookup.model.body_weights

    def prompt(self, word: Word) -> Array:
        """The token ids that the model reads for a word."""
        return self._source_for(self.encode([word])).prompt(word)

    def _inspect_each(self, words: list[Word], attention: bool) -> list[Inspection]:
        return self._source_for(self.encode(words)).inspect_batch(words, attention)

    def _source_for(self, words: Words) -> Checkpoint:
        if not isinstance(words, _WordsWithSource):
            raise self._needs_alphabet()
        return words.source

    @cached_property
    def _any_alphabet(self) -> Alphabet:
        """One plain symbol, which stands in for those that are not known yet."""
        tokens = self.lookup.tokenizer.get_vocab()
        for token in sorted(tokens, key=lambda token: (len(token), not token.isalnum(), token)):
            if token.split() == [token] and self.can_read(token):
                return Alphabet((token,))
        raise AbacistError("the tokenizer cannot read any of its own tokens. Give the card `symbols`.")

    def _needs_alphabet(self) -> AbacistError:
        return AbacistError(f"{self.name} lists no `symbols`, so it needs them from {option('alphabet')}.")
