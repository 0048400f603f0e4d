"""The torch backend, against the NumPy one. tests/model/test_forward.py checks both against the definition."""

import numpy as np
import pytest
import torch
from generators import random_network
from networks import float_network

from abacist.model.backends import pytorch
from abacist.model.engine import Engine
from abacist.model.forward import Reader
from abacist.model.model import Floating, Model
from abacist.model.network import Affine, Attention, Block, Head, Network, map_tensors, named_tensors
from abacist.words import Words

CPU = torch.device("cpu")


@pytest.mark.parametrize("seed", range(12))
def test_the_torch_engine_on_words_of_mixed_lengths(seed):
    rng = np.random.default_rng(seed)
    model = Model(float_network(rng, dtype=np.float32), Floating())
    words = Words.join(rng.integers(1, 4, rng.integers(0, 12)) for _ in range(6))
    np.testing.assert_allclose(
        pytorch.TorchEngine(model, CPU).flat_outputs(words), Engine(model).flat_outputs(words), 2e-3, 2e-3
    )


@pytest.mark.parametrize(("choice", "expected"), [("rightmost", [1, 1, 4, 4]), ("average", [1, 1, 2.5, 2.5])])
def test_hard_attention_breaks_ties_as_its_head_says(choice, expected):
    def row(*weights, bias=0.0):
        return Affine(np.array([weights], float), np.array([bias]))

    into_the_last = Affine(np.array([[0.0], [0], [1]]), np.zeros(3))
    attention = Attention(
        (Head(1, 1, choice=choice),), row(0, 0, 0, bias=1.0), row(1, 0, 0), row(0, 1, 0), into_the_last
    )
    scores_and_values = np.array([[1.0, 1, 0], [0, 9, 0], [1, 4, 0]])
    model = Model(Network(scores_and_values, (Block(attention, ()),), row(0, 0, 1)), Floating())
    for engine in (Engine(model), pytorch.TorchEngine(model, CPU)):
        assert engine.outputs(np.array([[0, 1, 2, 1]])).ravel().tolist() == expected


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
@pytest.mark.parametrize("seed", range(8))
def test_padding_changes_no_gradient(seed, dtype, monkeypatch):
    monkeypatch.setitem(pytorch.PLAIN_SCORES, dtype, seed % 2 * 10**6)
    rng = np.random.default_rng(seed)
    ops = pytorch.TorchBackend(CPU, dtype)
    network = map_tensors(ops.network(float_network(rng)), lambda _, tensor: tensor.requires_grad_())
    tokens = rng.integers(4, size=(2, 6))

    def gradients(padding):
        tokens[0, 3:] = padding
        reader = Reader(ops, network)
        loss = reader.logits(reader.read(tokens, lengths=np.array([3, 6])))[:, :3].sum()
        return torch.autograd.grad(loss, list(named_tensors(network).values()), materialize_grads=True)

    torch.testing.assert_close(gradients(padding=0), gradients(padding=1), rtol=0, atol=0)


@pytest.mark.parametrize("seed", range(8))
def test_torch_runs_heads_of_any_widths(seed, monkeypatch):
    monkeypatch.setitem(pytorch.PLAIN_SCORES, torch.float32, seed % 2 * 10**6)
    rng = np.random.default_rng(seed)
    model = Model(random_network(rng, lambda shape: rng.standard_normal(shape, np.float32)), Floating())
    tokens = rng.integers(4, size=(3, 9))
    np.testing.assert_allclose(
        pytorch.TorchEngine(model, CPU).outputs(tokens), Engine(model).outputs(tokens), 2e-3, 2e-3
    )
