"""Prints a kernel as Python source code for numba."""

from collections.abc import Iterable, Iterator, Sequence
from typing import assert_never

from abacist.model.longrun import kernel_ir as ir

_HEADER = """\
from math import inf, nan

from numpy import floor

from abacist.host import inline_kernel
from abacist.model.longrun.hull import best, insert


@inline_kernel
"""


def print_module(function: ir.Function) -> str:
    """A module that defines the function under the name `run`."""
    lines = [f"def run({_listed(function.parameters)}):", *_block(function.body)]
    return _HEADER + "\n".join(lines) + "\n"


def _block(statements: Sequence[ir.Statement]) -> Iterator[str]:
    if not statements:
        yield "    pass"
    for statement in statements:
        for line in _lines(statement):
            yield "    " + line


def _lines(statement: ir.Statement) -> Iterator[str]:
    match statement:
        case ir.Assign(targets, value):
            yield f"{_listed(targets)} = {print_expression(value)}"
        case ir.Increase(target, amount):
            yield f"{print_expression(target)} += {print_expression(amount)}"
        case ir.If(test, body):
            yield f"if {print_expression(test)}:"
            yield from _block(body)
        case ir.For(counter, start, stop, body):
            yield f"for {counter.name} in range({_listed([start, stop])}):"
            yield from _block(body)
        case ir.Break():
            yield "break"
        case ir.Return(value):
            yield f"return {print_expression(value)}"
        case _:
            assert_never(statement)


def print_expression(expression: ir.Expression) -> str:
    match expression:
        case int() | float():
            return str(expression)  # the shortest text that reads back as exactly this number
        case ir.Variable(name) | ir.ArrayVariable(name):
            return name
        case ir.Element(array, indices):
            return f"{array.name}[{_listed(indices)}]"
        case ir.Operation(operator, operands):
            return f" {operator} ".join(map(_operand, operands))
        case ir.Not(operand):
            return f"not {_operand(operand)}"
        case ir.Call(function, arguments):
            return f"{function}({_listed(arguments)})"
        case ir.Conditional(test, then, otherwise):
            return f"{_operand(then)} if {_operand(test)} else {_operand(otherwise)}"
    raise TypeError(f"{expression!r} is not an expression")


def _operand(expression: ir.Expression) -> str:
    """Every inner operation is bracketed, since floating-point results depend on the order."""
    text = print_expression(expression)
    return f"({text})" if isinstance(expression, ir.Operation | ir.Not | ir.Conditional) else text


def _listed(expressions: Iterable[ir.Expression]) -> str:
    return ", ".join(map(print_expression, expressions))
