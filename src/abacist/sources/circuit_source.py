"""A circuit as a source."""

from abacist.logic.circuits.circuit import Circuit
from abacist.sources.domain import Domain
from abacist.sources.source import Facts, Source
from abacist.words import Array, Words


class CircuitSource(Source):
    def __init__(self, circuit: Circuit, name: str) -> None:
        self.circuit = circuit
        self.name = name
        self.domain = Domain(circuit.alphabet, circuit.length, circuit.length)

    def final_values(self, words: Words) -> Array:
        return self.circuit(words.rows(self.circuit.length))

    def info(self) -> Facts:
        return {"name": self.name, "kind": "circuit", **self.circuit.facts(), **self.domain_facts()}

    @property
    def cost(self) -> int:
        """A wire is part of a matrix product, which makes it about a twentieth of an array operation."""
        return 1 + len(self.circuit.sources) // (20 * max(1, self.circuit.length))
