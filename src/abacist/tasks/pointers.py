"""XOR pointer chasing: follow several pairs of tables, and give the parity of the sum of the end points."""

from dataclasses import dataclass, field

import numpy as np

from abacist.tasks.task import ONLY_FOR_THOUGHTS, Shape, Solution, Task, require, spread
from abacist.words import Array


@dataclass(frozen=True)
class Pointers(Task):
    """A word lists Alice's tables, then Bob's. Each chase starts at 1 and goes through both, `rounds` times.

    A latent thought holds `parallel` pointers, each one hop further, and the parity of the chases before them.
    Token thought has as many steps, spread evenly over the hops of one chase after another; a token is one
    pointer and the parity so far.
    """

    instances: int = 4
    size: int = 4
    rounds: int = 2
    parallel: int | None = field(default=None, metadata=ONLY_FOR_THOUGHTS)
    """All instances, unless it is given."""

    def __post_init__(self) -> None:
        require("size", self.size, 2, 100_000)
        require("instances", self.instances, 1, 5_000_000 // self.size)
        require("rounds", self.rounds, 1, 1_000)
        if self.parallel is not None:
            require("parallel", self.parallel, 1, self.instances)

    @property
    def shape(self) -> Shape:
        symbols = [str(value + 1) for value in range(self.size)]
        return Shape(symbols, 2 * self.instances * self.size, state_values=self.size, token_values=2 * self.size)

    def answers(self, words: Array) -> Array:
        odd: Array = (self._chase(words)[..., -1] + 1).sum(axis=1) % 2
        return odd

    def solve(self, words: Array) -> Solution:
        pointers = self._chase(words)
        end_points = np.zeros_like(pointers)
        end_points[..., -1] = pointers[..., -1] + 1
        parities = end_points.reshape(len(words), -1).cumsum(axis=1) % 2  # after each hop of one chase after another
        states = self._latent_thoughts(pointers, parities)
        token_of_each_hop = 2 * pointers.reshape(len(words), -1) + parities
        tokens = token_of_each_hop[:, spread(parities.shape[1], states.shape[1])]
        return Solution(parities[:, -1], states, tokens)

    def _latent_thoughts(self, pointers: Array, parities: Array) -> Array:
        """The chases run in groups. Where there are several groups, one more slot carries the parity so far."""
        count, _, hops = pointers.shape
        width = self.parallel or self.instances
        padded = np.pad(pointers, ((0, 0), (0, -self.instances % width), (0, 0)))
        groups = padded.reshape(count, -1, width, hops)
        states = groups.transpose(0, 1, 3, 2).reshape(count, -1, width)
        if width == self.instances:
            return states
        before_each_group = np.repeat(parities[:, :: width * hops], hops, axis=1)
        return np.concatenate((states, before_each_group[..., None]), axis=2)

    def _chase(self, words: Array) -> Array:
        """The pointers after each hop, from 0, of shape (words, instances, hops)."""
        tables = words.reshape(len(words), 2, self.instances, self.size)
        trail = [np.zeros((len(words), self.instances, 1), np.int64)]
        for hop in range(2 * self.rounds):
            trail.append(np.take_along_axis(tables[:, hop % 2], trail[-1], axis=2))
        return np.concatenate(trail, axis=2)[..., 1:]
