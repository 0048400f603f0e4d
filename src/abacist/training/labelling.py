"""The lesson for languages: say true or false at each labelled position. A word counts only if all are right."""

from __future__ import annotations

import math
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from abacist.construct.counting import compile_program
from abacist.errors import AbacistError
from abacist.model.engine import Engine
from abacist.model.forward import Reader
from abacist.model.model import Floating, Model, Rounded
from abacist.model.network import Network, Table, map_tensors
from abacist.sources.abilities import guide_of
from abacist.sources.models.recogniser import Recogniser, position_codec
from abacist.tasks.labelled import UNLABELLED, Labelled
from abacist.training.config import WEIGHT_STEP, Config
from abacist.training.data import splits
from abacist.training.data.corpora import Corpus
from abacist.training.initial import Initialiser
from abacist.verification.compare import shortest_difference
from abacist.words import Array, Words

if TYPE_CHECKING:
    from torch import Tensor

    from abacist.model.backends.pytorch import TorchBackend

SHORTEST = 24
"""Where a curriculum starts."""
FULL_BIN = 400
"""A bin of longer words gets fewer in proportion, since attention costs the square of the length."""
SEARCHED = 30_000
"""About how many symbols each stage of the search for a wrong word reads."""


class Labelling:
    def __init__(self, config: Config, corpus: Corpus) -> None:
        if config.thinking.mode != "none" or config.prompt.style == "text":
            raise AbacistError("thinking.mode and prompt.style are for tasks whose words have one length.")
        self.config, self.corpus = config, corpus
        self.held_out = cache(self._held_out)
        for name, lengths in corpus.ranges.items():
            if not len(self.held_out("test", lengths)):
                raise AbacistError(f"task.bins: there is no test word of length {name}.")
        held = (self.held_out(split).lengths.max() for split in ("test", "validation"))
        self.longest = int(max(corpus.longest, *held, *(lengths[-1] for lengths in corpus.ranges.values())))

    def start(self, initialiser: Initialiser) -> Network[Array]:
        teacher = self.corpus.teacher
        if self.config.model.init == "random":
            return initialiser.network(len(self.corpus.domain.alphabet.tokens), 1, self.longest + 1, "none")
        if not (program := guide_of(teacher)):
            raise AbacistError("model.init can be compiled only if a program gives the task's labels.")
        if program.uses_positions or self.config.model.bits:
            raise AbacistError("model.init can be compiled only in floats, and without position tests or guards.")
        if program.depth != self.config.model.layers:
            raise AbacistError(f"model.layers must be {program.depth} for this task's compiled model.")
        return compile_program(program, "float32", self.longest).network

    def model(self, network: Network[Array]) -> Model:
        codec = position_codec(self.corpus.domain, guide_of(self.corpus.teacher))
        arithmetic = self.config.model.arithmetic
        if isinstance(arithmetic, Rounded):
            network = map_tensors(network, lambda _, tensor: np.round(tensor / WEIGHT_STEP) * WEIGHT_STEP)
        return Model(network, arithmetic, codec, (), self.longest if isinstance(network.positions, Table) else None)

    def batch(self, rng: np.random.Generator, step: int) -> Labelled:
        """Under a curriculum, most steps are on short words, which are cheap, so their batches are larger."""
        settings, full = self.config.train, self.corpus.longest
        if step >= settings.curriculum * settings.steps or full <= SHORTEST:
            return self.corpus.train(rng, settings.batch, full)
        longest = SHORTEST * (full / SHORTEST) ** (step / (settings.curriculum * settings.steps)) ** 3
        return self.corpus.train(rng, round(settings.batch * (full / longest) ** 0.5), int(longest))

    def loss(self, ops: TorchBackend, network: Network[Tensor], batch: Labelled) -> Tensor:
        scores = ops.linear(network.readout, Reader(ops, network).read(batch.tokens))
        return ops.logistic_loss(scores, batch.labels, self.config.train.smoothing)

    def score(self, ops: TorchBackend, model: Model, split: splits.Split) -> dict[str, float]:
        return _mark(_engine(ops, model), self.held_out(split))[0]

    def findings(self, ops: TorchBackend, model: Model) -> tuple[dict[str, float], dict[str, Any]]:
        """The accuracy in each bin, and the shortest wrong word that a search finds."""
        learner = Recogniser(model, position_codec(self.corpus.domain, None), "the model")
        learner.engine = _engine(ops, model)
        marks = {name: _mark(learner.engine, self.held_out("test", span)) for name, span in self.corpus.ranges.items()}
        marked = marks.values() or [_mark(learner.engine, self.held_out("test"))]
        wrong = min((word for _, word in marked if word is not None), key=len, default=None)
        if self.corpus.teacher:
            wrong = shortest_difference(self.corpus.teacher, learner, wrong, min(self.longest, 1_000), SEARCHED)
        scores = {f"accuracy_{name}": scores["accuracy"] for name, (scores, _) in marks.items()}
        tokens = learner.domain.alphabet.tokens
        return scores, {"wrong_word": None if wrong is None else [tokens[i] for i in wrong.tolist()]}

    def _held_out(self, split: splits.Split, lengths: range | None = None) -> Labelled:
        share = min(1, FULL_BIN / lengths[-1]) if lengths else 1
        return self.corpus.held_out(split, math.ceil(share * self.config.test.words), lengths)


def _engine(ops: TorchBackend, model: Model) -> Engine:
    from abacist.model.backends.pytorch import TorchEngine

    return TorchEngine(model, ops.device) if isinstance(model.arithmetic, Floating) else Engine(model)


def _mark(engine: Engine, examples: Labelled) -> tuple[dict[str, float], Array | None]:
    """The scores, and the shortest prefix with a wrong label."""
    words = Words.from_padded(examples.tokens[:, 1:])
    labels = examples.labels[np.arange(examples.labels.shape[1]) <= examples.lengths[:, None]]
    outputs, labelled = engine.flat_outputs(words)[:, 0], labels != UNLABELLED

    def accuracy(said: Array | bool) -> float:
        return float(1 - np.logical_or.reduceat(labelled & (labels != said), words.starts[:-1]).mean())

    loss = float(np.logaddexp(0, np.where(labels > 0, -outputs, outputs)[labelled]).mean())
    scores = {"accuracy": accuracy(outputs > 0), "loss": loss, "chance": max(accuracy(True), accuracy(False))}
    return scores, words.shortest_prefix(np.flatnonzero(labelled & (labels != (outputs > 0))))
