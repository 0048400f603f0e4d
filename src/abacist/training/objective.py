"""What the training loop needs to know of a task."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

from abacist.errors import AbacistError
from abacist.model.model import Model
from abacist.model.network import Network, affines
from abacist.tasks import Task
from abacist.training.config import KFAC_MAX_SIDE, Config
from abacist.training.data.batch import Batch, Dataset
from abacist.training.data.splits import Split
from abacist.training.initial import Initialiser
from abacist.training.labelling import Labelling
from abacist.training.metrics import Findings, Scores
from abacist.training.solving import Solving
from abacist.words import Array

if TYPE_CHECKING:
    from torch import Tensor

    from abacist.model.backends.pytorch import TorchBackend


class Objective(Protocol):
    """What a model is to learn: the words, the network that suits them, the loss, and the scores."""

    @property
    def data(self) -> Dataset: ...

    def start(self, initialiser: Initialiser) -> Network[Array]:
        """The network before training."""

    def loss(self, ops: TorchBackend, network: Network[Tensor], batch: Batch[Tensor]) -> Tensor: ...

    def model(self, network: Network[Array]) -> Model:
        """The network with all else that it needs to be saved and run."""

    def score(self, ops: TorchBackend, model: Model, split: Split) -> Scores: ...

    def findings(self, ops: TorchBackend, model: Model) -> Findings: ...


def prepare(config: Config) -> Objective:
    """Refuses a config that cannot be trained, without importing torch."""
    objective = Solving(config, config.task) if isinstance(config.task, Task) else Labelling(config, config.task)
    outline = objective.start(Initialiser(config.model, None))
    if config.train.optimiser == "kfac":
        _check_sizes_for_kfac(outline)
    return objective


def _check_sizes_for_kfac(network: Network[Array]) -> None:
    """A readout for a large vocabulary is no obstacle: like the embedding, it is a table, which AdamW trains."""
    for name, affine in affines(network).items():
        side = max(affine.weight.shape)
        if affine is not network.readout and side > KFAC_MAX_SIDE:
            raise AbacistError(
                f"train.optimiser cannot be kfac: {name} has {side:,} rows or columns, and K-FAC's limit is "
                f"{KFAC_MAX_SIDE:,}. Set train.optimiser=adamw."
            )
