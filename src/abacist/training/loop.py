"""The one training loop. Each step's data comes from the seed and the step, so a checkpoint needs no generator."""

import json
import math
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch

from abacist import files
from abacist.errors import AbacistError
from abacist.model.backends.pytorch import TorchBackend
from abacist.model.model import Model, Rounded
from abacist.model.network import map_tensors
from abacist.training.config import Config
from abacist.training.initial import Initialiser
from abacist.training.objective import prepare
from abacist.training.optimiser import Optimiser
from abacist.training.straight_through import RoundingBackend

CURVE_POINTS = 100
BFLOAT16_WIDTH = 64
"""Below this width, casts cost a CPU more than the faster products save."""


@dataclass
class Journal:
    step: int = 0
    seconds: float = 0
    sampling_seconds: float = 0
    cpu_seconds: float = 0
    stopped: bool = False
    curve: list[tuple[int, float]] = field(default_factory=list)
    """Training loss by step."""


class Trainer:
    def __init__(self, config: Config, slot: int = 0) -> None:
        torch.set_num_threads(config.train.threads)
        torch.set_flush_denormal(True)  # a saturated softmax makes denormals, which are slow
        self.config, self.lesson, self.journal = config, prepare(config), Journal()
        device = _device(config.train.device, slot)
        self.ops, self.exact = TorchBackend(device, _dtype(config, device)), TorchBackend(device)
        if isinstance(arithmetic := config.model.arithmetic, Rounded):
            self.ops = RoundingBackend(device, arithmetic)
        initialiser = Initialiser(config.model, np.random.default_rng([config.seed, 0]))
        self.optimiser = Optimiser(self.ops, self.lesson.start(initialiser), initialiser.scales, config.train)

    def fit(self, checkpoint: Path | None = None, tell: Callable[[int], None] = lambda step: None) -> Model:
        if checkpoint and checkpoint.exists():
            self._restore(checkpoint)
        journal, settings = self.journal, self.config.train
        saved = journal.seconds
        while journal.step < settings.steps and not journal.stopped:
            self.step()
            tell(journal.step)
            if checkpoint and journal.seconds - saved >= settings.checkpoint_seconds:
                self._save(checkpoint)
                saved = journal.seconds
        if checkpoint:
            self._save(checkpoint)
        return self.model()

    def step(self) -> None:
        journal, settings, optimiser = self.journal, self.config.train, self.optimiser
        began, cpu = time.perf_counter(), time.process_time()
        batch = self.lesson.batch(np.random.default_rng([self.config.seed, 1, journal.step]), journal.step)
        journal.sampling_seconds += time.perf_counter() - began
        self.ops.observe = optimiser.observe if optimiser.measures(journal.step) else None
        loss = self.lesson.loss(self.ops, optimiser.network, batch)
        if not math.isfinite(value := loss.item()):
            raise AbacistError(f"the loss is not finite at step {journal.step + 1:,}. Try a lower train.rate.")
        optimiser.step(loss, journal.step)
        if journal.step % -(-settings.steps // CURVE_POINTS) == 0:
            journal.curve.append((journal.step, value))
        journal.step += 1
        if settings.stop_at is not None and journal.step % settings.check_every == 0:
            journal.stopped = self.lesson.score(self.exact, self.model(), "validation")["accuracy"] >= settings.stop_at
        journal.seconds += time.perf_counter() - began
        journal.cpu_seconds += time.process_time() - cpu

    def model(self) -> Model:
        network = map_tensors(self.optimiser.network, lambda _, tensor: self.ops.numbers(tensor).copy())
        if not all(leaf.isfinite().all() for leaf in self.optimiser.leaves.values()):
            raise AbacistError("the weights are not finite. Try a lower train.rate.")
        return self.lesson.model(network)

    def result(self, model: Model) -> dict[str, Any]:
        scores = self.lesson.score(self.exact, model, "test")
        validation = self.lesson.score(self.exact, model, "validation")
        if not math.isfinite(scores["loss"]):
            raise AbacistError("the test loss is not finite. Try a lower train.rate.")
        more, details = self.lesson.findings(self.exact, model)
        journal = self.journal
        scores |= {f"validation_{key}": validation[key] for key in ("accuracy", "loss")} | more
        return {
            "metrics": {**scores, "steps": journal.step, "seconds": round(journal.seconds, 3)},
            "sampling_seconds": round(journal.sampling_seconds, 3),
            "cpu_seconds": round(journal.cpu_seconds, 3),
            "parameters": model.parameters,
            "device": self.ops.device.type,
            "precision": str(self.ops.dtype).removeprefix("torch."),
            "curve": journal.curve,
            **details,
        }

    def _save(self, path: Path) -> None:
        metadata = {"journal": json.dumps(asdict(self.journal))}
        files.write_file(path, safetensors.torch.save(self.optimiser.state, metadata))

    def _restore(self, path: Path) -> None:
        try:
            with safetensors.safe_open(path, "pt") as file:
                for name, tensor in self.optimiser.state.items():
                    tensor.copy_(file.get_tensor(name))
                self.journal = Journal(**json.loads(file.metadata()["journal"]))
        except (safetensors.SafetensorError, RuntimeError, ValueError, KeyError, TypeError) as error:
            raise AbacistError(f"{path} is damaged ({error}). Delete it to start this run again.") from None


def accelerators() -> int:
    return torch.cuda.device_count() or int(torch.backends.mps.is_available())


def _device(name: str, slot: int) -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    kind = next(kind for kind in present if present[kind]) if name == "auto" else name
    if not present[kind]:
        raise AbacistError(f"train.device is {name}, and torch finds no such device here.")
    return torch.device("cuda", slot % torch.cuda.device_count()) if kind == "cuda" else torch.device(kind)


def _dtype(config: Config, device: torch.device) -> torch.dtype:
    if config.train.precision != "auto":
        return torch.bfloat16 if config.train.precision == "bfloat16" else torch.float32
    if device.type == "cpu":
        features = torch.cpu.get_capabilities()
        native = bool(features.get("avx512_bf16") or features.get("amx_bf16"))
    else:
        native = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    faster = native and config.model.width >= BFLOAT16_WIDTH and config.model.init == "random"
    return torch.bfloat16 if faster else torch.float32
