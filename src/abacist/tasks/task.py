"""What a problem must say of itself to be run, verified and learnt."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from abacist.errors import AbacistError
from abacist.tasks.file_formats import FileFormat
from abacist.words import Array


@dataclass(frozen=True, eq=False)
class Solution:
    """The answers to a batch of words, and the thoughts that lead to them. All entries count from 0."""

    answers: Array
    """(words,): places in the task's `results`."""
    states: Array | None = None
    """(words, steps, slots), each below `state_values`: the targets of latent thought."""
    tokens: Array | None = None
    """(words, steps), each below `token_values`: the targets of token thought."""


@dataclass(frozen=True)
class Shape:
    symbols: Sequence[str]
    length: int
    results: Sequence[bool] | Sequence[int] = (False, True)
    state_values: int = 2
    token_values: int = 2


class Task(ABC):
    """Subclass this as a frozen dataclass. Its fields are the `task.*` keys of a config.

    A batch of words is an integer array of shape (words, length), whose entries are places in `symbols`.
    """

    @property
    @abstractmethod
    def shape(self) -> Shape: ...

    @abstractmethod
    def solve(self, words: Array) -> Solution: ...

    @property
    def file_format(self) -> FileFormat | None:
        """A format of its own for the files that hold its words, if it has one."""
        return None

    def answers(self, words: Array) -> Array:
        """Override this if answers alone are much cheaper than their thoughts."""
        return self.solve(words).answers

    def sample(self, rng: np.random.Generator, count: int) -> Array:
        return rng.integers(len(self.shape.symbols), size=(count, self.shape.length))

    def question(self, symbols: Sequence[str]) -> str:
        """The prompt as text, for a tokenizer."""
        return f"Input: {' '.join(symbols)}\n"


def require(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise AbacistError(f"{name} must be between {low:,} and {high:,}, not {value}.")


def spread(work: int, steps: int) -> Array:
    """The last piece of work that each step does, when the steps share it evenly."""
    return (np.arange(1, steps + 1) * work - 1) // steps
