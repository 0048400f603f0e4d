"""The torch backend of the forward pass. A value has the shape (words, positions, features)."""

import math
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from abacist.model.engine import Engine
from abacist.model.forward import Cache, Reader
from abacist.model.model import Model
from abacist.model.network import NORM_EPSILON, Affine, Attention, Head, Network, Norm, map_tensors
from abacist.model.positions import turns
from abacist.words import Array

PLAIN_SCORES = {torch.float32: 1 << 19, torch.bfloat16: 1 << 23}


class TorchBackend:
    """Products run in `dtype`. Weights and the residual stream stay in float32."""

    def __init__(self, device: torch.device, dtype: torch.dtype = torch.float32) -> None:
        self.device, self.dtype = device, dtype
        self.observe: Callable[[Affine[Tensor], Tensor, Tensor], None] | None = None
        """Sees the input and the output of each map."""
        self.isolated = range(0)
        """Positions that hide all before them, from themselves and from later ones."""
        self._bias: tuple[object, Tensor] = None, torch.empty(0)

    def tensor(self, array: Array) -> Tensor:
        floats = array.dtype.kind in "fb"
        return torch.from_numpy(np.array(array, np.float32 if floats else np.int64, order="C")).to(self.device)

    def network(self, network: Network[Array]) -> Network[Tensor]:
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

    def shift(self, x: Tensor, rows: Tensor | Array) -> Tensor:
        return x + (rows if isinstance(rows, Tensor) else self.tensor(rows))

    def size(self, x: Tensor) -> tuple[int, int, int]:
        return x.shape[0], x.shape[1], x.shape[2]

    def span(self, x: Tensor, positions: slice) -> Tensor:
        return x[:, positions]

    def join(self, parts: Sequence[Tensor]) -> Tensor:
        return torch.cat(list(parts), dim=1)

    def numbers(self, x: Tensor) -> Array:
        return x.detach().float().cpu().numpy()

    rank = numbers

    def attend(self, attention: Attention[Tensor], x: Tensor, cache: Cache, skip: int = 0) -> Tensor:
        seen = cache.get("seen", 0)
        cache["seen"] = seen + x.shape[1]
        queries = self.linear(attention.query, x[:, skip:])
        keys, values = self.linear(attention.key, x), self.linear(attention.value, x)
        results = []
        pairs = zip(attention.heads, attention.spans(), strict=True)
        for index, (_, alike) in enumerate(groupby(pairs, lambda pair: (pair[0].key_width, pair[0].value_width))):
            heads, spans = zip(*alike, strict=True)
            q, k, v = (
                torch.unflatten(part[..., spans[0][kind].start : spans[-1][kind].stop], 2, (len(heads), -1)).transpose(
                    1, 2
                )
                for part, kind in ((queries, 0), (keys, 0), (values, 1))
            )
            if attention.rotary:
                q, k = self._rotate(q, seen + skip), self._rotate(k, seen)
            if seen:
                k, v = (torch.cat(pair, dim=2) for pair in zip(cache[index], (k, v), strict=True))
            cache[index] = k, v
            results.append(self.mix(heads, q, k, v).transpose(1, 2).flatten(2))
        return results[0] if len(results) == 1 else torch.cat(results, dim=2)

    def mix(self, heads: Sequence[Head], q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        """Attention on tensors of shape (words, heads, positions, features). The queries are the last positions."""
        queries, keys, slopes = q.shape[2], k.shape[2], tuple(head.slope for head in heads)
        # On a CPU the fused kernel pays only on long words, and in bfloat16 only where the scores would not fit.
        plain = q.is_cpu and math.prod(q.shape[:3]) * keys <= PLAIN_SCORES[q.dtype]
        if queries in (1, keys) and not (plain or any(slopes) or self.isolated):
            return functional.scaled_dot_product_attention(q, k, v, is_causal=queries > 1, scale=1)
        if (kind := (queries, keys, slopes, self.isolated)) != self._bias[0]:
            self._bias = kind, self.tensor(_score_bias(*kind)).to(q.dtype)
        if plain:
            return (q @ k.mT).add_(self._bias[1]).softmax(dim=3) @ v
        return functional.scaled_dot_product_attention(q, k, v, self._bias[1], scale=1)

    def cross_entropy(self, scores: Tensor, targets: Array) -> Tensor:
        """Summed over positions, and averaged over words."""
        total = functional.cross_entropy(scores.flatten(0, 1).float(), self.tensor(targets.ravel()), reduction="sum")
        return total / len(targets)

    def squared_error(self, x: Tensor, targets: Array) -> Tensor:
        """Summed over positions and features, and averaged over words."""
        return functional.mse_loss(x.float(), self.tensor(targets), reduction="sum") / len(targets)

    def logistic_loss(self, scores: Tensor, labels: Array, smoothing: float) -> Tensor:
        """The mean over labels of 0 and 1, which are moved inwards by `smoothing`. A label of -1 is left out."""
        weights = self.tensor((labels >= 0) / np.count_nonzero(labels >= 0))
        return functional.binary_cross_entropy_with_logits(
            scores[..., 0].float(), self.tensor(np.abs(labels - smoothing)), weights, reduction="sum"
        )

    def _rotate(self, x: Tensor, start: int) -> Tensor:
        cos, sin = (self.tensor(t).to(x.dtype) for t in turns(np.arange(x.shape[2]) + start, x.shape[3]))
        first, second = x.chunk(2, dim=3)
        return torch.cat((first * cos - second * sin, first * sin + second * cos), dim=3)


def _score_bias(queries: int, keys: int, slopes: tuple[float, ...], isolated: range) -> Array:
    """The mask and ALiBi's penalty, of shape (1, heads or 1, queries, keys)."""
    here, there = np.arange(keys - queries, keys)[:, None], np.arange(keys)
    first = np.where(here >= isolated.start, np.minimum(here, isolated.stop - 1), 0)
    penalty = np.multiply.outer(slopes, there - here) if any(slopes) else np.zeros((1, 1, 1), np.float32)
    return np.where((there <= here) & (there >= first), penalty, -np.inf)[None]


class TorchEngine(Engine):
    """The engine with torch's kernels, which are faster on long words."""

    def __init__(self, model: Model, device: torch.device) -> None:
        super().__init__(model)
        self.torch = TorchBackend(device)
        self.network = self.torch.network(model.network)

    def outputs(self, tokens: Array) -> Any:
        state = Reader(self.torch, self.network).read(tokens)
        return self.torch.numbers(self.torch.linear(self.network.readout, state))
