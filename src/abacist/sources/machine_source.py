"""A Turing machine, simulated directly, as a source."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from abacist.errors import option
from abacist.machines.machine import Machine
from abacist.sources import machine_runs
from abacist.sources.abilities import Columns
from abacist.sources.domain import Domain
from abacist.sources.outcome import Outcome
from abacist.sources.source import Facts, Source
from abacist.words import Alphabet, Array, Word, WordError, Words

if TYPE_CHECKING:
    from abacist.logic.regular.characters import CharacterSet


class MachineSource(Source):
    max_steps = machine_runs.MAX_STEPS
    max_cell: int | None = None

    def __init__(self, machine: Machine, name: str) -> None:
        self.machine = machine
        self.name = name
        self.legend = machine.legend
        self.domain = Domain(Alphabet(tuple(machine.legend.symbols)))

    def run(
        self, word: Word | None = None, max_steps: int | None = None, on_step: Callable[[int], None] | None = None
    ) -> Outcome:
        """Run on `word`, or else on the input that the machine's file gives, for at most `max_steps`.

        `on_step` is called now and then with the number of steps so far.
        """
        return machine_runs.run(self, word, max_steps, on_step)

    def tokens(self, word: Array, limit: int) -> Iterator[Array]:
        return self.machine.tokens(word, limit)

    def short_runs(self, rows: Array, limit: int) -> list[Array]:
        return [np.concatenate(list(self.tokens(row, limit))) for row in rows]

    def places(self, word: Word | None) -> Array:
        return self.encode([self.legend.tape if word is None else word])[0].astype(np.int64) - 1

    def final_values(self, words: Words) -> Array:
        return machine_runs.results(self, words)

    def accepts(self, word: Word) -> bool:
        return machine_runs.accepts(self, word)

    def step_values(self, word: Word) -> Columns:
        return machine_runs.step_values(self, word)

    def encode(self, words: Iterable[Word]) -> Words:
        try:
            return super().encode(words)
        except WordError as error:
            raise WordError(error.index, f"{error} ({option('alphabet')} adds symbols for wildcards)") from None

    def with_alphabet(self, alphabet: Alphabet) -> Source:
        """A machine needs its working symbols, so these are added to them."""
        return self.over(alphabet)

    def with_verdicts(self, accepting: Sequence[str], rejecting: Sequence[str] | None) -> MachineSource:
        return MachineSource(self.machine.with_verdicts(accepting, rejecting), self.name)

    def distinctions(self) -> Sequence[CharacterSet]:
        return ()

    def can_read(self, symbol: str) -> bool:
        return True

    def over(self, alphabet: Alphabet) -> MachineSource:
        return MachineSource(self.machine.with_symbols(alphabet.symbols), self.name)

    def info(self) -> Facts:
        return {
            "name": self.name,
            "kind": "Turing machine",
            "states": len({state for state, _ in self.machine.rules}),
            "rules": len(self.machine.rules),
            "start": self.legend.start,
            "accepting": " ".join(self.legend.accepting) or None,
            "blank": self.legend.symbols[0],
            **self.domain_facts(),
        }

    @property
    def cost(self) -> int:
        return 100
