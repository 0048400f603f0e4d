"""The value of expressions at every position of a batch of words.

The graph becomes a list of array operations, which run over pieces of the batch that fit the processor's cache.
Operations on single positions are NumPy's own. Those that look along a word are left to the layout of the positions:
a `Piece` of a batch, or a `Column` of the tree of all words.
"""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from abacist.logic.evaluation.array_plan import Step, growth, make_plan
from abacist.logic.evaluation.column import Column
from abacist.logic.evaluation.piece import Piece
from abacist.logic.syntax import COMPARISONS, Expr, Formula, walk
from abacist.words import BOS, Alphabet, Array, Words

_PIECE = 1 << 16
"""The usual number of positions in a piece."""
_SHORTEST_PIECE = 1 << 10
_LIVE_VALUES = 1 << 25
"""Pieces get shorter when a program keeps so many arrays alive that they would pass this many values."""

_POINTWISE: dict[str, Callable[..., Array]] = {
    **COMPARISONS,
    "not": np.logical_not,
    "and": operator.and_,
    "or": operator.or_,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "neg": operator.neg,
    "min": np.minimum,
    "max": np.maximum,
    "if": np.where,
}


class _Branch(NamedTuple):
    """Some more symbols, put after all of the short prefixes at once."""

    column: Column
    row: int
    """The symbols as the digits of a number."""
    place_value: int
    """What the next digit of that number is worth."""


class Evaluator:
    def __init__(self, roots: Sequence[Expr], alphabet: Alphabet) -> None:
        nodes = walk(roots)
        self._is_formula = [isinstance(root, Formula) for root in roots]
        self._growth = growth(nodes)
        self._plan = make_plan(nodes, roots, alphabet)
        self._piece = max(_SHORTEST_PIECE, min(_PIECE, _LIVE_VALUES // self._plan.most_alive))
        self._whole_words = any(map(_needs_whole_words, self._plan.steps))

    def __call__(self, words: Words) -> list[Array]:
        """One array for each root, aligned with `words.ids`."""
        size = len(words.ids)
        integer = self._integer_type(size)
        results: list[Array] = [np.empty(size, bool if is_formula else integer) for is_formula in self._is_formula]
        carried: dict[int, int] = {}
        for start, stop in self._pieces(words):
            outputs = self._run(Piece(words, start, stop, integer, carried))
            for result, values in zip(results, outputs, strict=True):
                result[start:stop] = values
        return results

    def all_words(self, ids: Array, length: int) -> Array:
        """The first root, a formula that does not look ahead, on every word of this length over `ids`.

        Words that share a prefix share its work, which makes that about two positions for each word. The first symbol
        is the lowest digit of a word's index.
        """
        base = len(ids)
        # The first levels of the tree of words go side by side, for as long as they fit in a piece.
        prefix_length = min(length, int(math.log(self._piece, max(2, base))))
        column = Column(np.array([BOS], ids.dtype), -1, self._integer_type(length), {})
        for _ in range(prefix_length):
            self._run(column)
            column = column.followed_by(np.repeat(ids, len(column.ids)), copies=base)
        # The other levels go depth first. Each suffix fills a row, which has an entry for each prefix.
        table = np.empty((base ** (length - prefix_length), len(column.ids)), bool)
        pending = [_Branch(column, row=0, place_value=1)]
        while pending:
            column, row, place_value = pending.pop()
            values = self._run(column)[0]
            if column.position + 1 == length:
                table[row] = values
                continue
            for digit in range(base):
                longer = column.followed_by(ids[digit : digit + 1])
                pending.append(_Branch(longer, row + digit * place_value, place_value * base))
        return table.ravel()

    def _run(self, layout: Piece | Column) -> list[Array]:
        values: dict[int, Array] = {}
        for step in self._plan.steps:
            inputs = [values[arg] for arg in step.args]
            pointwise = _POINTWISE.get(step.op)
            values[step.place] = pointwise(*inputs) if pointwise else layout.compute(step, inputs)
            for arg in step.last_uses:
                del values[arg]
        return [values[place] for place in self._plan.outputs]

    def _integer_type(self, length: int) -> type:
        """The narrowest type that no value can overflow. Python's integers are the last resort."""
        bound = self._growth.slope * (length + 1) + self._growth.offset
        if bound < 2**31:
            return np.int32
        return np.int64 if bound < 2**63 else object

    def _pieces(self, words: Words) -> Iterator[tuple[int, int]]:
        """The start and stop of each piece."""
        size = len(words.ids)
        start = 0
        while start < size:
            stop = min(start + self._piece, size)
            if self._whole_words:
                stop = int(words.starts[np.searchsorted(words.starts, stop)])
            yield start, stop
            start = stop


def _needs_whole_words(step: Step) -> bool:
    """Whether a step needs more of other pieces than one running sum."""
    return step.op == "guard" or (step.op == "count" and step.data in (">", ">="))
