"""What the theory of counting logic predicts for a model with a given number of layers."""

from dataclasses import dataclass

import numpy as np

from abacist.api.deciding import decide
from abacist.errors import AbacistError, plural
from abacist.logic.regular.automaton import Automaton
from abacist.sources import Source
from abacist.sources.abilities import HasAutomaton, guide_of
from abacist.sources.next_symbols import KnowsNextSymbols, allowed_by_state
from abacist.words import Array

NO_DEPTH = "No number of layers is enough for this task, so expect a wrong word at some length."
SCOPE = (
    "The theory is about transformers of fixed precision without position encoding, at all lengths at once. Position "
    "encodings, floats and a bound on the length each let a model do more, so this is a guide and no verdict on yours."
)


@dataclass(frozen=True)
class Depths:
    """Bounds on the least depth of a program for a task."""

    lower: int
    upper: int | None


def predict(specification: Source, layers: int) -> str:
    if isinstance(specification, KnowsNextSymbols):
        return _for_next_symbols(specification, layers)
    decision = decide(specification)
    if decision.depth_lower is None:
        return NO_DEPTH
    return _by_depth(Depths(decision.depth_lower, decision.depth_upper), layers)


def _by_depth(depths: Depths, layers: int) -> str:
    has = f"Your model has {plural(layers, 'layer')}"
    if layers < depths.lower:
        return f"{has}, and the task needs at least {depths.lower}, so expect a wrong word at some length."
    if depths.upper is None:
        return f"{has}. Some number of layers is enough for this task, but no bound on it has been proved."
    if layers >= depths.upper:
        return f"{has}, and a program of depth {depths.upper} does this task at every length, so that is enough."
    return f"{has}. A program of depth {depths.upper} does this task, and it is open whether fewer layers can."


def _for_next_symbols(specification: KnowsNextSymbols, layers: int) -> str:
    """A model is asked only about legal prefixes. Programs that are right on all words give an upper bound."""
    language = specification.language
    if not isinstance(language, HasAutomaton):
        guide = guide_of(specification)
        assert guide is not None
        return _by_depth(Depths(0, guide.depth), layers)
    automaton = language.automaton
    allowed = allowed_by_state(automaton)
    if _follow_from_the_last_symbol(automaton, allowed):
        return _by_depth(Depths(0, 0), layers)
    decisions = [decide(Automaton(automaton.alphabet, automaton.moves, column.tolist())) for column in allowed.T]
    if not all(decision.definable for decision in decisions):
        # A program for the legal prefixes, joined to one that is right on those, would be right on all words.
        if decide(automaton.prefixes()).definable:
            return NO_DEPTH
        raise AbacistError(
            "no program gives the next symbols after every word. A model is asked only about legal prefixes, which "
            "may be easier, and Abacist cannot decide that."
        )
    uppers = [decision.depth_upper for decision in decisions if decision.depth_upper is not None]
    return _by_depth(Depths(1, max(uppers) if len(uppers) == len(decisions) else None), layers)


def _follow_from_the_last_symbol(automaton: Automaton, allowed: Array) -> bool:
    """Whether all legal prefixes that end in one symbol have the same next symbols."""
    moves = np.array(automaton.moves)
    for symbol in range(moves.shape[1]):
        reached = moves[allowed[:, symbol], symbol]
        if len(np.unique(allowed[reached], axis=0)) > 1:
            return False
    return True
