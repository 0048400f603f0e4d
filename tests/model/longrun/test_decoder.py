"""The compiled decoder against plain attention."""

from dataclasses import replace

import numpy as np
import pytest
import reference

import abacist
from abacist.model import engine
from abacist.model.longrun import decoder, generation, kernel_loop
from abacist.model.longrun.support import supports
from abacist.model.model import Floating, Model
from abacist.model.network import (
    Affine,
    Attention,
    Bidirectional,
    Block,
    Head,
    Network,
    Offset,
    Polynomial,
    Table,
    Thinking,
    Tokens,
)


def hard_network(seed, positions=None, upward=True):
    """Whole weights, so that scores tie often, and exactly. `upward` keeps every query on the upper hull."""
    rng = np.random.default_rng(seed)

    def whole(*shape, largest=2):
        return rng.integers(-largest, largest + 1, shape).astype(float)

    def affine(rows, columns):
        return Affine(whole(rows, columns), whole(rows))

    heads = Head(2, 2, choice="rightmost"), Head(2, 1, choice="average"), Head(1, 1)
    attention = Attention(heads, affine(5, 3), affine(5, 3), affine(4, 3), affine(3, 4))
    attention.query.weight[4] = attention.query.bias[4] = 0
    if upward:
        attention.query.weight[[1, 3]] = 0
        attention.query.bias[[1, 3]] = 1
    encodings = {None: None, "table": Table(whole(400, 3)), "polynomial": Polynomial(whole(2, 3, largest=1))}
    return Network(
        embedding=whole(4, 3, largest=3),
        blocks=(Block(attention, (affine(4, 3), affine(3, 4))),),
        readout=Affine(rng.normal(size=(4, 3)), rng.normal(size=4)),
        positions=encodings[positions],
        thinking=Thinking(Tokens(), 300),
    )


def parabola_network():
    """The first head's keys lie on a parabola, and it fetches the position."""
    network = hard_network(5)
    attention = network.blocks[0].attention
    attention.key.weight[:2] = [[2, 0, 0], [1, -1, 0]]
    attention.value.weight[:2] = [[1, 0, 0], [3, 1, 0]]
    attention.query.weight[0] = 0.25, 0, 1
    network.embedding[:, :2] = 0
    return replace(network, positions=Polynomial(np.eye(2, 3)))


def with_attention(network, **changes):
    (block,) = network.blocks
    return replace(network, blocks=(replace(block, attention=replace(block.attention, **changes)),))


def with_head(network, index, **changes):
    heads = list(network.blocks[0].attention.heads)
    heads[index] = replace(heads[index], **changes)
    return with_attention(network, heads=tuple(heads))


def shared_hull_network():
    """Two heads with the same keys and values, and different queries."""
    network = hard_network(6)
    attention = network.blocks[0].attention
    attention.query.weight[2] = -attention.query.weight[0]
    key = Affine(attention.key.weight[[0, 1, 0, 1, 4]], attention.key.bias[[0, 1, 0, 1, 4]])
    value = Affine(attention.value.weight[[0, 0, 2, 3]], attention.value.bias[[0, 0, 2, 3]])
    heads = Head(2, 1, choice="rightmost"), Head(2, 1, choice="rightmost"), Head(1, 2)
    return with_attention(network, heads=heads, key=key, value=value)


def scheduled_network():
    """The second block runs once, and then the first twice. Means are not exact, so the blocks do not write them."""
    blocks = tuple(hard_network(seed).blocks[0] for seed in (7, 9))
    for block in blocks:
        block.attention.output.weight[:, 2:] = 0
    return replace(hard_network(7), blocks=blocks, schedule=(1, 0, 0))


@pytest.mark.parametrize(
    ("network", "unrolled", "hulls"),
    [
        pytest.param(hard_network(0), True, 2, id="no positions"),
        pytest.param(hard_network(1, "table"), False, 2, id="table"),
        pytest.param(hard_network(2, "polynomial"), True, 2, id="polynomial"),
        pytest.param(parabola_network(), False, 1, id="parabola"),
        pytest.param(shared_hull_network(), True, 1, id="shared hull"),
        pytest.param(scheduled_network(), True, 6, id="schedule"),
    ],
)
def test_the_decoder_matches_plain_attention(network, unrolled, hulls, monkeypatch):
    monkeypatch.setattr(kernel_loop, "MAX_UNROLLED_WEIGHTS", 600 if unrolled else 0)
    assert len(kernel_loop.build_kernel(network).hull_value_widths) == hulls
    tokens = np.random.default_rng(0).integers(4, size=200)
    expected = reference.float_forward(replace(network, blocks=network.layers, schedule=None), tokens)[0]
    running = decoder.Decoder(network)
    pieces = [running.read(piece) for piece in np.split(tokens, [1, 1, 50])]
    np.testing.assert_allclose(np.concatenate(pieces), expected, 1e-9, 1e-7)
    check_the_engine_with_and_without_the_decoder(network, tokens, expected, monkeypatch)


def test_the_plain_path_takes_over_from_a_query_that_points_down(monkeypatch):
    monkeypatch.setattr(kernel_loop, "MAX_UNROLLED_WEIGHTS", 0)
    network = hard_network(3, upward=False)
    tokens = np.random.default_rng(3).integers(4, size=200)
    with pytest.raises(decoder.Unsuited):
        decoder.Decoder(network).read(tokens)
    expected = reference.float_forward(network, tokens)[0]
    check_the_engine_with_and_without_the_decoder(network, tokens, expected, monkeypatch)


def check_the_engine_with_and_without_the_decoder(network, tokens, expected, monkeypatch):
    model = Model(network, Floating("float64"))
    assert supports(model)
    running = engine.Engine(model)
    np.testing.assert_allclose(running.outputs(tokens[None])[0], expected, 1e-9, 1e-7)
    plain = np.hstack(list(generation.plain(running, tokens[None, :5], -1, 100)))[0]
    monkeypatch.setattr(engine, "LONG", 10)
    monkeypatch.setattr(generation, "PLAIN_CHUNK_TOKENS", 7)
    monkeypatch.setattr(generation, "COMPILED_CHUNK_TOKENS", 30)
    np.testing.assert_allclose(running.outputs(tokens[None])[0], expected, 1e-9, 1e-7)
    np.testing.assert_array_equal(np.concatenate(list(generation.generate(running, tokens[:5], -1, 100))), plain)


@pytest.mark.parametrize(
    "network",
    [
        pytest.param(with_head(hard_network(0), 2, mask=Offset(1)), id="offset"),
        pytest.param(with_head(hard_network(0), 2, mask=Bidirectional()), id="bidirectional"),
        pytest.param(with_head(hard_network(0), 0, slope=0.5), id="slope"),
        pytest.param(with_head(hard_network(0), 0, choice="softmax"), id="softmax"),
        pytest.param(with_attention(hard_network(0), rotary=True), id="rotary"),
        pytest.param(replace(hard_network(0), norm="rms"), id="norm"),
        pytest.param(replace(hard_network(0), thinking=Thinking(Tokens(), 9, isolated=True)), id="isolated"),
    ],
)
def test_the_decoder_refuses_what_it_does_not_implement(network):
    with pytest.raises(decoder.Unsuited):
        decoder.Decoder(network)


def test_the_busy_beaver_needs_one_hull():
    model = abacist.compile("tm:1RB1LC_1RC1RB_1RD0LE_1LA1LD_1RZ0LA", check=False).model
    assert supports(model)
    assert len(kernel_loop.build_kernel(model.network).hull_value_widths) == 1
