"""What an exported checkpoint promises."""

from dataclasses import dataclass
from typing import Literal

Architecture = Literal["llama", "gpt2"]


@dataclass(frozen=True)
class Guarantee:
    """When a stock checkpoint is exact. Its config.json holds these fields under `abacist_guarantee`."""

    architecture: Architecture
    float_types: str
    """The types that it may be loaded in, such as "float32 or float64"."""
    exact_length_any_attention: int
    """The longest word under any implementation of attention. Eager attention rounds 1/n before it sums."""
    exact_length_fused_attention: int
    """The longest word under an implementation that sums first and divides once."""
