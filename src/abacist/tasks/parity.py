"""Parity: is the number of ones odd?"""

from dataclasses import dataclass

import numpy as np

from abacist.tasks.task import Shape, Solution, Task, require, spread
from abacist.words import Array


@dataclass(frozen=True)
class Parity(Task):
    """A latent thought holds a parity for each of `groups` groups; bit j is in group j mod `groups`.

    A step takes in one more bit of each group, and the last steps fold the groups in pairs. Token thought has
    as many steps, each of which gives the parity of a longer prefix.
    """

    length: int = 32
    groups: int = 8

    def __post_init__(self) -> None:
        require("length", self.length, 1, 10_000_000)
        require("groups", self.groups, 1, 4_096)

    @property
    def shape(self) -> Shape:
        return Shape("01", self.length)

    def answers(self, words: Array) -> Array:
        odd: Array = np.bitwise_xor.reduce(words, axis=1)
        return odd

    def solve(self, words: Array) -> Solution:
        blocks = np.pad(words, ((0, 0), (0, -self.length % self.groups))).reshape(len(words), -1, self.groups)
        states = [np.bitwise_xor.accumulate(blocks, axis=1)]
        for _ in range((self.groups - 1).bit_length()):
            doubled = np.pad(states[-1][:, -1:], ((0, 0), (0, 0), (0, self.groups)))
            states.append(doubled[..., 0::2] ^ doubled[..., 1::2])
        stacked = np.concatenate(states, axis=1)
        running = np.bitwise_xor.accumulate(words, axis=1)
        return Solution(running[:, -1], stacked, running[:, spread(self.length, stacked.shape[1])])
