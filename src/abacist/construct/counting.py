"""Counting programs as transformers, with one attention layer for each level of counting.

The program is first put in normal form (`logic.normal`): letters, position tests, guards (a formula held a fixed number
of symbols ago), conjunctions, and tests S >= 0 for S = c + sum of w_j * #phi_j. These are its numbered *gates*. A
*literal* is a gate's number, or minus that for its negation. Every literal gets a *bit*, a value that is 1 where it
holds and 0 elsewhere. A bit that later blocks read is kept in a *direction*: one coordinate of the residual stream.

A letter's bit is a column of the embedding, and a position test's a column of a periodic table. A guard's bit comes
from a head that is masked to its offset. Tests and conjunctions take three steps, all in one block:

1. Each symbol emits the sum of w_j * [phi_j holds here], and BOS emits c. After i symbols, a uniform head gives the
   mean S / (i + 1).
2. A ReLU turns that mean into a *failure*, which is 0 if the test holds and at least 1 if it does not.
   - The rounded arithmetic floors every result to a whole number. The floor of the mean is negative exactly when S is,
     so relu(-mean) will do.
   - In floats, the emitted values add up to 2S + 1 instead. The mean is then never 0, and a gain scales it past 1.
3. relu(1 - sum of failures) is then exactly the bit of a conjunction, with no large numbers cancelling.

For example, `#"a" > #"b"` is the test S >= 0 for S = #"a" - #"b" - 1. In the rounded arithmetic:

    token       BOS   a   b   a
    emitted      -1   1  -1   1
    S            -1   0  -1   0
    mean         -1   0  -1   0     at b, the floor of -1/3
    failure       1   0   1   0
    bit           0   1   0   1
"""

from dataclasses import dataclass

import numpy as np

from abacist.construct.builder import Layer, Stream, check_size
from abacist.construct.emissions import Emissions, bos_correction
from abacist.construct.levels import Level, plan_levels
from abacist.construct.signals import Linear, Signal, total
from abacist.errors import AbacistError, option
from abacist.logic.normal import START, AtLeast, Back, Letter, NormalForm, Residue, describe, inputs, normal_form
from abacist.logic.program import Program
from abacist.model.model import Arithmetic, Floating
from abacist.model.network import Network, Periodic
from abacist.words import Array

ARITHMETICS = ("rounded", "float", "float32", "float64")


@dataclass(frozen=True, eq=False)
class Construction:
    network: Network[Array]
    arithmetic: Arithmetic
    directions: tuple[str, ...]
    """The name of each coordinate of the residual stream."""
    max_length: int | None
    """The longest word on which a float model is exact. A rounded model has no limit."""
    emissions: Emissions
    """Bounds on the values of step 1, from which the number of bits and `max_length` follow."""


def compile_program(program: Program, arithmetic: str = "rounded", longest: int | None = None) -> Construction:
    """Weights whose output is 1 where the program accepts, and -1 where it rejects.

    A float model is exact up to the length `longest`, or is refused. By default it goes as far as its type allows.
    """
    _check_supported(program, arithmetic)
    if arithmetic != "rounded":
        return _compile_float(program, arithmetic, longest)
    if longest is not None:
        raise AbacistError(f"{option('max_length')} is for float models. A rounded one is exact at every length.")
    return _compile_rounded(program)


def _compile_rounded(program: Program) -> Construction:
    form = normal_form(program)
    emissions = Emissions.of(form)
    emissions.check_weights_fit()
    compiler = _Compiler(program, form, _RoundedTests())
    network = compiler.network(emissions.weight_type())
    return Construction(network, emissions.rounded_arithmetic(), tuple(compiler.stream.names), None, emissions)


def _compile_float(program: Program, arithmetic: str, longest: int | None) -> Construction:
    form = normal_form(program)
    emissions = Emissions.of(form).made_odd()
    emissions.check_weights_fit()
    dtype = emissions.float_type(arithmetic, longest)
    max_length = emissions.summed_length(dtype) if longest is None else longest
    compiler = _Compiler(program, form, _FloatTests(max_length))
    network = compiler.network(dtype)
    return Construction(network, Floating(dtype), tuple(compiler.stream.names), max_length, emissions)


class _RoundedTests:
    """Steps 1 and 2 in the rounded arithmetic. The mean is a whole number, and negative exactly if S is."""

    def mean(self, layer: Layer, name: str, emitted: Linear, is_bos: Linear) -> Linear:
        return layer.mean(f"mean({name})", emitted)

    def failure(self, layer: Layer, mean: Linear, negated: bool) -> Linear:
        """The negated test is S < 0, which fails where the mean is 0 or more."""
        return layer.relu(mean + 1 if negated else -mean)


class _FloatTests:
    """Steps 1 and 2 in floats. The mean is (2S + 1) / (i + 1), which is positive if S >= 0 and negative if not."""

    def __init__(self, max_length: int) -> None:
        # On n symbols a mean is at least 1 / (n + 1) in size, and at least half of that after rounding errors.
        # The gain brings that above 1. It is a power of two, so that multiplying by it is exact.
        self.gain = 4 << max_length.bit_length()

    def mean(self, layer: Layer, name: str, emitted: Linear, is_bos: Linear) -> Linear:
        return layer.mean(f"mean(2 * ({name}) + 1)", 2 * emitted + is_bos)

    def failure(self, layer: Layer, mean: Linear, negated: bool) -> Linear:
        return self.gain * layer.relu(mean if negated else -mean)


