"""Training in the rounded arithmetic."""

import numpy as np
from generators import all_words
from helpers import same_values

import abacist
from abacist.words import Words


def test_rounded_training_computes_what_the_engine_does():
    from abacist.model.forward import Reader
    from abacist.training.loop import Trainer
    from abacist.training.sweep.grid import read_grid

    trainer = Trainer(read_grid("decompile-demo", {"train.steps": 30, "test.words": 8}).configs[0])
    model, rows = abacist.load(trainer.fit()), np.random.default_rng(0).integers(1, 3, (20, 30))
    tokens, network = Words.from_rows(rows).ids.reshape(20, -1), trainer.optimiser.network
    seen = trainer.ops.numbers(trainer.ops.linear(network.readout, Reader(trainer.ops, network).read(tokens)))
    assert (seen == model.engine.outputs(tokens)).mean() > 0.99
    same_values(abacist.decompile(model, check=False), model, all_words("ab", 7))
