"""Exports of models that the compiler did not make: each is exact, or is refused by name."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from generators import random_network
from transformers import AutoModelForCausalLM

from abacist.errors import AbacistError
from abacist.model.engine import Engine
from abacist.model.hf.conversion import CONFIDENCE
from abacist.model.hf.export import export
from abacist.model.hf.guarantee import Exactness
from abacist.model.model import Floating, Model
from abacist.model.network import Affine, Bidirectional, Filler, Offset, Sinusoids, Table, Thinking
from abacist.words import Alphabet

ALPHABET = Alphabet(("a", "b", "c"))
LENGTH = 9


def uniform_network(seed=0):
    rng = np.random.default_rng(seed)
    network = random_network(rng, lambda shape: rng.normal(size=shape))
    blocks = []
    for block in network.blocks:
        block.attention.query.weight[:] = 0
        block.attention.query.bias[:] = 0
        blocks.append(replace(block, feedforward=block.feedforward if len(block.feedforward) > 1 else ()))
    return replace(network, blocks=tuple(blocks), readout=Affine(network.readout.weight[:1], network.readout.bias[:1]))


def with_block(**changes):
    network = uniform_network()
    return replace(network, blocks=(replace(network.blocks[0], **changes),))


def with_attention(**changes):
    return with_block(attention=replace(uniform_network().blocks[0].attention, **changes))


def with_head(**changes):
    first, *others = uniform_network().blocks[0].attention.heads
    return with_attention(heads=(replace(first, **changes), *others))


def save(network, architecture, folder):
    model = Model(network, Floating("float64"))
    export(model, ALPHABET, folder, Exactness(architecture, "float64", LENGTH, LENGTH))
    return model


@pytest.mark.parametrize("architecture", ["llama", "gpt2"])
@pytest.mark.parametrize("seed", range(6))
def test_a_schedule_is_unrolled(seed, architecture, tmp_path):
    rng = np.random.default_rng(seed)
    network = uniform_network(seed)
    network = replace(network, schedule=(*reversed(range(len(network.blocks))), 0))
    if architecture == "gpt2":
        network = replace(network, positions=Table(rng.normal(size=(LENGTH + 1, 3))))
    model = save(network, architecture, tmp_path)
    tokens = rng.integers(4, size=(5, LENGTH + 1))
    with torch.no_grad():
        accept = AutoModelForCausalLM.from_pretrained(tmp_path)(torch.tensor(tokens)).logits[..., 4].numpy()
    expected = Engine(model).outputs(tokens)[..., 0]
    # Llama's norm passes through float32, which keeps a compiled model's numbers but rounds these.
    np.testing.assert_allclose(accept / CONFIDENCE, expected, atol=1e-5 * np.abs(expected).max())


@pytest.mark.parametrize("architecture", ["llama", "gpt2"])
@pytest.mark.parametrize(
    ("network", "name"),
    [
        (with_head(mask=Bidirectional()), "bidirectional attention"),
        (with_head(slope=0.5), "ALiBi"),
        (with_head(choice="rightmost"), "rightmost"),
        (with_attention(query=uniform_network().blocks[0].attention.key), "uniform attention"),
        (with_block(norm="layer"), "layer norms"),
        (with_block(feedforward=(Affine(np.eye(3), np.zeros(3)),)), "without a hidden layer"),
        (replace(uniform_network(), norm="rms"), "RMS norms"),
        (replace(uniform_network(), positions=Sinusoids()), "sinusoidal"),
        (replace(uniform_network(), thinking=Thinking(Filler(0), 2)), "filler"),
        (replace(uniform_network(), readout=Affine(np.eye(3), np.zeros(3))), "one output"),
    ],
)
def test_what_no_export_implements(network, name, architecture, tmp_path):
    with pytest.raises(AbacistError, match=name):
        save(network, architecture, tmp_path)
    assert not list(tmp_path.iterdir())


def test_llama_has_no_positions(tmp_path):
    with pytest.raises(AbacistError, match="Llama export has no heads with an offset"):
        save(with_head(mask=Offset(1)), "llama", tmp_path)
    with pytest.raises(AbacistError, match="Llama export has no table of positions"):
        save(replace(uniform_network(), positions=Table(np.ones((10, 3)))), "llama", tmp_path)
