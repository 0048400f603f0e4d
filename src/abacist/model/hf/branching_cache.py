"""A key-value cache for transformers that branches for free, and goes on by a token without copying the past."""

from __future__ import annotations

import math
import weakref
from collections import deque
from typing import Any

import torch
from torch import Tensor
from transformers.cache_utils import Cache, DynamicLayer

_SPARE_POSITIONS = 8
"""Room to grow into. `select` copies it too, so it is kept small."""
_KEPT_BLOCKS = 4
"""For each layer: the keys and the values of two steps."""


class _Memory:
    """Blocks that are no longer in use. Fresh memory from the system costs several times as much as a copy into it."""

    def __init__(self) -> None:
        self._free: deque[Tensor] = deque(maxlen=_KEPT_BLOCKS)

    def lend(self, owner: object, shape: tuple[int, ...], like: Tensor) -> Tensor:
        """An unfilled tensor, which is taken back when its owner is gone."""
        size = math.prod(shape)
        block = self._take(size, like.dtype)
        if block is None:
            block = like.new_empty(size + size // 4)  # so that it still fits when the words have grown
        weakref.finalize(owner, self._free.append, block)
        return block[:size].view(shape)

    def _take(self, size: int, dtype: torch.dtype) -> Tensor | None:
        for _ in range(len(self._free)):
            block = self._free.popleft()
            if size <= len(block) <= 2 * size and block.dtype == dtype:
                return block
            self._free.append(block)
        return None


class _Storage:
    """Branches share this, and each sees a first part of it. Only one that sees all that is filled may append."""

    def __init__(self, memory: _Memory, words: int, room: int, keys_like: Tensor, values_like: Tensor) -> None:
        def lend(like: Tensor) -> Tensor:
            _, heads, _, features = like.shape
            return memory.lend(self, (words, heads, room, features), like)

        self.keys = lend(keys_like)
        self.values = lend(values_like)
        self.room = room
        self.filled = 0


class _Layer(DynamicLayer):
    """It keeps every position. A model with a sliding window masks the older ones itself."""

    def __init__(self, memory: _Memory, storage: _Storage | None = None, length: int = 0) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.memory = memory
        self.storage = storage
        self.length = length

    def get_seq_length(self) -> int:
        return self.length

    def update(self, key_states: Tensor, value_states: Tensor, *args: Any, **kwargs: Any) -> tuple[Tensor, Tensor]:
        start = self.length
        stop = start + key_states.shape[2]
        storage = self.storage
        if storage is None or storage.filled != start or storage.room < stop:
            storage = _Storage(self.memory, len(key_states), stop + _SPARE_POSITIONS, key_states, value_states)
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
        return _Layer(self.memory, self.storage, self.length)

    def select(self, rows: Tensor) -> _Layer:
        old = self.storage
        if old is None:
            return self.branch()
        rows = rows.to(old.keys.device)
        new = _Storage(self.memory, len(rows), old.room, old.keys, old.values)
        torch.index_select(old.keys, 0, rows, out=new.keys)
        torch.index_select(old.values, 0, rows, out=new.values)
        new.filled = self.length
        return _Layer(self.memory, new, self.length)


class BranchingCache(Cache):
    def __init__(self, layers: list[_Layer]) -> None:
        super().__init__(layers=list(layers))
        self._layers = layers

    @classmethod
    def empty(cls, layer_count: int) -> BranchingCache:
        return cls([_Layer(_Memory()) for _ in range(layer_count)])

    def branch(self) -> BranchingCache:
        return BranchingCache([layer.branch() for layer in self._layers])

    def select(self, rows: Tensor) -> BranchingCache:
        return BranchingCache([layer.select(rows) for layer in self._layers])
