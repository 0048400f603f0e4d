"""The long-run path of the engine."""

from dataclasses import replace

import numpy as np
import pytest
import reference
from generators import random_network

from abacist.model import engine
from abacist.model.longrun import decoder, generation, hull
from abacist.model.model import Floating, Model
from abacist.model.network import Affine, Attention, Block, Head, Polynomial, Table, Thinking, Tokens


@pytest.mark.parametrize("spread", [3, 12, 200])
def test_the_hull_finds_what_a_scan_finds(spread):
    rng, size = np.random.default_rng(spread), 400
    points, marks, hint = np.empty((2 * size + 1, 3)), np.full(3, size), 0
    xs = rng.integers(-spread, spread, size)
    keys = np.stack((xs, rng.integers(-2, 2, size) - (np.abs(xs) if spread < 100 else xs**2)), axis=1).astype(float)
    for time, key in enumerate(keys):
        if (row := hull.insert(points, marks, *key)) >= 0:
            points[row, 2] = time
        query = rng.integers((-2 * spread, 1), (2 * spread, 4)).astype(float)
        hint, _, row = hull.best(points, marks, hint, *query)
        assert points[row, 2] == time - (keys[: time + 1] @ query)[::-1].argmax()


def hard_model(seed, upward=True):
    """Whole weights, so that scores tie often, and exactly."""
    rng = np.random.default_rng(seed)

    def affine(rows, columns):
        return Affine(rng.integers(-2, 3, (rows, columns)) * 1.0, rng.integers(-2, 3, rows) * 1.0)

    heads = Head(2, 2, choice="rightmost"), Head(2, 1, choice="average"), Head(1, 1)
    attention = Attention(heads, affine(5, 3), affine(5, 3), affine(4, 3), affine(3, 4))
    attention.query.weight[4] = attention.query.bias[4] = 0
    if seed == 5:  # the first head's keys lie on a parabola, and it fetches the position
        attention.key.weight[:2], attention.value.weight[:2] = [[2, 0, 0], [1, -1, 0]], [[1, 0, 0], [3, 1, 0]]
    if upward:
        attention.query.weight[[1, 3]], attention.query.bias[[1, 3]] = 0, 1
    network = random_network(rng, lambda shape: rng.integers(-3, 4, shape) * 1.0)
    positions = [None, Table(rng.integers(-3, 4, (400, 3)) * 1.0), Polynomial(rng.integers(-1, 2, (2, 3)) * 1.0)][
        seed % 3
    ]
    if seed == 5:
        network.embedding[:, :2], positions = 0, Polynomial(np.eye(2, 3))
        attention.query.weight[0] = 0.25, 0, 1
    readout, block = Affine(rng.normal(size=(4, 3)), rng.normal(size=4)), Block(attention, (affine(4, 3), affine(3, 4)))
    network = replace(network, blocks=(block,), readout=readout, positions=positions, thinking=Thinking(Tokens(), 300))
    return Model(network, Floating("float64"))


@pytest.mark.parametrize(
    ("seed", "unrolled", "upward"), [(0, 600, True), (1, 0, True), (2, 600, True), (3, 0, False), (5, 0, True)]
)
def test_the_decoder_matches_plain_attention(seed, unrolled, upward, monkeypatch):
    monkeypatch.setattr(decoder, "UNROLLED", unrolled)
    model, tokens = hard_model(seed, upward), np.random.default_rng(seed).integers(4, size=200)
    expected, running = reference.float_forward(model.network, tokens)[0], engine.Engine(model)
    np.testing.assert_allclose(running.outputs(tokens[None])[0], expected, 1e-9, 1e-7)
    plain = np.hstack(list(generation.plain(running, tokens[None, :5], -1, 100)))[0]
    assert decoder.suits(model)
    if upward:
        np.testing.assert_allclose(decoder.Decoder(model.network).read(tokens), expected, 1e-9, 1e-7)
    for module, name, value in ((engine, "LONG", 10), (generation, "PLAIN", 7), (generation, "CHUNK", 30)):
        monkeypatch.setattr(module, name, value)
    np.testing.assert_allclose(running.outputs(tokens[None])[0], expected, 1e-9, 1e-7)
    np.testing.assert_array_equal(np.concatenate(list(generation.generate(running, tokens[:5], -1, 100))), plain)
