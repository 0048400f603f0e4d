"""A model that reads a prompt, perhaps thinks, and then answers."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from abacist.errors import AbacistError
from abacist.host import cores
from abacist.model.forward import Backend, Reader
from abacist.model.model import Model
from abacist.model.network import Latent, Network, Tokens
from abacist.model.thinking import express, think
from abacist.sources.layout import Layout
from abacist.sources.task_source import WholeWords
from abacist.sources.transformer import Transformer
from abacist.words import Array, Word

T = TypeVar("T")
V = TypeVar("V")

_BATCH_VALUES = 1 << 19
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
        return np.concatenate(self.in_parallel(rows, lambda tokens: self.layout.answer(*self.ponder(tokens))))

    def transcripts(self, rows: Array) -> Array:
        """For a model that thinks in tokens: each word's thoughts, and then its answer's place among the results."""

        def work(tokens: Array) -> Array:
            noted = list[Array]()
            answers = self.layout.answer(*self.ponder(tokens, noted.append))
            return np.column_stack([*(self.engine.ops.rank(thought).argmax(axis=2) for thought in noted), answers])

        return np.concatenate(self.in_parallel(rows, work))

    def in_parallel(self, rows: Array, work: Callable[[Array], Array]) -> list[Array]:
        """`work` on the prompts of each batch, with a thread for each core where the arithmetic gains by that."""
        threads = cores() if self.engine.ops.threaded else 1

        def batch(part: slice) -> Array:
            with np.errstate(over="ignore", invalid="ignore"):
                return work(self.layout.tokens(rows[part]))

        parts = list(in_batches(self.model, self.layout, len(rows), threads))
        if min(threads, len(parts)) == 1:
            return list(map(batch, parts))
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(batch, parts))

    def ponder(
        self, tokens: Array, note: Callable[[Array], None] = lambda thought: None
    ) -> tuple[Reader[Array, Array], Array]:
        return ponder(self.engine.ops, self.model.network, tokens, note)

    def thoughts(self, word: Word) -> Array:
        """What is written down, of shape (steps + 1, numbers): a latent vector, or a score for each token.

        The last row is what the state that gives the answer would write.
        """
        ops, noted, thinking = self.engine.ops, list[Array](), self.model.network.thinking
        if not (thinking and isinstance(thinking.channel, Latent | Tokens)):
            raise AbacistError(f"{self.name} writes down no thoughts.")
        _, state = self.ponder(self.layout.tokens(self.rows(self.encode([word]))), noted.append)
        written = [*noted, express(ops, self.model.network, state)]
        return np.vstack([(ops.numbers if isinstance(thinking.channel, Latent) else ops.rank)(x)[0] for x in written])

    def step_values(self, word: Word) -> dict[str, list[Any]]:
        """A latent slot that is 0 throughout is left out."""
        thoughts, names = self.thoughts(word), self.layout.names or ()
        values: dict[str, list[Any]] = {"step": [*range(1, len(thoughts)), "end"]}
        if self.model.network.thinking and isinstance(self.model.network.thinking.channel, Tokens):
            return values | {"token": [names[i] if i < len(names) else i for i in thoughts.argmax(axis=1).tolist()]}
        known = next((n for n in (names, self.model.directions) if len(n) == thoughts.shape[1]), None)
        slots = zip(known or map("slot {}".format, range(thoughts.shape[1])), thoughts.T, strict=True)
        return values | {name: column.tolist() for name, column in slots if column.any()}

    @cached_property
    def cost(self) -> int:
        """In the last block, only thoughts attend."""
        queries, blocks = 1 + (self.steps or 0), self.model.network.blocks
        keys = sum(block.attention.key.bias.size for block in blocks[-1:])
        share = 1 if len(blocks) > 1 else min(1, queries / self.layout.length)
        return self.model.width + keys * queries + int(super().cost * share)

    def info(self) -> dict[str, Any]:
        thinking = self.model.network.thinking
        facts: dict[str, Any] = {"thinking": thinking.channel.kind if thinking else "none", "steps": self.steps}
        if thinking and isinstance(thinking.channel, Latent) and thinking.channel.bottleneck:
            facts["bits_per_step" if thinking.channel.binary else "bottleneck"] = thinking.channel.bottleneck[
                0
            ].bias.size
        for block in self.model.network.blocks[:1]:
            facts |= {"heads": len(block.attention.heads), "hidden": sum(m.bias.size for m in block.feedforward[:-1])}
        return {**super().info(), **facts, "isolated": True if thinking and thinking.isolated else None}


def ponder(
    ops: Backend[T, V], network: Network[T], tokens: Array, note: Callable[[V], None] = lambda thought: None
) -> tuple[Reader[T, V], V]:
    """Read a batch of prompts and think. Gives the reader and the state from which the answer comes."""
    reader = Reader(ops, network)
    return reader, think(reader, reader.read(tokens, skip=tokens.shape[1] - 1), note)


def in_batches(model: Model, layout: Layout, count: int, threads: int = 1) -> Iterator[slice]:
    """Batches small enough to stay in the cache. Threads get larger ones, since only kernels run side by side."""
    positions = len(layout.prompt) + (model.network.thinking.steps if model.network.thinking else 0)
    fitting = _BATCH_VALUES * (8 if threads > 1 else 1) / (positions * model.width)
    size = max(1, int(min(-(-count // threads), max(fitting, min(16, 4 * fitting)))))
    return (slice(start, start + size) for start in range(0, count, size))
