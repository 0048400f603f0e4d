"""Where a run trains, and in which floating-point type."""

import torch

from abacist.errors import AbacistError
from abacist.training.config import Config

BFLOAT16_WIDTH = 64
"""Below this width, casts cost a CPU more than the faster products save."""


def choose_device(name: str, slot: int) -> torch.device:
    """The device for `train.device`. Workers with different slots take different GPUs, where there are several."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if name == "auto":
        name = next(kind for kind in present if present[kind])
    if not present[name]:
        raise AbacistError(f"train.device is {name}, and torch finds no such device here.")
    if name == "cuda":
        return torch.device("cuda", slot % torch.cuda.device_count())
    return torch.device(name)


def choose_dtype(config: Config, device: torch.device) -> torch.dtype:
    """The type of the matrix products. Compiled weights need all the digits of float32."""
    if config.train.precision == "auto":
        suits_model = config.model.width >= BFLOAT16_WIDTH and config.model.init == "random"
        in_bfloat16 = suits_model and _has_bfloat16(device)
    else:
        in_bfloat16 = config.train.precision == "bfloat16"
    return torch.bfloat16 if in_bfloat16 else torch.float32


def _has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies in bfloat16. Where it is emulated, it is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    if device.type != "cpu":
        return False
    if hasattr(torch.cpu, "get_capabilities"):
        features = torch.cpu.get_capabilities()
        return bool(features.get("avx512_bf16") or features.get("amx_bf16"))
    # Earlier releases of torch, back to 2.6, can be asked only through a private function.
    return torch.cpu._is_avx512_bf16_supported()
