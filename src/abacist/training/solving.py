"""The lesson for words of one length: read a prompt, think, and answer."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from abacist.errors import AbacistError
from abacist.model.forward import Reader
from abacist.model.model import Floating, Model
from abacist.model.network import Filler, Latent, Network, Thinking, Tokens
from abacist.model.thinking import absorb, express, read_and_think
from abacist.sources.models.solver import batch_slices
from abacist.tasks import Solution, Task
from abacist.training.config import Config
from abacist.training.data import splits
from abacist.training.data.prompts import vocabulary
from abacist.training.initial import Initialiser
from abacist.words import Alphabet, Array

if TYPE_CHECKING:
    from torch import Tensor

    from abacist.model.backends.pytorch import TorchBackend

MAX_POSITIONS = 100_000
EXAMPLES = 3


@dataclass(frozen=True, eq=False)
class Batch:
    prompts: Array
    answers: Array
    """(words, tokens)"""
    thoughts: Array | None
    """What the teacher would write: tokens, or one-hot vectors with -1 for 0."""
    noise: Array | None = None


class Solving:
    def __init__(self, config: Config, task: Task) -> None:
        self.config, self.task, self.thinking = config, task, config.thinking
        if config.model.init != "random" or config.model.bits or config.train.curriculum:
            raise AbacistError(
                "model.init, model.bits and train.curriculum are for languages, whose words vary in length."
            )
        if task.shape.length > MAX_POSITIONS:
            raise AbacistError(f"the task's words are longer than {MAX_POSITIONS:,} symbols, which is the limit.")
        self.example = _example(task)
        mode = self.thinking.mode
        self.taught = mode in ("token", "latent") and self.thinking.supervision == "teacher"
        self.steps = self._steps()
        self.vocabulary = vocabulary(task, config.prompt, task.shape.token_values * (mode == "token"))
        self.layout = self.vocabulary.layout

    def start(self, initialiser: Initialiser) -> Network[Array]:
        positions = len(self.layout.prompt) + self.steps + len(self.layout.answers[0]) - 1
        network = initialiser.network(self.vocabulary.size, self.vocabulary.outputs, positions, "learned")
        channel: Filler | Tokens | Latent[Array]
        match self.thinking.mode:
            case "none":
                return network
            case "latent":
                states = self.example.states
                size = self.config.model.width if states is None else states.shape[2] * self.task.shape.state_values
                channel = initialiser.latent(self.thinking, size, self.task.shape.state_values * self.taught)
            case mode:
                channel = Tokens() if mode == "token" else Filler(self.vocabulary.filler)
        return replace(network, thinking=Thinking(channel, self.steps, self.thinking.isolated))

    def model(self, network: Network[Array]) -> Model:
        shape, names = self.task.shape, None
        if self.thinking.mode == "token":
            spelt = range(self.vocabulary.first_thought * (self.config.prompt.style != "text"))
            names = (
                [*(f"answer {str(shape.results[i]).lower()}" for i in spelt), *map(str, range(shape.token_values))]
                if spelt
                else None
            )
        elif self.taught and self.example.states is not None:
            names = [
                f"slot {i} is {value}" for i, value in np.ndindex(self.example.states.shape[2], shape.state_values)
            ]
        return Model(network, Floating(), replace(self.layout, names=names))

    def words(self, split: splits.Split, rng: np.random.Generator | None = None, count: int | None = None) -> Array:
        generator = rng or splits.fixed_rng(split)
        return splits.draw(lambda n: self.task.sample(generator, n), split, count or self.config.test.words)

    def batch(self, rng: np.random.Generator, step: int) -> Batch:
        settings = self.config.train
        words = self.words("train", rng, settings.batch * settings.oversample)
        if settings.oversample > 1:  # keep words in inverse proportion to how common their answer is
            answers = self.task.answers(words).astype(np.intp)
            words = words[np.argsort(rng.exponential(np.bincount(answers)[answers]))[: settings.batch]]
        batch = self._label(words)
        if batch.thoughts is None or self.thinking.mode != "latent":
            return batch
        # Thoughts span -1 to 1, so the paper's noise and its clamp at 0.5 are both doubled.
        deviations = 2 * np.array([self.thinking.noise] * (self.steps - 1) + [self.thinking.last_noise], np.float32)
        noise = rng.standard_normal(batch.thoughts.shape, np.float32) * deviations[:, None]
        return replace(batch, noise=noise.clip(-1, 1))

    def loss(self, ops: TorchBackend, network: Network[Tensor], batch: Batch) -> Tensor:
        weight = self.config.train.answer_weight
        if self.thinking.supervision == "rollout":
            return weight * self._answer_loss(ops, *read_and_think(ops, network, batch.prompts), batch.answers)
        states = self.forced(ops, network, batch)
        loss = weight * ops.cross_entropy(ops.linear(network.readout, states[:, self.steps :]), batch.answers)
        if batch.thoughts is None:
            return loss
        return loss + self._thought_loss(ops, express(ops, network, states[:, : self.steps]), batch.thoughts)

    def forced(self, ops: TorchBackend, network: Network[Tensor], batch: Batch) -> Tensor:
        """One parallel pass on the teacher's thoughts and answer. Gives the states from the end of the prompt on."""
        (words, length), channel = batch.prompts.shape, network.thinking and network.thinking.channel
        inputs = [ops.embed(network.embedding, batch.prompts)]
        if isinstance(channel, Filler):
            inputs.append(ops.embed(network.embedding, np.full((words, self.steps), channel.token)))
        elif batch.thoughts is not None and isinstance(channel, Latent):
            inputs.append(
                absorb(ops, channel, ops.tensor(batch.thoughts + (0 if batch.noise is None else batch.noise)))
            )
        elif batch.thoughts is not None:
            inputs.append(ops.embed(network.embedding, batch.thoughts))
        if batch.answers.shape[1] > 1:
            inputs.append(ops.embed(network.embedding, batch.answers[:, :-1]))
        ops.isolated = range(length, length + self.steps) if self.thinking.isolated and self.steps else range(0)
        states = Reader(ops, network).feed(ops.join(inputs), skip=length - 1)
        ops.isolated = range(0)
        return states

    def score(self, ops: TorchBackend, model: Model, split: splits.Split) -> dict[str, float]:
        network, words, totals = ops.network(model.network), self.words(split), Counter[str]()
        truth = self.task.answers(words)
        for part in batch_slices(model, self.layout, len(words)):
            batch, written = self._label(words[part]), list[Any]()
            reader, state = read_and_think(ops, network, batch.prompts, written.append)
            means: dict[str, Any] = {"loss": self._answer_loss(ops, reader.branch(), state, batch.answers)}
            totals["accuracy"] += int((self.layout.answer(reader, state) == truth[part]).sum())
            if batch.thoughts is not None:
                thoughts = ops.join(written)
                means["thought_loss"] = self._thought_loss(ops, thoughts, batch.thoughts)
                wanted = self._decode(batch.thoughts) if self.thinking.mode == "latent" else batch.thoughts[..., None]
                totals["thought_accuracy"] += int((self._decode(ops.numbers(thoughts)) == wanted).all((1, 2)).sum())
            totals.update({key: float(mean) * len(batch.prompts) for key, mean in means.items()})
        return {key: total / len(words) for key, total in {**totals, "chance": int(np.bincount(truth).max())}.items()}

    def findings(self, ops: TorchBackend, model: Model) -> tuple[dict[str, float], dict[str, Any]]:
        """The boards that the model imagines, on the first test boards that are alive at the end."""
        if not (self.layout.file_format and self.taught and self.thinking.mode == "latent"):
            return {}, {}
        words, written = self.words("test", count=64), list[Any]()
        words = words[np.argsort(self.task.answers(words) == 0, kind="stable")[:EXAMPLES]]
        answers = self.layout.answer(
            *read_and_think(ops, ops.network(model.network), self.layout.tokens(words), written.append)
        )
        solution: Any = self.task.solve(words)
        parts = words[:, None], solution.states, self._decode(ops.numbers(ops.join(written)))
        starts, truths, guesses = ([["".join(map(str, row)) for row in rows] for rows in p.tolist()] for p in parts)
        boards = zip(starts, truths, guesses, solution.answers.tolist(), answers.tolist(), strict=True)
        keys = "start", "true", "predicted", "true_answer", "answer"
        return {}, {"boards": [dict(zip(keys, board, strict=True)) for board in boards]}

    def _label(self, words: Array) -> Batch:
        solution = self.task.solve(words) if self.taught else Solution(self.task.answers(words))
        thoughts: Array | None = None
        if self.thinking.mode == "token" and solution.tokens is not None:
            thoughts = solution.tokens.astype(np.intp) + self.vocabulary.first_thought
        elif solution.states is not None:
            codes = 2 * np.eye(self.task.shape.state_values, dtype=np.float32) - 1
            thoughts = codes.take(solution.states, axis=0).reshape(len(words), self.steps, -1)
        return Batch(self.layout.tokens(words), self.layout.spellings.take(solution.answers, axis=0), thoughts)

    def _decode(self, thoughts: Array) -> Array:
        values = self.task.shape.state_values if self.thinking.mode == "latent" else thoughts.shape[2]
        slots: Array = thoughts.reshape(*thoughts.shape[:2], -1, values).argmax(axis=3)
        return slots

    def _thought_loss(self, ops: TorchBackend, written: Tensor, wanted: Array) -> Tensor:
        latent = self.thinking.mode == "latent"
        return (ops.squared_error(written, wanted) / 4 if latent else ops.cross_entropy(written, wanted)) / self.steps

    def _answer_loss(self, ops: TorchBackend, reader: Reader[Tensor, Tensor], state: Tensor, answers: Array) -> Tensor:
        states = ops.join([state, reader.read(answers[:, :-1])]) if answers.shape[1] > 1 else state
        return ops.cross_entropy(ops.linear(reader.network.readout, states), answers)

    def _steps(self) -> int:
        mode, asked, example = self.thinking.mode, self.thinking.steps, self.example
        if mode == "none":
            return 0
        targets = example.tokens if mode == "token" or (example.states is None and not self.taught) else example.states
        if targets is None and self.taught:
            raise AbacistError(f"thinking.mode cannot be {mode}: the task gives no thoughts of that kind to teach.")
        if targets is None and asked is None:
            raise AbacistError("thinking.steps needs a value, since the task has no thoughts of its own.")
        if targets is not None and self.taught and asked not in (None, targets.shape[1]):
            raise AbacistError(f"thinking.steps cannot be {asked}: the task teaches {targets.shape[1]} steps.")
        return asked or int(np.shape(targets)[1])  # type: ignore[arg-type]


@lru_cache(maxsize=64)
def _example(task: Task) -> Solution:
    """The solution of a few words, checked against what the task says of itself."""
    shape, rng = task.shape, np.random.default_rng(0)
    Alphabet(tuple(shape.symbols))
    for split in splits.SPLITS:
        words = splits.draw(lambda count: task.sample(rng, count), split, 16)
    solution = task.solve(words)
    parts = {
        "words": (words, 2, len(shape.symbols)),
        "answers": (solution.answers, 1, len(shape.results)),
        "states": (solution.states, 3, shape.state_values),
        "tokens": (solution.tokens, 2, shape.token_values),
    }
    for name, (array, axes, limit) in parts.items():
        if array is None:
            continue
        fits = isinstance(array, np.ndarray) and array.dtype.kind in "biu" and array.ndim == axes and len(array) == 16
        if not (fits and array.size and 0 <= array.min() <= array.max() < limit):
            raise AbacistError(
                f"task.name: its {name} must be a {axes}-dimensional integer array with a row for each word, "
                f"and entries from 0 to {limit - 1}."
            )
    if words.shape[1] != shape.length:
        raise AbacistError(
            f"task.name: it samples words of length {words.shape[1]}, and its shape says {shape.length}."
        )
    return solution
