"""Opens other people's checkpoints with transformers. No code of theirs is run, and no pickle is loaded."""

from __future__ import annotations

import json
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from logging import CRITICAL, getLogger
from pathlib import Path
from typing import TYPE_CHECKING, Any

from abacist import files
from abacist.errors import AbacistError, plural, shorten

if TYPE_CHECKING:
    from transformers import PreTrainedConfig, PreTrainedModel, PreTrainedTokenizerBase

TokenizerOpener = Callable[[], "PreTrainedTokenizerBase"]

_WEIGHTS = "model.safetensors"
_SHARD_INDEX = "model.safetensors.index.json"
_PICKLE_SUFFIXES = (".bin", ".pt", ".pth", ".ckpt", ".pkl")
_TOKENIZER_FILES = ("tokenizer.json", "tokenizer.model", "spiece.model", "vocab.json", "vocab.txt")
_DOWNLOADED = (
    files.CONFIG,
    "model*.safetensors",
    _SHARD_INDEX,
    *_TOKENIZER_FILES,
    "merges.txt",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
)


def require_transformers() -> None:
    if find_spec("transformers") is None:
        raise AbacistError(
            "checkpoints are run by transformers, which is not installed. "
            "It comes with the hf extra: pip install 'abacist[hf]'"
        )


@contextmanager
def quietly() -> Iterator[None]:
    """Holds back the libraries' progress bars and advice. What matters in those is checked here, and refused."""
    from transformers.utils import logging

    had_bars = logging.is_progress_bar_enabled()
    with warnings.catch_warnings(action="ignore"), muted("transformers"), muted("huggingface_hub"):
        logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        try:
            yield
        finally:
            if had_bars:
                logging.enable_progress_bar()  # type: ignore[no-untyped-call]


@contextmanager
def muted(library: str) -> Iterator[None]:
    """It sets the library's handlers. Setting its logger's level would visit every logger, at each forward pass."""
    levels = {handler: handler.level for handler in getLogger(library).handlers}
    for handler in levels:
        handler.setLevel(CRITICAL)
    try:
        yield
    finally:
        for handler, level in levels.items():
            handler.setLevel(level)


def find_checkpoint(name: str, base: Path) -> Path:
    """The folder of this name, relative to `base`, or else a copy of the hub's model in the hub's usual cache."""
    folder = base / Path(name).expanduser()
    if folder.is_dir():
        return folder
    if folder.exists():
        raise AbacistError(f"{folder} is a file. `model` names the folder that save_pretrained wrote.")
    import huggingface_hub

    with quietly():
        try:
            return Path(huggingface_hub.snapshot_download(name, allow_patterns=list(_DOWNLOADED)))
        except huggingface_hub.errors.HFValidationError:
            raise AbacistError(f"there is no folder {folder}.") from None
        except Exception as error:  # the hub and its HTTP client share no base class
            raise AbacistError(
                f"there is no folder {folder}, and the hub did not give a model named {name!r} ({cause(error)})."
            ) from None


def read_json(path: Path) -> dict[str, Any]:
    try:
        contents = json.loads(files.read_text(path))
    except (json.JSONDecodeError, RecursionError) as error:
        raise AbacistError(f"{path} is not JSON ({error}).") from None
    if not isinstance(contents, dict):
        raise AbacistError(f"{path} is not a JSON object.")
    return contents


def load_module(folder: Path, dtype: str) -> PreTrainedModel:
    """The causal language model in a folder, with every weight taken from its files."""
    saved = read_json(folder / files.CONFIG)
    _check_only_safetensors(folder, saved)
    with quietly():
        from transformers import AutoModelForCausalLM

        config = _stock_config(folder, saved)
        try:
            loaded: Any = AutoModelForCausalLM.from_pretrained(
                folder,
                config=config,
                dtype=dtype,
                use_safetensors=True,
                trust_remote_code=False,
                local_files_only=True,
                ignore_mismatched_sizes=True,  # so that they are reported, and refused below
                output_loading_info=True,
            )
        except Exception as error:  # a damaged checkpoint can fail anywhere in the library
            raise AbacistError(f"transformers cannot load {folder}: {cause(error)}.") from None
    module: PreTrainedModel = loaded[0]
    report = loaded[1]
    _refuse_tensors(folder, report["missing_keys"], "are missing")
    _refuse_tensors(folder, [name for name, *_ in report["mismatched_keys"]], "have another shape")
    _refuse_tensors(folder, report["unexpected_keys"], "would go unused")
    return module


