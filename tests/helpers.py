"""Small helpers that tests of several packages share."""

from dataclasses import replace

import numpy as np

import abacist
from abacist.model.model import Model
from abacist.sources.models.codecs import PositionCodec


def recogniser(network, arithmetic, symbols="ab", is_open=False):
    return abacist.load(Model(network, arithmetic, PositionCodec(list(symbols), is_open)))


def same_values(a, b, words):
    np.testing.assert_array_equal(a.values(a.encode(words)), b.values(b.encode(words)))


def without_names(model):
    """The model with no names for its directions, and no record of its program."""
    return replace(model, directions=(), codec=replace(model.codec, program=None))
