"""The state of a run in one safetensors file: the optimiser's tensors, and how far the run has come."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

import safetensors.torch
from torch import Tensor

from abacist import files
from abacist.errors import AbacistError


@dataclass
class Journal:
    """The progress of a run."""

    step: int = 0
    seconds: float = 0
    sampling_seconds: float = 0
    cpu_seconds: float = 0
    stopped: bool = False
    """Whether the validation accuracy has reached `train.stop_at`."""
    curve: list[tuple[int, float]] = field(default_factory=list)
    """Training loss by step."""


def save(path: Path, state: dict[str, Tensor], journal: Journal) -> None:
    files.write_file(path, safetensors.torch.save(state, {"journal": json.dumps(asdict(journal))}))


def restore(path: Path, state: Mapping[str, Tensor]) -> Journal:
    """Copy the saved tensors into those of `state`."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            journal = Journal(**json.loads(file.metadata()["journal"]))
            saved = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (it is not a dictionary)
    except (safetensors.SafetensorError, RuntimeError, ValueError, KeyError, TypeError) as error:
        raise AbacistError(f"{path} is damaged ({error}). Delete it to start this run again.") from None
    if _shapes(saved) != _shapes(state):
        raise AbacistError(
            f"{path} holds a model of other sizes than this run's settings give, such as one whose thoughts are "
            "narrower than thinking.bottleneck. Delete it to start this run again."
        )
    for name, tensor in state.items():
        tensor.copy_(saved[name])
    return journal


def _shapes(tensors: Mapping[str, Tensor]) -> dict[str, tuple[int, ...]]:
    return {name: tuple(tensor.shape) for name, tensor in tensors.items()}
