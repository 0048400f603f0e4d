"""The engine on weights that no construction made."""

import math

import mpmath
import numpy as np
import pytest
import reference
from generators import random_network
from networks import float_network, rounded_network

from abacist import AbacistError
from abacist.model.backends import floating
from abacist.model.backends.rounded import RoundedBackend
from abacist.model.engine import Engine
from abacist.model.model import Floating, Iterated, Model, Rounded
from abacist.model.network import Affine, Attention, Block, Head, Network, Table
from abacist.words import Words


@pytest.mark.parametrize("seed", range(30))
def test_float_matches_a_textbook_transformer(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    network = random_network(rng, lambda shape: rng.normal(size=shape) * (rng.random(shape) < 0.7))
    engine = Engine(Model(network, Floating("float64")))
    monkeypatch.setattr(engine, "_piece", rng.choice([3, 40, 1000]))
    monkeypatch.setattr(floating, "_SCORES", rng.choice([20, 1 << 20]))
    batch = Words.join(rng.integers(1, 4, rng.integers(0, 20)) for _ in range(6))
    expected = [reference.float_forward(network, ids) for ids in np.split(batch.ids, batch.starts[1:-1])]
    np.testing.assert_allclose(engine.flat_outputs(batch), np.vstack([outputs for outputs, _ in expected]), atol=1e-8)
    seen = engine.inspect(batch.ids[: batch.starts[1]], attention=True)
    np.testing.assert_allclose(seen.outputs, expected[0][0], atol=1e-8)
    for pattern, wanted in zip(seen.attention, expected[0][1], strict=True):
        np.testing.assert_allclose(pattern, wanted, atol=1e-8)
    assert seen.activations.shape == (len(network.blocks) + 1, batch.starts[1], 3)


@pytest.mark.parametrize(("bits", "point"), [(2, 0), (4, 1), (6, 3), (12, 4), (23, 10), (30, 20), (53, 0), (53, 40)])
def test_rounded_matches_fractions(bits, point, monkeypatch):
    rng = np.random.default_rng(bits + point)
    draws = [
        lambda shape: rng.integers(-6, 7, shape) / 4,
        lambda shape: rng.normal(size=shape),
        lambda shape: rng.normal(size=shape).astype(np.float32),
        lambda shape: rng.integers(-(2**20), 2**20, shape) * 1.0,
    ]
    for draw in draws * 5:
        network = random_network(rng, draw)
        engine = Engine(Model(network, Rounded(bits, point)))
        monkeypatch.setattr(engine, "_piece", rng.choice([4, 1000]))
        tokens = rng.integers(0, 4, (2, 7))
        expected = [reference.rounded_forward(network, row, bits, point) for row in tokens]
        np.testing.assert_array_equal(engine.outputs(tokens), expected)


def test_the_floor_of_exp_is_exact_where_float64_is_not():
    values = np.arange(2.0**50, 2.0**50 + 50)
    with mpmath.workprec(200):
        expected = [int(mpmath.floor(mpmath.e * int(value))) for value in values]
    assert expected != [math.floor(math.e * value) for value in values]
    assert RoundedBackend(Rounded(53)).terms(np.ones(1), np.ones((1, 50)), values[None])[0].tolist() == expected


def test_a_zero_denominator_gives_the_plain_mean():
    ops, query, keys = RoundedBackend(Rounded(6)), np.full((1, 1, 3), -5.0), np.ones((1, 1, 3))
    assert ops.softmax(query, keys, np.array([[[4.0, 1, -9]]]), Head(1, 1)).tolist() == [[[4, 2, -2]]]
    np.testing.assert_allclose(ops.weights(query, keys, Head(1, 1))[0, 1], [0.5, 0.5, 0])


def test_overflow_is_an_error_and_not_an_answer():
    network = random_network(np.random.default_rng(0), lambda shape: np.full(shape, 1e30, np.float32))
    with pytest.raises(AbacistError, match="overflows float32"):
        Engine(Model(network, Floating())).outputs(np.zeros((1, 3), int))


@pytest.mark.parametrize("seed", range(30))
def test_every_mask_and_schedule_on_words_of_mixed_lengths(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    network = float_network(rng)
    engine = Engine(Model(network, Floating("float64")))
    monkeypatch.setattr(engine, "_piece", rng.choice([3, 40, 1000]))
    batch = Words.join(rng.integers(1, 4, rng.integers(0, 12)) for _ in range(6))
    expected = [reference.float_forward(network, ids)[0] for ids in np.split(batch.ids, batch.starts[1:-1])]
    np.testing.assert_allclose(engine.flat_outputs(batch), np.vstack(expected), atol=1e-8)
    rows = rng.integers(4, size=(2, 5))
    for inspection, row in zip(engine.inspect_batch(rows, attention=True), rows, strict=True):
        outputs, patterns = reference.float_forward(network, row)
        np.testing.assert_allclose(inspection.outputs, outputs, atol=1e-8)
        for pattern, wanted in zip(inspection.attention, patterns, strict=True):
            np.testing.assert_allclose(pattern, wanted, atol=1e-8)
        assert inspection.activations.shape == (len(network.layers) + 1, 5, 3)


@pytest.mark.parametrize("seed", range(8))
def test_rounded_attention_patterns_show_only_what_the_mask_does(seed):
    network = rounded_network(np.random.default_rng(seed))
    inspection = Engine(Model(network, Rounded(7, 2))).inspect(np.array([0, 3, 1, 2]), attention=True)
    for block, patterns in zip(network.layers, inspection.attention, strict=True):
        for head, pattern in zip(block.attention.heads, patterns, strict=True):
            visible = np.array([[reference.sees(head, i, j) for j in range(4)] for i in range(4)])
            assert not pattern[~visible].any()
            np.testing.assert_allclose(pattern.sum(axis=1), visible.any(axis=1))


def test_a_zero_denominator_in_the_padding_is_no_error():
    """Token 0 starts each word and pads it. Its score for every key is so low, after position 0, that exp is 0."""
    late_bos = Affine(np.array([[-2.0, -2.0]]), np.array([0.0]))
    one = Affine(np.zeros((1, 2)), np.ones(1))
    attention = Attention((Head(1, 1),), late_bos, one, one, Affine(np.zeros((2, 1)), np.zeros(2)))
    embedding = np.array([[1.0, 0], [-1, 0]])
    positions = Table(np.array([[0, -1.0], [0, 1], [0, 1]]))
    network = Network(embedding, (Block(attention, ()),), one, positions=positions)
    engine = Engine(Model(network, Iterated(0, 2)))
    with pytest.raises(AbacistError, match="zero denominator"):
        engine.outputs(np.array([[0, 1, 0]]))
    assert engine.flat_outputs(Words.join([np.array([1]), np.array([1, 1])])).tolist() == [[1]] * 5
