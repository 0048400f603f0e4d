"""The minimal Mealy machine of a language: an automaton whose edges say whether the word so far is accepted."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Literal

from abacist.errors import AbacistError, option
from abacist.logic.regular.automaton import Automaton
from abacist.logic.regular.state_graphs import Moves, components, follow, merge, shortest_path

Convention = Literal["last", "eos"]
"""Where a formula's verdict is read: at the last symbol of the word, or at an end token after it."""


@dataclass(frozen=True, eq=False)
class Mealy:
    moves: Moves
    outputs: list[list[bool]]
    """By state and letter. Under `eos` each row has one more entry, for the end token, which leads nowhere."""

    @classmethod
    def of(cls, automaton: Automaton, accept: Convention) -> "Mealy":
        """Under `last`, states merge if they agree on all suffixes but the empty one."""
        if accept not in ("last", "eos"):
            raise AbacistError(f"{option('accept')} must be last or eos, not {accept!r}.")
        outputs = [[automaton.accepting[target] for target in row] for row in automaton.moves]
        if accept == "eos":
            for row, accepts in zip(outputs, automaton.accepting, strict=True):
                row.append(accepts)
        kept, moves = merge(automaton.moves, list(map(tuple, outputs)))
        return cls(moves, [outputs[state] for state in kept])

    @cached_property
    def components(self) -> list[list[int]]:
        """The strongly connected components, each before those that it leads to."""
        return components(self.moves)

    @cached_property
    def commutes(self) -> bool:
        """Whether the order of a word's letters never matters to the state."""
        pairs = list(combinations(range(len(self.moves[0])), 2))
        return all(self.moves[row[a]][b] == self.moves[row[b]][a] for row in self.moves for a, b in pairs)

    @cached_property
    def letter_classes(self) -> list[list[int]]:
        """The letters, grouped where they have the same move and output in every state."""
        classes: dict[tuple[int, ...], list[int]] = {}
        for letter, column in enumerate(zip(*self.moves, *self.outputs, strict=False)):
            classes.setdefault(column, []).append(letter)
        return list(classes.values())

    @cached_property
    def over_classes(self) -> "Mealy":
        """For a machine under `last`: the same with one letter for each of `letter_classes`."""
        kept = [letters[0] for letters in self.letter_classes]
        moves = [[row[letter] for letter in kept] for row in self.moves]
        outputs = [[row[letter] for letter in kept] for row in self.outputs]
        return Mealy(moves, outputs)

    def output_after(self, state: int, word: list[int]) -> bool:
        """The output on the last letter of a word, which may be the end token."""
        return self.outputs[follow(self.moves, state, word[:-1])][word[-1]]

    def separator(self, first: int, second: int) -> list[int]:
        """A shortest suffix after which two states give different outputs. Its last letter may be the end token."""
        path = shortest_path(
            (first, second),
            lambda pair: zip(self.moves[pair[0]], self.moves[pair[1]], strict=True),
            lambda pair: self.outputs[pair[0]] != self.outputs[pair[1]],
        )
        assert path is not None, "in a minimal machine, some suffix tells any two states apart"
        ours = self.outputs[follow(self.moves, first, path)]
        theirs = self.outputs[follow(self.moves, second, path)]
        return [*path, max(letter for letter in range(len(ours)) if ours[letter] != theirs[letter])]
