"""Whether the model in a run's folder is the one that the run trained and scored."""

import hashlib
import json
import math
from pathlib import Path

import numpy as np
import safetensors

from abacist import files
from abacist.errors import AbacistError
from abacist.model import folder
from abacist.model.model import Model
from abacist.model.network import named_tensors
from abacist.sources.models.codecs import read_codec
from abacist.training.sweep.records import RunResult, read_json

_ROUNDED_WEIGHT_STEP = 1 / 16
"""Abacist 0.1.0 saved the weights of a rounded model as multiples of this."""


def model_checksum(model_folder: Path) -> str:
    """Of the weights and of the config, however its JSON is laid out."""
    config = json.dumps(read_json(model_folder / files.CONFIG), sort_keys=True)
    return hashlib.sha256((config + _file_checksum(model_folder / folder.WEIGHTS)).encode()).hexdigest()


def is_scored_model(model_folder: Path, result: RunResult, checkpoint: Path) -> bool:
    """Whether `result` is about the model in this folder."""
    try:
        if result.model_checksum is not None:
            return model_checksum(model_folder) == result.model_checksum
        # A result of Abacist 0.1.0 has no checksum, so compare all else that was saved.
        weights = model_folder / folder.WEIGHTS
        return (
            _is_unedited(model_folder)
            and _parameters(weights) == result.parameters
            and (not checkpoint.exists() or _agrees_with_checkpoint(weights, checkpoint))
        )
    except (AbacistError, safetensors.SafetensorError):
        return False


def has_weights_of(model_folder: Path, model: Model) -> bool:
    try:
        saved = named_tensors(folder.load(model_folder, read_codec).network)
    except AbacistError:
        return False
    wanted = named_tensors(model.network)
    return saved.keys() == wanted.keys() and all(np.array_equal(saved[name], wanted[name]) for name in wanted)


def _file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_unedited(model_folder: Path) -> bool:
    manifest = read_json(model_folder / files.CONFIG).get(files.MANIFEST)
    return bool(manifest == {folder.WEIGHTS: _file_checksum(model_folder / folder.WEIGHTS)})


def _parameters(weights: Path) -> int:
    with safetensors.safe_open(weights, "numpy") as file:
        names = file.keys()
        return sum(math.prod(file.get_slice(name).get_shape()) for name in names)


def _agrees_with_checkpoint(weights: Path, checkpoint: Path) -> bool:
    """The checkpoint has the embedding under its own name, and under AdamW every other tensor too."""
    with safetensors.safe_open(weights, "numpy") as saved, safetensors.safe_open(checkpoint, "numpy") as state:
        shared = set(saved.keys()) & set(state.keys())
        for name in shared:
            tensor = saved.get_tensor(name)
            trained = state.get_tensor(name)
            rounded = np.round(trained / _ROUNDED_WEIGHT_STEP) * _ROUNDED_WEIGHT_STEP
            if not (np.array_equal(tensor, trained) or np.array_equal(tensor, rounded)):
                return False
        return bool(shared)
