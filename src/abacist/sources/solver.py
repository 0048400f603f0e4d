"""A model that reads a prompt, perhaps thinks, and then answers."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np

from abacist.errors import AbacistError
from abacist.model.forward import Backend, Reader
from abacist.model.model import Model
from abacist.model.network import Latent, Network
from abacist.model.thinking import think
from abacist.sources.layout import Layout
from abacist.sources.task import WholeWords
from abacist.sources.transformer import Transformer
from abacist.words import Array, Word

T = TypeVar("T")
V = TypeVar("V")

_BATCH_VALUES = 1 << 20
"""About how many numbers the residual stream of one batch holds."""


class Solver(Transformer, WholeWords):
    def __init__(self, model: Model, name: str) -> None:
        from abacist import settings

        super().__init__(model, name)
        self.layout = layout = settings.build(Layout, model.interface, "interface.")
        tokens, outputs = len(model.network.embedding), model.network.readout.bias.size
        for ids, limit in ((layout.table, tokens), (layout.spellings, min(tokens, outputs))):
            if ids.min() < 0 or ids.max() >= limit:
                raise AbacistError("its interface names a token that it does not have.")
        self.fix(layout.symbols, layout.length, layout.results)
        self.board = layout.board
        self.steps = model.network.thinking.steps if model.network.thinking else None

    def answers(self, rows: Array) -> Array:
        ops, network = self.engine.ops, self.model.network
        with np.errstate(over="ignore", invalid="ignore"):
            batches = (self.layout.tokens(rows[part]) for part in in_batches(self.model, self.layout, len(rows)))
            return np.concatenate([self.layout.answer(*ponder(ops, network, tokens)) for tokens in batches])

    def thoughts(self, word: Word) -> Array:
        """What each step writes down, of shape (steps, numbers): a latent vector, or a score for each token."""
        ops, noted = self.engine.ops, list[Array]()
        ponder(ops, self.model.network, self.layout.tokens(self.rows(self.encode([word]))), noted.append)
        if not noted:
            raise AbacistError(f"{self.name} writes down no thoughts.")
        return np.vstack([ops.numbers(thought)[0] for thought in noted])

    def info(self) -> dict[str, Any]:
        thinking = self.model.network.thinking
        facts: dict[str, Any] = {"thinking": thinking.channel.kind if thinking else "none", "steps": self.steps}
        if thinking and isinstance(thinking.channel, Latent) and thinking.channel.bottleneck:
            facts["bits_per_step" if thinking.channel.binary else "bottleneck"] = thinking.channel.bottleneck[
                0
            ].bias.size
        return {**super().info(), **facts, "isolated": True if thinking and thinking.isolated else None}


def ponder(
    ops: Backend[T, V], network: Network[T], tokens: Array, note: Callable[[V], None] = lambda thought: None
) -> tuple[Reader[T, V], V]:
    """Read a batch of prompts and think. Gives the reader and the state from which the answer comes."""
    reader = Reader(ops, network)
    return reader, think(reader, reader.read(tokens, skip=tokens.shape[1] - 1), note)


def in_batches(model: Model, layout: Layout, count: int) -> Iterator[slice]:
    """Batches small enough to stay in the cache."""
    positions = len(layout.prompt) + (model.network.thinking.steps if model.network.thinking else 0)
    size = max(16, _BATCH_VALUES // (positions * model.width))
    return (slice(start, start + size) for start in range(0, count, size))
