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
    """A checked program. `parse` reads one from `.cr` text, `Program.of` builds one, and `str` gives its text.

    Args:
        definitions: The statements in order, each a name and its expression.
        declared: The only symbols that a word may have, if the program declares them.

    >>> program = abacist.parse('majority = #"a">#"b"')
    >>> print(program, end="")
    majority = #"a" > #"b"
    >>> abacist.load(program).accepts("aab")
    True
    """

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
        """A program from expressions built in Python.

        Args:
            result: One expression, or expressions by name, of which the last is the result.
            alphabet: The symbols that a word may have. By default, any token may occur.

        >>> from abacist.logic import Program, count, letter
        >>> seen = count(letter("a"))
        >>> print(Program.of({"seen": seen, "twice": seen >= 2}, alphabet="ab"), end="")
        #alphabet "a" "b"
        seen = #"a"
        twice = seen >= 2
        """
        named = result if isinstance(result, Mapping) else {"result": result}
        declared = None if alphabet is None else Alphabet(tuple(map(normalise, alphabet)))
        if declared and not declared.symbols:
            raise AbacistError("the alphabet is empty. Leave it out to allow any token.")
        return cls(tuple(named.items()), declared)

    @property
    def result(self) -> Expr:
        """The expression of the last statement.

        >>> abacist.parse('x = #"a" > #"b"').result
        <Formula #"a" > #"b">
        """
        _, value = self.definitions[-1]
        return value

    @cached_property
    def nodes(self) -> list[Expr]:
        """What the result depends on, each node after its arguments.

        >>> abacist.parse('x = #"a"').nodes
        [<Formula "a">, <Term #"a">]
        """
        return walk([self.result])

    @cached_property
    def alphabet(self) -> Alphabet:
        """The declared alphabet, or else the symbols that the program mentions and any other token.

        >>> abacist.parse('x = #"a" > #"b"').alphabet.symbols
        ('a', 'b')
        """
        return self.declared or Alphabet(self._mentioned, open=True)

    @property
    def depth(self) -> int:
        """How deeply counts are nested in the result.

        >>> abacist.parse('x = #(#"a" < #"b") == 0').depth
        2
        """
        return self.result.depth

    @property
    def size(self) -> int:
        """The number of distinct subexpressions of the result.

        >>> abacist.parse('x = #"a" > #"b"').size
        5
        """
        return len(self.nodes)

    @property
    def is_count(self) -> bool:
        """Whether the result is an integer, and not true or false.

        >>> abacist.parse('x = #"a"').is_count
        True
        """
        return isinstance(self.result, Term)

    @cached_property
    def looks_ahead(self) -> bool:
        """Whether a value can depend on later tokens.

        >>> abacist.parse('x = #>"a" == 0').looks_ahead
        True
        """
        return any(node.op == "count" and node.data in (">", ">=") for node in self.nodes)

    @cached_property
    def uses_positions(self) -> bool:
        """Whether the result depends on a position test or a guard.

        >>> abacist.parse("x = pos % 2 == 0").uses_positions
        True
        """
        return any(node.op in ("mod", "guard") for node in self.nodes)

    def latex(self) -> str:
        r"""The statements as an `aligned` environment, for use in mathematics mode with amsmath.

        >>> print(abacist.parse('x = !"a"').latex())
        \begin{aligned}
        \textit{x} &:= \lnot Q_{\texttt{a}}
        \end{aligned}
        """
        return printer.to_latex(self.definitions)

    def __str__(self) -> str:
        return printer.to_cr(self.definitions, self.declared)

    def __repr__(self) -> str:
        name, _ = self.definitions[-1]
        return f"<Program {name}: depth {self.depth}, size {self.size}>"

    def _repr_latex_(self) -> str:
        return f"$${self.latex()}$$"

    @cached_property
    def _all_nodes(self) -> list[Expr]:
        return walk(value for _, value in self.definitions)

    @cached_property
    def _mentioned(self) -> tuple[str, ...]:
        return tuple(node.data for node in self._all_nodes if node.op == "letter")
