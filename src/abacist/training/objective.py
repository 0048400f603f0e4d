"""What the training loop needs to know of a task."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from abacist.model.model import Model
from abacist.model.network import Network
from abacist.tasks import Task
from abacist.training.config import Config
from abacist.training.data.splits import Split
from abacist.training.initial import Initialiser
from abacist.training.labelling import Labelling
from abacist.training.solving import Solving
from abacist.words import Array

if TYPE_CHECKING:
    from torch import Tensor

    from abacist.model.backends.pytorch import TorchBackend


class Lesson(Protocol):
    def start(self, initialiser: Initialiser) -> Network[Array]: ...

    def batch(self, rng: np.random.Generator, step: int) -> Any: ...

    def loss(self, ops: TorchBackend, network: Network[Tensor], batch: Any) -> Tensor: ...

    def model(self, network: Network[Array]) -> Model: ...

    def score(self, ops: TorchBackend, model: Model, split: Split) -> dict[str, float]:
        """At least accuracy, loss and chance, with no help from a teacher."""

    def findings(self, ops: TorchBackend, model: Model) -> tuple[dict[str, float], dict[str, Any]]:
        """Further scores, and whatever else the report shows of a finished model."""


def prepare(config: Config) -> Lesson:
    """Refuses a config that cannot be trained, without importing torch."""
    lesson = Solving(config, config.task) if isinstance(config.task, Task) else Labelling(config, config.task)
    lesson.start(Initialiser(config.model, None))
    return lesson
