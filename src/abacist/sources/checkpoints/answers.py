"""How a checkpoint's logits become results."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Protocol

import numpy as np

from abacist.errors import AbacistError
from abacist.results import Kind, as_array
from abacist.sources.scores import Scores, next_symbol_scores, truth_scores
from abacist.words import Array

if TYPE_CHECKING:
    from torch import Tensor

    from abacist.model.hf.module_reader import ModuleReader

UNFINISHED = "<unfinished>"
"""Ends a generated sequence that reached `max_tokens`, or the model's last position, before its end token."""
_DEFAULT_SPARE_TOKENS = 64
"""Without `max_tokens`, a model may write twice as many tokens as it has read, and this many more."""


class Answer(Protocol):
    @property
    def kind(self) -> Kind: ...

    @property
    def outputs(self) -> Sequence[int] | None:
        """The tokens whose logits it needs. None stands for all."""

    @property
    def writes(self) -> bool:
        """Whether the model goes on to read tokens that it has chosen."""

    def scores(self, reader: ModuleReader, state: Tensor) -> Scores:
        """From a reader of `outputs` and its last state, of shape (words, 1, features). It leaves the reader as is."""


@dataclass(frozen=True)
class Choice:
    """True where the first logit is above the second, or above 0 if there is no second."""

    outputs: tuple[int, ...]
    kind: ClassVar[Kind] = Kind.TRUTH
    writes: ClassVar[bool] = False

    def scores(self, reader: ModuleReader, state: Tensor) -> Scores:
        logits = _logits(reader, state)
        return truth_scores(logits[:, 0] - logits[:, 1] if len(self.outputs) == 2 else logits[:, 0])


@dataclass(frozen=True)
class Allowed:
    """The set of the symbols whose logits are above 0."""

    outputs: tuple[int, ...]
    symbols: tuple[str, ...]
    kind: ClassVar[Kind] = Kind.NEXT_SYMBOLS
    writes: ClassVar[bool] = False

    def scores(self, reader: ModuleReader, state: Tensor) -> Scores:
        return next_symbol_scores(_logits(reader, state), self.symbols)


@dataclass(frozen=True)
class Likeliest:
    """One of a few results: the likeliest token in turn, among those that go on to spell one."""

    results: Array
    spellings: Array
    """A row of tokens for each result."""
    outputs: ClassVar[None] = None

    @property
    def kind(self) -> Kind:
        return Kind.TRUTH if self.results.dtype == bool else Kind.INTEGER

    @property
    def writes(self) -> bool:
        return bool(self.spellings.shape[1] > 1)

    def scores(self, reader: ModuleReader, state: Tensor) -> Scores:
        possible = np.ones((len(state), len(self.results)), bool)
        margins = np.full(len(state), np.inf)
        reader = reader.branch()
        for count, candidates in enumerate(self.spellings.T, 1):
            logits = np.where(possible, _logits(reader, state)[:, candidates], -np.inf)
            chosen = candidates[logits.argmax(axis=1), None]
            possible &= candidates == chosen
            margins = np.minimum(margins, logits.max(axis=1) - np.where(possible, -np.inf, logits).max(axis=1))
            if count < self.spellings.shape[1]:
                state = reader.read(chosen)
        return Scores(self.results[possible.argmax(axis=1)], margins)


@dataclass(frozen=True)
class Greedy:
    """What the model writes if it always takes the likeliest token. The margin is that of its closest choice."""

    end: int | None
    max_tokens: int | None
    decode: Callable[[list[int]], Sequence[str]]
    outputs: ClassVar[None] = None
    kind: ClassVar[Kind] = Kind.SEQUENCE
    writes: ClassVar[bool] = True

    def scores(self, reader: ModuleReader, state: Tensor) -> Scores:
        limit = self._limit(reader)
        written: list[list[int]] = [[] for _ in range(len(state))]
        margins = np.full(len(state), np.inf)
        going = np.arange(len(state))  # the words that have not ended
        reader = reader.branch()
        for count in range(1, limit + 1):
            tokens, leads = _best_and_lead(_logits(reader, state))
            margins[going] = np.minimum(margins[going], leads)
            for word, token in zip(going.tolist(), tokens.tolist(), strict=True):
                written[word].append(token)
            kept = np.flatnonzero(tokens != self.end)
            if count == limit or not len(kept):
                break
            if len(kept) < len(going):
                reader = reader.select(kept)
                going = going[kept]
            state = reader.read(tokens[kept, None])
        return Scores(as_array(map(self._result, written)), margins)

    def _limit(self, reader: ModuleReader) -> int:
        limit = self.max_tokens or 2 * reader.position + _DEFAULT_SPARE_TOKENS
        return min(limit, reader.model.positions - reader.position + 1)  # the last token is not read back

    def _result(self, tokens: list[int]) -> tuple[str, ...]:
        if self.end is None:
            return tuple(self.decode(tokens))
        return tuple(self.decode(tokens[:-1])) if tokens[-1] == self.end else (*self.decode(tokens), UNFINISHED)


def _logits(reader: ModuleReader, state: Tensor) -> Array:
    logits = reader.numbers(reader.logits(state))[:, 0]
    if not np.isfinite(logits).all():
        raise AbacistError("the model's logits are not finite on this input, so it has no answer.")
    return logits


def _best_and_lead(logits: Array) -> tuple[Array, Array]:
    """For each row, the place of its first maximum, and how far that is above all the rest."""
    rows = np.arange(len(logits))
    best = logits.argmax(axis=1)
    others = logits.copy()
    others[rows, best] = -np.inf
    return best, logits[rows, best] - others.max(axis=1)
