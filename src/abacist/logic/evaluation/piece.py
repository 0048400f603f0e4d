"""The steps that depend on position, on a stretch of a batch in which words lie end to end."""

from functools import cached_property

import numpy as np

from abacist.logic.evaluation.array_plan import Step
from abacist.words import Array, Words


class Piece:
    """The flat positions from `start` up to `stop`. A piece may begin or end inside a word."""

    def __init__(self, words: Words, start: int, stop: int, integer: type, carried: dict[int, int]) -> None:
        self.words = words
        self.start = start
        self.stop = stop
        self.size = stop - start
        self.integer = integer
        self.carried = carried
        """By step: its running sum at the end of the previous piece, which this one updates for the next."""
        first, last = words.starts.searchsorted((start, stop))
        self.bos: Array = words.starts[first:last] - start
        """Where in the piece the words start."""

    def compute(self, step: Step, inputs: list[Array]) -> Array:
        values: Array
        match step.op:
            case "letter":
                values = self.words.ids[self.start : self.stop] == step.data
            case "int":
                values = np.array([step.data], self.integer)  # NumPy broadcasts it
            case "bool":
                values = np.full(self.size, step.data)
            case "mod":
                modulus, remainder = step.data
                values = self.positions % modulus == remainder
            case "ever":
                values = self.ever(step.place, inputs[0])
            case "balance":
                values = self.running_sums(step.place, inputs[0].view(np.int8) - inputs[1].view(np.int8))
            case "guard":
                values = self.guard(inputs[0], offset=step.data)
            case _:
                values = self.count(step.place, inputs[0], window=step.data)
        return values

    def guard(self, holds: Array, offset: int) -> Array:
        """The piece must be of whole words."""
        shifted = np.roll(np.broadcast_to(holds, self.size), offset)
        held: Array = shifted & (self.positions >= offset)
        return held.astype(np.int8).astype(self.integer)

    def count(self, place: int, holds: Array, window: str) -> Array:
        """For a window that looks ahead, the piece must be of whole words."""
        so_far = self.running_sums(place, holds)
        if window == "<=":
            return so_far
        before: Array = so_far - holds.view(np.int8)
        before[self.bos] = 0
        if window == "<":
            return before
        in_word = np.repeat(so_far[self.edges[1:] - 1], np.diff(self.edges))
        ahead: Array = in_word - (before if window == ">=" else so_far)
        return ahead

    def running_sums(self, place: int, increments: Array) -> Array:
        """Running sums that start again at each BOS, where nothing is counted."""
        sums: Array = np.empty(self.size, np.int64 if self.integer is object else self.integer)
        sums[:] = increments
        sums[0] += self.carried.get(place, 0)
        sums[self.bos] = 0
        if self.has_several_words:  # each BOS takes back the total of the word before it
            totals = np.add.reduceat(sums, self.edges[:-1], dtype=sums.dtype)
            sums[self.edges[1:-1]] = -totals[:-1]
        np.add.accumulate(sums, out=sums, dtype=sums.dtype)
        self.carried[place] = sums[-1]
        return sums.astype(self.integer, copy=False)

    def ever(self, place: int, holds: Array) -> Array:
        """Whether the formula has held so far in its word."""
        if self.has_several_words or len(holds) == 1:
            return self.running_sums(place, holds) > 0
        # Inside one word, the answer is false up to the first hit and true from there on.
        continues_word = not len(self.bos)
        first_symbol = 0 if continues_word else 1
        first_hit = first_symbol + int(holds[first_symbol:].argmax())
        result = np.zeros(len(holds), bool)
        if continues_word and self.carried.get(place):
            result[:] = True
        elif holds[first_hit]:
            result[first_hit:] = True
        self.carried[place] = int(result[-1])
        return result

    @property
    def has_several_words(self) -> bool:
        return len(self.edges) > 2

    @cached_property
    def edges(self) -> Array:
        """Where each word, or part of one, begins; then the end of the piece."""
        return np.concatenate(([0], self.bos[self.bos > 0], [self.size]))

    @cached_property
    def positions(self) -> Array:
        """In each word: from 0 at the first symbol, so -1 at BOS."""
        first_word = self.words.owner(self.start)
        starts = self.words.starts[first_word : first_word + len(self.edges) - 1]
        positions: Array = np.arange(self.start - 1, self.stop - 1) - np.repeat(starts, np.diff(self.edges))
        return positions
