"""Reads and checks the JSON form of a circuit."""

import json
from typing import TypeGuard

import numpy as np

from abacist.errors import AbacistError
from abacist.logic.circuits.wiring import MAX_GATES, Wiring
from abacist.words import Alphabet, normalise


def read_wiring(text: str) -> tuple[Wiring, int]:
    """The inputs and gates, and the id of the output."""
    match json.loads(text):
        case {"inputs": list(inputs), "gates": list(gates), "output": output} as fields:
            wiring = _read_inputs(inputs, fields.get("length"), fields.get("other_tokens", False))
        case _:
            raise AbacistError("it needs the keys inputs, gates and output.")
    for gate in gates:
        _read_gate(gate, wiring)
    if not (_is_integer(output) and 0 <= output < wiring.next_id):
        raise AbacistError("its output must be one of its ids.")
    return wiring, output


def _read_inputs(inputs: list[object], length: object, other_tokens: object) -> Wiring:
    positions = []
    symbols = []
    for entry in inputs:
        match entry:
            case [position, str(symbol)] if _is_integer(position) and 0 <= position < MAX_GATES:
                positions.append(position)
                symbols.append(normalise(symbol))
            case _:
                raise AbacistError("each input must be a position from 0 and a symbol.")
    shortest = max(positions, default=-1) + 1
    if length is None:
        length = shortest
    if not (_is_integer(length) and shortest <= length <= MAX_GATES):
        raise AbacistError(f"its length must be a whole number that covers its inputs, and at most {MAX_GATES:,}.")
    if not isinstance(other_tokens, bool):
        raise AbacistError("other_tokens must be true or false.")
    alphabet = Alphabet(tuple(dict.fromkeys(symbols)), open=other_tokens)
    ids = [alphabet.ids[symbol] for symbol in symbols]
    return Wiring(alphabet, length, np.column_stack([positions, ids]).astype(np.int64))


def _read_gate(gate: object, wiring: Wiring) -> None:
    name = f"gate {len(wiring.gates)}"
    malformed = f"{name} needs inputs, as many weights, and a threshold, all whole numbers."
    match gate:
        case {"inputs": list(sources), "weights": list(weights), "threshold": threshold} if _is_integer(threshold):
            types = {*map(type, sources), *map(type, weights)}
            if len(sources) != len(weights) or not types <= {int}:
                raise AbacistError(malformed)
            if sources and (min(sources) < 0 or max(sources) >= wiring.next_id):
                raise AbacistError(f"{name} reads an id that does not come before its own, {wiring.next_id}.")
            if sum(map(abs, weights)) + abs(threshold) >= 2**53:  # float64 must hold every sum exactly
                raise AbacistError(f"the weights and the threshold of {name} add up to 2^53 or more.")
            wiring.gate(sources, weights, threshold)
        case _:
            raise AbacistError(malformed)


def _is_integer(value: object) -> TypeGuard[int]:
    """JSON's true and false are not integers, although Python's are."""
    return type(value) is int
