"""The model folder: config.json and model.safetensors."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from safetensors import SafetensorError

from abacist import files
from abacist.errors import AbacistError, shorten
from abacist.model.migration import migrate
from abacist.model.model import Arithmetic, Codec, Model
from abacist.model.network import Network, map_tensors, named_tensors
from abacist.words import Array

FORMAT_VERSION = 2
WEIGHTS = "model.safetensors"


class _Config(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    format: Literal["abacist"]
    format_version: Literal[2]
    arithmetic: Annotated[Arithmetic, Field(discriminator="kind")]
    max_length: int | None
    trained: bool
    codec: dict[str, Any] | None
    directions: tuple[str, ...]
    network: Network[str]
    abacist_seal: str = ""
    abacist_files: dict[str, str] = {}


def save(model: Model, folder: Path, *, replace_trained: bool = False) -> None:
    config = {
        "format": "abacist",
        "format_version": FORMAT_VERSION,
        "arithmetic": asdict(model.arithmetic),
        "max_length": model.max_length,
        "trained": model.trained,
        "codec": asdict(model.codec) if model.codec else None,
        "directions": model.directions,
        "network": asdict(map_tensors(model.network, lambda name, _: name)),
    }
    tensors = named_tensors(model.network)
    files.write_folder(
        folder, config, {WEIGHTS: pack(tensors, {"sha256": _checksum(tensors)})}, replace_trained=replace_trained
    )


def pack(tensors: dict[str, Array], metadata: dict[str, str]) -> bytes:
    contiguous = {name: tensor.astype(tensor.dtype, order="C", copy=False) for name, tensor in tensors.items()}
    return safetensors.numpy.save(contiguous, metadata)


def load(folder: Path, read_codec: Callable[[Mapping[str, Any]], Codec]) -> Model:
    if not (folder / files.CONFIG).is_file():
        raise AbacistError(f"{folder} is not a model folder: it has no {files.CONFIG}.")
    text = files.read_text(folder / files.CONFIG)
    saved = _check_format(folder, text)
    try:
        config = _Config.model_validate_json(json.dumps(migrate(saved)))
        tensors = _read_tensors(folder / WEIGHTS, set(named_tensors(config.network).values()))
        network = map_tensors(config.network, lambda _, name: tensors[name])
        codec = None if config.codec is None else read_codec(config.codec)
        return Model(network, config.arithmetic, codec, config.directions, config.max_length, config.trained)
    except ValidationError as error:
        raise damaged(folder, f"{files.CONFIG}: {first_problem(error)}") from None
    except AbacistError as error:
        raise damaged(folder, str(error)) from None


def damaged(folder: Path | str, cause: str) -> AbacistError:
    return AbacistError(f"the model in {folder} is damaged: {cause.rstrip('.')}. Restore it or build it again.")


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    place = ".".join(map(str, problem["loc"]))
    return f"{shorten(place)}{place and ': '}{problem['msg'].removeprefix('Value error, ')}"


def _check_format(folder: Path, text: str) -> dict[str, Any]:
    try:
        config = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise damaged(folder, f"{files.CONFIG} is not JSON ({error})") from None
    if not isinstance(config, dict):
        raise damaged(folder, f"{files.CONFIG} is not a JSON object")
    version = config.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise AbacistError(
            f"the model in {folder} has format version {version}, which is newer than this Abacist "
            f"reads ({FORMAT_VERSION}). Upgrade Abacist."
        )
    return config


def _read_tensors(path: Path, names: set[str]) -> dict[str, Array]:
    if not path.is_file():
        raise AbacistError(f"{path.name} is missing")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            metadata = file.metadata() or {}
    except (SafetensorError, TypeError, AttributeError) as error:  # the last two: a dtype that NumPy lacks
        raise AbacistError(f"{path.name} cannot be read ({error})") from None
    if odd := names ^ tensors.keys():
        raise AbacistError(f"{path.name} {'lacks the' if min(odd) in names else 'has an extra'} tensor {min(odd)}")
    if "sha256" in metadata and metadata["sha256"] != _checksum(tensors):
        raise AbacistError(f"{path.name} fails its checksum (save weights that you edit without the file's metadata)")
    return tensors


def _checksum(tensors: dict[str, Array]) -> str:
    """It lives in the file's own metadata, so damage breaks it, and saving edited weights drops it."""
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(np.ascontiguousarray(tensors[name]).data)
    return digest.hexdigest()
