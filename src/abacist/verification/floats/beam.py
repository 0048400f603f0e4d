"""A beam search that grows words where the model's margin is least.

The words of least margin are usually near copies of each other, and often lead nowhere. So the beam takes one word for
each state of the specification and each vector of letter counts before it takes a second, and it takes from the
specification's regions in turn.
"""

import numpy as np

from abacist.verification.floats.frontier import Frontier
from abacist.words import Array

_MOST_SYMBOLS = 4
"""How many symbols are tried after a word, on average. Of a larger alphabet, they are drawn at random."""
_NARROWEST = 2


def follow_margins(start: Frontier, longest: int, positions: int, by_region: bool, rng: np.random.Generator) -> None:
    """Grow words up to the length `longest`, in a beam that is as wide as `positions` allow."""
    judge = start.judge
    end = judge.positions + positions
    # A word's letter counts are known by a hash, which is the sum of a random number for each of its symbols.
    letter_hashes = rng.integers(1 << 40, size=judge.domain.alphabet.other)
    hashes = np.zeros(1, np.int64)
    frontier = start
    while frontier.length < min(longest, judge.longest) and judge.positions < end:
        count = _affordable_words(frontier, min(longest, judge.longest), end - judge.positions)
        order = _best_first(frontier, hashes, by_region)
        children = frontier.children(order[:count])
        if len(judge.table.symbols) > _MOST_SYMBOLS:
            drawn = rng.random(len(children.ids)) < _MOST_SYMBOLS / len(judge.table.symbols)
            repeats = children.ids == frontier.rows[children.parents, -1] if frontier.length else drawn
            children = children.select(np.argsort(~(drawn | repeats), kind="stable"))
        children = children.select(slice(count))
        if not len(children.ids):
            return
        frontier = frontier.grow(children)
        hashes = hashes[children.parents] + letter_hashes[children.ids]


def _affordable_words(frontier: Frontier, longest: int, positions: int) -> int:
    """How many words of each length can still be read."""
    prices = frontier.judge.prices
    mean_price = prices.alone((frontier.length + longest) // 2) if frontier.cache is None else prices.on_cache
    for_one_word = (longest - frontier.length) * mean_price
    return max(_NARROWEST, min(positions // for_one_word, frontier.judge.most_cached(frontier.length)))


def _best_first(frontier: Frontier, hashes: Array, by_region: bool) -> Array:
    """The numbers of the words, in the order in which the beam wants them."""
    order = np.argsort(frontier.margins, kind="stable")
    classes = hashes * (1 << 20) + frontier.states
    order = order[np.argsort(_earlier_alike(classes[order]), kind="stable")]
    if by_region:
        regions = frontier.judge.table.regions[frontier.states]
        order = order[np.argsort(_earlier_alike(regions[order]), kind="stable")]
    return order


def _earlier_alike(keys: Array) -> Array:
    """For each key, how many before it are the same."""
    order = np.argsort(keys, kind="stable")
    in_order = keys[order]
    ranks = np.empty(len(keys), np.intp)
    ranks[order] = np.arange(len(keys)) - in_order.searchsorted(in_order)
    return ranks
