"""XOR pointer chasing: follow several pairs of tables, and give the parity of the sum of the end points."""

from dataclasses import dataclass

import numpy as np

from abacist.tasks.task import Shape, Solution, Task, require, spread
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
    parallel: int | None = None
    """All instances, unless it is given."""

    def __post_init__(self) -> None:
        require("size", self.size, 2, 100_000)
        require("instances", self.instances, 1, 5_000_000 // self.size)
        require("rounds", self.rounds, 1, 1_000)
        require("parallel", 1 if self.parallel is None else self.parallel, 1, self.instances)

    @property
    def shape(self) -> Shape:
        symbols = [str(value + 1) for value in range(self.size)]
        return Shape(symbols, 2 * self.instances * self.size, state_values=self.size, token_values=2 * self.size)

    def answers(self, words: Array) -> Array:
        odd: Array = (self._chase(words)[..., -1] + 1).sum(axis=1) % 2
        return odd

    def solve(self, words: Array) -> Solution:
        pointers = self._chase(words)
        count, hops, width = len(words), 2 * self.rounds, self.parallel or self.instances
        gained = np.zeros_like(pointers)
        gained[..., -1] = pointers[..., -1] + 1
        parity = gained.reshape(count, -1).cumsum(axis=1) % 2  # after each hop of one chase after another
        batches = np.pad(pointers, ((0, 0), (0, -self.instances % width), (0, 0))).reshape(count, -1, width, hops)
        states = batches.transpose(0, 1, 3, 2).reshape(count, -1, width)
        if width < self.instances:
            earlier = np.repeat(parity[:, :: width * hops], hops, axis=1)
            states = np.concatenate((states, earlier[..., None]), axis=2)
        tokens = (2 * pointers.reshape(count, -1) + parity)[:, spread(self.instances * hops, states.shape[1])]
        return Solution(parity[:, -1], states, tokens)

    def _chase(self, words: Array) -> Array:
        """The pointers after each hop, from 0, of shape (words, instances, hops)."""
        tables = words.reshape(len(words), 2, self.instances, self.size)
        trail = [np.zeros((len(words), self.instances, 1), np.int64)]
        for hop in range(2 * self.rounds):
            trail.append(np.take_along_axis(tables[:, hop % 2], trail[-1], axis=2))
        return np.concatenate(trail, axis=2)[..., 1:]
