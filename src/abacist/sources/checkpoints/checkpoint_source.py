"""A checkpoint as a source. Every number comes from a forward pass of transformers."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from abacist.errors import AbacistError, plural
from abacist.logic import Program
from abacist.model.hf import module_hooks
from abacist.model.hf.causal_model import CausalModel
from abacist.model.hf.module_reader import ModuleReader
from abacist.model.inspection import Inspection
from abacist.model.reader import SequenceReader
from abacist.results import END, Kind, NextSymbols, as_array
from abacist.sources.abilities import Prefixes
from abacist.sources.checkpoints.answers import Allowed, Answer
from abacist.sources.checkpoints.spelling import PromptLayout, Spelling, Spelt, TokenTable
from abacist.sources.domain import Domain
from abacist.sources.inspectable import Inspectable
from abacist.sources.scores import CachedPrefixes, Scores
from abacist.sources.source import Facts
from abacist.tasks.file_formats import FileFormat
from abacist.words import Array, Word, WordError, Words

_BATCH_VALUES = 1 << 19
"""About how many numbers the residual stream of one batch holds on the CPU."""
_ACCELERATOR_FACTOR = 32
_MOST_LOGITS = 1 << 25
"""How many logits one batch may have, where those of the whole vocabulary are computed."""
_BLANK_RESULTS = {
    Kind.TRUTH: np.array([False]),
    Kind.INTEGER: np.array([0]),
    Kind.SEQUENCE: as_array([()]),
    Kind.NEXT_SYMBOLS: as_array([NextSymbols()]),
}


@dataclass(frozen=True)
class _Batch:
    """Some of the words, as a padded matrix of tokens."""

    words: Array
    """The index of each row's word."""
    tokens: Array
    lengths: Array

    def slots(self, words: Words) -> tuple[Array, Array]:
        """The flat positions of these words in `words.ids`, and the row of each."""
        sizes = words.starts[self.words + 1] - words.starts[self.words]
        rows, offsets = np.nonzero(np.arange(sizes.max()) < sizes[:, None])
        return words.starts[self.words][rows] + offsets, rows


@dataclass(frozen=True)
class _Edit:
    """A change to the residual stream after one layer. Both arrays are aligned with the words' ids."""

    layer: int
    change: Array
    places: Array


