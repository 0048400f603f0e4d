"""All short words, on a tree of their prefixes. With a shared cache, each word costs one position."""

from collections import Counter

import numpy as np

from abacist.verification.floats.frontier import Frontier
from abacist.verification.floats.judge import Judge

_CACHES_AT_ONCE = 4
"""About how many levels of the tree hold a full batch at one time."""


def try_all_short_words(start: Frontier, positions: int) -> None:
    """Cover as many lengths as fit in `positions`. A branch is left out once it breaks a promise for good."""
    judge = start.judge
    depth = _affordable_depth(judge, positions, is_cached=start.cache is not None)
    if depth <= judge.covered:
        return
    waiting = [(start, start.children(np.arange(1)))] if depth else []
    while waiting:  # depth first, a batch at a time, so that few caches are held at once
        parent, children = waiting.pop()
        if parent.length >= judge.longest or not len(children.ids):
            continue
        size = judge.most_cached(_CACHES_AT_ONCE * depth)
        if len(children.ids) > size:
            waiting.append((parent, children.select(slice(size, None))))
        grown = parent.grow(children.select(slice(size)))
        if grown.length < depth:
            waiting.append((grown, grown.children(np.arange(len(grown.rows)))))
    judge.covered = min(depth, judge.longest)


def _affordable_depth(judge: Judge, positions: int, is_cached: bool) -> int:
    """The words of each length are counted by their states, without the model."""
    table = judge.table
    words_in_state = Counter({0: 1})
    for length in range(1, judge.longest + 1):
        successors = table.successors(np.array(list(words_in_state), np.intp))
        alive = table.can_go_on(successors)
        longer: Counter[int] = Counter()
        for words, targets, wanted in zip(words_in_state.values(), successors, alive, strict=True):
            for target in targets[wanted].tolist():
                longer[target] += words
        if not longer:
            break
        positions -= longer.total() * (judge.prices.on_cache if is_cached else judge.prices.alone(length))
        if positions < 0:
            return length - 1
        words_in_state = longer
    return judge.longest
