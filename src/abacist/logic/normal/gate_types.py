"""The gates of a normal form. Each is true or false at each position.

Gates are numbered from 1. A *literal* is the number of a gate, or minus that number for the gate's negation.
A *window* is the set of positions j that a count at position i looks at: "<=" stands for all j <= i.
"""

from dataclasses import dataclass
from typing import NamedTuple

START = 1
"""The literal that holds only before the first symbol: on the empty word, and at a model's BOS."""
ALWAYS = 2
"""The literal that holds everywhere."""
NEVER = -ALWAYS

HERE = "=="
"""The window that has only the current position, so that a count over it is 0 or 1."""


class Letter(NamedTuple):
    """The current token is this symbol."""

    symbol: str | None
    """None is the start of the word."""


@dataclass(frozen=True)  # as tuples, Residue(3, 1) and Back(3, 1) would be equal
class Residue:
    """The current position leaves this remainder."""

    modulus: int
    remainder: int


@dataclass(frozen=True)
class Back:
    """A guard, `#[predN]` in a program: the literal held `offset` symbols ago. False if there is no symbol there."""

    literal: int
    offset: int


class AllOf(NamedTuple):
    """A conjunction."""

    literals: tuple[int, ...]


class Weight(NamedTuple):
    """`weight` times the number of positions, up to and including this one, at which the literal holds."""

    literal: int
    weight: int


class Summand(NamedTuple):
    """`weight` times the number of positions in the window at which the literal holds."""

    window: str
    """One of `syntax.WINDOWS`, or HERE."""
    literal: int
    weight: int


class AtLeast(NamedTuple):
    """A threshold: the weighted counts and the constant add up to at least 0."""

    weights: tuple[Weight, ...]
    constant: int
    others: tuple[Summand, ...] = ()
    """Counts over windows other than "<=". Only a loose form has any."""

    @property
    def summands(self) -> tuple[Summand, ...]:
        """All of the counts, whatever their window."""
        return (*(Summand("<=", literal, weight) for literal, weight in self.weights), *self.others)


Gate = Letter | Residue | Back | AllOf | AtLeast


def inputs(gate: Gate) -> tuple[int, ...]:
    """The literals that a gate reads."""
    if isinstance(gate, AllOf):
        return gate.literals
    if isinstance(gate, AtLeast):
        return tuple([count.literal for count in gate.weights] + [count.literal for count in gate.others])
    if isinstance(gate, Back):
        return (gate.literal,)
    return ()
