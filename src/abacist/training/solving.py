"""The objective for a task on words of one length: read a prompt, think, and answer."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from abacist.errors import AbacistError
from abacist.model.channel import channel_width
from abacist.model.forward import Reader
from abacist.model.model import Floating, Model
from abacist.model.network import Filler, Latent, Network, Thinking, Tokens
from abacist.model.thinking import absorb, express, read_and_think, think
from abacist.results import show
from abacist.sources.models.solver import batch_slices
from abacist.tasks import Solution, Task
from abacist.tasks.task import ShowsThoughts
from abacist.training.config import Config
from abacist.training.data.batch import Batch, embed
from abacist.training.data.splits import Split
from abacist.training.data.task_dataset import TaskDataset
from abacist.training.initial import Initialiser
from abacist.training.metrics import Findings, Scores
from abacist.words import Array

if TYPE_CHECKING:
    from collections.abc import Callable

    from torch import Tensor

    from abacist.model.backends.pytorch import TorchBackend

WORDS_TO_SHOW = 64
"""How many test words a task can choose from, when it shows a model's thoughts."""


@dataclass(frozen=True, eq=False)
class _Marks:
    """How a model that runs freely does on one batch. The last two need a teacher's thoughts."""

    right: Array
    loss: float
    thought_accuracy: float | None = None
    thought_loss: float | None = None


class Solving:
    def __init__(self, config: Config, task: Task) -> None:
        _refuse_impossible(config)
        self.config = config
        self.thinking = config.thinking
        self.task = task
        self.shape = task.shape
        self.data = TaskDataset(config, task)
        self.codec = self.data.codec

    def start(self, initialiser: Initialiser) -> Network[Array]:
        vocabulary = self.data.vocabulary
        positions = len(self.codec.prompt) + self.data.steps + len(self.codec.answers[0]) - 1
        network = initialiser.network(vocabulary.size, vocabulary.outputs, positions, default_encoding="learned")
        channel: Filler | Tokens | Latent[Array]
        match self.thinking.mode:
            case "none":
                return network
            case "filler":
                channel = Filler(vocabulary.filler)
            case "token":
                channel = Tokens()
            case "latent":
                slot_values = self.shape.state_values if self.thinking.is_taught else None
                channel = initialiser.latent(self.thinking, self._thought_size(), slot_values)
        return replace(network, thinking=Thinking(channel, self.data.steps, self.thinking.isolated))

    def loss(self, ops: TorchBackend, network: Network[Tensor], batch: Batch[Tensor]) -> Tensor:
        from abacist.training import losses  # it loads torch

        weight = self.config.train.answer_weight
        if self.thinking.supervision == "rollout":
            reader, state = _run_freely(ops, network, batch)
            return weight * _answer_loss(ops, reader, state, batch)
        steps = self.data.steps
        states = self.teacher_forced(ops, network, batch, self._thought_inputs(ops, network, batch))
        logits = ops.linear(network.readout, states[:, steps:])
        loss = weight * losses.cross_entropy(logits, batch.targets, batch.mask)
        if batch.thoughts is None:
            return loss
        return loss + self._thought_loss(ops, express(ops, network, states[:, :steps]), batch)

    def teacher_forced(
        self, ops: TorchBackend, network: Network[Tensor], batch: Batch[Tensor], thoughts: Tensor | None
    ) -> Tensor:
        """One parallel pass on the prompt, the inputs that stand for `thoughts`, and the right answer.

        Gives the states from the end of the prompt on.
        """
        prompt_length = batch.tokens.shape[1]
        inputs = [embed(network.embedding, batch.tokens)]
        if thoughts is not None:
            inputs.append(thoughts)
        if batch.targets.shape[1] > 1:
            inputs.append(embed(network.embedding, batch.targets[:, :-1]))
        if self.thinking.isolated:
            ops.isolated = range(prompt_length, prompt_length + self.data.steps)
        states = Reader(ops, network).feed(ops.join(inputs), skip=prompt_length - 1)
        ops.isolated = range(0)
        return states

    def model(self, network: Network[Array]) -> Model:
        return Model(network, Floating(), replace(self.codec, names=self._thought_names()))

    def score(self, ops: TorchBackend, model: Model, split: Split) -> Scores:
        held_out = self.data.held_out(split)
        network = ops.network(model.network)
        parts = batch_slices(model, self.codec, len(held_out))
        marks = [self._mark(ops, network, held_out.batch(part)) for part in parts]

        def mean(figures: list[float | None]) -> float:
            return float(np.average(np.array(figures, float), weights=[len(mark.right) for mark in marks]))

        right = np.concatenate([mark.right for mark in marks])
        scores = Scores.of(right, held_out, mean([mark.loss for mark in marks]))
        if not self.thinking.is_taught:
            return scores
        return replace(
            scores,
            thought_accuracy=mean([mark.thought_accuracy for mark in marks]),
            thought_loss=mean([mark.thought_loss for mark in marks]),
        )

    def findings(self, ops: TorchBackend, model: Model) -> Findings:
        """The true width of a latent channel, and whatever the task shows of the thoughts that it taught."""
        channel = model.network.thinking.channel if model.network.thinking else None
        if not isinstance(channel, Latent):
            return Findings()
        metrics = {"channel_width": channel_width(channel, model.width)}
        if not (self.thinking.is_taught and isinstance(self.task, ShowsThoughts)):
            return Findings(metrics)

        def attempt(words: Array) -> Solution:
            written: list[Tensor] = []
            prompts = self.codec.tokens(words)
            reader, state = read_and_think(ops, ops.network(model.network), prompts, written.append)
            return Solution(self.codec.answer(reader, state), self._decode(ops.numbers(ops.join(written))))

        return Findings(metrics, self.task.findings(self.data.words("test", WORDS_TO_SHOW), attempt))

    def _thought_size(self) -> int:
        """How many numbers mlp1 writes. A taught thought is the task's states, with each slot one-hot."""
        states = self.data.task.example.states
        own = self.config.model.width if states is None else states.shape[2] * self.shape.state_values
        if self.thinking.is_taught:
            return int(own)
        # Nothing else fixes the size, so it must leave room for all that the layers after it can pass.
        asked = min(self.thinking.bottleneck_width(self.config.model), self.thinking.mlp2)
        return int(max(own, asked))

    def _thought_names(self) -> list[str] | None:
        """What a trace calls each token that can be written, or each number of a taught latent thought."""
        if self.thinking.mode == "token" and self.config.prompt.style != "text":
            answers = [f"answer {show(result)}" for result in self.shape.results]
            return answers + [str(value) for value in range(self.shape.token_values)]
        states = self.data.task.example.states
        if self.thinking.mode == "latent" and self.thinking.is_taught and states is not None:
            return [f"slot {slot} is {value}" for slot, value in np.ndindex(states.shape[2], self.shape.state_values)]
        return None

    def _thought_inputs(self, ops: TorchBackend, network: Network[Tensor], batch: Batch[Tensor]) -> Tensor | None:
        """What the model reads at the positions of its thoughts, under teacher forcing."""
        if network.thinking is None:
            return None
        channel = network.thinking.channel
        if isinstance(channel, Filler):
            return embed(network.embedding, batch.tokens.new_full((len(batch.tokens), self.data.steps), channel.token))
        assert batch.thoughts is not None
        if isinstance(channel, Tokens):
            return embed(network.embedding, batch.thoughts)
        vectors = self._encode(batch.thoughts)
        return absorb(ops, channel, vectors if batch.noise is None else vectors + batch.noise)

    def _thought_loss(self, ops: TorchBackend, written: Tensor, batch: Batch[Tensor]) -> Tensor:
        """The mean over steps. Latent thoughts span -1 to 1, so their squared error is four times the paper's."""
        from abacist.training import losses

        assert batch.thoughts is not None
        if self.thinking.mode == "latent":
            for_each_word = losses.squared_error(written, self._encode(batch.thoughts)) / 4
        else:
            for_each_word = losses.cross_entropy(written, batch.thoughts)
        return for_each_word / batch.thought_counts.float().mean()

    def _mark(self, ops: TorchBackend, network: Network[Tensor], batch: Batch[Array]) -> _Marks:
        on_device = batch.on(ops)
        written: list[Tensor] = []
        reader, state = _run_freely(ops, network, on_device, written.append)
        is_one_token = batch.targets.shape[1] == 1  # then the loss reads nothing more, and needs no branch
        loss = float(_answer_loss(ops, reader if is_one_token else reader.branch(), state, on_device))
        said = self.codec.spellings[self.codec.answer(reader, state)]
        right = ((said == batch.targets) | ~batch.mask).all(axis=1)
        if batch.thoughts is None:
            return _Marks(right, loss)
        thoughts = ops.join(written)
        matches = self._decode(ops.numbers(thoughts)) == batch.thoughts
        thought_accuracy = float(matches.reshape(len(right), -1).all(axis=1).mean())
        return _Marks(right, loss, thought_accuracy, float(self._thought_loss(ops, thoughts, on_device)))

    def _encode(self, states: Tensor) -> Tensor:
        """States as latent thoughts: each slot is one-hot, with -1 in place of 0."""
        vectors = states.float().new_full((*states.shape, self.shape.state_values), -1)
        return vectors.scatter_(3, states[..., None], 1).flatten(2)

    def _decode(self, thoughts: Array) -> Array:
        """The token that each thought stands for, or the value of each of its slots."""
        if self.thinking.mode == "latent":
            thoughts = thoughts.reshape(*thoughts.shape[:2], -1, self.shape.state_values)
        decoded: Array = thoughts.argmax(axis=-1)
        return decoded


