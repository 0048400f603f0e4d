"""The one training loop. Each step's data comes from the seed and the step, so a checkpoint needs no generator."""

import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

from abacist.errors import AbacistError
from abacist.model.backends.pytorch import TorchBackend
from abacist.model.model import Model, Rounded
from abacist.model.network import map_tensors
from abacist.training.checkpoint import Journal, restore, save
from abacist.training.config import Config
from abacist.training.devices import choose_device, choose_dtype
from abacist.training.initial import Initialiser
from abacist.training.objective import prepare
from abacist.training.optimiser import Optimiser
from abacist.training.straight_through import RoundingBackend

CURVE_POINTS = 100
WEIGHT_STREAM = 0
DATA_STREAM = 1
"""The run's seed gives independent random numbers for the weights and for the data."""


class Trainer:
    """One run. Workers with different slots take different GPUs, where there are several."""

    def __init__(self, config: Config, slot: int = 0) -> None:
        torch.set_num_threads(config.train.threads)
        torch.set_flush_denormal(True)  # a saturated softmax makes denormals, which are slow
        self.config = config
        self.objective = prepare(config)
        self.journal = Journal()
        device = choose_device(config.train.device, slot)
        self.ops = _training_backend(config, device)
        self.scoring_ops = TorchBackend(device)  # always in float32, as the saved model will run
        initialiser = Initialiser(config.model, np.random.default_rng([config.seed, WEIGHT_STREAM]))
        start = self.objective.start(initialiser)
        self.optimiser = Optimiser(self.ops, start, initialiser.scales, config.train)

    def fit(self, checkpoint: Path | None = None, on_step: Callable[[int], None] = lambda step: None) -> Model:
        """Train to the end, going on from `checkpoint` if it exists. `on_step` gets the number of steps so far."""
        settings = self.config.train
        if checkpoint and checkpoint.exists():
            self.journal = restore(checkpoint, self.optimiser.state)
        journal = self.journal
        last_saved = journal.seconds
        while journal.step < settings.steps and not journal.stopped:
            self.step()
            on_step(journal.step)
            if checkpoint and journal.seconds - last_saved >= settings.checkpoint_seconds:
                save(checkpoint, self.optimiser.state, journal)
                last_saved = journal.seconds
        if checkpoint:
            save(checkpoint, self.optimiser.state, journal)
        return self.model()

    def step(self) -> None:
        journal = self.journal
        began = time.perf_counter()
        cpu_began = time.process_time()

        rng = np.random.default_rng([self.config.seed, DATA_STREAM, journal.step])
        batch = self.objective.data.training(rng, journal.step).on(self.ops)
        journal.sampling_seconds += time.perf_counter() - began

        self.ops.observe = self.optimiser.observe if self.optimiser.measures(journal.step) else None
        loss = self.objective.loss(self.ops, self.optimiser.network, batch)
        self._record_loss(loss.item())
        self.optimiser.step(loss, journal.step)

        journal.step += 1
        journal.stopped = self._is_good_enough()
        journal.seconds += time.perf_counter() - began
        journal.cpu_seconds += time.process_time() - cpu_began

    def model(self) -> Model:
        """A copy of the weights as they are now."""
        if not all(leaf.isfinite().all() for leaf in self.optimiser.leaves.values()):
            raise AbacistError("the weights are not finite. Try a lower train.rate.")
        network = map_tensors(self.optimiser.network, lambda _, tensor: self.ops.numbers(tensor).copy())
        return self.objective.model(network)

    def result(self, model: Model) -> dict[str, Any]:
        """Score a model, and give the contents of result.json."""
        test = self.objective.score(self.scoring_ops, model, "test")
        if not math.isfinite(test.loss):
            raise AbacistError("the test loss is not finite. Try a lower train.rate.")
        validation = self.objective.score(self.scoring_ops, model, "validation")
        findings = self.objective.findings(self.scoring_ops, model)
        journal = self.journal
        return {
            "metrics": {
                **test.metrics(),
                "validation_accuracy": validation.accuracy,
                "validation_loss": validation.loss,
                **findings.metrics,
                "steps": journal.step,
                "seconds": round(journal.seconds, 3),
            },
            "sampling_seconds": round(journal.sampling_seconds, 3),
            "cpu_seconds": round(journal.cpu_seconds, 3),
            "parameters": model.parameters,
            "device": self.ops.device.type,
            "precision": str(self.ops.dtype).removeprefix("torch."),
            "curve": journal.curve,
            **findings.details,
        }

    def _record_loss(self, loss: float) -> None:
        step = self.journal.step
        if not math.isfinite(loss):
            raise AbacistError(f"the loss is not finite at step {step + 1:,}. Try a lower train.rate.")
        interval = max(1, math.ceil(self.config.train.steps / CURVE_POINTS))
        if step % interval == 0:
            self.journal.curve.append((step, loss))

    def _is_good_enough(self) -> bool:
        settings = self.config.train
        if settings.stop_at is None or self.journal.step % settings.check_every:
            return False
        return self.objective.score(self.scoring_ops, self.model(), "validation").accuracy >= settings.stop_at


def accelerators() -> int:
    """The number of GPUs that torch finds."""
    return torch.cuda.device_count() or int(torch.backends.mps.is_available())


def _training_backend(config: Config, device: torch.device) -> TorchBackend:
    arithmetic = config.model.arithmetic
    if isinstance(arithmetic, Rounded):
        return RoundingBackend(device, arithmetic)
    return TorchBackend(device, choose_dtype(config, device))
