"""Builds a program for a regular language that is in the logic, C-RASP.

A Mealy machine gives its verdict on an edge: a state and a letter. A program sees the current letter, so it has only
to work out enough about the state *before* that letter, from counts of the earlier positions. There are two ways:

- If the order of letters never matters, the state is a function of how often each letter has occurred. That takes
  depth 1, and `_by_letter_counts` writes it down.
- Otherwise `state_tracker.py` builds counters, each level from the one before, until they tell apart the edges that
  accept from those that reject. `edge_formulas.py` turns a set of edges into a formula over those counters.

Last, the program gets the right value on the empty word, which has no edge. Nothing here is trusted: `invariants.py`
proves the program before it is shown.
"""

from collections import Counter
from functools import cache
from itertools import groupby

from abacist.logic.program import Program
from abacist.logic.regular.letter_tests import LetterTests
from abacist.logic.regular.mealy import Mealy
from abacist.logic.regular.state_tracker import Draft, TooSlow, track_states
from abacist.logic.simplify import join, on_empty, simplify
from abacist.logic.syntax import Expr, Formula, count, walk

MAX_COUNTED_LETTERS = 100
"""`_by_letter_counts` recurses once for each letter."""


def extract(machine: Mealy, letters: LetterTests, accepts_empty: bool, patience: int) -> Program | None:
    """A program for the machine's language, or None if it takes more work than `patience` (see `track_states`).

    The machine must give its verdict at the last letter, not at an end token, and `refinement.py` must have found its
    language to be in the logic. Otherwise no counters tell its states apart.
    """
    letters = letters.grouped(machine.letter_classes)
    machine = machine.over_classes
    if len(letters.formulas) <= MAX_COUNTED_LETTERS and machine.commutes:
        drafts = [Draft(_by_letter_counts(machine, letters))]
    else:
        try:
            # The tracker treats one sink specially. Where there are two, either may give the better program.
            drafts = [track_states(machine, letters, sink, patience) for sink in _sinks(machine) or [None]]
        except TooSlow:
            return None
    programs = [_finish(draft, letters, accepts_empty) for draft in drafts]
    return min(programs, key=lambda program: (program.depth, program.size))


def _by_letter_counts(machine: Mealy, letters: LetterTests) -> Formula:
    """As letters commute, we may read all earlier copies of letter 0, then all of letter 1, and so on.

    Repeating a letter leads along a chain to a state that it does not leave, since a language in the logic cannot count
    modulo anything. So a count matters only up to the length of that chain, and each run of counts with the same
    outcome is one case.
    """

    @cache
    def verdict(state: int, letter: int) -> Formula:
        """The output on the current letter, if the earlier copies of the letters below `letter` lead to `state`."""
        if letter == len(letters.formulas):
            return letters.any_of([current for current, accepts in enumerate(machine.outputs[state]) if accepts])
        chain = [state]
        while machine.moves[chain[-1]][letter] != chain[-1]:
            chain.append(machine.moves[chain[-1]][letter])
        copies = count(letters.formulas[letter], "<")
        cases = []
        for outcome, group in groupby(range(len(chain)), lambda steps: verdict(chain[steps], letter + 1)):
            run = list(group)
            bounds = []
            if run[0] > 0:
                bounds.append(copies >= run[0])
            if run[-1] < len(chain) - 1:
                bounds.append(copies <= run[-1])
            cases.append(join("and", [*bounds, outcome]))
        return join("or", cases)

    return verdict(0, 0)


def _sinks(machine: Mealy) -> list[int | None]:
    """The states, other than the start, after which every word is accepted, or every word rejected."""
    return [
        state
        for state, row in enumerate(machine.moves)
        if state != 0 and set(row) == {state} and len(set(machine.outputs[state])) == 1
    ]


def _finish(draft: Draft, letters: LetterTests, accepts_empty: bool) -> Program:
    """Sets the value on the empty word, and names the parts that are used: left1, level1, level2, doomed, accept."""
    result = on_empty(draft.result, letters.tokens, accepts_empty)
    used = set(walk([result]))
    numbers = Counter[str]()
    names: dict[Expr, str] = {}
    for feature in draft.features:
        if feature in used and feature not in names:
            kind = "left" if isinstance(feature, Formula) else "level"
            numbers[kind] += 1
            names[feature] = f"{kind}{numbers[kind]}"
    if draft.doomed is not None and draft.doomed in used:
        names[draft.doomed] = "doomed"
    definitions = [(name, value) for value, name in names.items()]
    declared = None if letters.tokens.open else letters.tokens
    return simplify(Program((*definitions, ("accept", result)), declared))
