"""A `SequenceReader` over a module of transformers."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from abacist.errors import AbacistError
from abacist.model.hf.branching_cache import BranchingCache
from abacist.model.hf.causal_model import CausalModel, as_numbers
from abacist.words import Array


class ModuleReader:
    """Its values are tensors of shape (words, positions, features), on the module's device."""

    def __init__(
        self,
        model: CausalModel,
        outputs: Sequence[int] | None = None,
        cache: BranchingCache | None = None,
        position: int = 0,
    ) -> None:
        """`outputs` lists the tokens whose logits are wanted. By default all are."""
        self.model = model
        self.outputs = outputs
        self.cache = BranchingCache.empty(model.layers) if cache is None else cache
        self.position = position

    def embed(self, tokens: Array) -> Tensor:
        with torch.no_grad():
            vectors: Tensor = self.model.embedding(self.model.tensor(tokens))
        return vectors

    def read(self, tokens: Array, skip: int = 0, lengths: Array | None = None) -> Tensor:
        return self.feed(self.model.tensor(tokens), skip, lengths)

    def feed(self, inputs: Tensor, skip: int = 0, lengths: Array | None = None) -> Tensor:
        """Padding on the right needs no mask, since no earlier position attends to it."""
        stop = self.position + inputs.shape[1]
        limit = self.model.positions
        if stop > limit:
            raise AbacistError(f"this takes {stop:,} tokens, and the model has {limit:,} positions.")
        needs_no_cache = lengths is not None and self.position == 0
        states = self.model.states(inputs, None if needs_no_cache else self.cache)
        self.position = stop
        return states[:, skip:]

    def logits(self, states: Tensor) -> Tensor:
        return self.model.logits(states, self.outputs)

    def numbers(self, x: Tensor) -> Array:
        return as_numbers(x)

    def rank(self, logits: Tensor) -> Array:
        return as_numbers(logits)

    def branch(self) -> ModuleReader:
        return ModuleReader(self.model, self.outputs, self.cache.branch(), self.position)

    def select(self, rows: Array) -> ModuleReader:
        cache = self.cache.select(self.model.tensor(rows))
        return ModuleReader(self.model, self.outputs, cache, self.position)
