"""Turing machines, and models that run them. Either is a stream of tokens, and the tape is read off those."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from abacist.errors import AbacistError
from abacist.machines.machine import Legend, Machine, Tape
from abacist.model.model import Model
from abacist.model.network import Tokens
from abacist.sources.base import Domain, Source
from abacist.sources.transformer import Transformer
from abacist.words import Alphabet, Array, Word, WordError, Words

MAX_STEPS = 1_000_000
"""The default, which takes a moment."""
TRACED = 200


@dataclass(frozen=True)
class Outcome:
    result: bool | str
    """True or false in a halting state whose name holds accept or reject, and otherwise "halted" or "running"."""
    halted: bool
    steps: int
    state: str
    tape: str


class Stepper(Source):
    causal = False
    max_steps = MAX_STEPS
    legend: Legend

    def adopt(self, legend: Legend) -> None:
        self.legend, self.domain = legend, Domain(Alphabet(tuple(legend.symbols)))

    @abstractmethod
    def tokens(self, word: Array, limit: int) -> Iterator[Array]:
        """The first `limit` tokens in chunks, for a word of places in the legend's symbols."""

    def short_runs(self, rows: Array, limit: int) -> list[Array]:
        """The tokens for each row of a matrix of words."""
        return [np.concatenate(list(self.tokens(row, limit))) for row in rows]

    def places(self, word: Word | None) -> Array:
        return self.encode([self.legend.tape if word is None else word])[0].astype(np.int64) - 1

    def follow(
        self, word: Array, max_steps: int | None = None, tell: Callable[[int], None] = lambda steps: None
    ) -> Tape:
        """The tape at the end. One more token than `max_steps` shows whether the machine halted just then."""
        limit, tape = self.max_steps if max_steps is None else max_steps, Tape(self.legend, word)
        if limit < 0:
            raise AbacistError("--max-steps must not be negative.")
        for chunk in self.tokens(word, limit + 1):
            over = tape.steps + len(chunk) > limit and chunk[-1] != self.legend.halt
            tape.play(chunk[:-1] if over else chunk)
            tell(tape.steps)
        return tape

    def run(
        self, word: Word | None = None, max_steps: int | None = None, tell: Callable[[int], None] = lambda steps: None
    ) -> Outcome:
        """Without a word, the tape is the one that the machine's file gives, or blank. `tell` hears the step count."""
        tape = self.follow(self.places(word), max_steps, tell)
        return Outcome(verdict(tape.state, tape.halted), tape.halted, tape.steps, tape.state, str(tape))

    def final_values(self, words: Words) -> Array:
        tapes = (self.follow(words[index].astype(np.int64) - 1) for index in range(len(words)))
        return np.array([verdict(tape.state, tape.halted) for tape in tapes], object)

    def accepts(self, word: Word) -> bool:
        outcome = self.run(word)
        if not outcome.halted:
            raise AbacistError(f"{self.name} is still running after {outcome.steps:,} steps. Use run() with max_steps.")
        return outcome.result is True

    def step_values(self, word: Word) -> dict[str, list[Any]]:
        tape, rows = Tape(self.legend, places := self.places(word)), []
        for step, token in enumerate(self.short_runs(places[None], min(TRACED, self.max_steps + 1))[0].tolist(), 1):
            read = self.legend.symbols[tape.cells[tape.origin + tape.head]]
            rows.append((step, tape.state, tape.head, read, str([*self.legend.transitions, "halt"][token])))
            tape.play(np.array([token]))
        return dict(zip(("step", "state", "cell", "reads", "token"), map(list, zip(*rows, strict=True)), strict=True))


def verdict(state: str, halted: bool) -> bool | str:
    if not halted:
        return "running"
    return True if "accept" in state.lower() else False if "reject" in state.lower() else "halted"


class MachineSource(Stepper):
    def __init__(self, machine: Machine, name: str) -> None:
        self.machine, self.name = machine, name
        self.adopt(machine.legend)

    def tokens(self, word: Array, limit: int) -> Iterator[Array]:
        return self.machine.tokens(word, limit)

    def encode(self, words: Iterable[Word]) -> Words:
        try:
            return super().encode(words)
        except WordError as error:
            raise WordError(error.index, f"{error} (--alphabet adds symbols for wildcards)") from None

    def info(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "kind": "Turing machine",
            "states": len({state for state, _ in self.machine.rules}),
            "rules": len(self.machine.rules),
            "start": self.legend.start,
            "blank": self.legend.symbols[0],
            "alphabet": self.legend.symbols,
            "domain": str(self.domain),
        }

    @property
    def cost(self) -> int:
        return 100


