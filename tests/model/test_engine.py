"""The engine on weights that no construction made."""

import math

import mpmath
import numpy as np
import pytest
import reference
from generators import random_network

from abacist import AbacistError
from abacist.model.backends import floating
from abacist.model.backends.rounded import RoundedBackend
from abacist.model.engine import Engine
from abacist.model.model import Floating, Model, Rounded
from abacist.model.network import Head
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
