"""Comparison with proofs: between automata, by invariants, at depth 1, and up to a length by z3.

The search comes first, so a proof never stands against a difference that running the sources shows.
"""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from abacist.comparison import Comparison
from abacist.errors import AbacistError, option
from abacist.logic import TRUE, Expr, Formula, Program, Term, ne
from abacist.logic.regular.automaton import Automaton
from abacist.logic.regular.state_graphs import shortest_path
from abacist.logic.simplify import alike, join
from abacist.sources.abilities import HasAutomaton, HasModel, HasProgram, IsProgram
from abacist.verification.compare import conclude, search, shrunk_difference
from abacist.verification.growing import grown_words
from abacist.verification.trial import Trial
from abacist.words import Array

SOLVER_LENGTH = 32
MAX_SOLVER_LENGTH = 10_000
MAX_SPELT = 10_000_000
"""A longer counterexample is written with powers."""
_SOLVER_NODES = 2_000
_SOLVER_SYMBOLS = 200
_DECOMPILED_NODES = 20_000
_INVARIANT_BUDGET = 2_000_000
_SOLVER_BUDGET = 3_000_000
_GROWN_LENGTH = 1_000

Side = Program | Automaton


@dataclass(frozen=True)
class _Claim:
    """That two sides agree wherever the promise holds."""

    sides: tuple[Side, Side]
    promise: Formula
    """Of the domain's promises, those that are programs. Leaving the others out only makes the claim stronger."""
    route: str
    """How the sides were got, for the evidence."""

    @property
    def programs(self) -> list[Program]:
        return [side for side in self.sides if isinstance(side, Program)]

    @property
    def size(self) -> int:
        return sum(side.size if isinstance(side, Program) else len(side.moves) for side in self.sides)


def check_solver_length(length: int) -> None:
    if not 0 <= length <= MAX_SOLVER_LENGTH:
        raise AbacistError(f"{option('length')} must be between 0 and {MAX_SOLVER_LENGTH:,}.")


def verify(trial: Trial, solver_length: int = SOLVER_LENGTH) -> Comparison:
    check_solver_length(solver_length)
    a, b = trial.pair.sources
    if isinstance(a, IsProgram) and isinstance(b, IsProgram) and a.program.result is b.program.result:
        return trial.proved("both are the same formula")
    automata = [s.automaton for s in (a, b, *trial.domain.promises) if isinstance(s, HasAutomaton)]
    if len(automata) == 2 + len(trial.domain.promises):
        return _by_product(trial, automata)

    found = search(trial)
    if found is not None:
        return _shortened(trial, found, solver_length) if found.verdict == "differ" else found
    claim = _claim(trial, may_decompile=True)
    if claim and (reason := _by_invariant(trial, claim)):
        return trial.proved(reason + claim.route)
    if claim and (found := _at_depth_one(trial, claim)) is not None:
        return found
    if (word := _grow(trial)) is not None:
        return _shortened(trial, shrunk_difference(trial, word), solver_length)
    if claim and (found := _up_to_length(trial, claim, solver_length)) is not None:
        return found
    return conclude(trial)


def _by_product(trial: Trial, automata: list[Automaton]) -> Comparison:
    """A breadth-first search of the product gives the shortest difference. All automata are over one alphabet."""

    def successors(states: tuple[int, ...]) -> list[tuple[int, ...]]:
        rows = (automaton.moves[state] for automaton, state in zip(automata, states, strict=True))
        return list(zip(*rows, strict=True))

    def is_difference(states: tuple[int, ...]) -> bool:
        return automata[0].accepting[states[0]] != automata[1].accepting[states[1]] and is_meant(states)

    def is_meant(states: tuple[int, ...]) -> bool:
        return all(automaton.accepting[state] for automaton, state in zip(automata[2:], states[2:], strict=True))

    start = (0,) * len(automata)
    first_meant = shortest_path(start, successors, is_meant)
    if first_meant is None or not trial.domain.has_length(len(first_meant)):
        raise AbacistError(f"nothing was compared, since there are no {trial.pair.description}.")
    letters = shortest_path(start, successors, is_difference)
    if letters is None:
        return trial.proved("the automata are equivalent")
    if not trial.domain.has_length(len(letters)):
        return trial.proved(f"the shortest word on which the automata differ has {len(letters):,} symbols")
    return trial.differ(np.array(letters, int) + 1)


def _claim(trial: Trial, may_decompile: bool) -> _Claim | None:
    first, second = (_side(source, may_decompile) for source in trial.pair.sources)
    if first is None or second is None:
        return None
    promises = []
    for promise in trial.domain.promises:
        with suppress(AbacistError):
            if isinstance(promise, HasProgram):
                promises.append(promise.exact_program(_DECOMPILED_NODES).result)
    decompiled = any(isinstance(source, HasModel) for source in trial.pair.sources)
    return _Claim((first, second), join("and", promises), ", after decompiling" if decompiled else "")


def _side(source: object, may_decompile: bool) -> Side | None:
    if isinstance(source, HasAutomaton):
        return source.automaton
    if isinstance(source, HasProgram) and (may_decompile or not isinstance(source, HasModel)):
        with suppress(AbacistError):  # it has no program, or a large one
            return source.exact_program(_DECOMPILED_NODES)
    return None