def _refuse_impossible(config: Config) -> None:
    if config.model.init != "random" or config.model.bits or config.train.curriculum:
        raise AbacistError("model.init, model.bits and train.curriculum are for languages, whose words vary in length.")
    if config.model.mask == "bidirectional" and (config.thinking.mode != "none" or config.prompt.style == "text"):
        raise AbacistError(
            "model.mask cannot be bidirectional with thoughts or with prompt.style=text, since a position would see "
            "the tokens that it has to write."
        )


def _run_freely(
    ops: TorchBackend,
    network: Network[Tensor],
    batch: Batch[Tensor],
    on_thought: Callable[[Tensor], None] = lambda thought: None,
) -> tuple[Reader[Tensor, Tensor], Tensor]:
    """Read the prompts, and think with no teacher. Gives the reader, and the state from which the answer comes."""
    reader = Reader(ops, network)
    state = reader.feed(embed(network.embedding, batch.tokens), skip=batch.tokens.shape[1] - 1)
    return reader, think(reader, state, on_thought)


def _answer_loss(ops: TorchBackend, reader: Reader[Tensor, Tensor], state: Tensor, batch: Batch[Tensor]) -> Tensor:
    """Each token of the answer is predicted after the right tokens before it."""
    from abacist.training import losses

    if batch.targets.shape[1] > 1:
        state = ops.join([state, reader.feed(embed(reader.network.embedding, batch.targets[:, :-1]))])
    return losses.cross_entropy(reader.logits(state), batch.targets, batch.mask)
