"""From a card to a source."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from abacist.errors import AbacistError, shorten
from abacist.model.hf import pretrained
from abacist.model.hf.causal_model import CausalModel
from abacist.results import END
from abacist.sources.checkpoints.answers import Allowed, Answer, Choice, Greedy
from abacist.sources.checkpoints.card import Card, Token, as_name
from abacist.sources.checkpoints.checkpoint_source import checkpoint
from abacist.sources.checkpoints.spelling import TokenTable
from abacist.sources.checkpoints.token_lookup import TokenLookup
from abacist.sources.domain import Domain
from abacist.sources.source import Source
from abacist.words import Alphabet


def card_source(card: Card, name: str, base: Path) -> Source:
    """`base` is the folder that the card's paths start from."""
    model_name = as_name(card.model)
    folder = None if model_name is None else pretrained.find_checkpoint(model_name, base)
    model = CausalModel(_module(card, folder))
    lookup = TokenLookup(model, _tokenizer_opener(card, folder, base))
    return _with_symbols(card, name, lookup)


def _module(card: Card, folder: Path | None) -> PreTrainedModel:
    device = None if card.device is None else _device(card.device)
    if folder is not None:
        module = pretrained.load_module(folder, card.dtype or "float32")
        return module if device is None else torch.nn.Module.to(module, device)
    if not isinstance(card.model, PreTrainedModel):
        raise AbacistError(
            f"`model` is a {type(card.model).__name__}, and should be a model of transformers, a folder or a name on "
            "the hub. Any other model can be wrapped in a function from a word to its result."
        )
    dtype = getattr(torch, card.dtype) if card.dtype else card.model.dtype
    if dtype == card.model.dtype and device in (None, card.model.device):
        return card.model
    return torch.nn.Module.to(copy.deepcopy(card.model), device, dtype)


def _device(name: str) -> torch.device:
    try:
        probe = torch.zeros(1, device=name)
        probe.tolist()
    except Exception as error:  # torch has a different error for each kind of device
        raise AbacistError(f"the device {shorten(str(name))!r} cannot be used: {pretrained.cause(error)}.") from None
    return probe.device


def _tokenizer_opener(card: Card, folder: Path | None, base: Path) -> Callable[[], PreTrainedTokenizerBase] | None:
    given = card.tokenizer
    if given is None:
        return partial(pretrained.load_tokenizer, folder) if folder and pretrained.has_tokenizer(folder) else None
    if isinstance(given, PreTrainedTokenizerBase):
        return lambda: given
    name = as_name(given)
    if name is None:
        raise AbacistError(f"`tokenizer` is a {type(given).__name__}, and should be a tokenizer of transformers.")
    folder = pretrained.find_checkpoint(name, base)
    if not pretrained.has_tokenizer(folder):
        raise AbacistError(f"`tokenizer` names {name}, which holds no tokenizer.")
    return partial(pretrained.load_tokenizer, folder)


def _with_symbols(card: Card, name: str, lookup: TokenLookup) -> Source:
    if card.symbols is None:
        raise AbacistError("the card needs `symbols`.")
    alphabet = Alphabet.parse(list(card.symbols))
    tokens = [lookup.input_id(token, f"the symbol {symbol!r}") for symbol, token in card.symbols.items()]
    before = lookup.prompt_ids(card.before, "`before`")
    if isinstance(card.before, str):
        before = lookup.start_ids() + before
    table = TokenTable(np.array([0, *tokens]), tuple(before), tuple(lookup.prompt_ids(card.after, "`after`")))
    fixed = len(table.before) + len(table.after)
    domain = Domain(alphabet, 0 if fixed else 1, room(card, lookup.model, fixed))
    symbol_of = dict(zip(tokens, alphabet.symbols, strict=True))

    def decode(written: list[int]) -> list[str]:
        return [symbol_of.get(token) or f"<{token}>" for token in written]

    return checkpoint(name, lookup.model, domain, table, answer_of(card, lookup, alphabet, tokens, decode))


def room(card: Card, model: CausalModel, fixed: int) -> int | None:
    if model.positions is None:
        return None
    if card.max_tokens and card.end is None:
        fixed += card.max_tokens - 1
    if fixed >= model.positions:
        raise AbacistError(
            f"it takes {fixed:,} tokens besides the word, and the model has {model.positions:,} positions."
        )
    return model.positions - fixed


def answer_of(
    card: Card,
    lookup: TokenLookup,
    alphabet: Alphabet,
    symbol_tokens: Sequence[Token],
    decode: Callable[[list[int]], Sequence[str]],
) -> Answer:
    def output(key: str) -> tuple[int, ...]:
        token = getattr(card, key)
        return () if token is None else (lookup.output_id(token, f"`{key}`"),)

    if card.answer == "choice":
        return Choice(output("accept") + output("reject"))
    if card.answer == "generate":
        return Greedy(next(iter(output("end")), None), card.max_tokens, decode)
    tokens = tuple(lookup.output_id(token, "a symbol") for token in symbol_tokens)
    return Allowed(tokens + output("end"), alphabet.symbols if card.end is None else (*alphabet.symbols, END))