class Checkpoint(Inspectable):
    """It answers after the last token of a word, or of what follows the word."""

    file_format: FileFormat | None = None
    guiding_program: Program | None = None

    def __init__(self, name: str, model: CausalModel, domain: Domain, spelling: Spelling, answer: Answer) -> None:
        self.name = name
        self.network = model
        self.domain = domain
        self.spelling = spelling
        self.answer = answer
        self.kind = answer.kind
        self.more_facts: Facts = {}
        self.is_silent_on_end = isinstance(answer, Allowed) and END not in answer.symbols

    def wrong_length(self, length: int) -> str:
        if isinstance(self.spelling, PromptLayout):
            return super().wrong_length(length)
        if length < self.domain.min_length:
            return f"{self.name} has no token to read for the empty word. Its card could give it one in `before`."
        return (
            f"the word has {length:,} symbols, and {self.name} reads at most {self.domain.max_length:,}, "
            f"since the model has {self.network.positions:,} positions."
        )

    def prompt(self, word: Word) -> Array:
        """The token ids that the model reads for a word."""
        return self.spelling.spell(self.encode([word])).tokens

    def final_values(self, words: Words) -> Array:
        return self._final_scores(words).results

    def scores(self, words: Words) -> Scores:
        return self._final_scores(words)

    def empty_prefix(self) -> Prefixes | None:
        if not isinstance(self.spelling, TokenTable) or not self.network.can_cache:
            return None
        reader = self._reader()
        before = self.spelling.before
        state = reader.read(np.array([before]), skip=len(before) - 1) if before else self._blank_state()
        return CachedPrefixes(reader, state, self.spelling.tokens, self._scores_so_far)

    def _scores_so_far(self, reader: SequenceReader[Tensor], state: Tensor) -> Scores:
        assert isinstance(reader, ModuleReader)
        assert isinstance(self.spelling, TokenTable)
        if after := self.spelling.after:
            reader = reader.branch()
            state = reader.read(np.tile(after, (len(state), 1)), skip=len(after) - 1)
        return self._answer(reader, state) if reader.position else self._blank_scores(len(state))

    def activations(self, words: Words) -> Array:
        places = self.spelling.places(words)
        dtype = np.float64 if self.network.module.dtype == torch.float64 else np.float32
        found = np.zeros((self.network.layers + 1, len(words.ids), self.network.width), dtype)
        for batch in self._batches(words):
            slots, rows = batch.slots(words)
            found[:, slots] = module_hooks.streams(self.network, batch.tokens)[:, rows, places[slots]]
        found[:, places < 0] = 0
        return found

    def edited_results(self, words: Words, layer: int, change: Array) -> Array:
        return self._final_scores(words, _Edit(layer, change, self.spelling.places(words))).results

    def attention(self, word: Array) -> list[Array]:
        """Attention to a token counts for the first symbol that ends at or after it."""
        words = Words.join([word])
        places = self.spelling.places(words)
        patterns = []
        for weights in module_hooks.attention(self.network, self.spelling.spell(words).tokens):
            padded = np.pad(weights, ((0, 0), (1, 0), (1, 0)))  # for a place of -1
            totals = padded.cumsum(axis=2, dtype=np.float64)[:, places + 1][:, :, places + 1]
            patterns.append(np.diff(totals, axis=2, prepend=0).astype(weights.dtype))
        return patterns

    def guide(self) -> Program | None:
        return self.guiding_program

    def info(self) -> Facts:
        return {
            **model_facts(self.name, self.network),
            "result": self.kind.value,
            "max_length": self.domain.max_length,
            **self.domain_facts(),
            **self.more_facts,
        }

    @cached_property
    def cost(self) -> int:
        """A multiplication for each weight that is used."""
        outputs = self.network.output_tokens if self.answer.outputs is None else len(self.answer.outputs)
        return self.network.body_weights + outputs * self.network.width

    def _inspect_each(self, words: list[Word], attention: bool) -> list[Inspection]:
        """Positions are those of the tokens in `prompt`, and outputs are the logits that the answer reads."""
        inspections = []
        for tokens in map(self.prompt, words):
            if not len(tokens):
                raise AbacistError(self.wrong_length(0))
            reader = self._reader()
            outputs = reader.numbers(reader.logits(reader.read(tokens[None])))[0]
            streams = module_hooks.streams(self.network, tokens[None])[:, 0]
            patterns = module_hooks.attention(self.network, tokens) if attention else []
            inspections.append(Inspection(outputs, streams, tuple(patterns), directions=()))
        return inspections

    def _answer(self, reader: ModuleReader, state: Tensor) -> Scores:
        try:
            return self.answer.scores(reader, state)
        except AbacistError as error:
            raise AbacistError(f"{self.name}: {error}") from None

    def _final_scores(self, words: Words, edit: _Edit | None = None) -> Scores:
        scores = self._blank_scores(len(words))
        for batch in self._batches(words):
            reader = self._reader()
            with self._editing(words, batch, edit) if edit else nullcontext():
                states = reader.read(batch.tokens, lengths=None if self.answer.writes else batch.lengths)
            last = states[np.arange(len(states)), batch.lengths - 1, None]
            scores.results[batch.words], scores.margins[batch.words] = self._answer(reader, last)
        return scores

    def _editing(self, words: Words, batch: _Batch, edit: _Edit) -> AbstractContextManager[None]:
        """Where symbols share a token, it gets the change of the last."""
        slots, rows = batch.slots(words)
        places = edit.places[slots]
        by_token = np.zeros((*batch.tokens.shape, self.network.width), edit.change.dtype)
        has_token = places >= 0
        by_token[rows[has_token], places[has_token]] = edit.change[slots[has_token]]
        return module_hooks.adding(self.network, edit.layer, by_token)

    def _batches(self, words: Words) -> Iterator[_Batch]:
        spelt = self.spelling.spell(words)
        self._check_fits(spelt)
        for chosen in spelt.batches(self._batch_tokens, padded=not self.answer.writes):
            yield _Batch(chosen, spelt.rows(chosen), spelt.lengths[chosen])

    def _check_fits(self, spelt: Spelt) -> None:
        limit = self.network.positions
        if spelt.lengths.max(initial=0) > limit:
            index = int((spelt.lengths > limit).argmax())
            tokens = plural(int(spelt.lengths[index]), "token")
            raise WordError(index, f"the word takes {tokens}, and {self.name} has {limit:,} positions.")

    @cached_property
    def _batch_tokens(self) -> int:
        tokens = _BATCH_VALUES // self.network.width
        if self.network.device.type != "cpu":
            tokens *= _ACCELERATOR_FACTOR
        widest = self.network.output_tokens if self.answer.outputs is None else self.network.state_width
        return min(tokens, _MOST_LOGITS // widest)

    def _reader(self) -> ModuleReader:
        return ModuleReader(self.network, self.answer.outputs)

    def _blank_state(self) -> Tensor:
        shape = (1, 1, self.network.state_width)
        return torch.zeros(shape, dtype=self.network.module.dtype, device=self.network.device)

    def _blank_scores(self, count: int) -> Scores:
        """They stay only for an empty word that has no tokens, and is outside the domain."""
        return Scores(np.repeat(_BLANK_RESULTS[self.kind], count), np.full(count, np.inf))


class PrefixCheckpoint(Checkpoint):
    """It answers at each symbol's own token, so one pass gives the result for every prefix."""

    causal = True

    def values(self, words: Words) -> Array:
        return self.scores(words).results

    def scores(self, words: Words) -> Scores:
        places = self.spelling.places(words)
        scores = self._blank_scores(len(words.ids))
        for batch in self._batches(words):
            slots, rows = batch.slots(words)
            has_token = places[slots] >= 0
            slots, rows = slots[has_token], rows[has_token]
            reader = self._reader()
            states = reader.read(batch.tokens, lengths=batch.lengths)[rows, places[slots], None]
            scores.results[slots], scores.margins[slots] = self._answer(reader, states)
        return scores


def model_facts(name: str, model: CausalModel) -> Facts:
    return {
        "name": name,
        "kind": "checkpoint",
        "architecture": type(model.module).__name__,
        "layers": model.layers,
        "width": model.width,
        "parameters": model.module.num_parameters(),
        "vocabulary": model.input_tokens,
        "positions": model.positions,
        "arithmetic": str(model.module.dtype).removeprefix("torch."),
        "device": str(model.device),
    }


def checkpoint(name: str, model: CausalModel, domain: Domain, spelling: Spelling, answer: Answer) -> Checkpoint:
    if answer.writes and not model.can_cache:
        raise AbacistError(f"a {type(model.module).__name__} has no key-value cache, which generating needs.")
    reads_prefixes = isinstance(spelling, TokenTable) and not spelling.after and not answer.writes
    return (PrefixCheckpoint if reads_prefixes else Checkpoint)(name, model, domain, spelling, answer)
