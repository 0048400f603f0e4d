"""Batches for a corpus: words of varying length, with a label at some of their positions."""

import math
from functools import cache

import numpy as np

from abacist.errors import AbacistError
from abacist.tasks.labelled_words import UNLABELLED, Labelled
from abacist.training import chance
from abacist.training.config import Config
from abacist.training.data import splits
from abacist.training.data.batch import Batch, HeldOut
from abacist.training.data.corpora import Corpus
from abacist.words import Array, Words

CURRICULUM_START = 24
"""The length of the longest word at the first step of a curriculum."""


class CorpusDataset:
    def __init__(self, config: Config, corpus: Corpus) -> None:
        self.config = config
        self.corpus = corpus
        self._words = cache(self._draw_held_out)
        corpus.check()
        for name, lengths in corpus.ranges.items():
            if not len(self._words("test", lengths)):
                raise AbacistError(f"task.bins: there is no test word of length {name}.")
        held_out_lengths = [self._words(split, None).lengths.max() for split in ("test", "validation")]
        bin_lengths = [lengths[-1] for lengths in corpus.ranges.values()]
        self.longest = int(max(corpus.longest, *held_out_lengths, *bin_lengths))
        """The length of the longest word that the model will read."""

    def training(self, rng: np.random.Generator, step: int) -> Batch[Array]:
        """Under a curriculum, most steps are on short words, which are cheap, so their batches are larger."""
        settings = self.config.train
        full = self.corpus.longest
        curriculum_steps = settings.curriculum * settings.steps
        if step >= curriculum_steps or full <= CURRICULUM_START:
            return self._batch(self.corpus.train(rng, settings.batch, full))
        progress = (step / curriculum_steps) ** 3
        longest = CURRICULUM_START * (full / CURRICULUM_START) ** progress
        count = round(settings.batch * (full / longest) ** 0.5)
        return self._batch(self.corpus.train(rng, count, int(longest)))

    def held_out(self, split: splits.Split, lengths: range | None = None) -> HeldOut:
        """With `lengths`, the words of one bin."""
        words = self._words(split, lengths)
        return HeldOut(
            batch=lambda part: self._batch(words[np.arange(len(words))[part]]),
            keys=splits.hashes(words.tokens),
            chance=chance.of_labels(self._answers(words), words.labels != UNLABELLED),
            members=None if self.corpus.next_symbols else words.final == 1,
            seen=self.corpus.seen_in_training(split, words),
        )

    def _draw_held_out(self, split: splits.Split, lengths: range | None) -> Labelled:
        settings = self.config.test
        share = min(1, settings.full_length / lengths[-1]) if lengths else 1
        return self.corpus.held_out(split, math.ceil(share * settings.words), lengths)

    def _batch(self, words: Labelled) -> Batch[Array]:
        targets = self._targets(words)
        counted = words.labels != UNLABELLED
        return Batch(
            tokens=words.tokens,
            lengths=words.lengths + 1,  # with BOS
            thought_counts=np.zeros(len(words), np.int64),
            targets=targets,
            mask=np.repeat(counted[..., None], targets.shape[-1], axis=-1),
        )

    def _targets(self, words: Labelled) -> Array:
        """(words, positions, outputs): 1 where an output should be above 0."""
        teacher = self.corpus.next_symbols
        if teacher is None:
            return words.labels[..., None]
        allowed = teacher.allowed(Words.from_padded(words.tokens[:, 1:]))
        targets = np.zeros((*words.tokens.shape, allowed.shape[1]), np.int8)
        targets[np.arange(words.tokens.shape[1]) <= words.lengths[:, None]] = allowed
        return targets

    def _answers(self, words: Labelled) -> Array:
        """(words, positions): a number for each different answer."""
        if self.corpus.next_symbols is None:
            return words.labels
        rows = np.packbits(self._targets(words), axis=-1)
        _, numbers = np.unique(rows.view(f"V{rows.shape[-1]}"), return_inverse=True)
        return numbers.reshape(words.tokens.shape)
