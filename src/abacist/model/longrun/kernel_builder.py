"""Collects the statements of a kernel, and lays out the memory that they use."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from abacist.model.longrun import kernel_ir as ir
from abacist.words import Array

GAVE_UP = -1
"""What a kernel returns when it meets a case that it cannot compute."""


@dataclass(frozen=True)
class Locals:
    """A vector with a local variable for each number. Only unrolled code can index it."""

    variables: tuple[ir.Variable, ...]

    @property
    def size(self) -> int:
        return len(self.variables)

    def __getitem__(self, index: ir.Index) -> ir.Place:
        assert isinstance(index, int)
        return self.variables[index]

    def part(self, rows: slice) -> "Locals":
        return Locals(self.variables[rows])


@dataclass(frozen=True)
class Stored:
    """A vector that is a stretch of an array."""

    array: ir.ArrayVariable
    start: int
    size: int

    def __getitem__(self, index: ir.Index) -> ir.Place:
        return self.array[self.start + index]

    def part(self, rows: slice) -> "Stored":
        return Stored(self.array, self.start + rows.start, rows.stop - rows.start)


Vector = Locals | Stored


class Pool:
    """One flat array that a kernel takes as an argument, and that holds many vectors end to end."""

    def __init__(self, name: str, dtype: DTypeLike) -> None:
        self.variable = ir.ArrayVariable(name)
        self._parts: list[Array] = [np.zeros(0, dtype)]
        self._size = 0

    def store(self, numbers: Array) -> Stored:
        """A new vector that starts with these numbers. A matrix is stored row by row."""
        vector = Stored(self.variable, self._size, numbers.size)
        self._parts.append(numbers.ravel())
        self._size += numbers.size
        return vector

    def contents(self) -> Array:
        return np.concatenate(self._parts)


@dataclass(frozen=True)
class HullArguments:
    """The two arrays of a hull, as a kernel knows them."""

    points: ir.ArrayVariable
    marks: ir.ArrayVariable
    value_width: int


class KernelBuilder:
    """Statements are added in the order in which they will run."""

    def __init__(self, unrolled: bool) -> None:
        self.unrolled = unrolled
        """Whether each number gets statements of its own. That runs faster than loops, but is slow to compile."""
        self.reals = Pool("reals", np.float64)
        self.indices = Pool("indices", np.int64)
        self.registers = Pool("registers", np.float64)
        """Unlike the other two pools, this one changes, and it lasts from one call of the kernel to the next."""
        self.hulls: list[HullArguments] = []
        self._statements: list[ir.Statement] = []
        self._on_entry: list[ir.Statement] = []
        self._on_exit: list[ir.Statement] = []
        self._vectors = 0

    def vector(self, size: int) -> Vector:
        """Room for a vector that is assigned anew at each position."""
        if not self.unrolled:
            return self.registers.store(np.zeros(size))
        self._vectors += 1
        return Locals(tuple(ir.Variable(f"v{self._vectors}_{index}") for index in range(size)))

    def lasting_integer(self, name: str) -> ir.Variable:
        """A local variable that starts at 0, and is kept in a register between calls."""
        register = self.registers.store(np.zeros(1))
        variable = ir.Variable(f"{name}{register.start}")
        self._on_entry.append(ir.Assign((variable,), ir.call("int", register[0])))
        self._on_exit.append(ir.Assign((register[0],), variable))
        return variable

    def hull(self, value_width: int) -> HullArguments:
        number = len(self.hulls)
        hull = HullArguments(ir.ArrayVariable(f"points{number}"), ir.ArrayVariable(f"marks{number}"), value_width)
        self.hulls.append(hull)
        return hull

    def emit(self, statement: ir.Statement) -> None:
        self._statements.append(statement)

    def assign(self, target: ir.Place, value: ir.Expression) -> None:
        self.emit(ir.Assign((target,), value))

    def increase(self, target: ir.Place, amount: ir.Expression) -> None:
        self.emit(ir.Increase(target, amount))

    def let(self, name: str, value: ir.Expression) -> ir.Variable:
        """Assign to the variable of this name, and return it."""
        variable = ir.Variable(name)
        self.assign(variable, value)
        return variable

    def require(self, test: ir.Computed) -> None:
        """The kernel gives up unless this holds. A comparison with NaN never does."""
        self.emit(ir.If(ir.Not(test), (ir.Return(GAVE_UP),)))

    @contextmanager
    def when(self, test: ir.Computed) -> Iterator[None]:
        """The statements added in this block run only if the test holds."""
        with self._nested() as body:
            yield
        self.emit(ir.If(test, tuple(body)))

    @contextmanager
    def loop(self, name: str, start: ir.Index, stop: ir.Index) -> Iterator[ir.Variable]:
        """The statements added in this block run once for each value of a counter."""
        counter = ir.Variable(name)
        with self._nested() as body:
            yield counter
        self.emit(ir.For(counter, start, stop, tuple(body)))

    def each(self, count: int) -> Iterator[ir.Index]:
        """The indices below `count`: each number in turn if the code is unrolled, or else the counter of one loop."""
        if self.unrolled:
            yield from range(count)
        else:
            with self.loop("i", 0, count) as counter:
                yield counter

    def function(self, parameters: tuple[ir.Variable | ir.ArrayVariable, ...], result: ir.Expression) -> ir.Function:
        """The finished kernel. After the given parameters it takes the three pools, and the arrays of each hull."""
        memory = [self.reals.variable, self.indices.variable, self.registers.variable]
        for hull in self.hulls:
            memory += [hull.points, hull.marks]
        body = (*self._on_entry, *self._statements, *self._on_exit, ir.Return(result))
        return ir.Function((*parameters, *memory), body)

    @contextmanager
    def _nested(self) -> Iterator[list[ir.Statement]]:
        outer = self._statements
        self._statements = []
        yield self._statements
        self._statements = outer
