"""The optimiser of a run: K-FAC for the affine maps and AdamW for the tables, or AdamW for everything."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from torch.optim.adamw import adamw

from abacist.model.backends.pytorch import TorchBackend
from abacist.model.network import Affine, Network, affines, map_tensors, named_tensors
from abacist.training.config import KFAC_MAX_SIDE, TrainSettings
from abacist.training.kfac import MOMENTUM, Kfac
from abacist.words import Array

KFAC_RATE = 0.03
ADAMW_RATE = 0.001
TABLE_RATE = 0.5
"""Under K-FAC, the share of the rate for the tables, which AdamW trains."""
FIRST_MEASURES = 4
MEASURE_EVERY = 16
"""K-FAC measures its covariances at each of the first steps, and then at this interval."""


class Optimiser:
    """Owns the weights while they are trained.

    `scales` gives the constant factor that is folded into each map, such as 1 / sqrt(d) in the queries. A map's steps
    are scaled by it too, as if the factor stood outside the map.
    """

    def __init__(
        self, ops: TorchBackend, start: Network[Array], scales: Mapping[Affine[Array], float], settings: TrainSettings
    ) -> None:
        self.settings = settings
        self.uses_kfac = settings.optimiser == "kfac"
        tensors = {name: ops.tensor(array) for name, array in named_tensors(start).items()}
        scale_of = {name: scales.get(affine, 1.0) for name, affine in affines(start).items()}

        self.kfac: list[Kfac] = []
        if self.uses_kfac:
            for names in _maps_by_shape(start):
                rates = [scale_of[name] * self._rate_share(name) for name in names]
                self.kfac.append(Kfac(names, tensors, rates))
                tensors |= self.kfac[-1].views()
        self.adamw = self._adamw_for_the_rest(tensors, scale_of)
        self.usual_norm = torch.zeros(())
        """A running mean of the gradient's norm, or 0 before the first step."""

        # Autograd sees leaves that share their memory with the tensors that the updates change in place.
        self.leaves = {name: tensor.detach().requires_grad_() for name, tensor in tensors.items()}
        self.network = map_tensors(start, lambda name, _: self.leaves[name])
        maps = affines(self.network)
        self._owners = {maps[name]: (group, name) for group in self.kfac for name in group.names}

    @property
    def state(self) -> dict[str, Tensor]:
        """Every tensor that a checkpoint needs, under its name there."""
        state = {"usual norm": self.usual_norm}
        for adam in self.adamw:
            state |= adam.state
        for group in self.kfac:
            state |= group.state
        return state

    def measures(self, step: int) -> bool:
        """Whether the forward pass of this step must be shown to `observe`."""
        return self.uses_kfac and (step < FIRST_MEASURES or step % MEASURE_EVERY == 0)

    def observe(self, affine: Affine[Tensor], inputs: Tensor, outputs: Tensor) -> None:
        if affine in self._owners:
            group, name = self._owners[affine]
            group.observe(name, inputs, outputs)

    def step(self, loss: Tensor, step: int) -> None:
        found = torch.autograd.grad(loss, list(self.leaves.values()), materialize_grads=True)
        gradients = dict(zip(self.leaves, found, strict=True))
        clipping = self._clipping(found)
        peak_rate = self.settings.rate or (KFAC_RATE if self.uses_kfac else ADAMW_RATE)
        rate = peak_rate * schedule(self.settings, step)
        for group in self.kfac:
            if self.measures(step):
                group.refresh_inverses()
            group.step(gradients, clipping, rate, self.settings.weight_decay)
        for adam in self.adamw:
            adam.step(gradients, clipping, rate, self.settings.weight_decay)

    def _rate_share(self, name: str) -> float:
        return self.settings.score_rate if name.endswith((".query", ".key")) else 1

    def _adamw_for_the_rest(self, tensors: Mapping[str, Tensor], scale_of: Mapping[str, float]) -> list["_AdamW"]:
        taken = {name for group in self.kfac for name in group.names}
        by_scale: dict[float, dict[str, Tensor]] = defaultdict(dict)
        for name, tensor in tensors.items():
            owner = name.rpartition(".")[0]
            if owner not in taken and tensor.numel():
                by_scale[scale_of.get(owner, 1.0)][name] = tensor
        return [_AdamW(group, scale, beside_kfac=self.uses_kfac) for scale, group in by_scale.items()]

    def _clipping(self, gradients: Sequence[Tensor]) -> float:
        """The factor for the gradient. Unclipped, one rare word would steer the momentum for many steps."""
        if not self.settings.clip:
            return 1
        norm = torch.nn.utils.get_total_norm(gradients, foreach=gradients[0].device.type != "mps").item()
        usual = self.usual_norm.item() or norm
        clipped = min(norm, self.settings.clip * usual)
        self.usual_norm.fill_(0.95 * usual + 0.05 * clipped)
        return clipped / norm if norm else 1


class _AdamW:
    """torch's fused AdamW on tensors of one scale. Unlike `torch.optim.AdamW`, it has its state before any step."""

    def __init__(self, weights: Mapping[str, Tensor], scale: float, beside_kfac: bool) -> None:
        self.names = list(weights)
        self.weights = list(weights.values())
        self.means = [torch.zeros_like(weight) for weight in self.weights]
        self.squares = [torch.zeros_like(weight) for weight in self.weights]
        self.steps = [weight.new_zeros(()) for weight in self.weights]
        self.scale = scale
        self.rate_share = TABLE_RATE if beside_kfac else 1
        self.beta2 = 0.98 if beside_kfac else 0.999

    @property
    def state(self) -> dict[str, Tensor]:
        state = {}
        for index, name in enumerate(self.names):
            state[name] = self.weights[index]
            state[f"{name}/steps"] = self.steps[index]
            state[f"{name}/mean"] = self.means[index]
            state[f"{name}/square"] = self.squares[index]
        return state

    def step(self, gradients: Mapping[str, Tensor], clipping: float, rate: float, weight_decay: float) -> None:
        adamw(
            params=self.weights,
            grads=[gradients[name].contiguous() * clipping for name in self.names],
            exp_avgs=self.means,
            exp_avg_sqs=self.squares,
            max_exp_avg_sqs=[],
            state_steps=self.steps,
            fused=True,
            amsgrad=False,
            beta1=MOMENTUM,
            beta2=self.beta2,
            lr=rate * self.scale * self.rate_share,
            weight_decay=weight_decay / self.scale,
            eps=1e-8,
            maximize=False,
        )


def _maps_by_shape(network: Network[Array]) -> list[list[str]]:
    """The names of the maps that K-FAC trains. A readout for a large vocabulary counts as a table, and is left out."""
    by_shape = defaultdict(list)
    for name, affine in affines(network).items():
        if affine.weight.size and max(affine.weight.shape) <= KFAC_MAX_SIDE:
            by_shape[affine.weight.shape].append(name)
    return list(by_shape.values())


def schedule(settings: TrainSettings, step: int) -> float:
    """The share of the peak rate at a step."""
    warmup_steps = settings.warmup * settings.steps
    if step + 1 < warmup_steps:
        return (step + 1) / warmup_steps
    if settings.schedule == "cosine":
        angle = math.pi * max(0, step - warmup_steps) / max(1, settings.steps - warmup_steps)
        return (1 + math.cos(angle)) / 2
    if settings.schedule == "linear" and settings.decay:
        remaining = 1 - step / settings.steps
        return min(1, remaining / settings.decay)
    return 1
