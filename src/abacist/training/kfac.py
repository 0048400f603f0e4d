"""K-FAC (Kronecker-factored approximate curvature), with steps of a fixed size.

Take a map y = W x, with the bias as one more column of W and a constant 1 as one more entry of x. Let A be the
covariance of its inputs x, and G that of the gradients of its outputs y. K-FAC moves W along

    G^-1 (gradient of W) A^-1.

Both covariances are damped by their mean variance, so only the directions that dominate are slowed. The gradient has
Nesterov momentum. The update is then rescaled, so that the root mean square of its rows' norms is the learning rate.
"""

import math
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from torch.nn import functional

MOMENTUM = 0.9
MEMORY = 0.8
"""The share of a covariance that is carried over to its next measurement."""


class Covariances:
    """A running covariance for each of several maps, and its damped inverse."""

    def __init__(self, maps: int, size: int, device: torch.device) -> None:
        self.sums = torch.zeros(maps, size, size, device=device)
        self.inverses = torch.zeros(maps, size, size, device=device)

    def add(self, index: int, vectors: Tensor) -> None:
        rows = vectors.flatten(0, -2).float()
        self.sums[index].addmm_(rows.T, rows)

    def refresh_inverses(self) -> None:
        mean_variance = self.sums.diagonal(dim1=1, dim2=2).mean(dim=1)[:, None, None]
        damped = self.sums / mean_variance.clamp(min=1e-30)
        damped.diagonal(dim1=1, dim2=2).add_(1)
        self.inverses.copy_(torch.cholesky_inverse(torch.linalg.cholesky_ex(damped).L))
        self.sums *= MEMORY


class Kfac:
    """Trains affine maps of one shape. They are stacked, so that one batched product serves them all."""

    def __init__(self, names: Sequence[str], tensors: Mapping[str, Tensor], rates: Sequence[float]) -> None:
        """`tensors` holds NAME.weight and NAME.bias for each name, and `rates` each map's share of the rate."""
        self.names = names
        self.weights = self._stack(tensors, "weight")  # (maps, rows, columns)
        self.biases = self._stack(tensors, "bias")  # (maps, rows)
        maps, rows, columns = self.weights.shape
        self.momentum = self.weights.new_zeros(maps, rows, columns + 1)
        self.inputs = Covariances(maps, columns + 1, self.weights.device)
        self.outputs = Covariances(maps, rows, self.weights.device)
        self.update_norms = self.weights.new_tensor(rates)[:, None, None] * math.sqrt(rows)

    def views(self) -> dict[str, Tensor]:
        """Each map's weight and bias as views of the stacks. The forward pass must use these."""
        views = {}
        for name, weight, bias in zip(self.names, self.weights, self.biases, strict=True):
            views[f"{name}.weight"] = weight
            views[f"{name}.bias"] = bias
        return views

    @property
    def state(self) -> dict[str, Tensor]:
        parts = {
            "weight": self.weights,
            "bias": self.biases,
            "momentum": self.momentum,
            "inputs": self.inputs.sums,
            "inputs inverse": self.inputs.inverses,
            "outputs": self.outputs.sums,
            "outputs inverse": self.outputs.inverses,
        }
        return {f"{self.names[0]}/{part}": tensor for part, tensor in parts.items()}

    def observe(self, name: str, inputs: Tensor, outputs: Tensor) -> None:
        """Count one use of a map: its inputs now, and the gradients of its outputs during the backward pass."""
        index = self.names.index(name)
        self.inputs.add(index, functional.pad(inputs.detach(), (0, 1), value=1))
        outputs.register_hook(lambda gradient: self.outputs.add(index, gradient))  # type: ignore[no-untyped-call]

    def refresh_inverses(self) -> None:
        self.inputs.refresh_inverses()
        self.outputs.refresh_inverses()

    def step(self, gradients: Mapping[str, Tensor], clipping: float, rate: float, weight_decay: float) -> None:
        columns = self._stack(gradients, "weight"), self._stack(gradients, "bias")[..., None]
        gradient = torch.cat(columns, dim=2).mul_(clipping)
        self.momentum.lerp_(gradient, 1 - MOMENTUM)
        nesterov = gradient.lerp_(self.momentum, MOMENTUM)
        update = self.outputs.inverses @ nesterov @ self.inputs.inverses
        rescaling = self.update_norms / torch.linalg.vector_norm(update, dim=(1, 2), keepdim=True).clamp(min=1e-15)
        self.weights.mul_(1 - rate * weight_decay)
        self.weights.addcmul_(update[..., :-1], rescaling, value=-rate)
        self.biases.addcmul_(update[..., -1], rescaling[..., 0], value=-rate)

    def _stack(self, tensors: Mapping[str, Tensor], part: str) -> Tensor:
        return torch.stack([tensors[f"{name}.{part}"] for name in self.names])
