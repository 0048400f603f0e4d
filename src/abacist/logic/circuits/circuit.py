"""A threshold circuit on words of one length."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from abacist.errors import AbacistError
from abacist.files import SEAL
from abacist.logic.circuits.circuit_json import read_wiring
from abacist.logic.circuits.wiring import ThresholdGate, Wiring, kind
from abacist.words import Alphabet, Array

_GATES_PER_BLOCK = 128
_VALUES_PER_BATCH = 1 << 25
"""Words are evaluated in batches that need about this many values of gates."""
_EXACT_IN_FLOAT32 = 2**24

_DOT_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})


class _Block(NamedTuple):
    """Gates that do not depend on each other, as one product of dense matrices."""

    ids: Array
    sources: Array
    """The ids that any of the gates reads."""
    weights: Array
    """(gates, sources)"""
    thresholds: Array
    """(gates, 1)"""


@dataclass(frozen=True, eq=False)
class Circuit:
    """Ids count the inputs first, and then the gates. A gate fires when its weighted sum reaches its threshold."""

    alphabet: Alphabet
    length: int
    inputs: Array
    """(inputs, 2): a position from 0, and the id of a symbol. The input fires where the word has that symbol there."""
    starts: Array
    """Where each gate's wires start, and then the number of wires."""
    sources: Array
    """By wire: the id that it reads."""
    weights: Array
    """By wire."""
    thresholds: Array
    """By gate."""
    output: int

    @classmethod
    def of(cls, wiring: Wiring, output: int) -> "Circuit":
        gates = wiring.gates
        return cls(
            wiring.alphabet,
            wiring.length,
            wiring.inputs,
            starts=np.cumsum([0, *(len(gate.sources) for gate in gates)]),
            # The empty arrays serve a circuit that has no gates.
            sources=np.concatenate([np.zeros(0, np.int32), *(gate.sources for gate in gates)]),
            weights=np.concatenate([np.zeros(0, np.int64), *(gate.weights for gate in gates)]),
            thresholds=np.array([gate.threshold for gate in gates], np.int64),
            output=int(output),
        )

    def gates(self) -> Iterator[ThresholdGate]:
        for (start, stop), threshold in zip(pairwise(self.starts.tolist()), self.thresholds.tolist(), strict=True):
            yield ThresholdGate(self.sources[start:stop], self.weights[start:stop], threshold)

    @cached_property
    def levels(self) -> Array:
        """By id: the most gates on a path that ends there."""
        levels = np.zeros(len(self.inputs) + len(self.thresholds), np.int64)
        for index, (start, stop) in enumerate(pairwise(self.starts.tolist()), len(self.inputs)):
            if start < stop:
                below = levels.take(self.sources[start:stop])
                levels[index] = below[below.argmax()]  # quicker than max() on a short array
            levels[index] += 1
        return levels

    def facts(self) -> dict[str, int]:
        """Its sizes, by the names under which they are printed."""
        sizes = {"inputs": len(self.inputs), "gates": len(self.thresholds), "wires": len(self.sources)}
        return {"length": self.length, **sizes, "depth": int(self.levels[self.output])}

    def __call__(self, rows: Array) -> Array:
        """The output for each row of symbol ids."""
        results = np.empty(len(rows), bool)
        batch_size = max(1, _VALUES_PER_BATCH // len(self.levels))
        positions, symbols = self.inputs.T
        for start in range(0, len(rows), batch_size):
            batch = rows[start : start + batch_size]
            fires = np.empty((len(self.levels), len(batch)), bool)  # (ids, words)
            fires[: len(self.inputs)] = batch.T[positions] == symbols[:, None]
            for block in self._blocks:
                sums = block.weights @ fires[block.sources].astype(block.weights.dtype)
                fires[block.ids] = sums >= block.thresholds
            results[start : start + batch_size] = fires[self.output]
        return results

    @cached_property
    def _blocks(self) -> list[_Block]:
        """Neighbouring gates of one level read much the same wires, so their matrix has few zeros."""
        levels = self.levels[len(self.inputs) :]
        by_level = np.argsort(levels, kind="stable")
        level_starts = np.flatnonzero(np.diff(levels[by_level])) + 1
        return [
            self._block(gates[start : start + _GATES_PER_BLOCK])
            for gates in np.split(by_level, level_starts)
            for start in range(0, len(gates), _GATES_PER_BLOCK)
        ]

    def _block(self, gates: Array) -> _Block:
        fan_in = self.starts[gates + 1] - self.starts[gates]
        # The block's wires in a row: for each, the row of its gate, and which of that gate's wires it is.
        rows = np.repeat(np.arange(len(gates)), fan_in)
        ranks = np.arange(len(rows)) - (fan_in.cumsum() - fan_in)[rows]
        wires = self.starts[gates][rows] + ranks
        sources, columns = np.unique(self.sources[wires], return_inverse=True)
        # Several wires may join the same two gates, and their weights add up.
        cells = np.bincount(rows * len(sources) + columns, self.weights[wires], len(gates) * len(sources))
        weights = cells.reshape(len(gates), len(sources))
        dtype = np.float32 if np.abs(weights).sum(axis=1).max() < _EXACT_IN_FLOAT32 else np.float64
        return _Block(gates + len(self.inputs), sources, weights.astype(dtype), self.thresholds[gates, None])

    def labels(self) -> list[str]:
        """By id."""
        inputs = [f"{position}: {symbol}" for position, symbol in self._named_inputs()]
        return inputs + [kind(gate.weights, gate.threshold) or f"≥ {gate.threshold}" for gate in self.gates()]

    def json(self) -> str:
        """The text that `read_circuit` reads, with one gate to a line."""
        head = {
            "abacist_seal": SEAL,
            "length": self.length,
            "other_tokens": self.alphabet.open,
            "inputs": self._named_inputs(),
        }
        opening = json.dumps(head, ensure_ascii=False).removesuffix("}")
        gates = ",\n".join(
            f'{{"inputs": {sources.tolist()}, "weights": {weights.tolist()}, "threshold": {threshold}}}'
            for sources, weights, threshold in self.gates()
        )
        return f'{opening},\n"gates": [\n{gates}\n],\n"output": {self.output}}}\n'

    def dot(self) -> str:
        """The circuit in Graphviz's language."""
        lines = [f"// {SEAL}", "digraph circuit {", "rankdir=BT;"]
        for index, label in enumerate(self.labels()):
            lines.append(f'n{index} [label="{label.translate(_DOT_ESCAPES)}", shape={self._shape(index)}];')
        for index, gate in enumerate(self.gates(), len(self.inputs)):
            for source, weight in zip(gate.sources.tolist(), gate.weights.tolist(), strict=True):
                label = "" if weight == 1 else f' [label="{weight}"]'
                lines.append(f"n{source} -> n{index}{label};")
        return "\n".join([*lines, "}\n"])

    def _shape(self, index: int) -> str:
        if index < len(self.inputs):
            return "box"
        return "doublecircle" if index == self.output else "ellipse"

    def _named_inputs(self) -> list[tuple[int, str]]:
        tokens = self.alphabet.tokens
        return [(position, tokens[symbol]) for position, symbol in self.inputs.tolist()]


def read_circuit(text: str, origin: str) -> Circuit:
    """From JSON text. `origin` is what error messages call it."""
    try:
        return Circuit.of(*read_wiring(text))
    except (ValueError, RecursionError) as error:
        raise AbacistError(f"{origin} is not a circuit: {error}") from None
