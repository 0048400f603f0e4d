"""A key-value cache for transformers that branches for free, and goes on by a token without copying the past."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from transformers.cache_utils import Cache, DynamicLayer

_SPARE_POSITIONS = 8
"""Room to grow into. `select` copies it too, so it is kept small."""


@dataclass
class _Storage:
    """Branches share this, and each sees a first part of it. Only one that sees all that is filled may append."""

    keys: Tensor
    """Of shape (words, heads, room, features), like `values`."""
    values: Tensor
    filled: int


class _Layer(DynamicLayer):
    """It keeps every position. A model with a sliding window masks the older ones itself."""

    def __init__(self, storage: _Storage | None = None, length: int = 0) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.storage = storage
        self.length = length

    def get_seq_length(self) -> int:
        return self.length

    def update(self, key_states: Tensor, value_states: Tensor, *args: Any, **kwargs: Any) -> tuple[Tensor, Tensor]:
        start = self.length
        stop = start + key_states.shape[2]
        storage = self.storage
        if storage is None or storage.filled != start or storage.keys.shape[2] < stop:
            storage = _Storage(_with_room(key_states, stop), _with_room(value_states, stop), start)
            if self.storage is not None:
                storage.keys[:, :, :start] = self.storage.keys[:, :, :start]
                storage.values[:, :, :start] = self.storage.values[:, :, :start]
        storage.keys[:, :, start:stop] = key_states
        storage.values[:, :, start:stop] = value_states
        storage.filled = stop
        self.storage = storage
        self.length = stop
        return storage.keys[:, :, :stop], storage.values[:, :, :stop]

    def branch(self) -> _Layer:
        return _Layer(self.storage, self.length)

    def select(self, rows: Tensor) -> _Layer:
        if self.storage is None:
            return _Layer()
        rows = rows.to(self.storage.keys.device)
        keys = self.storage.keys.index_select(0, rows)
        values = self.storage.values.index_select(0, rows)
        return _Layer(_Storage(keys, values, self.length), self.length)


def _with_room(like: Tensor, positions: int) -> Tensor:
    words, heads, _, features = like.shape
    return torch.empty((words, heads, positions + _SPARE_POSITIONS, features), dtype=like.dtype, device=like.device)


class BranchingCache(Cache):
    def __init__(self, layers: list[_Layer]) -> None:
        super().__init__(layers=list(layers))
        self._layers = layers

    @classmethod
    def empty(cls, layer_count: int) -> BranchingCache:
        return cls([_Layer() for _ in range(layer_count)])

    def branch(self) -> BranchingCache:
        return BranchingCache([layer.branch() for layer in self._layers])

    def select(self, rows: Tensor) -> BranchingCache:
        return BranchingCache([layer.select(rows) for layer in self._layers])
