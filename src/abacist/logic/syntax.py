"""Formulas and terms: an immutable graph in which equal subexpressions are one object.

Graphs may be thousands of nodes deep, so nothing here or downstream recurses over them.
"""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NoReturn, TypeVar, cast
from weakref import WeakValueDictionary

from abacist.errors import AbacistError, shorten
from abacist.logic.notation import CR, LABEL_LENGTH, Written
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
    """A formula or a term: one node of the graph. The functions of `abacist.logic` build them.

    `==` asks whether two expressions are the same, and `eq` builds the comparison. These are the kinds of node:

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

    >>> from abacist.logic import count, letter
    >>> node = count(letter("a"))
    >>> node.op, node.args, node.data, node.depth
    ('count', (<Formula "a">,), '<=', 1)
    >>> node is count(letter("a"))
    True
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
        return f"<{type(self).__name__} {short_texts([self], names={})[self]}>"


class Formula(Expr):
    """True or false at each position. Formulas combine with `&`, `|` and `~`.

    >>> from abacist.logic import letter
    >>> ~(letter("a") | letter("b"))
    <Formula !("a" || "b")>
    """

    __slots__ = ()

    def __invert__(self) -> Formula:
        return negate(self)

    def __and__(self, other: Formula) -> Formula:
        return connect("and", self, other)

    def __or__(self, other: Formula) -> Formula:
        return connect("or", self, other)

    # Python reaches these two only with a wrong operand, which they then explain.
    __rand__ = __and__
    __ror__ = __or__


class Term(Expr):
    """An integer at each position. Terms combine with `+`, `-` and `*`, and compare with `<`, `<=`, `>` and `>=`.

    >>> from abacist.logic import count, letter
    >>> 2 * count(letter("a")) + 1
    <Term 2 * #"a" + 1>
    """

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
"""Every node in use, by its op, arguments and data."""


def _node(kind: type[E], op: str, args: tuple[Expr, ...] = (), data: Any = None) -> E:
    """The one node with these parts."""
    depth = max([arg.depth for arg in args], default=0)
    if op in ("count", "guard"):
        depth += 1
    return cast(E, _NODES.setdefault((op, args, data), kind(op, args, data, depth)))


TRUE = _node(Formula, "bool", data=True)
"""The formula that holds everywhere."""
FALSE = _node(Formula, "bool", data=False)
"""The formula that holds nowhere."""


def check_spelling(symbol: str) -> None:
    """Refuse a symbol that `.cr` text cannot spell, so that every program can be printed and read back."""
    if not isinstance(symbol, str) or not re.fullmatch(r'[^\s"]+', symbol):
        raise AbacistError(f"{symbol!r} cannot be a symbol of a program: that is text without spaces or double quotes.")


def letter(symbol: str) -> Formula:
    """The formula that holds where the current token is `symbol`.

    Args:
        symbol: Text without white space or double quotes.

    >>> from abacist.logic import letter
    >>> letter("a")
    <Formula "a">
    """
    check_spelling(symbol)
    return _node(Formula, "letter", data=normalise(symbol))


def position_mod(modulus: int, remainder: int) -> Formula:
    """The formula that holds where the position, counted from 0, leaves this remainder.

    Args:
        modulus: What the position is divided by, from 1.
        remainder: From 0 to `modulus - 1`.

    >>> from abacist.logic import position_mod
    >>> position_mod(3, 1)
    <Formula pos % 3 == 1>
    """
    modulus = _integer(modulus, "a modulus")
    remainder = _integer(remainder, "a remainder")
    if not 1 <= modulus <= MAX_PERIOD:
        raise AbacistError(f"a modulus must be between 1 and {MAX_PERIOD:,}.")
    if not 0 <= remainder < modulus:
        raise AbacistError(f"a remainder modulo {modulus} must be between 0 and {modulus - 1}.")
    return _node(Formula, "mod", data=(modulus, remainder))


def constant(value: int) -> Term:
    """The term with one value everywhere. Next to another term, a plain integer does as well.

    Args:
        value: An integer of at most 4,000 digits.

    >>> from abacist.logic import constant
    >>> constant(3)
    <Term 3>
    """
    value = _integer(value, "a constant")
    if abs(value) >= MAX_INTEGER:
        raise AbacistError(f"this number has more than {MAX_DIGITS:,} digits, which is the limit.")
    return _node(Term, "int", data=value)


def count(formula: object, window: str = "<=") -> Term:
    """The number of positions at which a formula holds.

    Args:
        formula: What is counted.
        window: Which positions j count at position i: those with j <= i, or with "<", ">=" or ">" in its place.

    >>> from abacist.logic import count, letter
    >>> abacist.load(count(letter("a"))).prefixes("aba").tolist()
    [1, 1, 2]
    >>> abacist.load(count(letter("a"), "<")).prefixes("aba").tolist()
    [0, 1, 1]
    """
    if window not in WINDOWS:
        raise AbacistError(f"a count's window is one of {', '.join(WINDOWS)}, not {window!r}.")
    return _node(Term, "count", (_formula(formula, "what is counted"),), window)


def guarded(formula: object, offset: int) -> Term:
    """The term that is 1 where a formula held a fixed number of positions ago, and 0 elsewhere.

    Args:
        formula: What is looked for.
        offset: How many positions back, from 0.

    >>> from abacist.logic import guarded, letter
    >>> abacist.load(guarded(letter("a"), 1)).prefixes("abb").tolist()
    [0, 1, 0]
    """
    offset = _integer(offset, "a guard's offset")
    if not 0 <= offset <= MAX_PERIOD:
        raise AbacistError(f"a guard's offset must be between 0 and {MAX_PERIOD:,}.")
    return _node(Term, "guard", (_formula(formula, "what is counted"),), offset)


def negate(formula: object) -> Formula:
    return _node(Formula, "not", (_formula(formula, "what is negated"),))


def connect(op: str, left: object, right: object) -> Formula:
    """`op` is "and" or "or"."""
    return _node(Formula, op, (_formula(left, "the left side"), _formula(right, "the right side")))


def compare(op: str, left: object, right: object) -> Formula:
    """`op` is one of COMPARISONS."""
    return _node(Formula, op, (_term(left, "the left side"), _term(right, "the right side")))


def eq(left: Term | int, right: Term | int) -> Formula:
    """The formula that holds where two terms are equal.

    Args:
        left: A term or an integer.
        right: Another.

    >>> from abacist.logic import count, eq, letter
    >>> eq(count(letter("a")), 2)
    <Formula #"a" == 2>
    """
    return compare("==", left, right)


def ne(left: Term | int, right: Term | int) -> Formula:
    """The formula that holds where two terms differ.

    Args:
        left: A term or an integer.
        right: Another.

    >>> from abacist.logic import count, letter, ne
    >>> ne(count(letter("a")), 2)
    <Formula #"a" != 2>
    """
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
    """`op` is +, -, *, min or max. Two constants are folded, and a product has its constant first."""
    first = _term(left, "the left side")
    second = _term(right, "the right side")
    if first.op == second.op == "int":
        return constant(_ARITHMETIC[op](first.data, second.data))
    if op == "*" and first.op != "int":
        if second.op != "int":
            raise AbacistError("one side of * must be a constant: the logic cannot multiply two counts.")
        first, second = second, first
    return _node(Term, op, (first, second))


def minimum(left: Term | int, right: Term | int) -> Term:
    """The smaller of two terms, at each position.

    Args:
        left: A term or an integer.
        right: Another.

    >>> from abacist.logic import count, letter, minimum
    >>> minimum(count(letter("a")), 2)
    <Term min(#"a", 2)>
    """
    return combine("min", left, right)


def maximum(left: Term | int, right: Term | int) -> Term:
    """The larger of two terms, at each position.

    Args:
        left: A term or an integer.
        right: Another.

    >>> from abacist.logic import count, letter, maximum
    >>> maximum(count(letter("a")), 2)
    <Term max(#"a", 2)>
    """
    return combine("max", left, right)


def where(condition: object, then: object, otherwise: object) -> Term:
    """The term `then if condition else otherwise`.

    Args:
        condition: A formula.
        then: The term or integer to take where the condition holds.
        otherwise: The one to take elsewhere.

    >>> from abacist.logic import letter, where
    >>> where(letter("a"), 1, -1)
    <Term 1 if "a" else -1>
    """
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


def short_texts(roots: Iterable[Expr], names: Mapping[Expr, str]) -> dict[Expr, str]:
    """For each node under `roots`, its entry in `names`, or else the start of its `.cr` text."""
    written: dict[Expr, Written] = {}
    for node in walk(roots):
        if node in names:
            whole = Written(names[node])
        else:
            whole = CR.write(node.op, node.data, [written[arg] for arg in node.args])
        too_long = len(whole.text) > LABEL_LENGTH
        written[node] = Written(shorten(whole.text, LABEL_LENGTH), whole.level) if too_long else whole
    return {node: label.text for node, label in written.items()}


def _integer(value: int, role: str) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise AbacistError(f"{role} must be an integer, not the {type(value).__name__} {value!r}.") from None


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
