"""The losses, against their formulas."""

import numpy as np
import pytest
import torch

from abacist.training import losses


def test_masked_targets_do_not_count():
    logits = torch.tensor([[[0.0, 1.0], [5.0, 0.0]], [[2.0, 0.0], [0.0, 0.0]]])
    targets = torch.tensor([[1, 1], [0, 1]])
    mask = torch.tensor([[True, False], [True, True]])
    expected = np.log1p(np.exp([-1, -2, 0])).sum()
    assert losses.cross_entropy(logits, targets, mask).item() == pytest.approx(expected / 2)
    assert losses.logistic_loss(logits[..., 1] - logits[..., 0], targets, mask, 0).item() == pytest.approx(expected / 3)
