"""A circuit as a source."""

from typing import Any

from abacist.logic.circuits.circuit import Circuit
from abacist.sources.base import Domain, Source
from abacist.words import Array, Words


class CircuitSource(Source):
    causal = False

    def __init__(self, circuit: Circuit, name: str) -> None:
        self.circuit, self.name = circuit, name
        self.domain = Domain(circuit.alphabet, circuit.length, circuit.length)

    def final_values(self, words: Words) -> Array:
        return self.circuit(words.ids.reshape(len(words), self.circuit.length + 1)[:, 1:])

    def info(self) -> dict[str, Any]:
        alphabet = {"alphabet": list(self.domain.alphabet.symbols), "domain": str(self.domain)}
        return {"name": self.name, "kind": "circuit", **self.circuit.facts(), **alphabet}

    @property
    def cost(self) -> int:
        return 1 + len(self.circuit.sources) // (20 * max(1, self.circuit.length))
