"""Counting programs as transformers, with one attention layer for each level of counting.

Every subformula is a 0/1 direction. To test S >= 0 for S = c + sum of w_j * #phi_j:

1. Each position emits the sum of w_j * [phi_j holds here], and BOS emits c. A uniform head gives S / (i + 1).
2. Rounded: the floor of that is negative exactly when S is, so relu(-mean) is 0 if the test holds and at
   least 1 if it fails. Float: emit 2S + 1 instead, so the mean is never 0, and scale it up by a gain.
3. relu(1 - sum of such failures) is then exactly the 0/1 conjunction, with no large numbers cancelling.

A position test is a column of a periodic table, and a guard a head that is masked to its offset.
"""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from abacist.construct.builder import Layer, Linear, Signal, Stream, check_size, total
from abacist.errors import AbacistError
from abacist.logic.normal import START, AllOf, AtLeast, Back, Letter, NormalForm, Residue, describe, inputs, normal_form
from abacist.logic.program import Program
from abacist.model.model import MAX_BITS, Arithmetic, Floating, Rounded
from abacist.model.network import Network, Periodic
from abacist.words import Alphabet, Array

ARITHMETICS = ("rounded", "float", "float32", "float64")
WANTED_LENGTH = 1_000_000
"""`float` means float32 if that is exact up to this length, and float64 if not."""
MAX_LENGTH = 10**12
_SIGNIFICANT_BITS = {"float32": 24, "float64": 53}


