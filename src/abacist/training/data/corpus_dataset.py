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
from abacist.words import Array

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
            return _batch(self.corpus.train(rng, settings.batch, full))
        progress = (step / curriculum_steps) ** 3
        longest = CURRICULUM_START * (full / CURRICULUM_START) ** progress
        count = round(settings.batch * (full / longest) ** 0.5)
        return _batch(self.corpus.train(rng, count, int(longest)))

    def held_out(self, split: splits.Split, lengths: range | None = None) -> HeldOut:
        """With `lengths`, the words of one bin."""
        words = self._words(split, lengths)
        return HeldOut(
            batch=lambda part: _batch(words[np.arange(len(words))[part]]),
            keys=splits.hashes(words.tokens),
            chance=chance.of_labels(words.labels, words.labels != UNLABELLED),
            members=words.final == 1,
            seen=self.corpus.seen_in_training(split, words),
        )

    def _draw_held_out(self, split: splits.Split, lengths: range | None) -> Labelled:
        settings = self.config.test
        share = min(1, settings.full_length / lengths[-1]) if lengths else 1
        return self.corpus.held_out(split, math.ceil(share * settings.words), lengths)


def _batch(words: Labelled) -> Batch[Array]:
    return Batch(
        tokens=words.tokens,
        lengths=words.lengths + 1,  # with BOS
        thought_counts=np.zeros(len(words), np.int64),
        targets=words.labels,
        mask=words.labels != UNLABELLED,
    )
