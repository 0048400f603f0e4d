"""Threshold circuits on words of one length: the type, its evaluation, and its JSON and DOT forms."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from abacist.errors import AbacistError
from abacist.files import SEAL
from abacist.words import Alphabet, Array

MAX_WIRES, MAX_GATES = 30_000_000, 2_000_000
_BLOCK, _VALUES = 128, 1 << 25


@dataclass(frozen=True, eq=False)
class Circuit:
    """Ids count the inputs first, and then the gates. A gate fires when its weighted sum reaches its threshold."""

    alphabet: Alphabet
    length: int
    inputs: Array
    """(inputs, 2): a position from 0, and the id of a symbol."""
    starts: Array
    """Where each gate's wires start, and then their number."""
    sources: Array
    weights: Array
    thresholds: Array
    output: int

    def gates(self) -> Iterator[tuple[Array, Array, int]]:
        for (start, stop), threshold in zip(pairwise(self.starts.tolist()), self.thresholds.tolist(), strict=True):
            yield self.sources[start:stop], self.weights[start:stop], threshold

    @cached_property
    def levels(self) -> Array:
        """By id: the most gates on a path that ends there."""
        levels = np.zeros(len(self.inputs) + len(self.thresholds), np.int64)
        for index, (sources, _, _) in enumerate(self.gates(), len(self.inputs)):
            levels[index] = 1 + levels.take(sources).max(initial=0)
        return levels

    def facts(self) -> dict[str, int]:
        sizes = {"inputs": len(self.inputs), "gates": len(self.thresholds), "wires": len(self.sources)}
        return {"length": self.length, **sizes, "depth": int(self.levels[self.output])}

    def __call__(self, rows: Array) -> Array:
        """The output for each row of symbol ids."""
        results, step = np.empty(len(rows), bool), max(1, _VALUES // len(self.levels))
        for start in range(0, len(rows), step):
            batch = rows[start : start + step].T
            values = np.empty((len(self.levels), batch.shape[1]), bool)
            values[: len(self.inputs)] = batch[self.inputs[:, 0]] == self.inputs[:, 1:]
            for ids, used, matrix, thresholds in self._blocks:
                values[ids] = matrix @ values[used].astype(matrix.dtype) >= thresholds
            results[start : start + step] = values[self.output]
        return results

    @cached_property
    def _blocks(self) -> list[tuple[Array, Array, Array, Array]]:
        """Neighbouring gates of one level read much the same wires, so they make one dense product."""
        blocks, first = [], len(self.inputs)
        order = np.argsort(self.levels[first:], kind="stable")
        for level in np.split(order, np.flatnonzero(np.diff(self.levels[first:][order])) + 1):
            for gates in (level[start : start + _BLOCK] for start in range(0, len(level), _BLOCK)):
                sizes = self.starts[gates + 1] - self.starts[gates]
                wires = np.repeat(self.starts[gates] - sizes.cumsum() + sizes, sizes) + np.arange(sizes.sum())
                used, columns = np.unique(self.sources[wires], return_inverse=True)
                cells = np.repeat(np.arange(len(gates)) * len(used), sizes) + columns
                matrix = np.bincount(cells, self.weights[wires], len(gates) * len(used)).reshape(len(gates), len(used))
                small = np.abs(matrix).sum(axis=1).max() < 2**24
                blocks.append(
                    (gates + first, used, matrix.astype(np.float32 if small else float), self.thresholds[gates, None])
                )
        return blocks

    def json(self) -> str:
        inputs = [[position, self.alphabet.symbols[symbol - 1]] for position, symbol in self.inputs.tolist()]
        gates = (f'{{"inputs": {s.tolist()}, "weights": {w.tolist()}, "threshold": {t}}}' for s, w, t in self.gates())
        head = {"abacist_seal": SEAL, "length": self.length, "other_tokens": self.alphabet.open, "inputs": inputs}
        return (
            json.dumps(head, ensure_ascii=False)[:-1]
            + ',\n"gates": [\n'
            + ",\n".join(gates)
            + f'\n],\n"output": {self.output}}}\n'
        )

    def labels(self) -> list[str]:
        names = [f"{position}: {self.alphabet.symbols[symbol - 1]}" for position, symbol in self.inputs.tolist()]
        return names + [kind(weights, threshold) or f"≥ {threshold}" for _, weights, threshold in self.gates()]

    def dot(self) -> str:
        lines = [f"// {SEAL}", "digraph circuit {", "rankdir=BT;"]
        for index, label in enumerate(self.labels()):
            shape = "box" if index < len(self.inputs) else "doublecircle" if index == self.output else "ellipse"
            escaped = label.replace("\\", "\\\\").replace("&", "&amp;")
            lines.append(f'n{index} [label="{escaped}", shape={shape}];')
        for index, (sources, weights, _) in enumerate(self.gates(), len(self.inputs)):
            wires = zip(sources.tolist(), weights.tolist(), strict=True)
            lines += [
                f"n{source} -> n{index}" + f' [label="{weight}"]' * (weight != 1) + ";" for source, weight in wires
            ]
        return "\n".join([*lines, "}\n"])


def kind(weights: Array, threshold: int) -> str | None:
    """The name of a gate that is AND, OR, NOT or MAJ."""
    if weights.tolist() == [-1] and threshold == 0:
        return "NOT"
    names = {len(weights) // 2 + 1: "MAJ", 1: "OR", len(weights): "AND"}
    return names.get(threshold) if (weights == 1).all() else None


class Wiring:
    """Collects gates, within the limits."""

    def __init__(self, inputs: int) -> None:
        self.size, self.wires = inputs, 0
        self.gates: list[tuple[Array, Array, int]] = []

    def gate(self, sources: Any, weights: Any, threshold: int) -> int:
        self.gates.append((np.asarray(sources, np.int32), np.asarray(weights, np.int64), int(threshold)))
        self.size, self.wires = self.size + 1, self.wires + len(sources)
        check_size(len(self.gates), self.wires)
        return self.size - 1

    def circuit(self, alphabet: Alphabet, length: int, inputs: Array, output: int) -> Circuit:
        sources, weights, thresholds = zip(*self.gates, (np.zeros(0, np.int32), np.zeros(0, np.int64), 0), strict=True)
        starts = np.cumsum([0, *map(len, sources[:-1])])
        wires = np.concatenate(sources), np.concatenate(weights)
        return Circuit(alphabet, length, inputs, starts, *wires, np.array(thresholds[:-1], np.int64), int(output))


def check_size(gates: int, wires: int) -> None:
    if gates > MAX_GATES or wires > MAX_WIRES:
        raise AbacistError(
            f"the circuit would have at least {gates:,} gates and {wires:,} wires. "
            f"The limits are {MAX_GATES:,} and {MAX_WIRES:,}. Use a shorter length."
        )


def read_circuit(text: str, origin: str) -> Circuit:
    try:
        match json.loads(text):
            case {"inputs": [*inputs], "gates": [*gates], "output": int(output), **rest}:
                return _checked(inputs, gates, output, rest)
        raise AbacistError("it needs the keys inputs, gates and output.")
    except (ValueError, RecursionError) as error:
        raise AbacistError(f"{origin} is not a circuit: {error}") from None


def _checked(inputs: list[Any], gates: list[Any], output: int, rest: Any) -> Circuit:
    if not all(isinstance(i, list) and list(map(type, i)) == [int, str] and 0 <= i[0] < MAX_GATES for i in inputs):
        raise AbacistError("each input must be a position from 0 and a symbol.")
    alphabet = Alphabet(tuple(dict.fromkeys(symbol for _, symbol in inputs)), rest.get("other_tokens") is True)
    needed, wiring = 1 + max((position for position, _ in inputs), default=-1), Wiring(len(inputs))
    for index, gate in enumerate(gates):
        match gate:
            case {"inputs": [*sources], "weights": [*weights], "threshold": int(threshold)} if len(sources) == len(
                weights
            ) and {*map(type, sources), *map(type, weights)} <= {int}:
                if sources and not 0 <= min(sources) <= max(sources) < wiring.size:
                    raise AbacistError(f"gate {index} reads an id that does not come before its own, {wiring.size}.")
                if sum(map(abs, weights)) + abs(threshold) >= 2**53:
                    raise AbacistError(f"the weights and the threshold of gate {index} add up to 2^53 or more.")
                wiring.gate(sources, weights, threshold)
            case _:
                raise AbacistError(f"gate {index} needs inputs, as many weights, and a threshold, all whole numbers.")
    length = rest.get("length", needed)
    if not (0 <= output < wiring.size and type(length) is int and needed <= length <= MAX_GATES):
        raise AbacistError("its output must be one of its ids, and its length must cover its inputs.")
    table = np.array([(position, alphabet.ids[symbol]) for position, symbol in inputs], np.int64).reshape(-1, 2)
    return wiring.circuit(alphabet, length, table, output)
