"""Small helpers that tests of several packages share."""

from dataclasses import replace

import numpy as np

import abacist
from abacist.model.model import Model


def recogniser(network, arithmetic, symbols="ab", is_open=False):
    interface = {"kind": "recogniser", "symbols": list(symbols), "open": is_open, "promises": [], "program": None}
    return abacist.load(Model(network, arithmetic, interface))


def same_values(a, b, words):
    np.testing.assert_array_equal(a.values(a.encode(words)), b.values(b.encode(words)))


def without_names(model):
    """The model with no names for its directions, and no record of its program."""
    return replace(model, directions=(), interface={**model.interface, "program": None})
