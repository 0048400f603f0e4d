"""Training in the rounded arithmetic. Values go forward rounded, and gradients come back smooth."""

import torch
from torch import Tensor
from torch.nn import functional

from abacist.model.backends.pytorch import HeadGroup, TorchBackend
from abacist.model.backends.rounded_attention import RoundedAttention
from abacist.model.features import ROUNDED_FEATURES, THINKING_FEATURES
from abacist.model.model import Rounded
from abacist.model.network import Affine
from abacist.training.config import WEIGHT_STEP
from abacist.words import Array

_MAX_SCORE = 30
"""Scores are cut here, so that exp stays finite. Its product with any mantissa but 0 has saturated by then."""


class RoundingBackend(TorchBackend):
    """The straight-through estimator: each result is the rounded one, and has the gradient of the unrounded one."""

    name = "training in the rounded arithmetic"
    features = ROUNDED_FEATURES - THINKING_FEATURES

    def __init__(self, device: torch.device, arithmetic: Rounded) -> None:
        super().__init__(device)
        self.attention = RoundedAttention.of(arithmetic)
        self.step = 2.0**-arithmetic.fraction_bits
        self.limit = 2.0 ** (arithmetic.bits - 1) * self.step

    def floor(self, x: Tensor) -> Tensor:
        return (x / self.step).floor_().mul_(self.step).clamp_(-self.limit, self.limit - self.step)

    def round(self, x: Tensor) -> Tensor:
        return _through(x.clamp(-self.limit, self.limit), self.floor(x.detach()))

    def linear(self, affine: Affine[Tensor], x: Tensor) -> Tensor:
        y = functional.linear(x, _on_grid(affine.weight), _on_grid(affine.bias))
        if self.observe:
            self.observe(affine, x, y)
        return self.round(y)

    def add(self, stream: Tensor, affine: Affine[Tensor], x: Tensor) -> Tensor:
        return super().add(stream, affine, x).clamp(-self.limit, self.limit - self.step)

    def embed(self, table: Tensor, tokens: Array) -> Tensor:
        return super().embed(self.round(_on_grid(table)), tokens)

    def shift(self, x: Tensor, rows: Tensor) -> Tensor:
        return super().shift(x, self.round(_on_grid(rows))).clamp(-self.limit, self.limit - self.step)

    def mix(self, group: HeadGroup, q: Tensor, k: Tensor, v: Tensor, lengths: Array | None) -> Tensor:
        with torch.no_grad():
            exact = self._rounded_attention(q @ k.mT, self.score_bias(group, q, k, lengths) == 0, v)
        return _through(super().mix(group, q, k, v, lengths), exact)

    def _rounded_attention(self, scores: Tensor, visible: Tensor, v: Tensor) -> Tensor:
        """For scores and a mask of shape (words, heads, queries, keys)."""
        limit = self.attention.limit
        exps = scores.clamp_(max=_MAX_SCORE).exp_().masked_fill_(~visible, 0)
        mantissas = functional.pad(v, (0, 1), value=1) * self.attention.one
        term_sums = [
            (exps * feature[:, :, None]).floor_().clamp_(-limit, limit - 1).sum(dim=3)
            for feature in mantissas.unbind(3)
        ]
        results = self.attention.result(torch.stack(term_sums), lambda: (visible.float() @ mantissas).movedim(3, 0))
        return results.movedim(0, 3) * self.step


def _on_grid(weights: Tensor) -> Tensor:
    """The weights as they will be saved: at the nearest multiple of WEIGHT_STEP."""
    return _through(weights, (weights.detach() / WEIGHT_STEP).round() * WEIGHT_STEP)


def _through(smooth: Tensor, exact: Tensor) -> Tensor:
    """The value of `exact`, with the gradient of `smooth`."""
    return exact + (smooth - smooth.detach())
