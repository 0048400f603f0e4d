"""The reader on every backend, with every mask and schedule, against the plain definitions."""

from dataclasses import replace

import numpy as np
import pytest
import reference
import torch
from networks import float_network, rounded_network, varied_network

from abacist import AbacistError
from abacist.model.backends import floating, pytorch
from abacist.model.engine import backend_for
from abacist.model.forward import Reader
from abacist.model.model import Floating, Iterated, Rounded
from abacist.model.network import Bidirectional, Head

BACKENDS = ["float", "rounded", "torch"]


def setting(backend, rng, bidirectional):
    """A function that makes a reader, and one that checks the logits of a word from some position on."""
    if backend == "rounded":
        network = weights = rounded_network(rng, bidirectional)
        ops = backend_for(Rounded(7, 2))
    elif backend == "float":
        network = weights = float_network(rng, bidirectional)
        ops = backend_for(Floating("float64"))
    else:
        network = float_network(rng, bidirectional, np.float32)
        ops = pytorch.TorchBackend(torch.device("cpu"))
        weights = ops.network(network)

    def check(logits, word, start=0):
        if backend == "rounded":
            np.testing.assert_array_equal(logits, reference.rounded_forward(network, word, 7, 2)[start:])
        else:
            tolerance = 1e-8 if backend == "float" else 2e-3
            np.testing.assert_allclose(logits, reference.float_forward(network, word)[0][start:], tolerance, tolerance)

    return lambda: Reader(ops, weights), check


def logits(reader, tokens, **options):
    return reader.numbers(reader.logits(reader.read(tokens, **options)))


@pytest.mark.parametrize("seed", range(24))
@pytest.mark.parametrize("backend", BACKENDS)
def test_a_padded_batch_gives_what_each_word_gives_alone(backend, seed, monkeypatch):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(floating, "_SCORES", rng.choice([20, 1 << 20]))
    monkeypatch.setitem(pytorch.PLAIN_SCORES, torch.float32, rng.choice([0, 10**6]))
    new_reader, check = setting(backend, rng, bidirectional=True)
    tokens = rng.integers(4, size=(3, 7))
    skip = int(rng.integers(3))
    lengths = np.array([3, 7, 5]) if seed % 3 else np.full(3, 7)
    for row, word, length in zip(
        logits(new_reader(), tokens, skip=skip, lengths=lengths), tokens, lengths, strict=True
    ):
        check(row[: length - skip], word[:length], skip)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("backend", BACKENDS)
def test_selected_rows_and_branches_go_on_independently(backend, seed):
    rng = np.random.default_rng(seed)
    new_reader, check = setting(backend, rng, bidirectional=False)
    prefixes = rng.integers(4, size=(3, 4))
    parent = new_reader()
    for piece in np.split(prefixes, [1, 3], axis=1):  # so that the cache has grown, and has room to spare
        parent.read(piece)
    rows = np.array([2, 0, 2, 2])
    readers = [parent, parent.branch(), parent.select(rows)]
    words = [prefixes, prefixes, prefixes[rows]]
    for size in (1, 2):
        for index, reader in enumerate(readers):
            more = rng.integers(4, size=(len(words[index]), size))
            words[index] = np.hstack((words[index], more))
            for row, word in zip(logits(reader, more), words[index], strict=True):
                check(row, word, len(word) - size)


def test_selecting_rows_in_the_iterated_arithmetic():
    rng = np.random.default_rng(1)
    ops = backend_for(Iterated(3, 6))
    network = varied_network(rng, lambda shape: rng.integers(-2, 3, shape) / 4, bidirectional=False, floats=False)
    tokens = rng.integers(4, size=(3, 6))
    rows = np.array([1, 1, 0, 2])
    reader = Reader(ops, network)
    reader.read(tokens[:, :2])
    reader.read(tokens[:, 2:4])
    whole = logits(Reader(ops, network), tokens)
    np.testing.assert_array_equal(logits(reader.select(rows), tokens[rows, 4:]), whole[rows, 4:])


def test_what_cannot_follow_is_refused():
    network = float_network(np.random.default_rng(0), bidirectional=False)
    ops = backend_for(Floating())
    tokens = np.zeros((2, 3), int)
    reader = Reader(ops, network)
    with pytest.raises(AbacistError, match="read nothing yet"):
        reader.select(np.array([0]))
    for lengths in ([0, 3], [1, 4], [3]):
        with pytest.raises(AbacistError, match="a length from 1 to 3"):
            reader.read(tokens, lengths=np.array(lengths))
    reader.read(tokens)
    for rows in ([2], [-1], [True, False], [[0]]):
        with pytest.raises(AbacistError, match="whole numbers from 0 to 1"):
            reader.select(np.array(rows))
    with pytest.raises(AbacistError, match="holds 2 words, and was given 1"):
        reader.read(tokens[:1])
    reader.read(tokens, lengths=np.array([2, 3]))
    with pytest.raises(AbacistError, match="after a padded batch"):
        reader.read(tokens)


def test_a_bidirectional_network_is_fed_once():
    network = float_network(np.random.default_rng(0))
    attention = network.blocks[0].attention
    heads = tuple(Head(head.key_width, head.value_width, mask=Bidirectional()) for head in attention.heads)
    block = replace(network.blocks[0], attention=replace(attention, heads=heads))
    reader = Reader(backend_for(Floating()), replace(network, blocks=(block,), schedule=None))
    reader.read(np.zeros((1, 3), int))
    for each in (reader, reader.branch()):
        with pytest.raises(AbacistError, match="whole word at once"):
            each.read(np.zeros((1, 1), int))
