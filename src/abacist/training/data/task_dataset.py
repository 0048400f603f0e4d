"""Batches for a task on words of one length: a prompt, perhaps the teacher's thoughts, and an answer."""

from dataclasses import replace
from functools import cache

import numpy as np

from abacist.errors import AbacistError
from abacist.tasks import Solution, Task
from abacist.training import chance
from abacist.training.config import Config, ThinkingSettings
from abacist.training.data import splits
from abacist.training.data.batch import Batch, HeldOut
from abacist.training.data.checked_task import CheckedTask
from abacist.training.data.prompts import vocabulary
from abacist.words import Array

MAX_POSITIONS = 100_000
BASELINE_WORDS = 4_000
BASELINE_SYMBOLS = 4_000_000
"""The trivial predictors are fitted on this many training words, or on fewer if they are long."""


class TaskDataset:
    def __init__(self, config: Config, task: Task) -> None:
        if task.shape.length > MAX_POSITIONS:
            raise AbacistError(f"the task's words are longer than {MAX_POSITIONS:,} symbols, which is the limit.")
        self.config = config
        self.task = CheckedTask(task)
        self.steps = thought_count(config.thinking, self.task.example)
        thought_tokens = task.shape.token_values if config.thinking.mode == "token" else 0
        self.vocabulary = vocabulary(task, config.prompt, thought_tokens)
        self.codec = self.vocabulary.codec
        self._cached_held_out = cache(self._held_out)

    def words(self, split: splits.Split, count: int | None = None) -> Array:
        """Words of a split, as rows of symbols counted from 0. They are the same at each call."""
        return self.task.draw(splits.fixed_rng(split), split, count or self.config.test.words)

    def training(self, rng: np.random.Generator, step: int) -> Batch[Array]:
        settings = self.config.train
        words = self.task.draw(rng, "train", settings.batch * settings.oversample)
        if settings.oversample > 1:  # keep words in inverse proportion to how common their answer is
            answers = self.task.answers(words)
            waiting_times = rng.exponential(np.bincount(answers)[answers])
            words = words[np.argsort(waiting_times)[: settings.batch]]
        batch = self.batch(words)
        if batch.thoughts is not None and self.config.thinking.mode == "latent":
            return replace(batch, noise=self._noise(rng, batch.thoughts))
        return batch

    def held_out(self, split: splits.Split) -> HeldOut:
        return self._cached_held_out(split)

    def batch(self, words: Array) -> Batch[Array]:
        thinking = self.config.thinking
        solution = self.task.solve(words) if thinking.is_taught else Solution(self.task.answers(words))
        thoughts = solution.states
        if thinking.mode == "token" and solution.tokens is not None:
            thoughts = solution.tokens.astype(np.intp) + self.vocabulary.first_thought
        spelt = self.codec.spellings.take(solution.answers, axis=0)
        return Batch(
            tokens=self.codec.tokens(words),
            lengths=np.full(len(words), len(self.codec.prompt)),
            thought_counts=np.full(len(words), self.steps),
            targets=spelt,
            mask=np.ones(spelt.shape, bool),
            thoughts=None if thoughts is None else thoughts.astype(np.int64, copy=False),
        )

    def _noise(self, rng: np.random.Generator, states: Array) -> Array:
        """Thoughts span -1 to 1, so the paper's noise and its clamp at 0.5 are both doubled."""
        thinking = self.config.thinking
        words, steps, slots = states.shape
        deviations = 2 * np.array([thinking.noise] * (steps - 1) + [thinking.last_noise], np.float32)
        noise = rng.standard_normal((words, steps, slots * self.task.shape.state_values), np.float32)
        clamped: Array = (noise * deviations[:, None]).clip(-1, 1)
        return clamped

    def _held_out(self, split: splits.Split) -> HeldOut:
        words = self.words(split)
        answers = self.task.answers(words)
        results = np.array(self.task.shape.results)
        return HeldOut(
            batch=lambda part: self.batch(words[part]),
            keys=splits.hashes(words),
            chance=self._chance(words, answers),
            members=results[answers] if results.dtype == bool else None,
        )

    def _chance(self, words: Array, answers: Array) -> float:
        stated = self.task.stated_chance(words)
        if stated is not None:
            return stated
        known = self.words("train", min(BASELINE_WORDS, BASELINE_SYMBOLS // words.shape[1]))
        return chance.of_answers(words, answers, known, self.task.answers(known))


def thought_count(thinking: ThinkingSettings, example: Solution) -> int:
    """`thinking.steps`, or else as many as the task's own solutions have."""
    if thinking.mode == "none":
        return 0
    own = example.tokens if thinking.mode == "token" else example.states
    if thinking.is_taught:
        if own is None:
            raise AbacistError(
                f"thinking.mode cannot be {thinking.mode}: the task gives no thoughts of that kind to teach."
            )
        if thinking.steps not in (None, own.shape[1]):
            raise AbacistError(f"thinking.steps cannot be {thinking.steps}: the task teaches {own.shape[1]} steps.")
    if thinking.steps is not None:
        return thinking.steps
    if own is None:
        own = example.tokens
    if own is None:
        raise AbacistError("thinking.steps needs a value, since the task has no thoughts of its own.")
    return int(own.shape[1])
