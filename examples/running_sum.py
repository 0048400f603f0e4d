"""A task of one's own: the sum of some digits, modulo 5."""

from dataclasses import dataclass

import numpy as np

from abacist import Shape, Solution, Task


@dataclass(frozen=True)
class RunningSum(Task):
    length: int = 6  # each field is a key, here task.length

    @property
    def shape(self) -> Shape:
        return Shape("01234", self.length, results=range(5), state_values=5, token_values=5)

    def solve(self, words: np.ndarray) -> Solution:
        sums = words.cumsum(axis=1) % 5  # words is (words, length), and holds places in "01234"
        return Solution(
            answers=sums[:, -1],
            states=sums[:, :, None],  # for latent thought: (words, steps, slots)
            tokens=sums,  # for token thought: (words, steps)
        )
