"""Members of a regular language, of given lengths, from walks through its automaton."""

import numpy as np

from abacist.errors import AbacistError
from abacist.logic.regular.automaton import Automaton
from abacist.words import Array


def walk_members(automaton: Automaton, name: str, lengths: range, count: int, rng: np.random.Generator) -> Array:
    """`count` rows of ids that end in zeros. Each length that has members is equally likely.

    Half of the words are uniform among the members of their length. The others choose each symbol uniformly among those
    that leave a way to finish, which visits the states that few members pass through.
    """
    moves = np.array(automaton.moves)
    log_ways = _log_completions(automaton, lengths[-1])
    possible = [length for length in lengths if np.isfinite(log_ways[length, 0])]
    if not possible:
        raise AbacistError(f"{name} has no member of length {lengths.start} to {lengths[-1]}. Choose other lengths.")
    sizes = rng.choice(possible, count)
    is_uniform = rng.random(count) < 0.5
    rows = np.zeros((count, sizes.max()), np.min_scalar_type(moves.shape[1] + 1))
    states = np.zeros(count, np.intp)
    for place in range(rows.shape[1]):
        going = np.flatnonzero(sizes > place)
        left = sizes[going] - place - 1
        weights = log_ways[left[:, None], moves[states[going]]]
        weights[np.isfinite(weights) & ~is_uniform[going, None]] = 0
        letters = (weights + rng.gumbel(size=weights.shape)).argmax(axis=1)  # in proportion to exp(weights)
        rows[going, place] = letters + 1
        states[going] = moves[states[going], letters]
    return rows


def _log_completions(automaton: Automaton, longest: int) -> Array:
    """By length and state: the logarithm of the number of words of that length that lead from there to acceptance."""
    moves = np.array(automaton.moves)
    log_ways = np.empty((longest + 1, len(moves)))
    log_ways[0] = np.where(automaton.accepting, 0, -np.inf)
    for length in range(1, longest + 1):
        log_ways[length] = np.logaddexp.reduce(log_ways[length - 1][moves], axis=1)
    return log_ways
