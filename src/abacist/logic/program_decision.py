"""The verdict on a language that is given as a program. It is in the logic, and only its least depth is open."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from abacist.logic.evaluator import Evaluator
from abacist.logic.program import Program
from abacist.words import Array, Words, all_words

_WORDS = 50_000
"""The lower bound tries all words of each length, until there are this many."""


@dataclass(frozen=True, repr=False)
class ProgramDecision:
    """What `decide` gives for a program, or for a model that decompiles to one.

    >>> abacist.decide("majority")
    majority: yes, at depth 1
    """

    program: Program
    name: str
    is_meant: Callable[[Words], Array]
    """For each position, whether the program promises anything of the prefix that ends there."""

    definable = True
    certificate = None
    explanation = None

    @property
    def depth_upper(self) -> int:
        return self.program.depth

    @cached_property
    def depth_lower(self) -> int:
        """From pairs of short words with different results.

        Depth 0 sees only the last letter, and depth 1 also how often each letter came before it.
        """
        size = len(self.program.alphabet.tokens) - 1
        evaluator = Evaluator([self.program.result], self.program.alphabet)
        by_last_letter: set[tuple[int, bool]] = set()
        for length in range(1, 17):
            if length > 1 and size**length > _WORDS:
                break
            rows = all_words(size, length)
            words = Words.from_rows(rows)
            meant = self.is_meant(words)[words.ends]
            rows = rows[meant]
            results = evaluator(words)[0][words.ends][meant]
            counts_and_last = np.column_stack((np.sort(rows[:, :-1]), rows[:, -1]))
            with_results = np.column_stack((counts_and_last, results))
            if len(np.unique(with_results, axis=0)) > len(np.unique(counts_and_last, axis=0)):
                return 2
            by_last_letter.update(zip(rows[:, -1].tolist(), results.tolist(), strict=True))
        return 1 if len(by_last_letter) > len(dict(by_last_letter)) else 0

    @property
    def summary(self) -> str:
        low, high = self.depth_lower, self.depth_upper
        return f"yes, at depth {low}" if low == high else f"yes, at depth {low} to {high}"

    def info(self) -> dict[str, object]:
        return {
            "source": self.name,
            "definable": True,
            "depth_lower": self.depth_lower,
            "depth_upper": self.depth_upper,
            "alphabet": list(self.program.alphabet.symbols),
            "explanation": None,
        }

    def __repr__(self) -> str:
        return f"{self.name}: {self.summary}"
