"""The torch backend of the forward pass. A value has the shape (words, positions, features)."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from abacist.errors import AbacistError
from abacist.model.engine import Engine
from abacist.model.features import FLOAT_FEATURES, check_features
from abacist.model.forward import AttentionCache, Reader
from abacist.model.model import Floating, Model
from abacist.model.network import (
    NORM_EPSILON,
    Affine,
    Attention,
    Bidirectional,
    Head,
    Network,
    Norm,
    Positions,
    map_tensors,
)
from abacist.model.positions import encode_positions, turns
from abacist.words import Array

PLAIN_SCORES = {torch.float32: 1 << 19, torch.bfloat16: 1 << 23}
"""Up to this many scores, plain matrix products on a CPU are faster than the fused attention kernel."""


@dataclass(frozen=True)
class HeadGroup:
    """Neighbouring heads that differ only in their slopes, and so run as one batch."""

    first: int
    """The number of the first head."""
    head: Head
    """The first head, which stands for all."""
    slopes: tuple[float, ...]
    keys: slice
    values: slice

    def split(self, x: Tensor, rows: slice) -> Tensor:
        """These heads' part of stacked queries, keys or values, of shape (words, heads, positions, features)."""
        return torch.unflatten(x[..., rows], 2, (len(self.slopes), -1)).transpose(1, 2)


@dataclass(frozen=True)
class _ScoreBias:
    """All that decides the mask and ALiBi's penalty. The queries are the last positions of the keys."""

    queries: int
    keys: int
    bidirectional: bool
    slopes: tuple[float, ...]
    isolated: range

    def array(self) -> Array:
        """Of shape (1, heads or 1, queries, keys), and minus infinity where the query does not see the key."""
        here = np.arange(self.keys - self.queries, self.keys)[:, None]
        there = np.arange(self.keys)
        visible = there >= _first_visible(here, self.isolated)
        if not self.bidirectional:
            visible &= there <= here
        if any(self.slopes):
            penalty = np.multiply.outer(self.slopes, -np.abs(here - there))
        else:
            penalty = np.zeros((1, 1, 1), np.float32)
        return np.where(visible, penalty, -np.inf)[None]


