"""Formulas and terms: an immutable graph in which equal subexpressions are one object.

Graphs may be thousands of nodes deep, so nothing here or downstream recurses over them.
"""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NoReturn, TypeVar, cast
from weakref import WeakValueDictionary

from abacist.errors import AbacistError
from abacist.words import normalise

MAX_DIGITS = 4_000
"""The most decimal digits in any integer of a program, written or computed."""
MAX_INTEGER = 10**MAX_DIGITS
MAX_PERIOD = 10**9
"""The largest modulus of a position test, and the largest offset of a guard."""

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
WINDOWS = ("<=", "<", ">=", ">")
"""How a counted position j stands to the current position i."""


@dataclass(frozen=True, eq=False, repr=False, slots=True, weakref_slot=True)
class Expr:
    """One node. `==` asks whether two expressions are the same; `eq` builds the comparison.

    op                       args             data
    bool, int                                 the value
    letter                                    the symbol
    mod                                       (modulus, remainder)
    not, and, or             formulas
    <, <=, >, >=, ==, !=     two terms
    count                    a formula        one of WINDOWS
    guard                    a formula        the offset N of predN
    +, -, min, max           two terms
    neg                      a term
    *                        an int, a term
    if                       formula, then, else
    """

    op: str
    args: tuple[Expr, ...]
    data: Any
    depth: int
    """How deeply counts are nested."""

    def __bool__(self) -> NoReturn:
        raise AbacistError("an expression has no truth value. Use &, | and ~ in place of and, or and not.")

    def __reduce__(self) -> tuple[Any, ...]:
        return _node, (type(self), self.op, self.args, self.data)

    def __repr__(self) -> str:
        from abacist.logic.printer import labels

        return f"<{type(self).__name__} {labels((), [self])[self]}>"


class Formula(Expr):
    """True or false at each position."""

    __slots__ = ()

    def __invert__(self) -> Formula:
        return negate(self)

    def __and__(self, other: Formula) -> Formula:
        return connect("and", self, other)

    def __or__(self, other: Formula) -> Formula:
        return connect("or", self, other)

    __rand__, __ror__ = __and__, __or__  # reached only with a wrong operand, which they then explain


class Term(Expr):
    """An integer at each position."""

    __slots__ = ()

    def __neg__(self) -> Term:
        return minus(self)

    def __add__(self, other: Term | int) -> Term:
        return combine("+", self, other)

    def __radd__(self, other: int) -> Term:
        return combine("+", other, self)

    def __sub__(self, other: Term | int) -> Term:
        return combine("-", self, other)

    def __rsub__(self, other: int) -> Term:
        return combine("-", other, self)

    def __mul__(self, other: Term | int) -> Term:
        return combine("*", self, other)

    __rmul__ = __mul__

    def __lt__(self, other: Term | int) -> Formula:
        return compare("<", self, other)

    def __le__(self, other: Term | int) -> Formula:
        return compare("<=", self, other)

    def __gt__(self, other: Term | int) -> Formula:
        return compare(">", self, other)

    def __ge__(self, other: Term | int) -> Formula:
        return compare(">=", self, other)


E = TypeVar("E", bound=Expr)
_NODES: WeakValueDictionary[tuple[str, tuple[Expr, ...], Any], Expr] = WeakValueDictionary()


def _node(kind: type[E], op: str, args: tuple[Expr, ...] = (), data: Any = None) -> E:
    depth = max([arg.depth for arg in args], default=0) + (op in ("count", "guard"))
    return cast(E, _NODES.setdefault((op, args, data), kind(op, args, data, depth)))


TRUE = _node(Formula, "bool", data=True)
FALSE = _node(Formula, "bool", data=False)


def check_spelling(symbol: str) -> None:
    """Refuse a symbol that `.cr` text cannot spell, so that every program can be printed and read back."""
    if not isinstance(symbol, str) or not re.fullmatch(r'[^\s"]+', symbol):
        raise AbacistError(f"{symbol!r} cannot be a symbol of a program: that is text without spaces or double quotes.")


def letter(symbol: str) -> Formula:
    """The current token is `symbol`."""
    check_spelling(symbol)
    return _node(Formula, "letter", data=normalise(symbol))


