"""A program: a result, the names that lead to it, and perhaps a declared alphabet."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from abacist.errors import AbacistError
from abacist.logic import printer
from abacist.logic.syntax import Expr, Term, check_spelling, walk
from abacist.words import Alphabet, normalise

MAX_NODES = 1_000_000
KEYWORDS = ("true", "false", "if", "else", "min", "max")


@dataclass(frozen=True)
class Program:
    definitions: tuple[tuple[str, Expr], ...]
    """The statements in order. A name may come again. The last one is the result."""
    declared: Alphabet | None = None

    def __post_init__(self) -> None:
        if not self.definitions:
            raise AbacistError('a program needs at least one statement, such as: result = #"a" > 0')
        for name, value in self.definitions:
            if not re.fullmatch(r"[^\W\d]\w*", name) or name in KEYWORDS:
                raise AbacistError(f"{name!r} cannot be a name. Use letters, digits and _, and no keyword.")
            if not isinstance(value, Expr):
                raise AbacistError(f"{name} must be a formula or a count, not {value!r}. For ==, use eq().")
        if len(self._all_nodes) > MAX_NODES:
            raise AbacistError(f"the program has more than {MAX_NODES:,} nodes, which is the limit.")
        if self.declared:
            for symbol in self.declared.symbols:
                check_spelling(symbol)
        for symbol in self._mentioned:
            if symbol not in self.alphabet.ids:
                raise AbacistError(f"{symbol!r} is not in the declared alphabet: {self.alphabet}")

    @classmethod
    def of(cls, result: Expr | Mapping[str, Expr], alphabet: Iterable[str] | None = None) -> "Program":
        """A program from one expression, or from named ones of which the last is the result."""
        named = result if isinstance(result, Mapping) else {"result": result}
        declared = None if alphabet is None else Alphabet(tuple(map(normalise, alphabet)))
        return cls(tuple(named.items()), declared)

    @property
    def result(self) -> Expr:
        return self.definitions[-1][1]

    @cached_property
    def nodes(self) -> list[Expr]:
        """What the result depends on, each node after its arguments."""
        return walk([self.result])

    @cached_property
    def alphabet(self) -> Alphabet:
        return self.declared or Alphabet(self._mentioned, open=True)

    @property
    def depth(self) -> int:
        return self.result.depth

    @property
    def size(self) -> int:
        return len(self.nodes)

    @property
    def is_count(self) -> bool:
        return isinstance(self.result, Term)

    @cached_property
    def looks_ahead(self) -> bool:
        """Whether a value can depend on later tokens."""
        return any(node.op == "count" and node.data in (">", ">=") for node in self.nodes)

    @cached_property
    def uses_positions(self) -> bool:
        return any(node.op in ("mod", "guard") for node in self.nodes)

    def latex(self) -> str:
        """The statements as an `aligned` environment, for use in mathematics mode with amsmath."""
        return printer.to_latex(self.definitions)

    def __str__(self) -> str:
        return printer.to_cr(self.definitions, self.declared)

    def __repr__(self) -> str:
        return f"<Program {self.definitions[-1][0]}: depth {self.depth}, size {self.size}>"

    def _repr_latex_(self) -> str:
        return f"$${self.latex()}$$"

    @cached_property
    def _all_nodes(self) -> list[Expr]:
        return walk(value for _, value in self.definitions)

    @cached_property
    def _mentioned(self) -> tuple[str, ...]:
        return tuple(node.data for node in self._all_nodes if node.op == "letter")
