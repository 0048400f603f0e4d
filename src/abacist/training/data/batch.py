"""The one form in which words reach a model, whether they have one length or many, and are generated or read."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, Protocol, TypeVar

from abacist.training.data.splits import Split
from abacist.words import Array

if TYPE_CHECKING:
    import numpy as np
    from torch import Tensor

    from abacist.model.backends.pytorch import TorchBackend

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Batch(Generic[T]):
    """Words with what a model should make of them: NumPy arrays as they are drawn, and tensors on a device."""

    tokens: T
    """(words, positions): what the model reads. Shorter rows are padded with 0."""
    lengths: T
    """(words,): the number of tokens in each row, without its padding."""
    thought_counts: T
    """(words,): the number of thoughts between each word and its answer."""
    targets: T
    """(words, positions, outputs) for labels, or (words, tokens) for the tokens that spell an answer."""
    mask: T
    """Of the shape of `targets`: which of them count, in the loss and in the scores."""
    thoughts: T | None = None
    """The teacher's thoughts: tokens of shape (words, steps), or states of shape (words, steps, slots)."""
    noise: T | None = None
    """(words, steps, numbers in a thought): added to the teacher's latent thoughts before the model reads them."""

    def on(self: Batch[Array], ops: TorchBackend) -> Batch[Tensor]:
        """The same batch on the backend's device."""
        return Batch(
            tokens=ops.tensor(self.tokens),
            lengths=ops.tensor(self.lengths),
            thought_counts=ops.tensor(self.thought_counts),
            targets=ops.tensor(self.targets),
            mask=ops.tensor(self.mask).bool(),
            thoughts=None if self.thoughts is None else ops.tensor(self.thoughts),
            noise=None if self.noise is None else ops.tensor(self.noise),
        )


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Words to score a model on, and what is known of them before any model has seen them."""

    batch: Callable[[slice], Batch[Array]]
    """Some of the words. They are made on demand, since the thoughts of all may not fit in memory."""
    keys: Array
    """A hash of each word."""
    chance: float
    members: Array | None
    """Which words are in the language, if the answers are true and false."""
    seen: Array | None = None
    """Which words training sees too. Only a split that the user gave can have any."""

    def __len__(self) -> int:
        return len(self.keys)


class Dataset(Protocol):
    """The words of a run."""

    def training(self, rng: np.random.Generator, step: int) -> Batch[Array]:
        """The batch for a step."""

    def held_out(self, split: Split) -> HeldOut:
        """The test or validation words. They do not depend on the run's seed."""


def embed(table: Tensor, tokens: Tensor) -> Tensor:
    """The row of `table` for each token. Unlike a backend's `embed`, it takes tokens that are on the device already."""
    return table.index_select(0, tokens.flatten()).view(*tokens.shape, -1)
