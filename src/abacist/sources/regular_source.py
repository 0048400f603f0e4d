"""A regex or an automaton as a source."""

from functools import cached_property
from typing import Any

import numpy as np

from abacist.host import compiled
from abacist.logic import Program
from abacist.logic.regular.automaton import Automaton
from abacist.logic.regular.decision import Decision
from abacist.sources.base import Domain, Source
from abacist.words import Array, Words

_LONG = 5_000_000
"""From this many symbols on, the compiled loop repays loading."""


class Regular(Source):
    def __init__(self, automaton: Automaton, name: str) -> None:
        self.automaton, self.name, self.domain = automaton.minimal, name, Domain(automaton.alphabet)

    @cached_property
    def decision(self) -> Decision:
        return Decision(self.automaton, self.name)

    def values(self, words: Words) -> Array:
        return np.array(self.automaton.accepting)[self._states(words)]

    def named_values(self, words: Words) -> dict[str, Array]:
        states = self._states(words)
        return {"state": states, "accept": np.array(self.automaton.accepting)[states]}

    def info(self) -> dict[str, Any]:
        facts = {"states": len(self.automaton.moves), "alphabet": list(self.domain.alphabet.symbols)}
        return {
            "name": self.name,
            "kind": "regular language",
            **facts,
            "domain": str(self.domain),
            "in_the_logic": self.decision.summary,
        }

    @property
    def cost(self) -> int:
        return 20

    @property
    def guide(self) -> Program | None:
        return self.decision.draft

    def _states(self, words: Words) -> Array:
        moves = [[0, *row] for row in self.automaton.moves]  # BOS leads to the start
        if len(words.ids) >= _LONG:
            return np.asarray(compiled(_walk)(np.array(moves, np.int16), words.ids, np.empty(len(words.ids), np.int16)))
        return np.array(_walk(moves, words.ids.tolist(), [0] * len(words.ids)), np.int16)


def _walk(moves: Any, ids: Any, states: Any) -> Any:
    state = 0
    for position in range(len(ids)):
        states[position] = state = moves[state][ids[position]]
    return states
