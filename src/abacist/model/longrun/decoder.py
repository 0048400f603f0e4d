"""Runs one long sequence through a network's compiled kernel, in a time for each token that does not grow.

A uniform head becomes a running sum, and a hard head with two-dimensional keys becomes a convex hull. All of that is
read off the weights, so the decoder needs to know nothing of how a model was made.
"""

import math

import numpy as np

from abacist.model.longrun.hull import Hull
from abacist.model.longrun.kernel_builder import GAVE_UP
from abacist.model.longrun.kernel_cache import load_kernel
from abacist.model.longrun.kernel_loop import build_kernel
from abacist.model.longrun.kernel_printer import print_module
from abacist.model.longrun.support import Unsuited, implements
from abacist.model.network import Network, Table
from abacist.words import Array

_NO_STOP = -1


class Decoder:
    """A network part of the way through one sequence. Once it has raised `Unsuited`, it is of no more use."""

    def __init__(self, network: Network[Array]) -> None:
        if not implements(network):
            raise Unsuited
        self._kernel = build_kernel(network)
        self._function = load_kernel(print_module(self._kernel.function))
        self._hulls = [Hull(width) for width in self._kernel.hull_value_widths]
        self._output_width = network.readout.bias.size
        self._max_positions = len(network.positions.rows) if isinstance(network.positions, Table) else math.inf
        self._position = 0

    def read(self, tokens: Array) -> Array:
        """The outputs at each of these tokens."""
        outputs = np.empty((len(tokens), self._output_width))
        padded = np.append(tokens, 0).astype(np.int32)  # the kernel does not read the last entry
        self._run(padded, outputs, _NO_STOP)
        return outputs

    def write(self, last: int, count: int, stop: int) -> Array:
        """Read the token `last`, and go on with the most likely ones: `count` of them, or up to the token `stop`."""
        tokens = np.empty(count + 1, np.int32)
        tokens[0] = last
        written = self._run(tokens, np.empty((0, 0)), stop)
        return tokens[1 : 1 + written]

    def _run(self, tokens: Array, outputs: Array, stop: int) -> int:
        """The kernel checks no bounds, so there must be room for all the steps before it starts."""
        steps = len(tokens) - 1
        if self._position + steps > self._max_positions:
            raise Unsuited
        memory = [self._kernel.reals, self._kernel.indices, self._kernel.registers]
        for hull in self._hulls:
            hull.make_room(steps)
            memory += [hull.points, hull.marks]
        done = self._function(tokens, self._position, stop, outputs, *memory)
        if done == GAVE_UP:
            raise Unsuited
        self._position += done
        return done
