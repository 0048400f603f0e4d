"""Holds a task to what it says of itself. A value out of range would otherwise train a model on the wrong target."""

from collections.abc import Sequence
from functools import cached_property
from numbers import Real

import numpy as np

from abacist.errors import AbacistError, shorten
from abacist.tasks import Solution, Task
from abacist.training.data import splits
from abacist.words import Alphabet, Array

EXAMPLE_WORDS = 16


class CheckedTask:
    """Checks every batch that a task gives."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.shape = task.shape
        Alphabet(tuple(self.shape.symbols))  # refuses symbols that cannot be written

    @cached_property
    def example(self) -> Solution:
        """The solution of a few words, which shows what thoughts the task has. Every split must have words."""
        rng = np.random.default_rng(0)
        for split in splits.SPLITS:
            words = self.draw(rng, split, EXAMPLE_WORDS)
        return self._solve(words)

    def draw(self, rng: np.random.Generator, split: splits.Split, count: int) -> Array:
        return splits.draw(lambda size: self._sample(rng, size), split, count)

    def answers(self, words: Array) -> Array:
        answers = self.task.answers(words)
        _check("answers", answers, len(words), axes=1, limit=len(self.shape.results))
        return answers.astype(np.intp)

    def solve(self, words: Array) -> Solution:
        solution = self._solve(words)
        _check_same_size("states", solution.states, self.example.states)
        _check_same_size("tokens", solution.tokens, self.example.tokens)
        return solution

    def stated_chance(self, words: Array) -> float | None:
        stated = self.task.chance(words)
        if stated is None:
            return None
        if not (isinstance(stated, Real) and 0 <= float(stated) <= 1):
            raise AbacistError(f"task.name: its chance must be a number from 0 to 1, not {shorten(repr(stated))}.")
        return float(stated)

    def _sample(self, rng: np.random.Generator, count: int) -> Array:
        words = self.task.sample(rng, count)
        _check("words", words, count, axes=2, limit=len(self.shape.symbols))
        if words.shape[1] != self.shape.length:
            raise AbacistError(
                f"task.name: it samples words of length {words.shape[1]}, and its shape says {self.shape.length}."
            )
        return words

    def _solve(self, words: Array) -> Solution:
        solution = self.task.solve(words)
        _check("answers", solution.answers, len(words), axes=1, limit=len(self.shape.results))
        if solution.states is not None:
            _check("states", solution.states, len(words), axes=3, limit=self.shape.state_values)
        if solution.tokens is not None:
            _check("tokens", solution.tokens, len(words), axes=2, limit=self.shape.token_values)
        return solution


def _check(name: str, array: object, words: int, axes: int, limit: int) -> None:
    rule = (
        f"task.name: its {name} must be a {axes}-dimensional integer array with a row for each word, "
        f"and entries from 0 to {limit - 1}"
    )
    if not (isinstance(array, np.ndarray) and array.dtype.kind in "biu" and array.ndim == axes):
        raise AbacistError(f"{rule}.")
    if len(array) != words or not array.size:
        raise AbacistError(f"{rule}. For {words:,} words it has the shape {array.shape}.")
    for extreme in (array.min(), array.max()):
        if not 0 <= int(extreme) < limit:
            raise AbacistError(f"{rule}. One entry is {extreme}.")


def _check_same_size(name: str, thoughts: Array | None, example: Array | None) -> None:
    if _size_for_one_word(thoughts) != _size_for_one_word(example):
        raise AbacistError(
            f"task.name: its {name} must have one size for all words, and they have both "
            f"{_size_for_one_word(example)} and {_size_for_one_word(thoughts)}."
        )


def _size_for_one_word(thoughts: Array | None) -> Sequence[int] | None:
    return None if thoughts is None else thoughts.shape[1:]
