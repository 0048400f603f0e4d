"""The builder's layout, against the units as they were asked for."""

import numpy as np
import pytest

from abacist.construct.builder import Stream
from abacist.construct.signals import total
from abacist.model.network import named_tensors


@pytest.mark.parametrize("seed", range(20))
def test_hidden_layers_compute_and_relay_the_units(seed):
    rng = np.random.default_rng(seed)
    inputs = rng.integers(0, 5, (3, 8))  # three directions, for eight tokens
    stream = Stream(tokens=8)
    signals = [stream.slot("input", token=row) for row in inputs]
    values = list(inputs)
    layer = stream.layer()
    for _ in range(rng.integers(1, 10)):
        chosen = rng.choice(len(signals), 2, replace=False)
        weights = rng.choice([-1, 1, 2], 2).tolist()
        signals.append(layer.relu(total(w * signals[i] for w, i in zip(weights, chosen, strict=True)) + 1))
        values.append(np.maximum(0, sum(w * values[i] for w, i in zip(weights, chosen, strict=True)) + 1))
    output = layer.write("output", total(signals))
    network = stream.network([output], "float64")

    *hidden, last = network.blocks[0].feedforward
    x = network.embedding
    for affine in hidden:
        x = np.maximum(0, x @ affine.weight.T + affine.bias)
    np.testing.assert_array_equal((x @ last.weight.T + last.bias)[:, -1], sum(values))

    in_block = [tensor.size for name, tensor in named_tensors(network).items() if name.startswith("blocks")]
    assert layer.size(width=4) == sum(in_block)
