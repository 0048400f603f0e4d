"""The losses. Each is computed in float32, whatever the type of the products before it."""

import torch
from torch import Tensor
from torch.nn import functional

_IGNORED = -100


def cross_entropy(logits: Tensor, targets: Tensor, mask: Tensor | None = None) -> Tensor:
    """Summed over the positions that `mask` keeps, and averaged over words.

    `logits` has the shape (words, positions, tokens), and the others (words, positions).
    """
    if mask is not None:
        targets = targets.where(mask, _IGNORED)
    flat_logits = logits.flatten(0, 1).float()
    total = functional.cross_entropy(flat_logits, targets.flatten(), ignore_index=_IGNORED, reduction="sum")
    return total / len(targets)


def squared_error(outputs: Tensor, targets: Tensor) -> Tensor:
    """Summed over positions and features, and averaged over words."""
    return functional.mse_loss(outputs.float(), targets, reduction="sum") / len(targets)


def logistic_loss(logits: Tensor, labels: Tensor, mask: Tensor, smoothing: float) -> Tensor:
    """The mean over the labels that `mask` keeps. Labels of 0 and 1 are moved inwards by `smoothing`.

    The three tensors have one shape.
    """
    targets = torch.where(labels > 0, 1.0 - smoothing, float(smoothing))
    weights = mask / mask.sum()
    return functional.binary_cross_entropy_with_logits(logits.float(), targets, weights, reduction="sum")
