"""The feed-forward part of a block: ReLU units, laid out in as many hidden layers as they need.

A unit goes in the first hidden layer after all of its inputs. An affine map reads only the layer before it, so a value
that is needed later is relayed by one more unit in each layer between. ReLU passes it on only if it is not negative.

For u = relu(x) and v = relu(u + y), the first hidden layer holds u and the relay relu(y), and the second holds v.
"""

from collections import defaultdict
from itertools import accumulate, pairwise

from abacist.construct.signals import Index, Linear, Signal, index_of, map_size, read_map, write_map
from abacist.model.network import Affine
from abacist.words import Array


class ReluNetwork:
    def __init__(self) -> None:
        self.units: dict[Signal, Linear] = {}
        """The input of each unit."""
        self.writes: dict[Signal, Linear] = {}
        """What is added to each residual direction."""

    def unit(self, value: Linear) -> Linear:
        unit = Signal(stage=1 + max((signal.stage for signal in value.weights), default=0))
        self.units[unit] = value
        return Linear.of(unit)

    def add(self, direction: Signal, value: Linear) -> None:
        self.writes[direction] = self.writes[direction] + value if direction in self.writes else value

    @property
    def depth(self) -> int:
        """The number of hidden layers."""
        return max((unit.stage for unit in self.units), default=0)

    def size(self, width: int) -> int:
        """The number of parameters in a stream of this width, found without laying them out."""
        if not self.writes:
            return 0
        growth = [0] * (self.depth + 1)  # how much wider each hidden layer is than the one before
        for stages in self._lifetimes().values():
            growth[stages.start - 1] += 1
            growth[stages.stop - 1] -= 1
        widths = [width, *accumulate(growth[:-1]), width]
        return sum(map_size(inputs, outputs) for inputs, outputs in pairwise(widths))

    def maps(self, stream: Index, dtype: str) -> tuple[Affine[Array], ...]:
        if not self.writes:
            return ()
        maps = []
        previous = stream
        for layer in self._hidden_layers():
            maps.append(read_map(list(layer.values()), previous, dtype))
            previous = index_of(layer)
        return (*maps, write_map(self.writes, previous, stream, dtype))

    def _hidden_layers(self) -> list[dict[Signal, Linear]]:
        """For each hidden layer, the signals that it computes or relays, with their inputs."""
        layers: list[dict[Signal, Linear]] = [{} for _ in range(self.depth)]
        for signal, stages in self._lifetimes().items():
            for stage in stages:
                layers[stage - 1][signal] = self.units[signal] if stage == signal.stage else Linear.of(signal)
        return layers

    def _lifetimes(self) -> dict[Signal, range]:
        """The hidden layers that must hold each signal: from where it is made to just before its last reader.

        The writes to the stream count as readers after the last hidden layer. A unit with no reader is left out.
        """
        output_stage = self.depth + 1
        readers = defaultdict(list, {output_stage: list(self.writes.values())})
        for unit, value in self.units.items():
            readers[unit.stage].append(value)
        lifetimes = {}  # stages go up, so a later reader overwrites an earlier one
        for stage in range(2, output_stage + 1):  # the first hidden layer reads the stream itself
            for value in readers[stage]:
                for signal in value.weights:
                    lifetimes[signal] = range(max(1, signal.stage), stage)
        return lifetimes
