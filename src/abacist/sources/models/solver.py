"""A model that reads a prompt, perhaps thinks, and then answers."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np

from abacist.errors import AbacistError
from abacist.host import cores
from abacist.model.channel import channel_width
from abacist.model.model import Model
from abacist.model.network import Latent, Tokens
from abacist.model.thinking import express, read_and_think
from abacist.results import Kind
from abacist.sources.abilities import Columns
from abacist.sources.domain import Domain
from abacist.sources.models.codecs import PromptCodec
from abacist.sources.models.model_source import ModelSource
from abacist.sources.source import Facts
from abacist.words import Alphabet, Array, Word, Words

_BATCH_VALUES = 1 << 19
"""About how many numbers the residual stream of one batch holds."""
_THREADED_FACTOR = 8
"""Threads get batches that are larger by this, since only the kernels run side by side."""
_FEWEST_WORDS = 16
"""Batches of fewer words are mostly overhead, so a batch may be four times too large to hold this many."""


class Solver(ModelSource):
    """The model of a task on words of one length. `.steps` is its number of thoughts, or None.

    >>> model = abacist.compile("parity:4", width=2)
    >>> model.accepts("1110"), model.steps
    (True, 3)
    """

    def __init__(self, model: Model, codec: PromptCodec, name: str) -> None:
        super().__init__(model, name)
        self.codec = codec
        self.domain = Domain(Alphabet(tuple(codec.symbols)), codec.length, codec.length)
        self.file_format = codec.file_format
        self._results = np.array(codec.results)
        self.kind = Kind.TRUTH if self._results.dtype == bool else Kind.INTEGER
        self._thinking = model.network.thinking
        self.steps = self._thinking.steps if self._thinking else None

    def rows(self, words: Words) -> Array:
        return words.rows(self.codec.length) - 1

    def prompt(self, word: Word) -> Array:
        tokens: Array = self.codec.tokens(self.rows(self.encode([word])))[0]
        return tokens

    def final_values(self, words: Words) -> Array:
        return self._results[self.answers(self.rows(words))] if len(words) else self._results[:0]

    def answers(self, rows: Array) -> Array:
        def answer(prompts: Array) -> Array:
            return self.codec.answer(*read_and_think(self.engine.ops, self.model.network, prompts))

        return self._in_batches(rows, answer)

    def transcripts(self, rows: Array) -> Array:
        """For a model that thinks in tokens: each word's thoughts, and then its answer's place among the results."""
        ops = self.engine.ops

        def transcribe(prompts: Array) -> Array:
            thoughts: list[Array] = []
            answers = self.codec.answer(*read_and_think(ops, self.model.network, prompts, thoughts.append))
            tokens = [ops.rank(thought).argmax(axis=2) for thought in thoughts]
            return np.column_stack([*tokens, answers])

        return self._in_batches(rows, transcribe)

    def thoughts(self, word: Word) -> Array:
        """What the model writes down for `word`: for each step a latent vector, or a score for each token.

        One more row follows, with what the state that gives the answer would write.

        >>> abacist.compile("parity:4", width=2).thoughts("1110")[:, :2].tolist()  # the parities of two groups
        [[0.0, 0.0], [1.0, 1.0], [0.0, 1.0], [1.0, 0.0]]
        """
        channel = self._thinking.channel if self._thinking else None
        if not isinstance(channel, Latent | Tokens):
            raise AbacistError(f"{self.name} writes down no thoughts.")
        ops = self.engine.ops
        network = self.model.network
        written: list[Array] = []
        _, state = read_and_think(ops, network, self.prompt(word)[None], written.append)
        written.append(express(ops, network, state))
        as_numbers = ops.numbers if isinstance(channel, Latent) else ops.rank
        return np.vstack([as_numbers(thought)[0] for thought in written])

    def step_values(self, word: Word) -> Columns:
        """Each token that is written, or each slot of the latent thought that is not 0 throughout."""
        thoughts = self.thoughts(word)
        columns: Columns = {"step": [*range(1, len(thoughts)), "end"]}
        if self._thinking and isinstance(self._thinking.channel, Tokens):
            names = self.codec.names or []
            columns["token"] = [names[i] if i < len(names) else i for i in thoughts.argmax(axis=1).tolist()]
            return columns
        for name, slot in zip(self._slot_names(thoughts.shape[1]), thoughts.T, strict=True):
            if slot.any():
                columns[name] = slot.tolist()
        return columns

    def codec_facts(self) -> Facts:
        channel = self._thinking.channel if self._thinking else None
        facts: Facts = {"thinking": channel.kind if channel else "none", "steps": self.steps}
        if isinstance(channel, Latent) and channel.bottleneck:
            facts["bits_per_step" if channel.binary else "bottleneck"] = channel_width(channel, self.model.width)
        if self.model.network.blocks:
            first = self.model.network.blocks[0]
            facts["heads"] = len(first.attention.heads)
            facts["hidden"] = sum(affine.bias.size for affine in first.feedforward[:-1])
        facts["isolated"] = True if self._thinking and self._thinking.isolated else None
        return facts

    @cached_property
    def cost(self) -> int:
        """In the last block, only the thoughts and the answer have queries."""
        layers = self.model.network.layers
        queries = 1 + (self.steps or 0)
        key_width = layers[-1].attention.key.bias.size if layers else 0
        share = 1 if len(layers) > 1 else min(1, queries / self.codec.length)
        return self.model.width + key_width * queries + int(super().cost * share)

    def _slot_names(self, count: int) -> Sequence[str]:
        for names in (self.codec.names or (), self.model.directions):
            if len(names) == count:
                return names
        return [f"slot {index}" for index in range(count)]

    def _in_batches(self, rows: Array, work: Callable[[Array], Array]) -> Array:
        """`work` on the prompts of each batch, with a thread for each core where the arithmetic gains by that."""
        threads = cores() if self.engine.ops.threaded else 1

        def run_batch(part: slice) -> Array:
            with np.errstate(over="ignore", invalid="ignore"):
                return work(self.codec.tokens(rows[part]))

        parts = list(batch_slices(self.model, self.codec, len(rows), threads))
        if min(threads, len(parts)) == 1:
            return np.concatenate(list(map(run_batch, parts)))
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(threads) as pool:
            return np.concatenate(list(pool.map(run_batch, parts)))


def batch_slices(model: Model, codec: PromptCodec, count: int, threads: int = 1) -> Iterator[slice]:
    """Cuts `count` words into batches that are small enough to stay in the processor's cache."""
    thinking = model.network.thinking
    positions = len(codec.prompt) + (thinking.steps if thinking else 0)
    fitting = _BATCH_VALUES / (positions * model.width)
    if threads > 1:
        fitting *= _THREADED_FACTOR
    worthwhile = max(fitting, min(_FEWEST_WORDS, 4 * fitting))
    for_each_thread = -(-count // threads)
    size = max(1, int(min(for_each_thread, worthwhile)))
    return (slice(start, start + size) for start in range(0, count, size))
