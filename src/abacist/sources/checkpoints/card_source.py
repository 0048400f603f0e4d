"""From a card to a source."""

import copy
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from abacist.errors import AbacistError, shorten
from abacist.model.hf import pretrained
from abacist.model.hf.causal_model import CausalModel
from abacist.sources.checkpoints.card import Card, Token, as_name
from abacist.sources.checkpoints.card_answers import answer_of, check_distinct, room_for_word
from abacist.sources.checkpoints.checkpoint_source import checkpoint
from abacist.sources.checkpoints.spelling import TokenTable
from abacist.sources.checkpoints.text_source import TextCheckpoint
from abacist.sources.checkpoints.token_lookup import TokenLookup
from abacist.sources.domain import Domain
from abacist.sources.source import Source
from abacist.words import Alphabet


def card_source(card: Card, name: str, base: Path) -> Source:
    """`base` is the folder that the card's paths start from."""
    model_name = as_name(card.model)
    folder = None if model_name is None else pretrained.find_checkpoint(model_name, base)
    model = CausalModel(_module(card, folder), card.positions)
    lookup = TokenLookup(model, _tokenizer_opener(card, folder, base))
    if card.symbols is None:
        return TextCheckpoint(card, name, lookup)
    return _with_symbols(card, card.symbols, name, lookup)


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


def _tokenizer_opener(card: Card, folder: Path | None, base: Path) -> pretrained.TokenizerOpener | None:
    given = card.tokenizer
    if given is None:
        return pretrained.tokenizer_opener(folder) if folder else None
    if isinstance(given, PreTrainedTokenizerBase):
        return lambda: given
    name = as_name(given)
    if name is None:
        raise AbacistError(f"`tokenizer` is a {type(given).__name__}, and should be a tokenizer of transformers.")
    opener = pretrained.tokenizer_opener(pretrained.find_checkpoint(name, base))
    if opener is None:
        raise AbacistError(f"`tokenizer` names {name}, which holds no tokenizer.")
    return opener


def _with_symbols(card: Card, symbols: Mapping[str, Token], name: str, lookup: TokenLookup) -> Source:
    alphabet = Alphabet.parse(list(symbols))
    named = {f"the symbol {symbol!r}": token for symbol, token in symbols.items()}
    ids = {key: lookup.input_id(token, key) for key, token in named.items()}
    check_distinct(ids)
    tokens = list(ids.values())
    before = lookup.prompt_ids(card.before, "`before`")
    if before and isinstance(card.before, str):
        before = lookup.start_ids(card.before) + before
    after = lookup.prompt_ids(card.after, "`after`")
    fixed = len(before) + len(after)
    domain = Domain(alphabet, min_length=0 if fixed else 1, max_length=room_for_word(card, lookup.model, fixed))
    symbol_of = dict(zip(tokens, alphabet.symbols, strict=True))

    def decode(written: list[int]) -> list[str]:
        return [symbol_of.get(token) or lookup.name_of(token) for token in written]

    answer = answer_of(card, lookup, dict(zip(alphabet.symbols, tokens, strict=True)), decode)
    table = TokenTable(np.array([0, *tokens]), tuple(before), tuple(after))
    return checkpoint(name, lookup.model, domain, table, answer)
