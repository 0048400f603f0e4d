"""K-FAC, AdamW and the schedule."""

import numpy as np
import pytest
import torch
from runs import SUM

from abacist.training import optimiser
from abacist.training.config import Config, TrainSettings
from abacist.training.loop import Trainer


def test_adamw_takes_the_steps_of_torchs_own():
    plain = {"train.optimiser": "adamw", "train.clip": 0, "train.schedule": "constant", "train.warmup": 0}
    ours, theirs = (Trainer(Config.of(SUM | plain | {"model.heads": 32})) for _ in range(2))  # no scale to fold in
    stock = torch.optim.AdamW(theirs.optimiser.leaves.values(), 0.001, weight_decay=0.01)
    for step in range(3):
        ours.step()
        stock.zero_grad()
        batch = theirs.objective.data.training(np.random.default_rng([0, 1, step]), step).on(theirs.ops)
        theirs.objective.loss(theirs.ops, theirs.optimiser.network, batch).backward()
        stock.step()
    torch.testing.assert_close(ours.optimiser.network.readout.weight, theirs.optimiser.network.readout.weight)


def test_the_cosine_schedule():
    settings = TrainSettings(steps=1000, schedule="cosine")
    assert [optimiser.schedule(settings, step) for step in (9, 20, 510, 1000)] == pytest.approx([0.5, 1, 0.5, 0])


def test_a_kfac_step_is_the_gradient_between_the_two_damped_inverses():
    plain = {"train.clip": 0, "train.schedule": "constant", "train.warmup": 0, "train.weight_decay": 0}
    trainer = Trainer(Config.of(SUM | plain | {"train.rate": 0.1}))
    readout, seen = trainer.optimiser.network.readout, []
    trainer.ops.observe = lambda affine, x, y: seen.append((x, y)) if affine is readout else None
    batch = trainer.objective.data.training(np.random.default_rng([0, 1, 0]), 0).on(trainer.ops)
    loss = trainer.objective.loss(trainer.ops, trainer.optimiser.network, batch)
    ((x, y),) = seen
    g = torch.autograd.grad(loss, y)[0][:, 0].numpy()
    a = np.pad(x.detach()[:, 0].numpy(), ((0, 0), (0, 1)), constant_values=1)

    def damped_inverse(rows):
        covariance = rows.T @ rows
        return np.linalg.inv(covariance + covariance.diagonal().mean() * np.eye(len(covariance)))

    def matrix():
        return np.column_stack([readout.weight.detach(), readout.bias.detach()])

    direction = damped_inverse(g) @ (g.T @ a) @ damped_inverse(a)
    expected = matrix() - 0.1 * len(direction) ** 0.5 * direction / np.linalg.norm(direction)
    trainer.step()
    np.testing.assert_allclose(matrix(), expected, atol=1e-5)
