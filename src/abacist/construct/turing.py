"""A Turing machine as three layers that emit one token for each step.

The prompt is BOS, the input and START. Each later token is a transition: the symbol written, the move, the next state.
Position t is encoded as (t, t^2), and no weight depends on the input or the length of the run.
"""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from abacist.construct.builder import Linear, Stream, check_size, total
from abacist.machines.machine import Machine
from abacist.model.network import Network, Polynomial, Thinking, Tokens
from abacist.words import Array


@dataclass(frozen=True, eq=False)
class Simulator:
    network: Network[Array]
    directions: tuple[str, ...]
    max_cell: int


def limits(dtype: str) -> tuple[int, int]:
    """The most positions, and the furthest cell from the start, for which every token is right.

    Up to the first, t^2 is a whole number that the float holds. Only the scores of layer 2 are inexact. Near cell w
    they are about w^2 / (t + 1), and neighbours differ by 1 / (t + 1). Each has rounding errors of at most 4 u w^2 /
    (t + 1), for the unit roundoff u. So two cannot swap while 8 u w^2 < 1, and half of that leaves room for the
    query's.
    """
    exact = 2 ** (np.finfo(dtype).nmant + 1)
    return math.isqrt(exact), math.isqrt(exact // 16)


def compile_machine(machine: Machine, dtype: Literal["float32", "float64"]) -> Simulator:
    legend, transitions = machine.legend, machine.legend.transitions
    width = len(transitions) + 2 * (len(machine.states) + len(legend.symbols))
    check_size(2 * width * (len(machine.rules) + len(transitions)), "The machine can still be run.")
    # Tokens: the transitions, halt, BOS, START, and the input symbols.
    token = np.arange(legend.halt + 3 + len(legend.symbols))
    is_bos, is_start, is_input = token == legend.halt + 1, token == legend.halt + 2, token > legend.halt + 2
    moves = np.pad(legend.moves, (0, len(token) - legend.halt))
    written = np.concatenate((legend.writes, [0, 0, 0], np.arange(len(legend.symbols))))
    stream = Stream(len(token), positions=2)
    time, time_squared = stream.slot("t", position=[1, 0]), stream.slot("t squared", position=[0, 1])
    move, bos, start = stream.slot("move", moves), stream.slot("is BOS", is_bos), stream.slot("is START", is_start)
    not_input = stream.slot("not input", ~is_input)
    not_left, not_right = stream.slot("not left", moves >= 0), stream.slot("not right", moves <= 0)
    symbols = [stream.slot(f"wrote {name}", written == index) for index, name in enumerate(legend.symbols)]

    # 1. Count the moves. The head is at h, so this token wrote cell w = h - move; an input token wrote cell t - 1.
    layer = stream.layer()
    head, unit = layer.mean("head / (t + 1)", move), layer.mean("1 / (t + 1)", bos)
    back = layer.relu(unit - not_left) - layer.relu(unit - not_right) + layer.relu(1 - 2 * unit - not_input)
    share = head + layer.write("(cell - head) / (t + 1)", back)

    # 2. Get w itself. The score 2wj - j^2 peaks at position j = max(w, 0), whose encoding is copied: no error builds
    # up.
    layer = stream.layer()
    (right, right_squared), (left, left_squared) = (
        layer.attend([(side, 2 * time), (unit, -time_squared)], [time, time_squared], choice="rightmost")
        for side in (share, -share)
    )
    cell = layer.receive(stream.slot("cell"), right - left)
    cell_squared = layer.receive(stream.slot("cell squared"), right_squared + left_squared)

    # 3. Read the last write to the cell nearest the head. BOS is a blank on cell 0, and START must lose to it.
    layer = stream.layer()
    terms = [(cell + move, 2 * cell), (Linear(bias=1), -cell_squared - start)]
    nearest, *found = layer.attend(terms, [cell, *symbols], choice="rightmost")
    miss = layer.receive(stream.slot("nearest cell"), nearest) - cell - move
    read = [layer.receive(stream.slot(f"read {name}"), bit) for name, bit in zip(legend.symbols, found, strict=True)]

    # Written cells have no gaps. So `miss` is 0 on an old cell, and points against the move on a fresh, blank one.
    arrivals: dict[tuple[str, int], list[int]] = {(legend.start, 1): [legend.halt + 2]}
    for index, transition in enumerate(transitions):
        arrivals.setdefault((transition.state, transition.move or 1), []).append(index)
    causes: list[list[Linear]] = [[] for _ in transitions]
    for (state, sign), tokens in arrivals.items():
        rules = {
            i: rule for i, name in enumerate(legend.symbols) if (rule := machine.rules.get((state, name))) is not None
        }
        if rules:
            here = 2 * stream.slot(f"state {state}" + " from the right" * (sign < 0), np.isin(token, tokens)) - 2
        for symbol, rule in rules.items():
            causes[rule].append(layer.relu(here + read[symbol] + sign * miss))
            causes[rule] += [] if symbol else [layer.relu(here - sign * miss)]
    scores = [layer.write(f"do {name}", total(units)) for name, units in zip(transitions, causes, strict=True)]

    network = stream.network([*scores, Linear(bias=0.5)], dtype, Polynomial)  # where no rule fires, halt
    positions, cells = limits(dtype)
    return Simulator(replace(network, thinking=Thinking(Tokens(), positions)), tuple(stream.names), cells)
