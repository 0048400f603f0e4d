"""The number set F_{e,s}, alone and under the engine."""

import json
import random
from fractions import Fraction
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import pytest
from fractions_reference import Numbers
from generators import random_network

from abacist import AbacistError, NumberSet
from abacist.model.backends import iterated
from abacist.model.engine import Engine
from abacist.model.model import Iterated, Model
from abacist.model.network import Affine, Attention, Block, Head, Network

VECTORS = json.loads(Path(__file__).with_name("arithmetic-vectors.json").read_text())["vectors"]
FORMATS = [(0, 1), (0, 3), (0, 15), (0, 16), (0, 27), (0, 29), (1, 1), (2, 2), (3, 8), (4, 29), (8, 27)]


@pytest.mark.parametrize("vector", VECTORS, ids=lambda vector: vector["note"])
def test_known_answers(vector):
    operation, expected = getattr(NumberSet(vector["e"], vector["s"]), vector["op"]), vector["expect"]
    if expected is None:
        with pytest.raises(AbacistError, match="zero denominator"):
            operation(*vector["args"])
    else:
        assert operation(*vector["args"]) == (
            Fraction(expected) if isinstance(expected, str) else list(map(Fraction, expected))
        )


@pytest.mark.parametrize(("e", "s"), [(0, 2), (1, 1), (2, 2), (3, 1)])
def test_rounding_takes_the_nearest_member(e, s):
    ours, members = NumberSet(e, s), Numbers(e, s).members()
    points = [*members, *((a + 2 * b) / 3 for a, b in pairwise(members)), 2 * members[0]]
    points += [(a + b) / 2 for a, b in pairwise(members)]
    for x in points:
        assert ours.round(x) == Numbers(e, s).round(x) == min(members, key=lambda m, x=x: (abs(m - x), abs(m)))
    assert Iterated(e, s).holds(np.array(points, float)).tolist() == [x in members for x in points]


@pytest.mark.parametrize(("e", "s"), FORMATS)
def test_operations_match_fractions(e, s):
    rng, ours, plain = random.Random(e + s), NumberSet(e, s), Numbers(e, s)

    def draw():
        spread = rng.choice([3, s + 2**e // 2])
        whole = rng.getrandbits(bits := rng.randint(1, 2 * s + 2))
        return plain.round(rng.choice([-1, 1]) * whole * Fraction(2) ** (rng.randint(-spread, spread) - bits))

    for _ in range(300):
        a, b = draw(), draw()
        assert (ours.add(a, b), ours.multiply(a, b), ours.exp(a)) == (
            plain.round(a + b),
            plain.round(a * b),
            plain.exp(a),
        )
        divisor = b or plain.max
        assert ours.divide(a, divisor) == plain.round(a / divisor)


@pytest.mark.parametrize("s", range(1, 9))
def test_lemmas_b1_to_b3(s):
    numbers = NumberSet(0, s)
    big = numbers.max
    assert (big, numbers.exp(-big), numbers.exp(big)) == (2**s - Fraction(1, 2**s), 0, big)
    codes = random.Random(s).sample(list(product((-1, 1), repeat=s)), min(2**s, 8))
    for i, j in product(codes, repeat=2):
        query, key = [x for bit in i for x in (bit, 1)], [x for bit in j for x in (big * bit, -big)]
        assert numbers.exp(numbers.dot(query, key)) == (i == j)


@pytest.mark.parametrize(("e", "s"), FORMATS)
def test_the_engine_matches_fractions(e, s, monkeypatch):
    rng, plain, compared = np.random.default_rng(e + s), Numbers(e, s), 0
    monkeypatch.setattr(iterated, "_SCORES", 20)

    def draw(shape):
        real = (rng.normal(size=shape) * 0.7).round(rng.integers(0, 9)).astype(np.float32) * (rng.random(shape) < 0.8)
        return np.array([float(plain.round(Fraction(x))) for x in real.ravel().tolist()]).reshape(shape)

    for _ in range(8):
        network, tokens = random_network(rng, draw), rng.integers(4, size=6)
        engine, memory = Engine(Model(network, Iterated(e, s))), [[] for _ in network.blocks]
        monkeypatch.setattr(engine, "_piece", rng.choice([2, 100]))
        try:
            states = [plain.feed(network, network.embedding[token].tolist(), memory) for token in tokens]
        except ZeroDivisionError:
            with pytest.raises(AbacistError, match="zero denominator"):
                engine.outputs(tokens[None])
            continue
        assert engine.outputs(tokens[None])[0].tolist() == [
            list(map(float, plain.linear(network.readout, x))) for x in states
        ]
        compared += 1
    assert compared


@pytest.mark.parametrize(("e", "s"), [(0, 2), (1, 1), (2, 2), (3, 1)])
def test_codes_number_the_members_in_order(e, s):
    numbers = NumberSet(e, s)
    members = Numbers(e, s).members()
    largest = len(members) // 2
    assert [numbers.value(code) for code in range(-largest, largest + 1)] == members
    assert f"{len(members)} numbers" in repr(numbers)
    with pytest.raises(AbacistError, match="has codes from"):
        numbers.value(largest + 1)


def test_errors_say_where():
    same, minus = Affine(np.eye(1), np.zeros(1)), Affine(np.zeros((1, 1)), np.array([-3.0]))
    network = Network(np.array([[0.0], [0.75]]), (Block(Attention((Head(1, 1),), same, minus, same, same), ()),), same)
    with pytest.raises(AbacistError, match=r"embedding\[1, 0\] is 0.75, which is not in F_\{0,1\}"):
        Model(network, Iterated(0, 1))
    with pytest.raises(AbacistError, match="block 0, head 0, position 2: every exp rounds to 0"):
        Engine(Model(network, Iterated(0, 2))).outputs(np.array([[0, 0, 1]]))
    with pytest.raises(AbacistError, match="1/3 is not in"):
        NumberSet(0, 2).add("1/3", 1)
