"""How words of one length become a prompt, and tokens an answer. It is data, and is saved with the model."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Literal, TypeVar

import numpy as np

from abacist.errors import AbacistError
from abacist.model.forward import Reader
from abacist.words import Array

T = TypeVar("T")
V = TypeVar("V")


@dataclass(frozen=True)
class Layout:
    symbols: list[str]
    prompt: list[int | list[int]]
    """For each position, a fixed token, or the token for each value of the word's next symbol."""
    results: list[bool] | list[int]
    answers: list[list[int]]
    """The tokens that spell each result. All have one length."""
    board: int | None = None
    """The side of the Life board that a word stands for, if it stands for one."""
    names: list[str] | None = None
    """What to call each token that is written as a thought, or each number of a latent thought."""
    kind: Literal["solver"] = "solver"

    def __post_init__(self) -> None:
        choices = {len(entry) for entry in self.prompt if isinstance(entry, list)}
        if choices != {len(self.symbols)} or not self.symbols:
            raise AbacistError("the prompt needs a token for each symbol at each of its places.")
        if len(self.answers) != len(self.results) or len(set(map(len, self.answers))) != 1 or not self.answers[0]:
            raise AbacistError("each result needs an answer, and all answers one length.")
        if self.board is not None and self.board**2 != self.length:
            raise AbacistError("the board must have a cell for each symbol.")

    @property
    def interface(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def places(self) -> Array:
        """The positions of the word's symbols in the prompt."""
        return np.flatnonzero([isinstance(entry, list) for entry in self.prompt])

    @property
    def length(self) -> int:
        return len(self.places)

    @cached_property
    def table(self) -> Array:
        """The token at each position, for each symbol."""
        return np.array([entry if isinstance(entry, list) else [entry] * len(self.symbols) for entry in self.prompt])

    @cached_property
    def spellings(self) -> Array:
        return np.array(self.answers)

    def choices(self, rows: Array) -> Array:
        """For rows of symbols counted from 0, the column of `table` at each position."""
        choices = np.zeros((len(rows), len(self.prompt)), np.intp)
        choices[:, self.places] = rows
        return choices

    def tokens(self, rows: Array) -> Array:
        tokens: Array = self.table[np.arange(len(self.prompt)), self.choices(rows)]
        return tokens

    def answer(self, reader: Reader[T, V], state: V) -> Array:
        """Each result's place in `results`: the most likely token in turn, among those that go on to spell one."""
        possible: Any = True
        for index, column in enumerate(self.spellings.T, 1):
            scores = reader.ops.rank(reader.ops.linear(reader.network.readout, state))[:, 0, column]
            if not np.isfinite(scores).all():
                raise AbacistError("the model overflows its floats on this input, so it has no answer.")
            best: Array = np.where(possible, scores, -np.inf).argmax(axis=1)
            if index < len(self.answers[0]):
                possible &= column == column[best, None]
                state = reader.read(column[best, None])
        return best
