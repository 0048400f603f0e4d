"""Comparison with proofs: between automata, at depth 1, by invariants, and up to a length by z3."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from abacist.errors import AbacistError
from abacist.logic import Program, syntax
from abacist.logic.regular.automaton import Automaton, explore, shortest_path
from abacist.logic.simplify import alike, join
from abacist.sources import ProgramSource, Recogniser, Source
from abacist.sources.regular_source import Regular
from abacist.verification.compare import Comparison, Trial, compare
from abacist.words import Alphabet

MAX_SPELT = 10_000_000
_SIZE, _DECOMPILED = 2_000, 20_000
"""The most nodes that z3 is given, and that a model is decompiled to for a proof."""

Side = Program | Automaton


def verify(a: Source, b: Source, seed: int, effort: float, max_steps: int, length: int) -> Comparison:
    """The search comes first, so a proof never stands against a difference that running the sources shows."""
    if not 0 <= length <= 10_000:
        raise AbacistError("--length must be between 0 and 10,000.")
    if isinstance(a, Regular) and isinstance(b, Regular):
        return _automata(Trial(a, b), a.automaton, b.automaton)
    found = compare(a, b, seed, effort, max_steps)
    if found.verdict == "proved" or not (first := _side(a, found)) or not (second := _side(b, found)):
        return found
    trial, sides = Trial(a, b), [first, second]
    trial.words, trial.longest = found.words, found.longest
    promise = join("and", (promise.program.result for promise in trial.domain.promises))
    note = ", after decompiling" * any(isinstance(source, Recogniser) for source in (a, b))
    if found and (reason := _invariant(sides, promise, trial.domain.alphabet, int(2_000_000 * effort))):
        return trial.outcome("proved", reason + note)
    if sum(side.size if isinstance(side, Program) else len(side.moves) for side in sides) > _SIZE:
        return found
    return _by_solver(trial, found, sides, promise, length, int(3_000_000 * effort), note)


def _side(source: Source, found: Comparison) -> Side | None:
    if isinstance(source, Recogniser) and found:
        from abacist.decompiler.symbolic import decompile

        with suppress(AbacistError):
            return decompile(source.model, source.domain.alphabet, source.name, _DECOMPILED)
    return (
        source.program
        if isinstance(source, ProgramSource)
        else source.automaton
        if isinstance(source, Regular)
        else None
    )


def _automata(trial: Trial, a: Automaton, b: Automaton) -> Comparison:
    first, second = (_restricted(automaton, trial.domain.alphabet) for automaton in (a, b))
    word = shortest_path(
        (0, 0),
        lambda pair: zip(first.moves[pair[0]], second.moves[pair[1]], strict=True),
        lambda pair: first.accepting[pair[0]] != second.accepting[pair[1]],
    )
    return (
        trial.outcome("proved", "the automata are equivalent")
        if word is None
        else trial.difference(np.array(word, int) + 1)
    )


def _restricted(automaton: Automaton, alphabet: Alphabet) -> Automaton:
    letters = [automaton.alphabet.ids[symbol] - 1 for symbol in alphabet.symbols]
    states, moves = explore(0, lambda state: [automaton.moves[state][letter] for letter in letters])
    return Automaton(alphabet, moves, [automaton.accepting[state] for state in states])


def _invariant(sides: list[Side], promise: syntax.Formula, alphabet: Alphabet, budget: int) -> str | None:
    from abacist.logic.regular.invariants import prove

    programs = [side for side in sides if isinstance(side, Program)]
    claim: Any = programs[0].result
    with suppress(AbacistError, OverflowError):  # past a limit of the normal form, or of a float's range
        if len(programs) == 2:
            if alike(claim, programs[1].result):
                return "both simplify to the same formula"
            claim = ~_differs(claim, programs[1].result)
        always = Automaton(alphabet, [[0] * len(alphabet.symbols)], [True])
        automaton = next((_restricted(side, alphabet) for side in sides if isinstance(side, Automaton)), always)
        goals = (
            {(False, True): claim} if promise is syntax.TRUE else {(True,): claim | ~promise, (False,): claim & promise}
        )
        if all(prove(Program.of(goal), automaton, budget, matters) for matters, goal in goals.items()):
            return "an invariant of the counts holds at every length"
    return None


def _differs(a: Any, b: Any) -> syntax.Formula:
    return syntax.ne(a, b) if isinstance(a, syntax.Term) else join("or", (a & ~b, ~a & b))


def _by_solver(
    trial: Trial, found: Comparison, sides: list[Side], promise: syntax.Formula, length: int, budget: int, note: str
) -> Comparison:
    from abacist.verification import smt as solver

    alphabet, programs = trial.domain.alphabet, [side for side in sides if isinstance(side, Program)]
    if found.counterexample is not None and (known := len(alphabet.split(found.counterexample))) <= 1:
        return found
    goal = Program.of(promise & _differs(programs[0].result, programs[-1].result))
    if len(programs) == 2 and goal.depth <= 1 and not goal.uses_positions and len(alphabet.symbols) <= 200:
        with suppress(solver.GaveUp):
            if (runs := solver.depth_one(goal.result, alphabet, 10 * budget)) is None:
                return trial.outcome("proved", f"z3 shows that these programs of depth 1 agree{note}")
            if sum(size for _, size in runs) <= MAX_SPELT:
                return trial.difference(np.repeat(*np.array(runs).T))
            powers = " ".join(f"{alphabet.symbols[i - 1]}^{size}" for i, size in runs if size)
            return replace(
                found, verdict="differ", evidence=f"z3 shows that they differ on {powers}", counterexample=powers
            )
    if any(program.looks_ahead for program in programs):
        return found
    lengths = range(1, 1 + (length if found else min(length, known - 1)))
    roots = [side.result if isinstance(side, Program) else side for side in sides]
    word, covered = solver.shortest(roots, promise, alphabet, lengths, budget)
    if word:
        found, covered = trial.difference(np.array(word)), len(word) - 1
    if found:
        return replace(
            found, evidence=found.evidence.replace(". This is", f". z3 finds none up to length {covered}. This is")
        )
    return replace(
        found, evidence=found.evidence + ". No shorter word differs" * (word is not None or covered == known - 1)
    )
