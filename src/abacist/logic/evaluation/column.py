"""The steps that depend on position, at one position of many words. They cannot look ahead."""

from dataclasses import dataclass

import numpy as np

from abacist.logic.evaluation.array_plan import Step
from abacist.words import Array


@dataclass
class Column:
    """Each array has an entry for each word, or one entry that stands for all of them."""

    ids: Array
    position: int
    """From 0 at the first symbol, so -1 at BOS."""
    integer: type
    carried: dict[int, list[Array]]
    """For each step that looks back, what it needs of the positions before: a running sum, or the latest values."""

    def followed_by(self, ids: Array, copies: int = 1) -> "Column":
        """The next position, once this one has been computed. The words so far are repeated `copies` times."""

        def repeated(array: Array) -> Array:
            return np.tile(array, copies) if copies > 1 and len(array) > 1 else array

        carried = {place: list(map(repeated, arrays)) for place, arrays in self.carried.items()}
        return Column(ids, self.position + 1, self.integer, carried)

    def compute(self, step: Step, inputs: list[Array]) -> Array:
        match step.op:
            case "letter":
                return np.asarray(self.ids == step.data)
            case "int":
                return np.array([step.data], self.integer)
            case "bool":
                return np.array([step.data])
            case "mod":
                modulus, remainder = step.data
                return np.array([self.position % modulus == remainder])
        return self.look_back(step, inputs)

    def look_back(self, step: Step, inputs: list[Array]) -> Array:
        zero: Array = np.zeros(1, bool if step.op == "ever" else self.integer)
        if self.position < 0:  # nothing is counted at BOS
            return zero
        increment = inputs[0].view(np.int8)
        if step.op == "guard":
            offset = step.data
            history = [*self.carried.get(step.place, ()), zero + increment]
            self.carried[step.place] = history[-offset - 1 :]
            return history[-offset - 1] if len(history) > offset else zero
        [before] = self.carried.get(step.place, [zero])
        so_far: Array
        if step.op == "ever":
            so_far = before | inputs[0]
        elif step.op == "balance":
            so_far = before + (increment - inputs[1].view(np.int8))
        else:
            so_far = before + increment
        self.carried[step.place] = [so_far]
        return before if step.data == "<" else so_far
