"""Checks a certificate that a regular language is not in the logic. It uses nothing else of Abacist.

The certificate holds a machine for the language, and blocks of states that together are strongly connected. Take any
counter whose step depends only on the block and the letter, and whose value is a function of the state. Call two states
of a block *tied* if every such counter has the same value in both. There are two reasons for a tie:

- A unit flow from one state to the other totals zero on each (block, letter). Along it the counter changes by zero.
- One letter leads to the two states from two tied states. The counter takes the same step from both.

If all states of each block are tied, refinement can never split a block. Yet one block holds two states that a suffix
tells apart.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from fractions import Fraction
from typing import TypedDict, TypeVar

_Node = TypeVar("_Node", bound=Hashable)
_Moves = Sequence[Sequence[int]]


class Flow(TypedDict):
    to: int
    """The state where the flow ends. It starts at the first state of that one's block."""
    edges: list[list[int | str]]
    """For each edge: its source, its letter, and the amount on it, such as "-1/2"."""


class Certificate(TypedDict):
    """As it is in JSON."""

    accept: str
    """The convention: "last" or "eos"."""
    moves: _Moves
    outputs: Sequence[Sequence[bool]]
    """By state and letter, whether the word is then accepted. Under "eos", one more letter ends the word."""
    blocks: list[list[int]]
    flows: list[Flow]
    pair: list[int]
    """Two states of one block."""
    suffix: list[int]
    """Letters, on the last of which those two states give different outputs."""


def check(moves: _Moves, accepting: Sequence[bool], certificate: Certificate) -> bool:
    """Whether a certificate holds for an automaton. One that is malformed does not.

    Args:
        moves: By state and letter, the next state. The start is state 0.
        accepting: By state, whether it accepts.
        certificate: From `Decision.certificate`, or read from JSON.

    >>> decision = abacist.decide("(aa)*")
    >>> check(decision.automaton.moves, decision.automaton.accepting, decision.certificate)
    True
    """
    try:
        block_of = {state: index for index, states in enumerate(certificate["blocks"]) for state in states}
        return (
            len(block_of) == sum(map(len, certificate["blocks"]))  # no state is in two blocks
            and _same_language(moves, accepting, certificate)
            and _reachable_and_strongly_connected(certificate, block_of)
            and _no_counter_splits_a_block(certificate, block_of)
            and _a_block_must_be_split(certificate, block_of)
        )
    except (LookupError, TypeError, ValueError, ArithmeticError):
        return False


def _same_language(moves: _Moves, accepting: Sequence[bool], certificate: Certificate) -> bool:
    """Runs the automaton beside the certificate's machine, on all words."""
    if certificate["accept"] not in ("last", "eos"):
        return False
    pairs = _reach((0, 0), lambda pair: zip(moves[pair[0]], certificate["moves"][pair[1]], strict=True))
    for given, claimed in pairs:
        expected = [accepting[target] for target in moves[given]]
        if certificate["accept"] == "eos":
            expected.append(accepting[given])
        if list(certificate["outputs"][claimed]) != expected:
            return False
    return True


def _reachable_and_strongly_connected(certificate: Certificate, block_of: dict[int, int]) -> bool:
    moves = certificate["moves"]
    after: dict[int, list[int]] = {state: [] for state in block_of}
    before: dict[int, list[int]] = {state: [] for state in block_of}
    for source in block_of:
        for target in moves[source]:
            if target in block_of:
                after[source].append(target)
                before[target].append(source)
    state = certificate["pair"][0]
    return (
        state in _reach(0, moves.__getitem__)
        and _reach(state, after.__getitem__) == block_of.keys()
        and _reach(state, before.__getitem__) == block_of.keys()
    )


def _no_counter_splits_a_block(certificate: Certificate, block_of: dict[int, int]) -> bool:
    ties = Ties(certificate["moves"], certificate["blocks"])
    for flow in certificate["flows"]:
        if not _is_balanced(flow, certificate, block_of):
            return False
        ties.add(certificate["blocks"][block_of[flow["to"]]][0], flow["to"])
    return all(ties.holds(states[0], state) for states in certificate["blocks"] for state in states)


class Ties:
    """Which states are known to be tied, as a union-find forest."""

    def __init__(self, moves: _Moves, blocks: list[list[int]]) -> None:
        self.moves = moves
        self.block_of = {state: index for index, states in enumerate(blocks) for state in states}
        self.parent = {state: state for state in self.block_of}

    def holds(self, first: int, second: int) -> bool:
        return self._root(first) == self._root(second)

    def add(self, first: int, second: int) -> None:
        """Ties two states of a block, and then those that each letter leads to, where they share a block."""
        pending = [(first, second)]
        while pending:
            first, second = pending.pop()
            inside = first in self.block_of and second in self.block_of
            if inside and self.block_of[first] == self.block_of[second] and not self.holds(first, second):
                self.parent[self._root(second)] = self._root(first)
                pending += zip(self.moves[first], self.moves[second], strict=True)

    def _root(self, state: int) -> int:
        while self.parent[state] != state:
            self.parent[state] = self.parent[self.parent[state]]  # which keeps the paths short
            state = self.parent[state]
        return state


def _is_balanced(flow: Flow, certificate: Certificate, block_of: dict[int, int]) -> bool:
    """Whether this is a unit flow within the blocks, whose total on each (block, letter) is zero."""
    surplus: defaultdict[int, Fraction] = defaultdict(Fraction)
    totals: defaultdict[tuple[int, int], Fraction] = defaultdict(Fraction)
    surplus[certificate["blocks"][block_of[flow["to"]]][0]] += 1
    surplus[flow["to"]] -= 1
    for source, letter, written in flow["edges"]:
        if not (isinstance(source, int) and isinstance(letter, int) and letter >= 0):
            return False
        target = certificate["moves"][source][letter]
        if target not in block_of:
            return False
        amount = Fraction(written)
        surplus[source] -= amount
        surplus[target] += amount
        totals[block_of[source], letter] += amount
    return not any(surplus.values()) and not any(totals.values())


def _a_block_must_be_split(certificate: Certificate, block_of: dict[int, int]) -> bool:
    moves, outputs = certificate["moves"], certificate["outputs"]
    first, second = certificate["pair"]
    if block_of[first] != block_of[second]:
        return False
    *letters, last = certificate["suffix"]
    for letter in letters:
        first, second = moves[first][letter], moves[second][letter]
    return outputs[first][last] != outputs[second][last]


def _reach(start: _Node, successors: Callable[[_Node], Iterable[_Node]]) -> set[_Node]:
    found = {start}
    pending = [start]
    while pending:
        new = set(successors(pending.pop())) - found
        found |= new
        pending += new
    return found
