"""A counting program as a source."""

from functools import cached_property

from abacist.errors import AbacistError
from abacist.logic import Program
from abacist.logic.evaluator import Evaluator
from abacist.logic.printer import unique_names
from abacist.results import Kind
from abacist.sources.domain import Domain
from abacist.sources.source import Facts, Source
from abacist.words import Alphabet, Array, Words


class ProgramSource(Source):
    def __init__(self, program: Program, name: str | None = None, promise: Program | None = None) -> None:
        last_name, _ = program.definitions[-1]
        self.program = program
        self.name = name or last_name
        self.domain = Domain(program.alphabet, promises=(ProgramSource(promise),) if promise else ())
        self.kind = Kind.INTEGER if program.is_count else Kind.TRUTH
        self.causal = not program.looks_ahead

    def values(self, words: Words) -> Array:
        return self._evaluator(words)[0]

    def final_values(self, words: Words) -> Array:
        return self.values(words)[words.ends]

    def named_values(self, words: Words) -> dict[str, Array]:
        names, roots = zip(*unique_names(self.program.definitions), strict=True)
        return dict(zip(names, Evaluator(roots, self.program.alphabet)(words), strict=True))

    def exact_program(self, max_size: int | None = None) -> Program:
        return self.program

    def guide(self) -> Program:
        return self.program

    def with_alphabet(self, alphabet: Alphabet) -> Source:
        """As if the program declared it."""
        if self.program.declared:
            return super().with_alphabet(alphabet)
        for symbol in self.program.alphabet.symbols:
            if symbol not in alphabet.ids:
                raise AbacistError(f"{self.name} speaks of {symbol!r}, which is not in the alphabet: {alphabet}")
        return ProgramSource(Program(self.program.definitions, alphabet), self.name)

    def info(self) -> Facts:
        return {
            "name": self.name,
            "kind": "program",
            "depth": self.program.depth,
            "size": self.program.size,
            **self.domain_facts(),
            "result": self.kind.value,
        }

    @property
    def cost(self) -> int:
        return self.program.size

    @cached_property
    def _evaluator(self) -> Evaluator:
        return Evaluator([self.program.result], self.program.alphabet)
