"""Each backend refuses, by name, what it does not implement."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from abacist import AbacistError
from abacist.model.backends.pytorch import TorchEngine
from abacist.model.engine import Engine, backend_for
from abacist.model.features import Feature, check_arithmetic, features_of
from abacist.model.forward import Reader
from abacist.model.model import Floating, Iterated, Model, Rounded
from abacist.model.network import (
    Affine,
    Attention,
    Bidirectional,
    Block,
    Filler,
    Head,
    Latent,
    Network,
    Offset,
    Periodic,
    Polynomial,
    Sinusoids,
    Table,
    Thinking,
    Tokens,
)
from abacist.training.straight_through import RoundingBackend

CPU = torch.device("cpu")
ZERO = Affine(np.zeros((2, 2)), np.zeros(2))


def network(head=None, rotary=False, block_norm="none", **parts):
    attention = Attention((Head(2, 2, **(head or {})),), ZERO, ZERO, ZERO, ZERO, rotary)
    return Network(np.eye(2), (Block(attention, (), block_norm),), ZERO, **parts)


USERS = {
    Feature.CAUSAL_MASK: network(),
    Feature.SOFTMAX_ATTENTION: network(),
    Feature.BIDIRECTIONAL_MASK: network({"mask": Bidirectional()}),
    Feature.OFFSET_MASK: network({"mask": Offset(1)}),
    Feature.RIGHTMOST_ATTENTION: network({"choice": "rightmost"}),
    Feature.AVERAGE_ATTENTION: network({"choice": "average"}),
    Feature.SLOPES: network({"slope": 1}),
    Feature.ROTARY: network(rotary=True),
    Feature.RMS_NORM: network(block_norm="rms"),
    Feature.LAYER_NORM: network(norm="layer"),
    Feature.TABLE_POSITIONS: network(positions=Table(np.eye(2))),
    Feature.PERIODIC_POSITIONS: network(positions=Periodic(np.eye(2), (1, 2))),
    Feature.POLYNOMIAL_POSITIONS: network(positions=Polynomial(np.eye(2))),
    Feature.SINUSOIDAL_POSITIONS: network(positions=Sinusoids()),
    Feature.SCHEDULE: network(schedule=(0, 0)),
    Feature.FILLER_THOUGHTS: network(thinking=Thinking(Filler(0), 1)),
    Feature.TOKEN_THOUGHTS: network(thinking=Thinking(Tokens(), 1)),
    Feature.LATENT_THOUGHTS: network(thinking=Thinking(Latent(), 1)),
    Feature.TANH_IN_THOUGHTS: network(thinking=Thinking(Latent(decoder=(ZERO, ZERO)), 1)),
    Feature.SIGNS_IN_THOUGHTS: network(thinking=Thinking(Latent(binary=True), 1)),
    Feature.ISOLATED_THOUGHTS: network(thinking=Thinking(Tokens(), 1, isolated=True)),
}


@pytest.mark.parametrize("feature", Feature)
def test_each_feature_is_found_where_it_is_used(feature):
    assert feature in features_of(USERS[feature])


def test_nothing_else_is_found():
    assert features_of(replace(network(), schedule=(0,))) == {Feature.CAUSAL_MASK, Feature.SOFTMAX_ATTENTION}


@pytest.mark.parametrize("arithmetic", [Rounded(8), Iterated(0, 3)], ids=str)
def test_an_exact_arithmetic_refuses_the_rest_on_every_way_in(arithmetic):
    ops = backend_for(arithmetic)
    lacking = set(Feature) - ops.features
    assert {Feature.RMS_NORM, Feature.RIGHTMOST_ATTENTION, Feature.SLOPES} <= lacking
    for feature in lacking:
        with pytest.raises(AbacistError, match=feature.value):
            check_arithmetic(USERS[feature], arithmetic)
        with pytest.raises(AbacistError, match=feature.value):
            Reader(ops, USERS[feature])
        with pytest.raises(AbacistError, match=" has no "):
            Engine(Model(USERS[feature], arithmetic))


@pytest.mark.parametrize(
    "feature", [Feature.RMS_NORM, Feature.AVERAGE_ATTENTION, Feature.ROTARY, Feature.TOKEN_THOUGHTS]
)
def test_rounded_training_refuses_what_it_lacks(feature):
    ops = RoundingBackend(CPU, Rounded(8))
    with pytest.raises(AbacistError, match=f"training in the rounded arithmetic has no {feature.value}"):
        ops.network(USERS[feature])
    with pytest.raises(AbacistError, match=feature.value):
        Reader(ops, USERS[feature])


@pytest.mark.parametrize("arithmetic", [Rounded(8), Floating("float64")], ids=str)
def test_the_torch_engine_does_not_change_the_arithmetic(arithmetic):
    with pytest.raises(AbacistError, match="runs in float32"):
        TorchEngine(Model(network(), arithmetic), CPU)
