"""Training in the rounded arithmetic."""

import numpy as np
import pytest
import reference
import torch
from generators import all_words
from helpers import same_values
from networks import rounded_network

import abacist
from abacist.model.forward import Reader
from abacist.model.model import Rounded
from abacist.training.straight_through import RoundingBackend
from abacist.words import Words


def test_rounded_training_computes_what_the_engine_does():
    from abacist.training.loop import Trainer
    from abacist.training.sweep.grid import read_grid

    trainer = Trainer(read_grid("decompile-demo", {"train.steps": 30, "test.words": 8}).configs[0])
    model, rows = abacist.load(trainer.fit()), np.random.default_rng(0).integers(1, 3, (20, 30))
    tokens, network = Words.from_rows(rows).ids.reshape(20, -1), trainer.optimiser.network
    seen = trainer.ops.numbers(trainer.ops.linear(network.readout, Reader(trainer.ops, network).read(tokens)))
    assert (seen == model.engine.outputs(tokens)).mean() > 0.99
    same_values(abacist.decompile(model, check=False), model, all_words("ab", 7))


@pytest.mark.parametrize("seed", range(20))
def test_every_mask_and_table_is_rounded_as_the_definition_says(seed):
    rng = np.random.default_rng(seed)
    network = rounded_network(rng)
    ops = RoundingBackend(torch.device("cpu"), Rounded(6, 2))
    tokens = rng.integers(4, size=(3, 6))
    lengths = np.array([6, 2, 4])
    reader = Reader(ops, ops.network(network))
    outputs = reader.numbers(reader.logits(reader.read(tokens, lengths=lengths)))
    for row, word, length in zip(outputs, tokens, lengths, strict=True):
        np.testing.assert_array_equal(row[:length], reference.rounded_forward(network, word[:length], 6, 2))
