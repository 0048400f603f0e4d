"""A Hugging Face folder that Abacist wrote needs no card. It is run as its users will run it, by transformers."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np

from abacist import settings
from abacist.errors import AbacistError
from abacist.logic import parse
from abacist.model.folder import damaged
from abacist.model.hf import pretrained
from abacist.model.hf.causal_model import CausalModel
from abacist.model.hf.vocabulary import ACCEPT, OTHER, REJECT
from abacist.results import END
from abacist.sources.checkpoints.answers import Allowed, Answer, Choice, Likeliest
from abacist.sources.checkpoints.checkpoint_source import Checkpoint, checkpoint
from abacist.sources.checkpoints.spelling import PromptLayout, TokenTable
from abacist.sources.checkpoints.token_lookup import TokenLookup
from abacist.sources.domain import Domain
from abacist.sources.models.codecs import PositionCodec, PromptCodec, read_codec
from abacist.sources.program_source import ProgramSource
from abacist.words import Alphabet


@dataclass(frozen=True)
class _Notes:
    """What Abacist adds to config.json. Early exports have only the guarantee."""

    abacist_codec: dict[str, Any] | None = None
    abacist_outputs: tuple[int, ...] = ()
    abacist_guarantee: dict[str, Any] = field(default_factory=dict)


def open_export(folder: Path, config: Mapping[str, Any]) -> Checkpoint:
    model = CausalModel(pretrained.load_module(folder, config.get("dtype", "float32")))
    lookup = TokenLookup(model, pretrained.tokenizer_opener(folder))
    try:
        notes = settings.build(_Notes, {key.name: config[key.name] for key in fields(_Notes) if key.name in config})
        source = _source(str(folder), notes, lookup)
    except AbacistError as error:
        raise damaged(folder, str(error)) from None
    source.more_facts = {key: value for key, value in notes.abacist_guarantee.items() if key != "architecture"}
    return source


def _source(name: str, notes: _Notes, lookup: TokenLookup) -> Checkpoint:
    codec = read_codec(notes.abacist_codec) if notes.abacist_codec else _codec_from_vocabulary(lookup)
    outputs = tuple(lookup.output_id(token, "an output") for token in notes.abacist_outputs or (ACCEPT, REJECT))
    if isinstance(codec, PromptCodec):
        return _after_a_prompt(name, codec, lookup, outputs)
    if not isinstance(codec, PositionCodec):
        raise AbacistError("its codec is of a kind that no export has.")
    longest = lookup.model.positions - 1  # BOS takes one
    guaranteed = notes.abacist_guarantee.get("exact_length_fused_attention", longest)
    return _at_each_position(name, codec, lookup, outputs, min(longest, guaranteed))


def _codec_from_vocabulary(lookup: TokenLookup) -> PositionCodec:
    """The tokens of an early export are BOS, the symbols, perhaps one for all others, and then the answers."""
    ids = lookup.tokenizer.get_vocab()
    inputs = sorted(ids, key=ids.__getitem__)[1 : lookup.output_id(ACCEPT, "an output")]
    return PositionCodec([token for token in inputs if token != OTHER], open=OTHER in inputs)


def _at_each_position(
    name: str, codec: PositionCodec, lookup: TokenLookup, outputs: tuple[int, ...], longest: int
) -> Checkpoint:
    ids = lookup.tokenizer.get_vocab()
    tokens = codec.alphabet.tokens
    if missing := [token for token in tokens if token not in ids]:
        raise AbacistError(f"its tokenizer lacks {missing[0]!r}.")
    token_ids = [lookup.input_id(ids[token], repr(token)) for token in tokens]
    table = TokenTable(np.array(token_ids), before=tuple(lookup.start_ids("")))
    answer: Answer = Allowed(outputs, (*codec.symbols, END)) if codec.answer == "next" else Choice(outputs)
    if len(outputs) != max(2, codec.outputs):
        raise AbacistError("`abacist_outputs` does not fit its codec.")
    promises = tuple(ProgramSource(parse(text, "its promise")) for text in codec.promises)
    source = checkpoint(name, lookup.model, Domain(codec.alphabet, 0, longest, promises), table, answer)
    if codec.program is not None:
        source.guiding_program = parse(codec.program, f"the program recorded in {name}")
    return source


def _after_a_prompt(name: str, codec: PromptCodec, lookup: TokenLookup, outputs: tuple[int, ...]) -> Checkpoint:
    lookup.input_id(int(codec.table.max()), "a token of its prompt")
    if codec.spellings.max() >= len(outputs):
        raise AbacistError("`abacist_outputs` does not fit its codec.")
    answer = Likeliest(np.array(codec.results), np.array(outputs)[codec.spellings])
    domain = Domain(Alphabet(tuple(codec.symbols)), codec.length, codec.length)
    source = checkpoint(name, lookup.model, domain, PromptLayout(codec), answer)
    source.file_format = codec.file_format
    return source
