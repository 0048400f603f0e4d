"""A depth below which no program defines a regular language."""

from itertools import permutations

from abacist.logic.regular.mealy import Mealy

MAX_LETTERS = 12
"""Among how many letters pairs are tried for L_k."""


def least_depth(machine: Mealy, rounds: int) -> int:
    """For a machine under `last` whose refinement succeeds in this many rounds, each of which needs a level of counts.

    L_k, the words a+b+a+... of k blocks, needs depth k. So does any language that is L_k or its complement on two of
    its letters.
    """
    letters = range(min(len(machine.moves[0]), MAX_LETTERS))
    blocks = [_alternating_blocks(machine, a, b) for a, b in permutations(letters, 2)]
    return max(_depth_to_see_enough(machine), rounds, *blocks)


def _depth_to_see_enough(machine: Mealy) -> int:
    """Depth 0 sees only the last letter, and depth 1 also how often each letter came before it."""
    if len(machine.moves) == 1:
        return 0
    return 1 if machine.commutes else 2


def _alternating_blocks(machine: Mealy, a: int, b: int) -> int:
    """k, if on these two letters the language or its complement is L_k, and otherwise 0."""
    moves, outputs = machine.moves, machine.outputs
    outside = outputs[0][b]  # the output on words that are not in L_k
    state = 0
    letter, other = a, b
    for k in range(1, len(moves)):
        output = outputs[state][letter]
        state = moves[state][letter]
        if moves[state][letter] != state or outputs[state][letter] != output:
            return 0  # the length of block k matters
        if output != outside:
            dead = {moves[state][other], moves[0][b]}  # after one block too many, or a wrong first letter
            stays_dead = all(moves[s][x] in dead and outputs[s][x] == outside for s in dead for x in (a, b))
            return k if stays_dead and outputs[state][other] == outside else 0
        letter, other = other, letter
    return 0
