"""A Turing machine as three layers that emit one token for each step.

The prompt is BOS, the input and START. Each later token is a transition: the symbol written, the move, the next state.
So the tokens are a log of all writes, and a step must find the last write to the cell under the head.

1. A mean of the moves gives the cell that each token wrote, divided by t + 1.
2. Hard attention over the positions turns that fraction into the exact cell and its square.
3. Hard attention over the cells reads the symbol under the head, and one ReLU for each rule picks the next transition.

Position t is encoded as (t, t^2), and no weight depends on the input or the length of the run.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from abacist.construct.builder import Layer, ScoreTerm, Stream, check_size
from abacist.construct.signals import Linear, total
from abacist.machines.machine import Machine
from abacist.model.network import Network, Polynomial, Thinking, Tokens
from abacist.words import Array

_BLANK = 0
"""The number of the blank among the symbols."""


@dataclass(frozen=True, eq=False)
class Simulator:
    network: Network[Array]
    directions: tuple[str, ...]
    max_cell: int


class Limits(NamedTuple):
    positions: int
    cell: int
    """The furthest from the start."""


def limits(dtype: str) -> Limits:
    """How long and how wide a run can be while every token is right.

    Up to `positions`, t^2 is a whole number that the float holds. Only the scores of layer 2 are inexact. Near cell w
    they are about w^2 / (t + 1), and neighbours differ by 1 / (t + 1). Each has rounding errors of at most
    4 u w^2 / (t + 1), for the unit roundoff u. So two cannot swap while 8 u w^2 < 1, and half of that leaves room for
    the query's.
    """
    exact = 2 ** (np.finfo(dtype).nmant + 1)
    return Limits(positions=math.isqrt(exact), cell=math.isqrt(exact // 16))


def compile_machine(machine: Machine, dtype: Literal["float32", "float64"]) -> Simulator:
    _check_size(machine)
    inputs = _Inputs(machine)
    stream = inputs.stream

    scaled_cell, unit = _count_moves(stream.layer(), inputs)
    cell, cell_squared = _exact_cell(stream.layer(), inputs, scaled_cell, unit)
    last_layer = stream.layer()
    read, miss = _read_tape(last_layer, inputs, cell, cell_squared)
    scores = _apply_rules(last_layer, inputs, machine, read, miss)

    halt_score = Linear(bias=0.5)  # wins where no rule fires
    network = stream.network([*scores, halt_score], dtype, Polynomial)
    limit = limits(dtype)
    return Simulator(replace(network, thinking=Thinking(Tokens(), limit.positions)), tuple(stream.names), limit.cell)


class _Inputs:
    """The stream, with the directions that the position and the token fill.

    The tokens are the transitions, halt, BOS, START and the input symbols, in that order.
    """

    def __init__(self, machine: Machine) -> None:
        legend = machine.legend
        bos_token = legend.halt + 1
        self.start_token = legend.halt + 2
        token = np.arange(self.start_token + 1 + len(legend.symbols))
        moves = np.pad(legend.moves, (0, len(token) - legend.halt))
        written = np.concatenate((legend.writes, [_BLANK] * 3, np.arange(len(legend.symbols))))

        self.stream = stream = Stream(len(token), positions=2)
        self.time = stream.slot("t", position=[1, 0])
        self.time_squared = stream.slot("t squared", position=[0, 1])
        self.move = stream.slot("move", token=moves)
        self.is_bos = stream.slot("is BOS", token=token == bos_token)
        self.is_start = stream.slot("is START", token=token == self.start_token)
        self.not_input = stream.slot("not input", token=token <= self.start_token)
        self.not_left = stream.slot("not left", token=moves >= 0)
        self.not_right = stream.slot("not right", token=moves <= 0)
        self.wrote = {
            symbol: stream.slot(f"wrote {symbol}", token=written == index)
            for index, symbol in enumerate(legend.symbols)
        }


def _count_moves(layer: Layer, inputs: _Inputs) -> tuple[Linear, Linear]:
    """Layer 1: w / (t + 1) for the cell w that this token wrote, and 1 / (t + 1).

    The moves add up to the head's place h, and w = h - move. An input token has h = 0, and wrote cell t - 1.
    """
    head = layer.mean("head / (t + 1)", inputs.move)
    unit = layer.mean("1 / (t + 1)", inputs.is_bos)
    after_left = layer.relu(unit - inputs.not_left)
    after_right = layer.relu(unit - inputs.not_right)
    on_input = layer.relu(1 - 2 * unit - inputs.not_input)  # (t - 1) / (t + 1)
    correction = layer.write("(cell - head) / (t + 1)", after_left - after_right + on_input)
    return head + correction, unit


def _exact_cell(layer: Layer, inputs: _Inputs, scaled_cell: Linear, unit: Linear) -> tuple[Linear, Linear]:
    """Layer 2: w and w^2.

    The score (2wj - j^2) / (t + 1) peaks at position j = max(w, 0), whose encoding is copied, so no error builds up.
    A second head does the same for -w.
    """

    def positive_part(scaled: Linear) -> list[Linear]:
        terms = [ScoreTerm(scaled, 2 * inputs.time), ScoreTerm(unit, -inputs.time_squared)]
        return layer.attend(terms, [inputs.time, inputs.time_squared], choice="rightmost")

    right, right_squared = positive_part(scaled_cell)
    left, left_squared = positive_part(-scaled_cell)
    cell = layer.receive(inputs.stream.slot("cell"), right - left)
    cell_squared = layer.receive(inputs.stream.slot("cell squared"), right_squared + left_squared)
    return cell, cell_squared


def _read_tape(layer: Layer, inputs: _Inputs, cell: Linear, cell_squared: Linear) -> tuple[list[Linear], Linear]:
    """Layer 3's head: a bit for each symbol, from the last write to the cell nearest the head, and how far off that is.

    The score 2hw - w^2 peaks at the written cell w that is nearest to h. BOS is a blank on cell 0, and START must lose
    to it. Written cells have no gaps, so the miss is 0 on an old cell, and points against the move on a fresh one.
    """
    head = cell + inputs.move
    terms = [ScoreTerm(head, 2 * cell), ScoreTerm(Linear(bias=1), -cell_squared - inputs.is_start)]
    nearest, *found = layer.attend(terms, [cell, *inputs.wrote.values()], choice="rightmost")
    miss = layer.receive(inputs.stream.slot("nearest cell"), nearest) - head
    slots = [inputs.stream.slot(f"read {symbol}") for symbol in inputs.wrote]
    return [layer.receive(slot, bit) for slot, bit in zip(slots, found, strict=True)], miss


class _Arrival(NamedTuple):
    """The state that a token enters, and from which side."""

    state: str
    direction: int
    """-1 after a move to the left, and otherwise 1."""

    def __str__(self) -> str:
        return f"state {self.state} from the right" if self.direction < 0 else f"state {self.state}"


def _apply_rules(layer: Layer, inputs: _Inputs, machine: Machine, read: list[Linear], miss: Linear) -> list[Linear]:
    """Layer 3's feed-forward network: a score for each transition, which is 1 for the next one and 0 for the others."""
    legend = machine.legend
    causes: list[list[Linear]] = [[] for _ in legend.transitions]
    for arrival, tokens in _arrivals(machine, inputs.start_token).items():
        rules = {
            number: machine.rules[arrival.state, symbol]
            for number, symbol in enumerate(legend.symbols)
            if (arrival.state, symbol) in machine.rules
        }
        if not rules:
            continue
        arrived = inputs.stream.slot(str(arrival), token=np.isin(np.arange(inputs.stream.tokens), tokens))
        gate = 2 * arrived - 2  # shuts every unit below, unless this token is such an arrival
        is_fresh = -arrival.direction * miss
        for symbol, transition in rules.items():
            causes[transition].append(layer.relu(gate + read[symbol] - is_fresh))
            if symbol == _BLANK:
                causes[transition].append(layer.relu(gate + is_fresh))
    return [layer.write(f"do {name}", total(units)) for name, units in zip(legend.transitions, causes, strict=True)]


def _arrivals(machine: Machine, start_token: int) -> dict[_Arrival, list[int]]:
    """The tokens that make each arrival."""
    arrivals = defaultdict(list, {_Arrival(machine.legend.start, 1): [start_token]})
    for token, transition in enumerate(machine.legend.transitions):
        arrivals[_Arrival(transition.state, transition.move or 1)].append(token)
    return arrivals


def _check_size(machine: Machine) -> None:
    """An estimate from the last feed-forward network, so that a huge machine is refused before anything is built."""
    transitions = len(machine.legend.transitions)
    width = transitions + 2 * (len(machine.states) + len(machine.legend.symbols))
    check_size(2 * width * (len(machine.rules) + transitions), "The machine can still be run.")
