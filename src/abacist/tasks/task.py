"""What a problem must say of itself to be run, verified and learnt."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from abacist.errors import AbacistError
from abacist.tasks.file_formats import FileFormat
from abacist.words import Array

ONLY_FOR_THOUGHTS = {"only_for_thoughts": True}
"""The metadata of a task's field that shapes its thoughts, and has no effect on its words and answers."""


@dataclass(frozen=True, eq=False)
class Solution:
    """The answers to a batch of words, and the thoughts that lead to them. All entries count from 0.

    Args:
        answers: The place of each word's answer in the task's `results`.
        states: The targets of latent thought, if the task teaches any.
        tokens: The targets of token thought, if the task teaches any.

    >>> import numpy as np
    >>> sums = np.array([[1, 1, 0], [0, 1, 0]]).cumsum(axis=1) % 2
    >>> abacist.Solution(answers=sums[:, -1], tokens=sums).answers.tolist()
    [0, 1]
    """

    answers: Array
    """(words,): places in the task's `results`."""
    states: Array | None = None
    """(words, steps, slots), each below `state_values`: the targets of latent thought."""
    tokens: Array | None = None
    """(words, steps), each below `token_values`: the targets of token thought."""


@dataclass(frozen=True)
class Shape:
    """The sizes of a task's words, answers and thoughts.

    Args:
        symbols: The alphabet.
        length: The number of symbols in every word.
        results: The possible answers.
        state_values: How many values each slot of a latent thought can take.
        token_values: How many different token thoughts there are.

    >>> abacist.Shape("01", 8).results
    (False, True)
    """

    symbols: Sequence[str]
    length: int
    results: Sequence[bool] | Sequence[int] = (False, True)
    state_values: int = 2
    token_values: int = 2


class Task(ABC):
    """A problem on words of one length. Subclass this as a frozen dataclass, whose fields are the `task.*` keys.

    A batch of words is an integer array of shape (words, length), whose entries are places in `symbols`.

    >>> from dataclasses import dataclass
    >>> @dataclass(frozen=True)
    ... class AnyOne(abacist.Task):
    ...     length: int = 4
    ...     @property
    ...     def shape(self):
    ...         return abacist.Shape("01", self.length)
    ...     def solve(self, words):
    ...         return abacist.Solution(words.max(axis=1))
    >>> abacist.load(AnyOne()).results(["0000", "0100"]).tolist()
    [False, True]
    """

    @property
    @abstractmethod
    def shape(self) -> Shape:
        """The alphabet, the length of a word, and the possible answers."""

    @abstractmethod
    def solve(self, words: Array) -> Solution:
        """The answers to a batch of words, with any thoughts that the task teaches."""

    @property
    def file_format(self) -> FileFormat | None:
        """A format of its own for the files that hold its words, if it has one."""
        return None

    def answers(self, words: Array) -> Array:
        """The answers to a batch of words. Override this if they are much cheaper without their thoughts."""
        return self.solve(words).answers

    def sample(self, rng: np.random.Generator, count: int) -> Array:
        """`count` words drawn with `rng`. By default they are uniform."""
        return rng.integers(len(self.shape.symbols), size=(count, self.shape.length))

    def question(self, symbols: Sequence[str]) -> str:
        """The prompt for the word with these symbols as text, for a tokenizer."""
        return f"Input: {' '.join(symbols)}\n"

    def chance(self, words: Array) -> float | None:
        """The accuracy of the best trivial guess on a batch of test words. With None, training estimates it."""
        return None


@runtime_checkable
class ShowsThoughts(Protocol):
    """A task that has its own way to show the latent thoughts of a model that was taught its states."""

    def findings(self, words: Array, attempt: Callable[[Array], Solution]) -> dict[str, object]:
        """Entries for result.json. `words` are test words, and `attempt` gives the model's solution of any words."""


def require(name: str, value: float, low: float, high: float) -> None:
    """Refuse a field of a task that is out of its range."""
    if not low <= value <= high:
        raise AbacistError(f"{name} must be between {low:,} and {high:,}, not {value}.")


def spread(work: int, steps: int) -> Array:
    """The last piece of work that each step does, when the steps share it evenly."""
    return (np.arange(1, steps + 1) * work - 1) // steps
