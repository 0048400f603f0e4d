"""A counting program as a source."""

from functools import cached_property
from typing import Any

from abacist.logic import Program
from abacist.logic.evaluator import Evaluator
from abacist.logic.printer import unique_names
from abacist.sources.base import Domain, Source
from abacist.words import Array, Words


class ProgramSource(Source):
    def __init__(self, program: Program, name: str | None = None, promise: Program | None = None) -> None:
        self.program, self.name = program, name or program.definitions[-1][0]
        self.domain = Domain(program.alphabet, promises=(ProgramSource(promise),) if promise else ())
        self.is_count, self.causal = program.is_count, not program.looks_ahead

    def values(self, words: Words) -> Array:
        return self._evaluator(words)[0]

    def named_values(self, words: Words) -> dict[str, Array]:
        names, roots = zip(*unique_names(self.program.definitions), strict=True)
        return dict(zip(names, Evaluator(roots, self.program.alphabet)(words), strict=True))

    def info(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "kind": "program",
            "depth": self.program.depth,
            "size": self.program.size,
            "alphabet": list(self.program.alphabet.symbols),
            "domain": str(self.domain),
            "result": "a count" if self.is_count else "true or false",
        }

    @property
    def cost(self) -> int:
        return self.program.size

    @property
    def guide(self) -> Program:
        return self.program

    @cached_property
    def _evaluator(self) -> Evaluator:
        return Evaluator([self.program.result], self.program.alphabet)
