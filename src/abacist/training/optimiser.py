"""K-FAC with steps of a fixed size for the affine maps, and AdamW for tables or for everything.

K-FAC divides a map's gradient by the covariance of its inputs on one side, and by that of the gradients of its
outputs on the other. Both are damped by their mean variance, so only the directions that dominate are slowed.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional
from torch.optim.adamw import adamw

from abacist.model.backends.pytorch import TorchBackend
from abacist.model.network import Affine, Network, affines, map_tensors, named_tensors
from abacist.training.config import TrainSettings
from abacist.words import Array

MOMENTUM, MEMORY = 0.9, 0.8
FIRST_MEASURES, MEASURE_EVERY = 4, 16
"""Covariances are measured at each of the first steps, and then now and again."""
MAX_SIDE = 4_096
"""A map with more rows or columns than this is left to AdamW."""
TABLE_RATE = 0.5
"""Under K-FAC, the share of the rate for what AdamW trains."""


class Optimiser:
    """Owns the weights. `state` holds every tensor that a checkpoint needs."""

    def __init__(
        self, ops: TorchBackend, start: Network[Array], scales: dict[Affine[Array], float], settings: TrainSettings
    ) -> None:
        self.settings, self.kfac = settings, settings.optimiser == "kfac"
        self.state: dict[str, Tensor] = {"usual norm": torch.zeros(())}
        tensors = {name: ops.tensor(array) for name, array in named_tensors(start).items()}
        scale = {name: scales.get(affine, 1.0) for name, affine in affines(start).items()}
        alike = defaultdict(list)
        for name, affine in affines(start).items():
            if self.kfac and affine.weight.size and max(affine.weight.shape) <= MAX_SIDE:
                alike[affine.weight.shape].append(name)
        self.groups = [_Group(names, tensors, scale, settings.score_rate) for names in alike.values()]
        grouped = {name for names in alike.values() for name in names}
        self.adam: dict[float, list[str]] = defaultdict(list)
        for name, tensor in tensors.items():
            if (owner := name.rpartition(".")[0]) not in grouped and tensor.numel():
                self.adam[scale.get(owner, 1.0)].append(name)
                self.state |= {name: tensor, f"{name}/steps": tensor.new_zeros(())}
                self.state |= {f"{name}/{moment}": torch.zeros_like(tensor) for moment in ("mean", "square")}
        for group in self.groups:
            self.state |= {f"{group.names[0]}/{part}": tensor for part, tensor in group.state.items()}
        self.leaves = {name: tensor.detach().requires_grad_() for name, tensor in tensors.items()}
        self.network = map_tensors(start, lambda name, _: self.leaves[name])
        maps = affines(self.network)
        self.places = {maps[name]: (group, index) for group in self.groups for index, name in enumerate(group.names)}

    def measures(self, step: int) -> bool:
        return self.kfac and (step < FIRST_MEASURES or step % MEASURE_EVERY == 0)

    def observe(self, affine: Affine[Tensor], x: Tensor, y: Tensor) -> None:
        if affine in self.places:
            group, index = self.places[affine]
            group.measure("inputs", index, functional.pad(x.detach(), (0, 1), value=1))
            y.register_hook(lambda gradient: group.measure("outputs", index, gradient))  # type: ignore[no-untyped-call]

    def step(self, loss: Tensor, step: int) -> None:
        found = torch.autograd.grad(loss, list(self.leaves.values()), materialize_grads=True)
        gradients, settings, share = dict(zip(self.leaves, found, strict=True)), self.settings, self._clip(found)
        rate = (settings.rate or (0.03 if self.kfac else 0.001)) * schedule(settings, step)
        for group in self.groups:
            if self.measures(step):
                group.invert()
            group.step(gradients, share, rate, settings.weight_decay)
        for scale, names in self.adam.items():
            weights, means, squares, steps = (
                [self.state[name + part] for name in names] for part in ("", "/mean", "/square", "/steps")
            )
            adamw(
                *(weights, [gradients[name].contiguous() * share for name in names], means, squares, [], steps),
                fused=True,
                amsgrad=False,
                beta1=MOMENTUM,
                beta2=0.98 if self.kfac else 0.999,
                lr=rate * scale * (TABLE_RATE if self.kfac else 1),
                weight_decay=settings.weight_decay / scale,
                eps=1e-8,
                maximize=False,
            )

    def _clip(self, gradients: Sequence[Tensor]) -> float:
        """The share of the gradient to keep. Unclipped, one rare word would steer the momentum for many steps."""
        if not self.settings.clip:
            return 1
        norm = torch.nn.utils.get_total_norm(gradients, foreach=gradients[0].device.type != "mps").item()
        usual = self.state["usual norm"].item() or norm
        kept = min(norm, self.settings.clip * usual)
        self.state["usual norm"].fill_(0.95 * usual + 0.05 * kept)
        return kept / norm if norm else 1


class _Group:
    """Maps of one shape, stacked so that one product serves them all. A bias is one more column."""

    def __init__(
        self, names: list[str], tensors: dict[str, Tensor], scales: dict[str, float], score_rate: float
    ) -> None:
        self.names = names
        self.state = {part: torch.stack([tensors[f"{name}.{part}"] for name in names]) for part in ("weight", "bias")}
        for part, stack in self.state.items():
            tensors |= {f"{name}.{part}": view for name, view in zip(names, stack, strict=True)}
        count, rows, columns = (weights := self.state["weight"]).shape
        self.state["momentum"] = weights.new_zeros(count, rows, columns + 1)
        for side, size in (("inputs", columns + 1), ("outputs", rows)):
            self.state |= {key: weights.new_zeros(count, size, size) for key in (side, f"{side} inverse")}
        factors = [scales[name] * (score_rate if name.endswith((".query", ".key")) else 1) for name in names]
        self.sizes = weights.new_tensor(factors)[:, None, None] * math.sqrt(rows)

    def measure(self, side: str, index: int, vectors: Tensor) -> None:
        rows = vectors.flatten(0, -2).float()
        self.state[side][index].addmm_(rows.T, rows)

    def invert(self) -> None:
        for side in ("inputs", "outputs"):
            covariance = self.state[side]
            variance = covariance.diagonal(dim1=1, dim2=2).mean(dim=1)[:, None, None]
            damped = covariance / variance.clamp(min=1e-30)
            damped.diagonal(dim1=1, dim2=2).add_(1)
            self.state[f"{side} inverse"].copy_(torch.cholesky_inverse(torch.linalg.cholesky_ex(damped).L))
            covariance *= MEMORY

    def step(self, gradients: dict[str, Tensor], share: float, rate: float, decay: float) -> None:
        state = self.state
        weights, biases = (torch.stack([gradients[f"{n}.{part}"] for n in self.names]) for part in ("weight", "bias"))
        gradient = torch.cat((weights, biases[..., None]), dim=2).mul_(share)
        state["momentum"].lerp_(gradient, 1 - MOMENTUM)
        update = state["outputs inverse"] @ gradient.lerp_(state["momentum"], MOMENTUM) @ state["inputs inverse"]
        size = self.sizes / torch.linalg.vector_norm(update, dim=(1, 2), keepdim=True).clamp(min=1e-15)
        state["weight"].mul_(1 - rate * decay).addcmul_(update[..., :-1], size, value=-rate)
        state["bias"].addcmul_(update[..., -1], size[..., 0], value=-rate)


def schedule(settings: TrainSettings, step: int) -> float:
    """The share of the peak rate at a step."""
    warmup = settings.warmup * settings.steps
    if step + 1 < warmup:
        return (step + 1) / warmup
    if settings.schedule == "cosine":
        return (1 + math.cos(math.pi * max(0, step - warmup) / max(1, settings.steps - warmup))) / 2
    if settings.schedule == "linear" and settings.decay:
        return min(1, (1 - step / settings.steps) / settings.decay)
    return 1
