"""What only some sources can do. A caller asks with `isinstance(source, Ability)`.

Members that take work to compute are methods, since `isinstance` reads every attribute that a protocol lists.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Protocol, Self, TypeGuard, runtime_checkable

from abacist.sources.domain import Promise
from abacist.words import Alphabet, Array, Word, Words

if TYPE_CHECKING:
    import numpy as np

    from abacist.logic import Program
    from abacist.logic.regular.automaton import Automaton
    from abacist.logic.regular.characters import CharacterSet
    from abacist.logic.regular.decision import Decision
    from abacist.logic.regular.mealy import Convention
    from abacist.machines.machine import Legend, Machine
    from abacist.model.engine import Engine
    from abacist.model.model import Model
    from abacist.sources.models.codecs import PromptCodec
    from abacist.sources.outcome import Outcome
    from abacist.sources.scores import Scores
    from abacist.tasks import Task
    from abacist.tasks.file_formats import FileFormat

Columns = dict[str, Sequence[object]]
"""A table, by the name of each column."""


@runtime_checkable
class HasPositions(Protocol):
    """It has a value at each position of a word."""

    causal: bool
    """Whether that value is the result for the prefix that ends there."""

    def values(self, words: Words) -> Array:
        """Aligned with `words.ids`."""


@runtime_checkable
class HasNamedValues(Protocol):
    def named_values(self, words: Words) -> dict[str, Array]:
        """Everything that has a name inside the source, aligned with `words.ids`."""


@runtime_checkable
class HasSteps(Protocol):
    """It works in steps, which a trace can list."""

    def step_values(self, word: Word) -> Columns: ...


@runtime_checkable
class IsProgram(Protocol):
    """It is a program, as written."""

    program: Program


@runtime_checkable
class HasProgram(Protocol):
    """It is a program, or has one that can be worked out."""

    def exact_program(self, max_size: int | None = None) -> Program:
        """A program with the same result on every word. Raises AbacistError if there is none, or it is too large."""


@runtime_checkable
class HasGuide(Protocol):
    def guide(self) -> Program | None:
        """A program whose comparisons show where hard words lie. Results never come from it."""


@runtime_checkable
class HasAutomaton(Protocol):
    automaton: Automaton
    """Minimal. Its letter i is the source's id i + 1, so its last stands for all others in an open alphabet."""

    def decide(self, accept: Convention = "last", name: str | None = None) -> Decision: ...

    def has_member_with_prefix(self, prefix: Word) -> bool: ...

    def narrowed(self) -> Self:
        """The same language without the symbols that it does not spell, if it only ever rejects those."""


@runtime_checkable
class Adapts(Protocol):
    """Nobody declared its alphabet, and it has a meaning over any."""

    def distinctions(self) -> Sequence[CharacterSet]:
        """The sets of characters that it treats apart, besides its own symbols."""

    def can_read(self, symbol: str) -> bool: ...

    def over(self, alphabet: Alphabet) -> Self:
        """The same source, able to read all of these symbols."""


@runtime_checkable
class Samples(Protocol):
    def sample(self, rng: np.random.Generator, count: int) -> Array:
        """Typical words, as rows of symbols counted from 0."""


@runtime_checkable
class HasFileFormat(Protocol):
    file_format: FileFormat | None
    """A format of its own for the words that it reads, such as Life's patterns."""


@runtime_checkable
class HasTask(Protocol):
    task: Task


@runtime_checkable
class HasMachine(Protocol):
    machine: Machine


@runtime_checkable
class RunsMachine(Protocol):
    """It writes a token for each step of a Turing machine. `machine_runs.py` reads the tape off those."""

    name: str
    legend: Legend
    max_steps: int
    max_cell: int | None
    """How far from its start the head may go, if there is a limit."""

    def tokens(self, word: Array, limit: int) -> Iterator[Array]:
        """The first `limit` tokens in chunks, for a word of places in the legend's symbols."""

    def short_runs(self, rows: Array, limit: int) -> list[Array]:
        """The tokens for each row of a matrix of words."""

    def places(self, word: Word | None) -> Array:
        """A word as places in the legend's symbols. None is the machine's own input."""

    def run(
        self, word: Word | None = None, max_steps: int | None = None, on_step: Callable[[int], None] | None = None
    ) -> Outcome: ...


@runtime_checkable
class HasModel(Protocol):
    """Its results come from our own weights."""

    model: Model

    @property
    def engine(self) -> Engine: ...


@runtime_checkable
class Thinks(HasModel, Protocol):
    """It reads a whole word as a prompt, thinks for a fixed number of steps or for none, and answers."""

    codec: PromptCodec
    steps: int | None

    def rows(self, words: Words) -> Array:
        """The words as rows of symbols counted from 0."""

    def answers(self, rows: Array) -> Array:
        """Each result's place among the codec's results."""

    def transcripts(self, rows: Array) -> Array: ...

    def thoughts(self, word: Word) -> Array: ...


@runtime_checkable
class HasStates(Protocol):
    def states(self, words: Words) -> Array:
        """A number at each position. Two prefixes with one number have the same results whatever follows."""


@runtime_checkable
class MayLackEnd(Protocol):
    is_silent_on_end: bool
    """Whether it gives next symbols, and has no output for whether the word may end."""


class Prefixes(Protocol):
    """Words of one length that a model has read so far."""

    def scores(self) -> Scores:
        """For each word, if it ended here."""

    def extend(self, rows: Array, ids: Array) -> Prefixes:
        """New words: word `rows[i]` followed by the symbol `ids[i]`. These words stay as they are."""


@runtime_checkable
class HasMargins(Protocol):
    """Its results are read off logits, so it can say how nearly it gave another."""

    def scores(self, words: Words) -> Scores:
        """From a plain forward pass. There is one for each position if it reads prefixes, and else for each word."""

    def empty_prefix(self) -> Prefixes | None:
        """The empty word, from which words can grow on a shared cache. None if this model allows no such thing."""


@runtime_checkable
class HasActivations(Protocol):
    """Its residual stream can be read and edited. A symbol's stream is that of the last token that spells it."""

    def activations(self, words: Words) -> Array:
        """Of shape (layers + 1, len(words.ids), width): after the embedding, and after each layer."""

    def edited_results(self, words: Words, layer: int, change: Array) -> Array:
        """The result for each word when `change`, of shape (len(words.ids), width), is added to that stream."""

    def attention(self, word: Array) -> list[Array]:
        """For each layer, (heads, positions, positions) over BOS's place and the symbols of one word of ids."""


class ReadsPrefixes(HasPositions, Promise, Protocol):
    """A source whose values are `causal`."""


def reads_prefixes(source: object) -> TypeGuard[ReadsPrefixes]:
    """Whether one pass over a word gives the result for each of its prefixes."""
    return isinstance(source, HasPositions) and source.causal


def guide_of(source: object) -> Program | None:
    return source.guide() if isinstance(source, HasGuide) else None
