"""Parity: is the number of ones odd?"""

from dataclasses import dataclass, field

import numpy as np

from abacist.tasks.task import ONLY_FOR_THOUGHTS, Shape, Solution, Task, require, spread
from abacist.words import Array


@dataclass(frozen=True)
class Parity(Task):
    """A latent thought holds a parity for each of `groups` groups; bit j is in group j mod `groups`.

    A step takes in one more bit of each group, and the last steps fold the groups in pairs. Token thought has
    as many steps, each of which gives the parity of a longer prefix.
    """

    length: int = 32
    groups: int = field(default=8, metadata=ONLY_FOR_THOUGHTS)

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
        padded = np.pad(words, ((0, 0), (0, -self.length % self.groups)))
        rounds = padded.reshape(len(words), -1, self.groups)  # one bit of each group at a time
        stages = [np.bitwise_xor.accumulate(rounds, axis=1)]
        for _ in range((self.groups - 1).bit_length()):
            last = np.pad(stages[-1][:, -1:], ((0, 0), (0, 0), (0, self.groups)))  # zeros fill the slots that fall free
            stages.append(last[..., 0::2] ^ last[..., 1::2])
        states = np.concatenate(stages, axis=1)
        prefix_parities = np.bitwise_xor.accumulate(words, axis=1)
        tokens = prefix_parities[:, spread(self.length, states.shape[1])]
        return Solution(prefix_parities[:, -1], states, tokens)