class _Compiler:
    def __init__(self, program: Program, form: NormalForm, tests: _RoundedTests | _FloatTests) -> None:
        self.form = form
        self.alphabet = program.alphabet
        self.tests = tests
        longest_period = max((gate.modulus for gate in form.gates.values() if isinstance(gate, Residue)), default=0)
        # The table of positions has a row for each remainder, so it is checked before any column is made.
        check_size(longest_period * len(form.gates), "Use a smaller modulus. The program can still be run.")
        self.plan = plan_levels(form, program.depth)
        self.stream = Stream(len(self.alphabet.tokens), positions=longest_period)
        self.bits: dict[int, Linear] = {}
        """The bit of each literal that has been computed so far."""
        self.periods: dict[Signal, int] = {}
        """The period of each direction that holds a position test."""

    def network(self, dtype: str) -> Network[Array]:
        self.embed()
        for level in self.plan.blocks:
            self.block(self.stream.layer(), level)
        return self.stream.network([2 * self.bits[self.form.output] - 1], dtype, self.periodic_table)

    def block(self, layer: Layer, level: Level) -> None:
        """One level of counting, in the three steps above."""
        for index, guard in level.guards.items():
            self.set_bit(index, layer.earlier(self.form.name(index), self.guarded_bit(guard), guard.offset))

        # 1. A mean for each test.
        means = {}
        for index, test in level.tests.items():
            name = describe(test, self.form.names)
            means[index] = self.tests.mean(layer, name, self.emitted(test), self.bits[START])

        # 2. A failure for each test, and for its negation. The builder leaves out any unit that nothing reads.
        failures = {}
        for index, mean in means.items():
            failures[index] = self.tests.failure(layer, mean, negated=False)
            failures[-index] = self.tests.failure(layer, mean, negated=True)

        # 3. A bit for each conjunction. Any other literal has its bit already, and 1 - bit is its failure.
        for index, literals in level.conjunctions.items():
            failed = total(failures[each] if each in failures else 1 - self.bits[each] for each in literals)
            self.set_bit(index, layer.relu(1 - failed))

        # What later blocks read goes into the stream. A test on its own is a conjunction of one.
        for index in sorted(self.plan.stored.intersection([*level.tests, *level.conjunctions])):
            literal = self.named_literal(index)
            bit = layer.relu(1 - failures[literal]) if literal in failures else self.bits[literal]
            self.set_bit(literal, layer.write(self.form.names[literal], bit))

    def emitted(self, test: AtLeast) -> Linear:
        """What one position adds to S. At BOS, the correction cancels whatever was counted and leaves c."""
        counted = total(weight * self.bits[literal] for literal, weight in test.weights)
        return counted + bos_correction(test, self.form) * self.bits[START]

    def guarded_bit(self, guard: Back) -> Linear:
        """The bit that a guard looks back at. BOS is no symbol, so it must be 0 there."""
        bit = self.bits[guard.literal]
        return bit - self.bits[START] if self.form.on_empty[guard.literal] else bit

    def embed(self) -> None:
        """The bits that need no block. A formula of the token alone is evaluated here, on every token."""
        holds: dict[int, Array] = {}  # by literal, and then by token
        for index in self.plan.inputs:
            gate = self.form.gates[index]
            if isinstance(gate, Residue):
                self.embed_position_test(index, gate)
                continue
            if isinstance(gate, Letter):
                token = 0 if gate.symbol is None else self.alphabet.ids[gate.symbol]  # BOS is token 0
                holds[index] = np.arange(self.stream.tokens) == token
            else:  # a conjunction
                holds[index] = np.ones(self.stream.tokens, bool)
                for literal in inputs(gate):
                    holds[index] &= holds[literal]
            holds[-index] = ~holds[index]
            if index in self.plan.stored:
                literal = self.named_literal(index)
                self.set_bit(literal, self.stream.slot(self.form.names[literal], token=holds[literal]))

    def embed_position_test(self, index: int, test: Residue) -> None:
        positions = np.arange(self.stream.positions) - 1  # a program numbers the symbols from 0, so BOS is at -1
        holds = positions % test.modulus == test.remainder
        literal = self.named_literal(index)
        slot = self.stream.slot(self.form.names[literal], position=holds if literal > 0 else ~holds)
        self.periods[slot.signal] = test.modulus
        self.set_bit(literal, slot)

    def periodic_table(self, rows: Array) -> Periodic[Array]:
        return Periodic(rows, tuple(self.periods.get(signal, 1) for signal in self.stream.names.values()))

    def named_literal(self, index: int) -> int:
        """Of a gate and its negation, the one that has a name. Its direction then holds what that name says."""
        return index if index in self.form.names else -index

    def set_bit(self, literal: int, bit: Linear) -> None:
        self.bits[literal] = bit
        self.bits[-literal] = 1 - bit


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