class TorchBackend:
    """Products run in `dtype`. Weights and the residual stream stay in float32."""

    name = "the torch backend"
    features = FLOAT_FEATURES

    def __init__(self, device: torch.device, dtype: torch.dtype = torch.float32) -> None:
        self.device = device
        self.dtype = dtype
        self.observe: Callable[[Affine[Tensor], Tensor, Tensor], None] | None = None
        """Sees the input and the output of each map."""
        self.isolated = range(0)
        """Positions that hide all before them, from themselves and from later ones."""
        self._last_bias: dict[_ScoreBias, Tensor] = {}

    def tensor(self, array: Array) -> Tensor:
        floats = array.dtype.kind in "fb"
        return torch.from_numpy(np.array(array, np.float32 if floats else np.int64, order="C")).to(self.device)

    def network(self, network: Network[Array]) -> Network[Tensor]:
        """The network with its weights on the device."""
        check_features(network, self.features, self.name)
        return map_tensors(network, lambda _, array: self.tensor(array))

    def linear(self, affine: Affine[Tensor], x: Tensor) -> Tensor:
        x = x.to(self.dtype)
        y = functional.linear(x, affine.weight.to(self.dtype), affine.bias.to(self.dtype))
        if self.observe:
            self.observe(affine, x, y)
        return y

    def add(self, stream: Tensor, affine: Affine[Tensor], x: Tensor) -> Tensor:
        return stream + self.linear(affine, x)

    def activate(self, x: Tensor) -> Tensor:
        return x.relu()

    def squash(self, x: Tensor) -> Tensor:
        return x.tanh()

    def binarise(self, x: Tensor) -> Tensor:
        """Signs go forward, and the gradient of tanh comes back."""
        smooth = x.tanh()
        return torch.where(x >= 0, 1, -1).to(x.dtype) + (smooth - smooth.detach())

    def normalise(self, norm: Norm, x: Tensor) -> Tensor:
        if norm == "none":
            return x
        function = functional.rms_norm if norm == "rms" else functional.layer_norm
        return function(x, x.shape[-1:], eps=NORM_EPSILON).to(self.dtype)

    def embed(self, table: Tensor, tokens: Array) -> Tensor:
        return table.index_select(0, self.tensor(tokens.ravel())).view(*tokens.shape, -1)

    def positions(self, encoding: Positions[Tensor], positions: range, width: int) -> Tensor:
        return encode_positions(encoding, positions, width, self.tensor)

    def shift(self, x: Tensor, rows: Tensor) -> Tensor:
        return x + rows

    def select(self, x: Tensor, words: Array) -> Tensor:
        return x.index_select(0, self.tensor(words))

    def size(self, x: Tensor) -> tuple[int, int, int]:
        return x.shape[0], x.shape[1], x.shape[2]

    def span(self, x: Tensor, positions: slice) -> Tensor:
        return x[:, positions]

    def join(self, parts: Sequence[Tensor]) -> Tensor:
        return torch.cat(list(parts), dim=1)

    def numbers(self, x: Tensor) -> Array:
        return x.detach().float().cpu().numpy()

    def rank(self, x: Tensor) -> Array:
        return self.numbers(x)

    def attend(self, attention: Attention[Tensor], x: Tensor, cache: AttentionCache[Tensor], skip: int = 0) -> Tensor:
        queries = self.linear(attention.query, x[:, skip:])
        keys = self.linear(attention.key, x)
        values = self.linear(attention.value, x)
        results = []
        for group in _head_groups(attention):
            q = group.split(queries, group.keys)
            k = group.split(keys, group.keys)
            v = group.split(values, group.values)
            if attention.rotary:
                q = self._rotate(q, cache.seen + skip)
                k = self._rotate(k, cache.seen)
            if cache.seen:
                k = torch.cat((cache.keys[group.first], k), dim=2)
                v = torch.cat((cache.values[group.first], v), dim=2)
            cache.keys[group.first] = k
            cache.values[group.first] = v
            if group.head.offset is None:
                mixed = self.mix(group, q, k, v, cache.lengths)
            else:
                mixed = self._look_back(v, q.shape[2], group.head.offset)
            results.append(mixed.transpose(1, 2).flatten(2))
        cache.seen += x.shape[1]
        return results[0] if len(results) == 1 else torch.cat(results, dim=2)

    def mix(self, group: HeadGroup, q: Tensor, k: Tensor, v: Tensor, lengths: Array | None) -> Tensor:
        """Attention on tensors of shape (words, heads, positions, features). The queries are the last positions."""
        queries = q.shape[2]
        keys = k.shape[2]
        if group.head.choice != "softmax":
            scores = (q @ k.mT).detach() + self.score_bias(group, q, k, lengths)
            return _hard_weights(scores, group.head).to(v.dtype) @ v
        if q.is_cpu and math.prod(q.shape[:3]) * keys <= PLAIN_SCORES[q.dtype]:
            return (q @ k.mT).add_(self.score_bias(group, q, k, lengths)).softmax(dim=3) @ v
        if not any(group.slopes) and not self.isolated:  # the kernel is fastest with a mask that it knows
            bidirectional = isinstance(group.head.mask, Bidirectional)
            if bidirectional and lengths is None:
                return functional.scaled_dot_product_attention(q, k, v, scale=1)
            if not bidirectional and queries in (1, keys):
                return functional.scaled_dot_product_attention(q, k, v, is_causal=queries > 1, scale=1)
        return functional.scaled_dot_product_attention(q, k, v, self.score_bias(group, q, k, lengths), scale=1)

    def score_bias(self, group: HeadGroup, q: Tensor, k: Tensor, lengths: Array | None) -> Tensor:
        """What is added to the scores: ALiBi's penalty, and minus infinity where the query does not see the key."""
        bidirectional = isinstance(group.head.mask, Bidirectional)
        wanted = _ScoreBias(q.shape[2], k.shape[2], bidirectional, group.slopes, self.isolated)
        if wanted not in self._last_bias:
            self._last_bias = {wanted: self.tensor(wanted.array()).to(q.dtype)}
        bias = self._last_bias[wanted]
        if bidirectional and lengths is not None:
            is_padding = np.arange(wanted.keys) >= lengths[:, None, None, None]
            return bias + self.tensor(np.where(is_padding, -np.inf, 0)).to(q.dtype)
        return bias

    def _look_back(self, v: Tensor, queries: int, offset: int) -> Tensor:
        """For each of the last `queries` positions, the value `offset` places before it, or 0 where it sees none."""
        keys = v.shape[2]
        here = np.arange(keys - queries, keys)
        there = here - min(offset, keys)
        hidden = self.tensor(there < _first_visible(here, self.isolated)).bool()
        return v.index_select(2, self.tensor(there.clip(min=0))).masked_fill(hidden[:, None], 0)

    def _rotate(self, x: Tensor, start: int) -> Tensor:
        _, _, length, width = x.shape
        cos, sin = (self.tensor(wave).to(x.dtype) for wave in turns(np.arange(start, start + length), width))
        first, second = x.chunk(2, dim=3)
        return torch.cat((first * cos - second * sin, first * sin + second * cos), dim=3)


def _head_groups(attention: Attention[Tensor]) -> list[HeadGroup]:
    heads = attention.heads
    rows = list(attention.spans())

    def kind(index: int) -> tuple[object, ...]:
        head = heads[index]
        return head.key_width, head.value_width, head.choice, head.mask

    groups = []
    for _, alike in groupby(range(len(heads)), kind):
        members = list(alike)
        first, last = members[0], members[-1]
        slopes = tuple(heads[index].slope for index in members)
        keys = slice(rows[first].keys.start, rows[last].keys.stop)
        values = slice(rows[first].values.start, rows[last].values.stop)
        groups.append(HeadGroup(first, heads[first], slopes, keys, values))
    return groups


def _first_visible(positions: Array, isolated: range) -> Array:
    """The earliest key that each position sees: the latest isolated position up to itself, or else 0."""
    if not isolated:
        return np.zeros_like(positions)
    return np.where(positions >= isolated.start, np.minimum(positions, isolated[-1]), 0)


def _hard_weights(scores: Tensor, head: Head) -> Tensor:
    """Equal weights on the keys with the highest score, or all the weight on the last of them."""
    best = scores == scores.amax(dim=3, keepdim=True)
    if head.choice == "rightmost":
        best &= best.cumsum(dim=3) == best.sum(dim=3, keepdim=True)
    return best / best.sum(dim=3, keepdim=True)


class TorchEngine(Engine):
    """The engine with torch's kernels, which are faster on long words."""

    def __init__(self, model: Model, device: torch.device) -> None:
        if model.arithmetic != Floating("float32"):
            raise AbacistError(f"the torch backend runs in float32, and this model needs {model.arithmetic}.")
        super().__init__(model)
        self.torch = TorchBackend(device)
        self.network = self.torch.network(model.network)

    def outputs(self, tokens: Array, lengths: Array | None = None) -> Array:
        reader = Reader(self.torch, self.network)
        return reader.numbers(reader.logits(reader.read(tokens, lengths=lengths)))
