"""Training in the rounded arithmetic. Values go forward rounded, and gradients come back smooth."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from abacist.model.backends.pytorch import TorchBackend
from abacist.model.model import Rounded
from abacist.model.network import Affine, Head
from abacist.training.config import WEIGHT_STEP
from abacist.words import Array


class RoundingBackend(TorchBackend):
    def __init__(self, device: torch.device, arithmetic: Rounded) -> None:
        super().__init__(device)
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

    def mix(self, heads: Sequence[Head], q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        with torch.no_grad():
            weights = (q @ k.mT).clamp_(max=30).exp_().tril_()
            totals = self.floor(weights).sum(dim=3, keepdim=True)
            sums = torch.stack([self.floor(weights * column[:, :, None]).sum(dim=3) for column in v.unbind(3)], dim=3)
            means = v.cumsum(dim=2) / torch.arange(1, v.shape[2] + 1, device=v.device)[:, None]
            exact = self.floor(torch.where(totals > 0, sums / totals, means))
        return _through(super().mix(heads, q, k, v), exact)


def _on_grid(weights: Tensor) -> Tensor:
    return _through(weights, (weights.detach() / WEIGHT_STEP).round() * WEIGHT_STEP)


def _through(smooth: Tensor, exact: Tensor) -> Tensor:
    return exact + (smooth - smooth.detach())
