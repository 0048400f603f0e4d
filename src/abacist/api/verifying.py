"""Comparing two sources."""

from abacist.comparison import Comparison
from abacist.errors import AbacistError, option
from abacist.model.model import Rounded
from abacist.report.progress import counting
from abacist.sources import Source, SourceLike, load
from abacist.sources.abilities import HasMachine, HasModel, RunsMachine
from abacist.sources.resolve import AlphabetLike, States, state_names
from abacist.verification import proofs
from abacist.verification.floats.count_proof import provable_length
from abacist.verification.floats.judge import is_inexact
from abacist.verification.floats.rounds import Budget
from abacist.verification.floats.verdict import compare_floats
from abacist.verification.pair import pair_up
from abacist.verification.trial import MACHINE_STEPS, Effort, Trial
from abacist.words import Alphabet


def verify(
    a: SourceLike,
    b: SourceLike,
    *,
    where: SourceLike | None = None,
    max_length: int | None = None,
    alphabet: AlphabetLike | None = None,
    seed: int = 0,
    effort: float = 1.0,
    length: int | None = None,
    max_steps: int | None = None,
    accepting: States | None = None,
    rejecting: States | None = None,
) -> Comparison:
    """Compare the sources `a` and `b` on the words that both speak of. The comparison is false if they differ.

    A trained model or a checkpoint gets a search that follows its logits, with progress on standard error.

    Args:
        where: Compare only on the words that this source accepts.
        max_length: Compare only on words up to this length.
        alphabet: Compare only on words over these symbols.
        seed: Chooses the random words.
        effort: Scales the number and the length of the words that are tried.
        length: How far z3 searches for a shortest difference. By default 32.
        max_steps: Where machines are cut off. By default 100,000.
        accepting: The states in which a machine accepts, as for `load`. Each machine takes those that it has.
        rejecting: The states in which it rejects.

    >>> abacist.verify("blocks-3", "re:a+b+a+").verdict
    'proved'
    >>> abacist.verify("re:a.*", "re:a+").counterexample
    'ax'
    """
    first, second = _with_verdicts([load(a), load(b)], accepting, rejecting)
    has_machine = any(isinstance(source, RunsMachine) for source in (first, second))
    if length is None:
        length = proofs.SOLVER_LENGTH
    elif has_machine:
        raise AbacistError(f"{option('length')} is for z3, which takes no machine. Use {option('max_length')}.")
    if max_steps is not None and not has_machine:
        raise AbacistError(f"{option('max_steps')} is for Turing machines and their models, and neither source is one.")
    declared = None if alphabet is None else Alphabet.parse(alphabet)
    pair = pair_up(first, second, declared, None if where is None else load(where), max_length)
    trial = Trial(pair, Effort(effort, seed, MACHINE_STEPS if max_steps is None else max_steps))
    if any(map(is_inexact, pair.sources)):
        return _search_floats(trial, length)
    return proofs.verify(trial, length)


def _search_floats(trial: Trial, solver_length: int) -> Comparison:
    """A model in the rounded arithmetic can be decompiled, so the proofs about programs may then settle the matter."""
    proofs.check_solver_length(solver_length)
    budget = Budget.of(trial.pair, trial.effort.scale)
    provable = min(budget.longest, provable_length(len(trial.domain.alphabet.symbols), trial.effort.scale))
    with counting("positions", budget.positions) as on_positions, counting("lengths decided", provable) as on_length:
        found = compare_floats(trial, budget, on_positions, on_length)
    inexact = filter(is_inexact, trial.pair.sources)
    if found.verdict == "tested" and all(map(_is_rounded, inexact)):
        by_program = proofs.verify(Trial(trial.pair, trial.effort), solver_length)
        if by_program.verdict != "tested":
            return by_program
    return found


def _is_rounded(source: Source) -> bool:
    return isinstance(source, HasModel) and isinstance(source.model.arithmetic, Rounded)


def _with_verdicts(sources: list[Source], accepting: States | None, rejecting: States | None) -> list[Source]:
    """Each machine that has one of the accepting states, with those of the named states that are its own."""
    if accepting is None and rejecting is None:
        return sources
    accepts, rejects = state_names(accepting or []), state_names(rejecting or [])
    states = [set(source.machine.states) if isinstance(source, HasMachine) else set() for source in sources]
    for name in accepts + rejects:
        if not any(name in own for own in states):
            raise AbacistError(f"neither source is a machine with the state {name!r}.")
    named = []
    for source, own in zip(sources, states, strict=True):
        own_accepts = [name for name in accepts if name in own]
        own_rejects = [name for name in rejects if name in own]
        named.append(load(source, accepting=own_accepts or None, rejecting=own_rejects or None))
    return named
