"""How a word becomes tokens, and outputs a result. A codec is data, and is saved with its model."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeVar

import numpy as np

from abacist.errors import AbacistError, plural, shorten
from abacist.machines.machine import Legend
from abacist.model.network import Network, Tokens
from abacist.model.reader import SequenceReader
from abacist.results import END, next_symbol_sets
from abacist.sources.scores import Scores, next_symbol_scores, truth_scores
from abacist.tasks.file_formats import FileFormat
from abacist.words import Alphabet, Array

V = TypeVar("V")


@dataclass(frozen=True)
class PositionCodec:
    """The model reads BOS and then a token for each symbol. It answers at each position.

    >>> abacist.compile("majority").model.codec.symbols
    ['a', 'b']
    """

    symbols: list[str]
    open: bool = False
    """Whether one more token stands for all other symbols."""
    promises: tuple[str, ...] = ()
    """Programs, as text, that accept the words which are meant."""
    program: str | None = None
    """The text of the program that it was built from or taught by. It only guides searches."""
    answer: Literal["truth", "next"] = "truth"
    """For truth, it accepts where its one output is above 0. For next, it has an output for each symbol and a last one
    for the end of the word, and allows those that are above 0."""
    kind: Literal["recogniser"] = "recogniser"

    @cached_property
    def alphabet(self) -> Alphabet:
        return Alphabet(tuple(self.symbols), self.open)

    def check(self, network: Network[Array]) -> None:
        if len(self.alphabet.tokens) != len(network.embedding) or network.readout.bias.size != self.outputs:
            outputs = plural(self.outputs, "output")
            raise AbacistError(f"it needs an embedding for each token of its alphabet, and {outputs}.")

    @property
    def outputs(self) -> int:
        return len(self.symbols) + 1 if self.answer == "next" else 1

    def results(self, logits: Array) -> Array:
        """From a row of outputs for each position."""
        if self.answer == "next":
            return next_symbol_sets(logits > 0, (*self.symbols, END))
        return logits[:, 0] > 0

    def scores(self, logits: Array) -> Scores:
        """The results with their margins."""
        if self.answer == "next":
            return next_symbol_scores(logits, (*self.symbols, END))
        return truth_scores(logits[:, 0])


@dataclass(frozen=True)
class PromptCodec:
    """A word of one length is laid out as a prompt. After any thoughts, the model spells an answer."""

    symbols: list[str]
    prompt: list[int | list[int]]
    """For each position, a fixed token, or the token for each value of the word's next symbol."""
    results: list[bool] | list[int]
    answers: list[list[int]]
    """The tokens that spell each result. All have one length."""
    file_format: FileFormat | None = None
    names: list[str] | None = None
    """What to call each token that is written as a thought, or each number of a latent thought."""
    kind: Literal["solver"] = "solver"

    def __post_init__(self) -> None:
        choices = {len(entry) for entry in self.prompt if isinstance(entry, list)}
        if choices != {len(self.symbols)} or not self.symbols:
            raise AbacistError("the prompt needs a token for each symbol at each of its places.")
        if len(self.answers) != len(self.results) or len(set(map(len, self.answers))) != 1 or not self.answers[0]:
            raise AbacistError("each result needs an answer, and all answers one length.")
        if self.file_format and self.file_format.length != self.length:
            raise AbacistError("its file format gives words of another length than its prompt holds.")

    def check(self, network: Network[Array]) -> None:
        tokens = len(network.embedding)
        writable = min(tokens, network.readout.bias.size)
        if not (_all_below(self.table, tokens) and _all_below(self.spellings, writable)):
            raise AbacistError("its codec names a token that it does not have.")

    @cached_property
    def places(self) -> Array:
        """The positions of the word's symbols in the prompt."""
        return np.flatnonzero([isinstance(entry, list) for entry in self.prompt])

    @property
    def length(self) -> int:
        return len(self.places)

    @cached_property
    def table(self) -> Array:
        """The token at each position, for each symbol."""
        return np.array([entry if isinstance(entry, list) else [entry] * len(self.symbols) for entry in self.prompt])

    @cached_property
    def spellings(self) -> Array:
        return np.array(self.answers)

    def tokens(self, rows: Array) -> Array:
        """The prompts for rows of symbols counted from 0."""
        columns = np.zeros((len(rows), len(self.prompt)), np.intp)
        columns[:, self.places] = rows
        tokens: Array = self.table[np.arange(len(self.prompt)), columns]
        return tokens

    def answer(self, reader: SequenceReader[V], state: V) -> Array:
        """Each result's place in `results`: the most likely token in turn, among those that go on to spell one."""
        possible = np.ones((1, len(self.answers)), bool)
        for number, candidates in enumerate(self.spellings.T, 1):
            scores = reader.rank(reader.logits(state))[:, 0, candidates]
            if not np.isfinite(scores).all():
                raise AbacistError("the model overflows its floats on this input, so it has no answer.")
            best: Array = np.where(possible, scores, -np.inf).argmax(axis=1)
            if number < len(self.answers[0]):
                chosen = candidates[best, None]
                possible = possible & (candidates == chosen)
                state = reader.read(chosen)
        return best


@dataclass(frozen=True)
class MachineCodec:
    """The model reads BOS, the input and START, and writes a token for each step of a Turing machine.

    Its tokens are the legend's transitions, then halt, BOS and START, and then the symbols.
    """

    legend: Legend
    max_cell: int
    """How far from its start the head may go while the model is exact."""
    kind: Literal["machine"] = "machine"

    def check(self, network: Network[Array]) -> None:
        legend = self.legend
        fits = network.readout.bias.size == legend.halt + 1
        fits = fits and len(network.embedding) == self._first_symbol + len(legend.symbols)
        known = all(t.write in legend.symbols and abs(t.move) <= 1 for t in legend.transitions)
        if not (fits and known and legend.symbols):
            raise AbacistError("its tokens do not match the machine that its codec describes.")
        if not (network.thinking and isinstance(network.thinking.channel, Tokens) and network.thinking.steps):
            raise AbacistError("a model that runs a machine must think in tokens.")

    def prompts(self, rows: Array) -> Array:
        """For rows of places in the legend's symbols."""
        bos = np.full((len(rows), 1), self.legend.halt + 1)
        start = np.full((len(rows), 1), self.legend.halt + 2)
        return np.hstack((bos, rows + self._first_symbol, start))

    @property
    def _first_symbol(self) -> int:
        return self.legend.halt + 3


AnyCodec = PositionCodec | PromptCodec | MachineCodec
_BY_KIND: dict[str, type[AnyCodec]] = {codec.kind: codec for codec in (PositionCodec, PromptCodec, MachineCodec)}


def read_codec(saved: Mapping[str, object]) -> AnyCodec:
    from abacist import settings  # pydantic takes time to import

    kind = str(saved.get("kind"))
    if kind not in _BY_KIND:
        raise AbacistError(f"its codec is of the unknown kind {shorten(kind)!r}.")
    return settings.build(_BY_KIND[kind], saved, "codec.")


def _all_below(ids: Array, limit: int) -> bool:
    return bool(ids.min() >= 0 and ids.max() < limit)
