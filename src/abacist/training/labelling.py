"""The objective for a corpus: the right answer at each labelled position. A word counts only if all are right."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from abacist.construct.counting import compile_program
from abacist.errors import AbacistError
from abacist.model.engine import Engine
from abacist.model.forward import Reader
from abacist.model.model import Floating, Model, Rounded
from abacist.model.network import Network, Table, map_tensors
from abacist.sources.abilities import guide_of
from abacist.sources.models.codecs import PositionCodec
from abacist.sources.models.recogniser import Recogniser, position_codec
from abacist.training.config import WEIGHT_STEP, Config
from abacist.training.data.batch import Batch, HeldOut, embed
from abacist.training.data.corpora import Corpus
from abacist.training.data.corpus_dataset import CorpusDataset
from abacist.training.data.splits import Split
from abacist.training.initial import Initialiser
from abacist.training.metrics import Findings, Scores
from abacist.verification.floats.rounds import shortest_difference
from abacist.words import Array, Words

if TYPE_CHECKING:
    from torch import Tensor

    from abacist.model.backends.pytorch import TorchBackend

SEARCHED_SYMBOLS = 90_000
"""About how many symbols the search for a wrong word reads."""
SEARCHED_LENGTH = 1_000
"""The longest word that it tries."""


@dataclass(frozen=True, eq=False)
class _Marks:
    scores: Scores
    wrong_prefix: Array | None
    """The shortest prefix whose label the model gets wrong."""


class Labelling:
    def __init__(self, config: Config, corpus: Corpus) -> None:
        if config.thinking.mode != "none" or config.prompt.style == "text":
            raise AbacistError("thinking.mode and prompt.style are for tasks whose words have one length.")
        if config.model.mask == "bidirectional" and corpus.labels_prefixes:
            raise AbacistError(
                "model.mask cannot be bidirectional where prefixes have labels, since a position would see what "
                "follows it. Label whole words only, as with task.predict=word."
            )
        self.config = config
        self.corpus = corpus
        self.data = CorpusDataset(config, corpus)

    def start(self, initialiser: Initialiser) -> Network[Array]:
        if self.config.model.init == "compiled":
            return self._compiled()
        tokens = len(self.corpus.domain.alphabet.tokens)
        outputs = self._codec().outputs
        return initialiser.network(tokens, outputs=outputs, positions=self.data.longest + 1, default_encoding="none")

    def loss(self, ops: TorchBackend, network: Network[Tensor], batch: Batch[Tensor]) -> Tensor:
        from abacist.training import losses  # it loads torch

        table = ops.embed(network.embedding, np.arange(len(network.embedding)))  # rounded, if the arithmetic rounds
        lengths = None if network.is_causal else batch.lengths.cpu().numpy()  # a causal mask hides the padding itself
        reader = Reader(ops, network)
        logits = reader.logits(reader.feed(embed(table, batch.tokens), lengths=lengths))
        return losses.logistic_loss(logits, batch.targets, batch.mask, self.config.train.smoothing)

    def model(self, network: Network[Array]) -> Model:
        arithmetic = self.config.model.arithmetic
        if isinstance(arithmetic, Rounded):
            network = map_tensors(network, lambda _, tensor: np.round(tensor / WEIGHT_STEP) * WEIGHT_STEP)
        max_length = self.data.longest if isinstance(network.positions, Table) else None
        return Model(network, arithmetic, self._codec(), max_length=max_length)

    def score(self, ops: TorchBackend, model: Model, split: Split) -> Scores:
        return _mark(_engine(ops, model), self.data.held_out(split)).scores

    def findings(self, ops: TorchBackend, model: Model) -> Findings:
        """The accuracy in each bin of lengths, and the shortest wrong word that a search finds."""
        learner = Recogniser(model, self._codec(), "the model")
        learner.engine = _engine(ops, model)
        ranges = self.corpus.ranges
        bins = {name: _mark(learner.engine, self.data.held_out("test", lengths)) for name, lengths in ranges.items()}
        marks = list(bins.values()) or [_mark(learner.engine, self.data.held_out("test"))]
        wrong = min((mark.wrong_prefix for mark in marks if mark.wrong_prefix is not None), key=len, default=None)
        if self.corpus.teacher:
            longest = min(self.data.longest, SEARCHED_LENGTH)
            wrong = shortest_difference(self.corpus.teacher, learner, wrong, longest, SEARCHED_SYMBOLS)
        accuracies = {f"accuracy_{name}": mark.scores.accuracy for name, mark in bins.items()}
        sizes = {f"words_{name}": mark.scores.words for name, mark in bins.items()}
        wrong_word = None if wrong is None else learner.domain.alphabet.decode(wrong)
        return Findings({**accuracies, **sizes}, {"wrong_word": wrong_word})

    def _codec(self) -> PositionCodec:
        codec = position_codec(self.corpus.domain, guide_of(self.corpus.teacher))
        return replace(codec, answer="next") if self.corpus.next_symbols else codec

    def _compiled(self) -> Network[Array]:
        settings = self.config.model
        program = guide_of(self.corpus.teacher)
        if program is None or self.corpus.next_symbols:
            raise AbacistError("model.init can be compiled only if a program gives the task's labels.")
        if program.uses_positions or settings.bits:
            raise AbacistError("model.init can be compiled only in floats, and without position tests or guards.")
        if settings.mask != "causal" or settings.loops != 1:
            raise AbacistError("model.init can be compiled only without model.mask and model.loops.")
        if program.depth != settings.layers:
            raise AbacistError(f"model.layers must be {program.depth} for this task's compiled model.")
        return compile_program(program, "float32", self.data.longest).network


def _engine(ops: TorchBackend, model: Model) -> Engine:
    from abacist.model.backends.pytorch import TorchEngine

    return TorchEngine(model, ops.device) if isinstance(model.arithmetic, Floating) else Engine(model)


def _mark(engine: Engine, held_out: HeldOut) -> _Marks:
    batch = held_out.batch(slice(None))
    words = Words.from_padded(batch.tokens[:, 1:])
    inside = np.arange(batch.tokens.shape[1]) < batch.lengths[:, None]
    # These three have a row for each of `words.ids`, and a column for each output.
    labels = batch.targets[inside] > 0
    counted = batch.mask[inside]
    logits = engine.flat_outputs(words)
    wrong = (counted & (labels != (logits > 0))).any(axis=1)

    right = ~np.logical_or.reduceat(wrong, words.starts[:-1])
    loss = np.logaddexp(0, np.where(labels, -logits, logits)[counted]).mean()
    scores = Scores.of(right, held_out, float(loss))
    return _Marks(scores, words.shortest_prefix(np.flatnonzero(wrong)))
