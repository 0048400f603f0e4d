"""Conway's Game of Life: how many cells are alive after some steps?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from abacist.tasks.file_formats import LifePatterns
from abacist.tasks.task import Shape, Solution, Task, require
from abacist.words import Array


@dataclass(frozen=True)
class Life(Task):
    """A word is the board, row by row. A latent thought is the next board, and a token thought its population."""

    size: int = 6
    steps: int = 10
    density: float = 0.5
    edge: Literal["dead", "torus"] = "dead"

    def __post_init__(self) -> None:
        require("size", self.size, 1, 1_000)
        require("steps", self.steps, 1, 10_000)
        require("density", self.density, 0, 1)

    @property
    def shape(self) -> Shape:
        cells = self.size**2
        return Shape("01", cells, range(cells + 1), token_values=cells + 1)

    @property
    def file_format(self) -> LifePatterns:
        return LifePatterns(self.size, self.edge)

    def sample(self, rng: "np.random.Generator", count: int) -> Array:
        alive: Array = rng.random((count, self.size**2), np.float32) < self.density
        return alive.view(np.uint8)

    def solve(self, words: Array) -> Solution:
        boards = np.stack(list(self._evolve(words)))
        counts = boards.sum(axis=1, dtype=np.int64).T
        return Solution(counts[:, -1], boards.transpose(2, 0, 1), counts)

    def answers(self, words: Array) -> Array:
        for board in self._evolve(words):  # noqa: B007
            pass
        counts: Array = board.sum(axis=0, dtype=np.int64)
        return counts

    def question(self, symbols: Sequence[str]) -> str:
        rows = (" ".join(symbols[start : start + self.size]) for start in range(0, len(symbols), self.size))
        edge = "Cells outside it are dead" if self.edge == "dead" else "Its edges wrap around"
        return (
            f"Here is a {self.size} by {self.size} board of Conway's Game of Life, where 1 is alive. {edge}.\n"
            + "".join(f"Row: {row}\n" for row in rows)
            + f"How many cells are alive after {self.steps} steps?\n"
        )

    def _evolve(self, words: Array) -> Iterator[Array]:
        """Each later board, of shape (cells, words): with words last, small boards still give long inner loops."""
        board = np.ascontiguousarray(words.T, np.uint8).reshape(self.size, self.size, -1)
        framed = np.zeros((self.size + 2, self.size + 2, len(words)), np.uint8)
        for _ in range(self.steps):
            framed[1:-1, 1:-1] = board
            if self.edge == "torus":
                framed[[0, -1]] = framed[[-2, 1]]
                framed[:, [0, -1]] = framed[:, [-2, 1]]
            columns = framed[:-2] + framed[1:-1] + framed[2:]
            neighbours = columns[:, :-2] + columns[:, 1:-1] + columns[:, 2:] - board
            board = ((neighbours | board) == 3).view(np.uint8)  # three neighbours, or two and alive
            yield board.reshape(self.size**2, -1)
