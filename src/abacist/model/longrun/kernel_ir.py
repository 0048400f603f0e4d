"""The intermediate form of a kernel: expressions over numbers and arrays, and a few kinds of statement."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Operator = Literal["+", "*", "/", "-", "<", ">", ">=", "==", "and"]
Callee = Literal["float", "int", "len", "min", "max", "floor", "insert", "best"]
"""Python's own functions, NumPy's `floor`, and the two operations of a hull."""


class Computed:
    """A value that is known only when the kernel runs. Python's operators build larger expressions from it."""

    def __add__(self, other: Expression) -> Operation:
        return Operation("+", (self, other))

    def __radd__(self, other: float) -> Operation:
        return Operation("+", (other, self))

    def __sub__(self, other: Expression) -> Operation:
        return Operation("-", (self, other))

    def __mul__(self, other: Expression) -> Operation:
        return Operation("*", (self, other))

    def __rmul__(self, other: float) -> Operation:
        return Operation("*", (other, self))

    def __truediv__(self, other: Expression) -> Operation:
        return Operation("/", (self, other))

    def __lt__(self, other: Expression) -> Operation:
        return Operation("<", (self, other))

    def __gt__(self, other: Expression) -> Operation:
        return Operation(">", (self, other))

    def __ge__(self, other: Expression) -> Operation:
        return Operation(">=", (self, other))

    def __and__(self, other: Computed) -> Operation:
        return Operation("and", (self, other))

    def equals(self, other: Expression) -> Operation:
        return Operation("==", (self, other))

    def __bool__(self) -> bool:
        raise TypeError("this value is not known until the kernel runs, so it needs an If or a Conditional")


Expression = Computed | float
"""A plain Python number stands for itself."""
Index = Computed | int


@dataclass(frozen=True)
class Variable(Computed):
    name: str


@dataclass(frozen=True)
class ArrayVariable(Computed):
    name: str

    def __getitem__(self, indices: Index | tuple[Index, ...]) -> Element:
        return Element(self, indices if isinstance(indices, tuple) else (indices,))


@dataclass(frozen=True)
class Element(Computed):
    array: ArrayVariable
    indices: tuple[Index, ...]


@dataclass(frozen=True)
class Operation(Computed):
    """The operator between each two operands, applied from left to right."""

    operator: Operator
    operands: tuple[Expression, ...]


@dataclass(frozen=True)
class Not(Computed):
    operand: Computed


@dataclass(frozen=True)
class Call(Computed):
    function: Callee
    arguments: tuple[Expression, ...]


@dataclass(frozen=True)
class Conditional(Computed):
    test: Computed
    then: Expression
    otherwise: Expression


Place = Variable | Element
"""What can be assigned to."""


@dataclass(frozen=True)
class Assign:
    targets: tuple[Place, ...]
    """More than one if the value is a call with several results."""
    value: Expression


@dataclass(frozen=True)
class Increase:
    target: Place
    amount: Expression


@dataclass(frozen=True)
class If:
    test: Computed
    body: tuple[Statement, ...]


@dataclass(frozen=True)
class For:
    """The counter goes from `start` up to, but not including, `stop`."""

    counter: Variable
    start: Index
    stop: Index
    body: tuple[Statement, ...]


@dataclass(frozen=True)
class Break:
    pass


@dataclass(frozen=True)
class Return:
    value: Expression


Statement = Assign | Increase | If | For | Break | Return


@dataclass(frozen=True)
class Function:
    parameters: tuple[Variable | ArrayVariable, ...]
    body: tuple[Statement, ...]


def call(function: Callee, *arguments: Expression) -> Call:
    return Call(function, arguments)


def total(terms: Sequence[Expression]) -> Expression:
    return Operation("+", tuple(terms)) if terms else 0.0


def product(factors: Sequence[Expression]) -> Expression:
    return Operation("*", tuple(factors)) if factors else 1.0