def position_mod(modulus: int, remainder: int) -> Formula:
    """The current position, counted from 0, leaves this remainder."""
    if not 1 <= modulus <= MAX_PERIOD:
        raise AbacistError(f"a modulus must be between 1 and {MAX_PERIOD:,}.")
    if not 0 <= remainder < modulus:
        raise AbacistError(f"a remainder modulo {modulus} must be between 0 and {modulus - 1}.")
    return _node(Formula, "mod", data=(operator.index(modulus), operator.index(remainder)))


def constant(value: int) -> Term:
    if abs(value) >= MAX_INTEGER:
        raise AbacistError(f"this number has more than {MAX_DIGITS:,} digits, which is the limit.")
    return _node(Term, "int", data=operator.index(value))


def count(formula: object, window: str = "<=") -> Term:
    """At position i, the number of positions j with `j window i` at which `formula` holds."""
    if window not in WINDOWS:
        raise AbacistError(f"a count's window is one of {', '.join(WINDOWS)}, not {window!r}.")
    return _node(Term, "count", (_formula(formula, "what is counted"),), window)


def guarded(formula: object, offset: int) -> Term:
    """1 if `formula` held `offset` positions ago, and otherwise 0."""
    if not 0 <= offset <= MAX_PERIOD:
        raise AbacistError(f"a guard's offset must be between 0 and {MAX_PERIOD:,}.")
    return _node(Term, "guard", (_formula(formula, "what is counted"),), operator.index(offset))


def negate(formula: object) -> Formula:
    return _node(Formula, "not", (_formula(formula, "what is negated"),))


def connect(op: str, left: object, right: object) -> Formula:
    return _node(Formula, op, (_formula(left, "the left side"), _formula(right, "the right side")))


def compare(op: str, left: object, right: object) -> Formula:
    return _node(Formula, op, (_term(left, "the left side"), _term(right, "the right side")))


def eq(left: Term | int, right: Term | int) -> Formula:
    return compare("==", left, right)


def ne(left: Term | int, right: Term | int) -> Formula:
    return compare("!=", left, right)


def minus(term: object) -> Term:
    inner = _term(term, "what follows a minus sign")
    return constant(-inner.data) if inner.op == "int" else _node(Term, "neg", (inner,))


_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "min": min,
    "max": max,
}


def combine(op: str, left: object, right: object) -> Term:
    a, b = _term(left, "the left side"), _term(right, "the right side")
    if a.op == b.op == "int":
        return constant(_ARITHMETIC[op](a.data, b.data))
    if op == "*" and a.op != "int":
        if b.op != "int":
            raise AbacistError("one side of * must be a constant: the logic cannot multiply two counts.")
        a, b = b, a
    return _node(Term, op, (a, b))


def minimum(left: Term | int, right: Term | int) -> Term:
    return combine("min", left, right)


def maximum(left: Term | int, right: Term | int) -> Term:
    return combine("max", left, right)


def where(condition: object, then: object, otherwise: object) -> Term:
    """`then if condition else otherwise`."""
    branches = _term(then, "the value before `if`"), _term(otherwise, "the value after `else`")
    return _node(Term, "if", (_formula(condition, "the condition"), *branches))


def walk(roots: Iterable[Expr]) -> list[Expr]:
    """Every node under `roots` once, each after its arguments."""
    order: list[Expr] = []
    seen: set[Expr] = set()
    stack = [(root, False) for root in reversed(list(roots))]
    while stack:
        node, expanded = stack.pop()
        if expanded:
            order.append(node)
        elif node not in seen:
            seen.add(node)
            stack.append((node, True))
            stack.extend([(arg, False) for arg in reversed(node.args)])
    return order


def _formula(value: object, role: str) -> Formula:
    if isinstance(value, Formula):
        return value
    if isinstance(value, Term):
        raise AbacistError(f"{role} must be true or false, but it is a count. Compare it, in brackets: (... > 0).")
    hint = " Write eq(x, y) for x == y, and TRUE or FALSE for a constant." if isinstance(value, bool) else ""
    raise AbacistError(f"{role} must be a formula, not the {type(value).__name__} {value!r}.{hint}")


def _term(value: object, role: str) -> Term:
    if isinstance(value, Term):
        return value
    if isinstance(value, Integral) and not isinstance(value, bool):
        return constant(int(value))
    if isinstance(value, Formula):
        raise AbacistError(
            f"{role} must be a count, but it is true or false. Count it with #, or write (1 if ... else 0)."
        )
    raise AbacistError(f"{role} must be a count or an integer, not the {type(value).__name__} {value!r}.")
