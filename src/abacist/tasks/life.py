"""Conway's Game of Life: how many cells are alive after some steps?"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from abacist.tasks.file_formats import LifePatterns
from abacist.tasks.task import Shape, Solution, Task, require
from abacist.words import Array

SHOWN_BOARDS = 3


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
        boards = np.stack(list(self._evolve(words)))  # (steps, cells, words)
        populations = boards.sum(axis=1, dtype=np.int64).T
        return Solution(answers=populations[:, -1], states=boards.transpose(2, 0, 1), tokens=populations)

    def answers(self, words: Array) -> Array:
        (last_board,) = deque(self._evolve(words), maxlen=1)
        populations: Array = last_board.sum(axis=0, dtype=np.int64)
        return populations

    def question(self, symbols: Sequence[str]) -> str:
        rows = (" ".join(symbols[start : start + self.size]) for start in range(0, len(symbols), self.size))
        edge = "Cells outside it are dead" if self.edge == "dead" else "Its edges wrap around"
        return (
            f"Here is a {self.size} by {self.size} board of Conway's Game of Life, where 1 is alive. {edge}.\n"
            + "".join(f"Row: {row}\n" for row in rows)
            + f"How many cells are alive after {self.steps} steps?\n"
        )

    def findings(self, words: Array, attempt: Callable[[Array], Solution]) -> dict[str, object]:
        """The boards that the model writes down, for the first test boards that are alive at the end."""
        dies_out = self.answers(words) == 0
        shown = words[np.argsort(dies_out, kind="stable")[:SHOWN_BOARDS]]
        truth = self.solve(shown)
        guess = attempt(shown)
        assert truth.states is not None
        assert guess.states is not None
        boards = [
            {
                "start": _as_digits(shown[index, None]),
                "true": _as_digits(truth.states[index]),
                "predicted": _as_digits(guess.states[index]),
                "true_answer": int(truth.answers[index]),
                "answer": int(guess.answers[index]),
            }
            for index in range(len(shown))
        ]
        return {"boards": boards}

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


def _as_digits(boards: Array) -> list[str]:
    return ["".join(map(str, cells)) for cells in boards.tolist()]
