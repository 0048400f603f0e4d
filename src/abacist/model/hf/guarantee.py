"""What an exported checkpoint promises."""

from dataclasses import dataclass
from typing import Literal

Architecture = Literal["gpt_neox", "gpt2", "bloom"]
"""Those that a model's own weights are converted to. Each is a `model_type` of transformers."""


@dataclass(frozen=True)
class Exactness:
    """When the checkpoint of a program is exact. Its config.json holds these fields under `abacist_guarantee`."""

    architecture: Literal["llama", "gpt2"]
    float_types: str
    """The types that it may be loaded in, such as "float32 or float64"."""
    exact_length_any_attention: int
    """The longest word under any implementation of attention. Eager attention rounds 1/n before it sums."""
    exact_length_fused_attention: int
    """The longest word under an implementation that sums first and divides once."""
    holds: str | None = None
    """What the checkpoint holds, if that is not what was asked for."""


@dataclass(frozen=True)
class Fidelity:
    """How near a checkpoint's logits came to its model's. Its config.json holds these under `abacist_fidelity`."""

    architecture: Architecture
    input_ids: str
    """How to make them from a word."""
    logits: str
    """What was compared and what was found, or why nothing was."""
    largest_logit_error: float | None = None


Guarantee = Exactness | Fidelity