@dataclass(frozen=True)
class _Interface:
    legend: Legend
    max_cell: int
    kind: str = "machine"


class Generator(Transformer, Stepper):
    """Reads BOS, the input and START, whose tokens follow the legend's in that order, and writes a token a step."""

    def __init__(self, model: Model, name: str) -> None:
        from abacist import settings

        super().__init__(model, name)
        saved, network = settings.build(_Interface, model.interface, "interface."), model.network
        legend, self.max_cell = saved.legend, saved.max_cell
        sizes = network.readout.bias.size, len(network.embedding)
        known = all(t.write in legend.symbols and abs(t.move) <= 1 for t in legend.transitions)
        if sizes != (legend.halt + 1, legend.halt + 3 + len(legend.symbols)) or not (known and legend.symbols):
            raise AbacistError("its tokens do not match the machine that its interface describes.")
        if not (network.thinking and isinstance(network.thinking.channel, Tokens) and network.thinking.steps):
            raise AbacistError("a model that runs a machine must think in tokens.")
        self.max_positions = network.thinking.steps
        self.adopt(legend)

    @staticmethod
    def interface(legend: Legend, max_cell: int) -> dict[str, Any]:
        return asdict(_Interface(legend, max_cell))

    def prompts(self, rows: Array) -> Array:
        halt = self.legend.halt
        if rows.shape[1] > self.max_cell:
            raise self._past(f"cells up to {self.max_cell:,} from the start")
        return np.pad(rows + halt + 3, ((0, 0), (1, 1)), constant_values=((0, 0), (halt + 1, halt + 2)))

    def tokens(self, word: Array, limit: int) -> Iterator[Array]:
        from abacist.model.longrun.generation import generate

        room, head = self.max_positions - len(word) - 2, 0
        moves = np.append(self.legend.moves, np.int8(0))
        for chunk in generate(self.engine, self.prompts(word[None])[0], self.legend.halt, min(limit, room)):
            if abs(head) + len(chunk) > self.max_cell and np.abs(head + moves[chunk].cumsum()).max() > self.max_cell:
                raise self._past(f"cells up to {self.max_cell:,} from the start")
            head += int(moves.take(chunk).sum())
            yield chunk
            if chunk[-1] == self.legend.halt:
                return
        if limit > room:
            raise self._past(f"{self.max_positions:,} tokens, the prompt included")

    def short_runs(self, rows: Array, limit: int) -> list[Array]:
        from abacist.model.longrun.generation import plain

        if len(rows) == 1 or limit + rows.shape[1] > self.max_cell:
            return super().short_runs(rows, limit)
        written = np.hstack(list(plain(self.engine, self.prompts(rows), self.legend.halt, limit)))
        return [row[: 1 + np.append(row == self.legend.halt, True).argmax()] for row in written]

    def step_values(self, word: Word) -> dict[str, list[Any]]:
        """With the position that each head looks at as it chooses the token."""
        values, places = super().step_values(word), self.places(word)
        tokens = np.append(self.prompts(places[None]), self.short_runs(places[None], len(values["step"]))[0][:-1])
        values["position"] = list(range(len(places) + 1, len(tokens)))
        for layer, heads in enumerate(self.engine.inspect(tokens.astype(np.int64), attention=True).attention, 1):
            for head, pattern in enumerate(heads[:, len(places) + 1 :], 1):
                values[f"layer {layer} head {head}"] = [row.argmax() if row.max() > 0.9 else "all" for row in pattern]
        return values

    def info(self) -> dict[str, Any]:
        facts = {"thinking": "token", "vocabulary": len(self.model.network.embedding)}
        return {**super().info(), **facts, "max_positions": self.max_positions, "max_cell": self.max_cell}

    def _past(self, limit: str) -> AbacistError:
        fix = (
            "Compile with --arithmetic float64" if str(self.model.arithmetic) == "float32" else "Run the machine itself"
        )
        return AbacistError(
            f"{self.name} is exact for {limit}, and this run goes further. {fix}, or lower --max-steps."
        )
