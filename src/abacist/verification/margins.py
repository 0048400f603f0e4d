"""The margin of a comparison is its left side minus its right. A program's behaviour changes where one changes sign."""

from collections.abc import Sequence

import numpy as np

from abacist.logic import Expr, Program
from abacist.logic.evaluator import Evaluator
from abacist.logic.syntax import COMPARISONS, combine
from abacist.words import Alphabet, Array, Words

_WATCHED = 48
"""The most comparisons of one program that a sample watches."""


class Margins:
    def __init__(self, guides: Sequence[Program], alphabet: Alphabet) -> None:
        self.alphabet = alphabet
        self.comparisons = {
            guide: found for guide in guides if (found := [node for node in guide.nodes if node.op in COMPARISONS])
        }
        self._evaluators: dict[Program, Evaluator] = {}

    def of(self, batch: Words, rng: "np.random.Generator | None" = None) -> dict[Expr, Array]:
        """The margin at each position, by comparison. With `rng`, only a sample of a large program's."""
        found: dict[Expr, Array] = {}
        for guide, comparisons in self.comparisons.items():
            # Drawn even if all are watched: the words that a seed trains on depend on each draw of this search.
            order = rng.permutation(len(comparisons)).tolist() if rng else []
            if len(order) > _WATCHED:
                comparisons = [comparisons[i] for i in sorted(order[:_WATCHED])]
                evaluator = _evaluator(comparisons, guide)
            else:
                if guide not in self._evaluators:
                    self._evaluators[guide] = _evaluator(comparisons, guide)
                evaluator = self._evaluators[guide]
            margins = evaluator(self.alphabet.translate(batch, guide.alphabet))
            found.update(zip(comparisons, margins, strict=True))
        return found


def _evaluator(comparisons: list[Expr], guide: Program) -> Evaluator:
    return Evaluator([combine("-", *node.args) for node in comparisons], guide.alphabet)