@dataclass(frozen=True)
class Emissions:
    """Bounds on what any head averages, from which every precision and length follows."""

    start: int
    """On the value at BOS."""
    step: int
    """On the value at any other position."""
    partial: int
    """On the partial sums that compute these values."""

    def summed_length(self, dtype: str) -> int:
        """The longest word whose running sums are all exact whole numbers, in any order of summing."""
        exact = 2 ** _SIGNIFICANT_BITS[dtype]
        return min(MAX_LENGTH, (exact - self.start) // self.step) if self.partial <= exact else 0

    def weighted_length(self, dtype: str) -> int:
        """The same if each value is first multiplied by a rounded 1 / (n + 1), as eager attention does.

        In units of that weight the true sum is odd, and in any order the rounding errors add up to at most
        u * (n + 2) * (start + step * (n + 2) / 2) for the unit roundoff u. Keeping that to 1/2 keeps the sign.
        """
        budget = 2 ** _SIGNIFICANT_BITS[dtype]
        longest = (math.isqrt(self.start**2 + self.step * budget) - self.start) // self.step - 2
        return max(0, min(longest, self.summed_length(dtype)))


@dataclass(frozen=True, eq=False)
class Construction:
    network: Network[Array]
    arithmetic: Arithmetic
    directions: tuple[str, ...]
    max_length: int | None
    emissions: Emissions


def compile_program(program: Program, arithmetic: str = "rounded", longest: int = MAX_LENGTH) -> Construction:
    """A float model that is needed only up to the length `longest` gets smaller weights."""
    _check_supported(program, arithmetic)
    form = normal_form(program)
    floating = arithmetic != "rounded"
    emissions = _emissions(form, floating)
    dtype = _float_type(emissions, arithmetic)
    max_length = min(longest, emissions.summed_length(dtype)) if floating else None
    # A mean is at least 1 / (n + 1) in size, and at least half of that after rounding. A power of two scales exactly.
    gain = None if max_length is None else 4 << max_length.bit_length()
    compiler = _Compiler(form, program.alphabet, gain)
    network = compiler.stream.network([compiler.run(program.depth)], dtype, compiler.periodic)
    numbers = Floating("float32" if dtype == "float32" else "float64") if floating else _precision(emissions)
    return Construction(network, numbers, tuple(compiler.stream.names), max_length, emissions)


class _Compiler:
    def __init__(self, form: NormalForm, alphabet: Alphabet, gain: int | None) -> None:
        self.form, self.alphabet, self.gain = form, alphabet, gain
        moduli = [gate.modulus for gate in form.gates.values() if isinstance(gate, Residue)]
        check_size(max(moduli, default=0) * len(form.gates), "Use a smaller modulus. The program can still be run.")
        self.stream, self.periods = Stream(len(alphabet.tokens), max(moduli, default=0)), dict[Signal, int]()
        # Without counts, a formula that involves the position is no column of the embedding or of the table.
        self.mixed: set[int] = set()
        for index, gate in form.gates.items():
            if not form.depths[index] and (isinstance(gate, Residue) or self.mixed & {abs(i) for i in inputs(gate)}):
                self.mixed.add(index)
        self.bits: dict[int, Linear] = {}  # by literal: 1 where it holds, else 0
        edges = [(index, abs(i)) for index, gate in form.gates.items() for i in inputs(gate)]
        self.kept = {START, abs(form.output)} | {i for user, i in edges if self.level(user) > self.level(i)}
        self.uses = Counter(i for _, i in edges)

    def run(self, depth: int) -> Linear:
        """Fill the stream, and return the output: 1 to accept and -1 to reject."""
        levels: list[list[int]] = [[] for _ in range(depth + 2)]
        for index in self.form.gates:
            levels[self.level(index)].append(index)
        self.embed(levels[0])
        for level in levels[1 if levels[1] else 2 :]:
            self.block(self.stream.layer(), level)
        return 2 * self.bits[self.form.output] - 1

    def level(self, index: int) -> int:
        """0 for the input, 1 for a block that only combines letters with positions, and then one for each depth."""
        if depth := self.form.depths[index]:
            return depth + 1
        return int(index in self.mixed and isinstance(self.form.gates[index], AllOf))

    def periodic(self, rows: Array) -> Periodic[Array]:
        return Periodic(rows, tuple(self.periods.get(signal, 1) for signal in self.stream.names.values()))

    def embed(self, level: list[int]) -> None:
        """A formula without counts depends on the token alone, so it is a column of the embedding."""
        tokens, holds = np.arange(self.stream.tokens), {}
        for index in level:
            gate = self.form.gates[index]
            if isinstance(gate, Residue):
                literal, places = self.named(index), np.arange(self.stream.positions) - 1  # BOS is at -1
                column = (places % gate.modulus == gate.remainder) == (literal > 0)
                self.set_bit(literal, slot := self.stream.slot(self.form.names[literal], position=column))
                self.periods[slot.signal] = gate.modulus
                continue
            if isinstance(gate, Letter):
                holds[index] = tokens == (0 if gate.symbol is None else self.alphabet.ids[gate.symbol])
            else:
                holds[index] = np.all([tokens >= 0, *(holds[literal] for literal in inputs(gate))], axis=0)
            holds[-index] = ~holds[index]
            if index in self.kept:
                literal = self.named(index)
                self.set_bit(literal, self.stream.slot(self.form.names[literal], holds[literal]))

    def block(self, layer: Layer, level: list[int]) -> None:
        gates = self.form.gates
        for index in level:
            if isinstance(guard := gates[index], Back):  # BOS is no symbol, so nothing holds there
                held = self.bits[guard.literal] - self.form.on_empty[guard.literal] * self.bits[START]
                self.set_bit(index, layer.mean(self.form.name(index), held, guard.offset))
        level = [index for index in level if not isinstance(gates[index], Back)]
        means = {index: self.mean(layer, gate) for index in level if isinstance(gate := gates[index], AtLeast)}
        failures: dict[int, Linear] = {}

        def failure(literal: int) -> Linear:
            """0 where the literal holds, and at least 1 where it does not."""
            if abs(literal) not in means:
                return 1 - self.bits[literal]
            if literal not in failures:
                mean = means[abs(literal)]
                if self.gain is None:  # a whole number, negative exactly if the test fails
                    failures[literal] = layer.relu(-mean if literal > 0 else mean + 1)
                else:
                    failures[literal] = self.gain * layer.relu(-mean if literal > 0 else mean)
            return failures[literal]

        # A conjunction that only feeds another one of this level merges into it, and saves a hidden layer.
        merged = {
            literal
            for index in level
            for literal in (inputs(gates[index]) if index not in means else ())
            if isinstance(gates.get(literal), AllOf) and self.uses[literal] == 1 and literal not in self.kept
        }
        for index in level:
            if index not in means and index not in merged:
                self.set_bit(index, layer.relu(1 - total(map(failure, self.conjuncts(index, merged)))))
        for literal in [self.named(index) for index in level if index in self.kept]:
            bit = layer.relu(1 - failure(literal)) if abs(literal) in means else self.bits[literal]
            self.set_bit(literal, layer.write(self.form.names[literal], bit))

    def mean(self, layer: Layer, test: AtLeast) -> Linear:
        value = total(weight * self.bits[literal] for literal, weight in test.weights)
        # Formulas can hold at BOS too, which must not count: there, swap their sum for the constant.
        value += (test.constant - _at_start(test, self.form)) * self.bits[START]
        name = describe(test, self.form.names)
        if self.gain is None:
            return layer.mean(f"mean({name})", value)
        return layer.mean(f"mean(2 * ({name}) + 1)", 2 * value + self.bits[START])

    def conjuncts(self, index: int, merged: set[int]) -> set[int]:
        found, pending = set(), list(inputs(self.form.gates[index]))
        while pending:
            literal = pending.pop()
            if literal in merged:
                pending += inputs(self.form.gates[literal])
            else:
                found.add(literal)
        return found

    def named(self, index: int) -> int:
        return index if index in self.form.names else -index

    def set_bit(self, literal: int, bit: Linear) -> None:
        self.bits[literal], self.bits[-literal] = bit, 1 - bit


def _at_start(test: AtLeast, form: NormalForm) -> int:
    return sum(weight for literal, weight in test.weights if form.on_empty[literal])


def _emissions(form: NormalForm, floating: bool) -> Emissions:
    start = step = partial = 1
    for test in form.gates.values():
        if isinstance(test, AtLeast):
            up, down = (sum(max(0, sign * weight) for _, weight in test.weights) for sign in (1, -1))
            start, step = max(start, abs(test.constant)), max(step, up, down)
            # The weights, a bias as large again for negated bits, and the correction at BOS.
            partial = max(partial, 2 * (up + down) + abs(test.constant - _at_start(test, form)))
    return Emissions(2 * start + 1, 2 * step, 2 * partial + 1) if floating else Emissions(start, step, partial)


def _precision(emissions: Emissions) -> Rounded:
    """Enough bits for every emitted value. Failures may saturate: they stay at least 1."""
    return Rounded(bits=max(emissions.start, emissions.step).bit_length() + 1)


def _float_type(emissions: Emissions, arithmetic: str) -> str:
    """The type of the weights, which in float arithmetic is also that of the activations."""
    if emissions.partial >= 2 ** (MAX_BITS - 1):
        raise AbacistError(
            f"a comparison's coefficients add up to a number of {emissions.partial.bit_length()} bits, and "
            f"weights hold {MAX_BITS - 1}. Use smaller constants. The program can still be run."
        )
    if arithmetic == "rounded":
        return "float32" if emissions.partial <= 2**24 else "float64"
    if arithmetic == "float":
        arithmetic = "float32" if emissions.summed_length("float32") >= WANTED_LENGTH else "float64"
    if emissions.summed_length(arithmetic) < 1:
        raise AbacistError(f"this program's constants are too large for {arithmetic}. Use --arithmetic rounded.")
    return arithmetic


def _check_supported(program: Program, arithmetic: str) -> None:
    if arithmetic not in ARITHMETICS:
        raise AbacistError(f"the arithmetic must be one of {', '.join(ARITHMETICS)}, not {arithmetic!r}.")
    if program.is_count:
        raise AbacistError("this program ends in a count, and a model accepts or rejects. End it in a comparison.")
    if program.looks_ahead:
        raise AbacistError(
            "this program counts future positions (#> or #>=), which a causal transformer cannot see. "
            "It can be run, but not compiled."
        )
