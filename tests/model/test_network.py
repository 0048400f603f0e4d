"""Schedules, and weights that are tied."""

from dataclasses import replace

import numpy as np
import pytest
import reference
import torch
from generators import random_network
from networks import float_network

from abacist import AbacistError
from abacist.model import folder
from abacist.model.backends.pytorch import TorchBackend
from abacist.model.engine import Engine
from abacist.model.forward import Reader
from abacist.model.model import Floating, Model
from abacist.model.network import Affine, Bidirectional, Filler, Head, Thinking, affines, map_tensors, named_tensors
from abacist.sources.models.codecs import read_codec


def one_block():
    rng = np.random.default_rng(0)
    network = random_network(rng, lambda shape: rng.normal(size=shape))
    return replace(network, blocks=network.blocks[:1]), network.blocks[0]


def saved_and_loaded(network, path):
    folder.save(Model(network, Floating("float64")), path)
    return folder.load(path, read_codec).network


def test_a_block_listed_twice_becomes_a_schedule():
    network, first = one_block()
    second = replace(first, feedforward=())
    repeated = replace(network, blocks=(first, second, first))
    assert (repeated.blocks, repeated.schedule) == ((first, second), (0, 1, 0))
    assert replace(network, blocks=(first, first, second), schedule=(2, 1, 0)).schedule == (1, 0, 0)


@pytest.mark.parametrize("schedule", [(0, 1), (-1,), ()])
def test_a_schedule_runs_each_block_and_no_other(schedule):
    with pytest.raises(AbacistError, match="must run each block and no other"):
        replace(one_block()[0], schedule=schedule)


def test_ties_survive_mapping_and_saving(tmp_path):
    network, block = one_block()
    square = Affine(np.eye(3), np.ones(3))
    blocks = (replace(block, feedforward=(square, square)), replace(block, feedforward=()))
    network = replace(network, blocks=blocks * 2, readout=Affine(network.embedding, np.zeros(4)))
    for again in (map_tensors(network, lambda _, tensor: tensor.copy()), saved_and_loaded(network, tmp_path)):
        first, second = again.blocks
        assert again.schedule == (0, 1, 0, 1)
        assert first.feedforward[0] is first.feedforward[1]
        assert first.attention.query is second.attention.query
        assert again.readout.weight is again.embedding
        np.testing.assert_equal(named_tensors(again), named_tensors(network))
    owners = [f"blocks.0.attention.{name}" for name in ("query", "key", "value", "output")]
    assert list(affines(network)) == [*owners, "blocks.0.feedforward.0"]


def test_a_looped_block_gets_the_gradients_of_all_its_layers():
    network, block = one_block()
    copy = map_tensors(network, lambda _, tensor: tensor.copy()).blocks[0]
    ops = TorchBackend(torch.device("cpu"))

    def gradients(blocks):
        weights = map_tensors(replace(network, blocks=blocks), lambda _, tensor: ops.tensor(tensor).requires_grad_())
        Reader(ops, weights).read(np.array([[0, 1, 2]])).sum().backward()
        return [each.attention.value.weight.grad for each in weights.blocks]

    (tied,) = gradients((block, block))
    torch.testing.assert_close(tied, sum(gradients((block, copy))))


@pytest.mark.parametrize("seed", range(6))
def test_masks_and_schedules_survive_saving(seed, tmp_path):
    network = float_network(np.random.default_rng(seed))
    tokens = np.array([3, 1, 0, 2, 2])
    loaded = Model(saved_and_loaded(network, tmp_path), Floating("float64"))
    np.testing.assert_allclose(Engine(loaded).outputs(tokens[None])[0], reference.float_forward(network, tokens)[0])


def test_a_bidirectional_network_cannot_think():
    network, block = one_block()
    heads = tuple(Head(head.key_width, head.value_width, mask=Bidirectional()) for head in block.attention.heads)
    encoder = replace(network, blocks=(replace(block, attention=replace(block.attention, heads=heads)),))
    assert network.is_causal
    assert not encoder.is_causal
    with pytest.raises(AbacistError, match="cannot think"):
        Model(replace(encoder, thinking=Thinking(Filler(0), 1)), Floating())