def _by_invariant(trial: Trial, claim: _Claim) -> str | None:
    """Against an automaton, the program must hold just where that accepts. Two programs must never differ."""
    from abacist.logic.regular.invariants import prove

    alphabet = trial.domain.alphabet
    programs = claim.programs
    budget = int(_INVARIANT_BUDGET * trial.effort.scale)
    if not programs:
        return None
    with suppress(AbacistError, OverflowError):  # past a limit of the normal form, or of a float's range
        formula = programs[0].result
        if len(programs) == 2:
            if alike(formula, programs[1].result):
                return "both simplify to the same formula"
            formula = ~_differs(formula, programs[1].result)
        assert isinstance(formula, Formula)
        accepts_all = Automaton(alphabet, [[0] * len(alphabet.symbols)], [True])
        automaton = next((side for side in claim.sides if isinstance(side, Automaton)), accepts_all)
        if claim.promise is TRUE:
            holds = prove(Program.of(formula), automaton, budget)
        else:  # where the promise is broken, the formula is given the automaton's value
            on_members = prove(Program.of(formula | ~claim.promise), automaton, budget, [True])
            holds = on_members and prove(Program.of(formula & claim.promise), automaton, budget, [False])
        if holds:
            return "an invariant of the counts holds at every length"
    return None


def _differs(a: Expr, b: Expr) -> Formula:
    if isinstance(a, Term) and isinstance(b, Term):
        return ne(a, b)
    assert isinstance(a, Formula)
    assert isinstance(b, Formula)
    return join("or", (a & ~b, ~a & b))


def _at_depth_one(trial: Trial, claim: _Claim) -> Comparison | None:
    """Programs of depth 1 see only the letter counts and the last letter, so z3 decides them at all lengths."""
    alphabet = trial.domain.alphabet
    programs = claim.programs
    if len(programs) < 2 or claim.size > _SOLVER_NODES or len(alphabet.symbols) > _SOLVER_SYMBOLS:
        return None
    goal = Program.of(claim.promise & _differs(programs[0].result, programs[1].result))
    if goal.depth > 1 or goal.uses_positions:
        return None
    from abacist.verification import smt

    try:
        runs = smt.depth_one(goal.result, alphabet, int(10 * _SOLVER_BUDGET * trial.effort.scale))
    except smt.GaveUp:
        return None
    length = sum(run.length for run in runs or ())
    if runs is None or (trial.domain.max_length is not None and length > trial.domain.max_length):
        return trial.proved(f"z3 shows that these programs of depth 1 agree{claim.route}")
    if length <= MAX_SPELT:
        word = np.repeat([run.symbol for run in runs], [run.length for run in runs])
        return trial.differ(word) if trial.is_meant(word) else None
    if not all(isinstance(promise, IsProgram) for promise in trial.domain.promises):
        return None
    powers = " ".join(f"{alphabet.symbols[run.symbol - 1]}^{run.length}" for run in runs if run.length)
    return trial.comparison("differ", f"z3 shows that they differ on {powers}", powers)


def _grow(trial: Trial) -> Array | None:
    longest = min(_GROWN_LENGTH, trial.domain.max_length or _GROWN_LENGTH)
    batches = grown_words(
        trial.pair.guiding_programs(), trial.domain.alphabet, longest, 3 * trial.positions, trial.effort.rng()
    )
    return trial.first_difference(batches, "words grown through the programs' rare cases")


def _solve(trial: Trial, claim: _Claim, longest: int) -> tuple[Array | None, int]:
    """The shortest difference that z3 finds, and the length up to which it shows that there is no shorter one."""
    promise = Program.of(claim.promise)
    if claim.size > _SOLVER_NODES or any(program.looks_ahead for program in (*claim.programs, promise)):
        return None, 0
    from abacist.verification import smt

    sides = [side.result if isinstance(side, Program) else side for side in claim.sides]
    budget = int(_SOLVER_BUDGET * trial.effort.scale)
    word, covered = smt.shortest(sides, claim.promise, trial.domain.alphabet, longest, budget)
    return (word if word is not None and trial.is_meant(word) else None), covered


def _up_to_length(trial: Trial, claim: _Claim, longest: int) -> Comparison | None:
    limit = trial.domain.max_length
    word, covered = _solve(trial, claim, longest if limit is None else min(longest, limit))
    if word is not None:
        trial.remarks.append("No shorter word differs")
        return trial.differ(word)
    if covered == limit:
        return trial.proved(f"z3 finds no difference up to length {covered}{claim.route}")
    if covered:
        trial.remarks.append(f"z3 finds none up to length {covered}")
    return None


def _shortened(trial: Trial, found: Comparison, longest: int) -> Comparison:
    """A shorter difference than the one found, if z3 knows of one."""
    known = trial.witness
    claim = _claim(trial, may_decompile=False)
    if claim is None or known is None or len(known) <= 1 or trial.domain.has_one_length:
        return found
    shortest = _at_depth_one(trial, claim)
    if shortest is not None and shortest.verdict == "differ":
        return shortest
    word, covered = _solve(trial, claim, min(longest, len(known) - 1))
    if word is not None or covered == len(known) - 1:
        trial.remarks.append("No shorter word differs")
    return trial.differ(known if word is None else word)