def tokenizer_opener(folder: Path) -> TokenizerOpener | None:
    """None if the folder holds no tokenizer."""
    has_tokenizer = any((folder / name).is_file() for name in _TOKENIZER_FILES)
    return partial(_load_tokenizer, folder) if has_tokenizer else None


def _load_tokenizer(folder: Path) -> PreTrainedTokenizerBase:
    with quietly():
        from transformers import AutoTokenizer

        try:
            tokenizer: PreTrainedTokenizerBase = AutoTokenizer.from_pretrained(
                folder, trust_remote_code=False, local_files_only=True
            )
        except Exception as error:  # as for the weights
            if "trust_remote_code" in str(error):
                raise _needs_own_code(f"the tokenizer in {folder}") from None
            raise AbacistError(f"transformers cannot load the tokenizer in {folder}: {cause(error)}.") from None
    return tokenizer


def cause(error: Exception) -> str:
    """A library's error, cut down to fit in one of ours."""
    return shorten(" ".join(str(error).split()), 200).rstrip(".") or type(error).__name__


def _check_only_safetensors(folder: Path, saved: dict[str, Any]) -> None:
    """transformers chooses how to read a file by its name, and a config or an index of shards can name any file."""
    if (folder / "adapter_config.json").exists():
        raise AbacistError(f"{folder} holds an adapter. Merge that into its model, and save the result.")
    if "transformers_weights" in saved:
        names = [str(saved["transformers_weights"])]
    elif (folder / _WEIGHTS).is_file():
        names = [_WEIGHTS]
    elif (folder / _SHARD_INDEX).is_file():
        shards = read_json(folder / _SHARD_INDEX).get("weight_map")
        names = list(map(str, shards.values())) if isinstance(shards, dict) else []
    else:
        names = sorted(path.name for path in folder.iterdir() if path.suffix in _PICKLE_SUFFIXES)
        names = [name for name in names if name != "training_args.bin"]
    if not names:
        raise AbacistError(f"{folder} has no {_WEIGHTS}, and Abacist reads weights in no other format.")
    for name in names:
        if not name.endswith(".safetensors"):
            raise AbacistError(
                f"the weights in {folder / name} are a pickle, which could run code. If you trust the file, load it "
                f"yourself and call save_pretrained, which writes {_WEIGHTS}."
            )


def _stock_config(folder: Path, saved: dict[str, Any]) -> PreTrainedConfig:
    """The config of an architecture that comes with transformers."""
    from transformers import AutoConfig
    from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES

    model_type = str(saved.get("model_type"))
    stock_class = MODEL_FOR_CAUSAL_LM_MAPPING_NAMES.get(model_type)
    if saved.get("auto_map") and saved.get("architectures") != [stock_class]:
        raise _needs_own_code(str(folder))
    if stock_class is None:
        raise AbacistError(f"{folder} has the model_type {model_type!r}, which is no causal model of transformers.")
    if saved.get("quantization_config"):
        raise AbacistError(f"{folder} is quantised. Load it yourself, and pass abacist.Card(model=module, ...).")
    try:
        # A config may name kernels on the hub, which are code. None stands for the library's own.
        config: PreTrainedConfig = AutoConfig.from_pretrained(
            folder, trust_remote_code=False, attn_implementation=None, experts_implementation=None
        )
    except Exception as error:  # as for the weights
        raise AbacistError(f"transformers cannot read {folder / files.CONFIG}: {cause(error)}.") from None
    return config


def _needs_own_code(what: str) -> AbacistError:
    return AbacistError(
        f"{what} needs code of its own (auto_map), and Abacist never runs code from a checkpoint. "
        "If you trust it, load it yourself, and pass abacist.Card(model=module, tokenizer=tokenizer, ...)."
    )


def _refuse_tensors(folder: Path, names: Collection[str], problem: str) -> None:
    if names:
        raise AbacistError(
            f"the weights in {folder} do not fit its {files.CONFIG}: some {problem} "
            f"({plural(len(names), 'tensor')}, such as {min(names)})."
        )
