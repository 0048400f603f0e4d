"""Turns the tokens that a card names into ids, and checks them against the model."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from abacist.errors import AbacistError, plural, shorten
from abacist.sources.checkpoints.card import Prompt, Token

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

    from abacist.model.hf.causal_model import CausalModel
    from abacist.model.hf.pretrained import TokenizerOpener


class TokenLookup:
    """In each method, `key` says where the card names the token."""

    def __init__(self, model: CausalModel, open_tokenizer: TokenizerOpener | None) -> None:
        self.model = model
        self._open_tokenizer = open_tokenizer

    @cached_property
    def tokenizer(self) -> PreTrainedTokenizerBase:
        """It is opened only if some text needs it."""
        if self._open_tokenizer is None:
            raise AbacistError(
                "the model comes without a tokenizer, so it cannot read text. Give `symbols` and all other tokens "
                "as ids, or give a `tokenizer`."
            )
        return self._open_tokenizer()

    def input_id(self, token: Token, key: str) -> int:
        return _in_range(self._id(token, key), self.model.input_tokens, key)

    def output_id(self, token: Token, key: str) -> int:
        return _in_range(self._id(token, key), self.model.output_tokens, key)

    def prompt_ids(self, prompt: Prompt | None, key: str) -> list[int]:
        if not isinstance(prompt, str):
            return [self.input_id(token, key) for token in prompt or ()]
        ids = self.encode(prompt)
        if self.is_unknown(ids, prompt):
            raise AbacistError(f"{key} is {shorten(prompt)!r}, and the tokenizer does not know all of that.")
        return [self.input_id(token, key) for token in ids]

    def start_ids(self, text: str) -> list[int]:
        """What the tokenizer puts in front of a text, such as BOS."""
        encoded = self.tokenizer(text, return_special_tokens_mask=True, verbose=False)
        is_added = [*encoded["special_tokens_mask"], 0]
        return self.prompt_ids(encoded["input_ids"][: is_added.index(0)], "the tokenizer's first token")

    def name_of(self, token: int) -> str:
        """Its text, or else its id in angle brackets."""
        text = str(self.tokenizer.decode([token])).strip() if self._open_tokenizer else ""
        return text or f"<{token}>"

    def can_read(self, text: str) -> bool:
        return not self.is_unknown(self.encode(text), text)

    def encode(self, text: str) -> list[int]:
        """Without the tokens that the tokenizer adds round a text."""
        tokenizer = self.tokenizer
        try:
            ids: list[int] = tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]
        except Exception:  # the tokenizers library raises a bare Exception where it lacks a token for the unknown
            return []
        return ids

    def is_unknown(self, ids: list[int], text: str) -> bool:
        """Whether the tokenizer has lost some of the text in reading it as these ids."""
        if not ids:
            return bool(text.strip())
        return self.tokenizer.unk_token_id in ids and str(self.tokenizer.unk_token) not in text

    def _id(self, token: Token, key: str) -> int:
        if not isinstance(token, str):
            return int(token)
        ids = self.encode(token)
        if len(ids) == 1 and not self.is_unknown(ids, token):
            return ids[0]
        if (listed := self.tokenizer.get_vocab().get(token)) is not None:
            return listed
        if not ids or self.is_unknown(ids, token):
            raise AbacistError(f"{key} is {shorten(token)!r}, which the tokenizer does not know.")
        pieces = shorten(", ".join(repr(self.tokenizer.decode([piece])) for piece in ids))
        raise AbacistError(
            f"{key} is {shorten(token)!r}, which is not one token: the tokenizer reads it as {len(ids)} ({pieces})."
        )


def _in_range(token: int, count: int, key: str) -> int:
    if token >= count:
        raise AbacistError(
            f"{key} has the id {token}, which is out of range: the model has {plural(count, 'token')}, "
            f"with ids 0 to {count - 1}."
        )
    return token
