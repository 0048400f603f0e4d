"""Compares a machine, or a model that runs one, with another source.

A machine and a model are held to the same token at each step. Any other pair is compared by how each run ends.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from abacist.comparison import Comparison
from abacist.errors import AbacistError, option, plural, shorten
from abacist.machines.machine import Tape
from abacist.results import HALTED, RUNNING, Result, show
from abacist.sources import Source, machine_runs
from abacist.sources.abilities import HasAutomaton, HasMachine, HasModel, RunsMachine, guide_of
from abacist.verification.automaton_words import members_and_near_misses
from abacist.verification.growing import grown_words
from abacist.verification.trial import Trial
from abacist.words import Array, Words, all_words

SHORT_STEPS = 150
"""How long the many runs are when tokens are compared."""
_TOKEN_LENGTHS = (*range(9), 12, 25)
_TAPES = 1_500
"""About how many tapes each stage tries. A model gets a tenth, since each of its steps is a forward pass."""
_EVERY_LENGTH = 32
_STEPS_A_TAPE = 10_000
"""A stage ends early if its runs take more than this on average."""
_FIRST_STEPS = 1_000
"""After this many steps, a run is searched for a loop before it goes on."""
_NEVER_HALTS = "never halts"


def compare_machines(trial: Trial) -> Comparison:
    if trial.effort.max_steps < 0:
        raise AbacistError(f"{option('max_steps')} must not be negative.")
    a, b = trial.pair.sources
    if isinstance(a, RunsMachine) and isinstance(b, RunsMachine) and any(isinstance(s, HasModel) for s in (a, b)):
        return _token_by_token(trial, a, b)
    return _ByEnding(trial).compare()


def _token_by_token(trial: Trial, a: RunsMachine, b: RunsMachine) -> Comparison:
    """Short runs on many tapes, and then one long run on the machine's own input."""
    rng = trial.effort.rng()
    ids = trial.domain.alphabet.ids
    count = max(1, int(16 * trial.effort.scale))
    short_steps = min(SHORT_STEPS, trial.effort.max_steps)
    jobs = [(_tapes(len(ids), n, count, rng), short_steps) for n in _TOKEN_LENGTHS if trial.domain.has_length(n)]
    jobs += [(rows, short_steps) for rows in _suggested_tapes(trial, count)]
    own_input = np.array([[ids[symbol] for symbol in a.legend.tape if symbol in ids]], np.int64)
    room = [source.max_cell - own_input.size - 3 for source in (a, b) if source.max_cell is not None]
    long_steps = min(trial.effort.max_steps, *room)
    jobs.append((own_input, long_steps))

    # The two may number their tokens differently, so each gets a code for what it does.
    names_a, names_b = ([*map(str, source.legend.transitions), "halt"] for source in (a, b))
    codes_a, codes_b = np.split(np.unique(names_a + names_b, return_inverse=True)[1], [len(names_a)])
    tokens = 0
    for rows, steps in jobs:
        rows = rows[[trial.is_meant(row) for row in rows]]
        if not len(rows):
            continue
        runs = (source.short_runs(_places(trial, source, rows), steps + 1) for source in (a, b))
        for word, first, second in zip(rows, *runs, strict=True):
            size = min(len(first), len(second))
            differing = np.flatnonzero(codes_a[first[:size]] != codes_b[second[:size]])
            if len(differing):
                step = differing[0]
                said = f"{a.name} gives [{names_a[first[step]]}] and {b.name} gives [{names_b[second[step]]}]"
                return trial.differ(word, f"at step {step + 1:,}, {said}")
            tokens += size
        trial.words += len(rows)
        trial.longest = max(trial.longest, rows.shape[1])
    if not trial.words:
        raise AbacistError(f"nothing was compared, since the search found none of the {trial.pair.description}.")
    if (a.legend.accepting, a.legend.rejecting) != (b.legend.accepting, b.legend.rejecting):
        return _ByEnding(trial).compare()  # the same steps can still mean different results
    trial.tried.append(
        f"the {tokens:,} tokens of {plural(trial.words, 'run')}: up to {short_steps:,} steps on tapes of up to "
        f"{plural(trial.longest, 'symbol')}, and up to {long_steps:,} on the machine's own input"
    )
    return trial.tested()


def _suggested_tapes(trial: Trial, count: int) -> Iterator[Array]:
    """Inputs that take a machine down each of its paths, in rows of one length."""
    for source in trial.pair.sources:
        if isinstance(source, HasMachine):
            words = [word for word in _halting_inputs(trial, source, 250 * count) if trial.domain.has_length(len(word))]
            for _, same_length in groupby(words, len):
                yield np.array(list(same_length)[: 2 * count])


def _halting_inputs(trial: Trial, source: HasMachine, steps: int) -> Iterator[Array]:
    from abacist.machines.exploring import halting_inputs

    ids = {source.machine.legend.symbols.index(symbol): i for symbol, i in trial.domain.alphabet.ids.items()}
    for places in halting_inputs(source.machine, list(ids), steps):
        yield np.array([ids[place] for place in places], np.int64)


def _tapes(size: int, length: int, count: int, rng: "np.random.Generator") -> Array:
    """All tapes of a length if there are at most `count`, and else that many random ones."""
    return all_words(size, length) if size**length <= count else rng.integers(size, size=(count, length)) + 1


def _places(trial: Trial, source: RunsMachine, ids: Array) -> Array:
    table = [0, *map(source.legend.symbols.index, trial.domain.alphabet.symbols)]
    places: Array = np.array(table)[ids]
    return places


@dataclass(frozen=True)
class _Ending:
    """What a source does with one word."""

    source: Source
    result: Result
    tape: Tape | None = None

    @property
    def is_stuck(self) -> bool:
        """Whether a machine halted for want of a rule, and that has no verdict."""
        return self.tape is not None and self.result == HALTED and self.tape.state not in self.tape.legend.halting

    @property
    def gives_verdicts(self) -> bool:
        return self.tape is None or bool(self.tape.legend.accepting or self.tape.legend.rejecting)

    def __str__(self) -> str:
        if self.result == _NEVER_HALTS:
            return f"{self.source.name} never halts"
        if self.tape is not None and self.result == HALTED:
            return f"{self.source.name} halts in the state {self.tape.state} with the tape [{shorten(str(self.tape))}]"
        return f"{self.source.name} gives {show(self.result)}"


class _ByEnding:
    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        self.rng = trial.effort.rng()
        has_model = any(isinstance(s, HasModel) and isinstance(s, RunsMachine) for s in trial.pair.sources)
        self.count = max(8, int(_TAPES * trial.effort.scale / (10 if has_model else 1)))
        self.steps_left = 0
        self.left_out: Counter[str] = Counter()
        """How many tapes showed nothing, by the reason."""
        self.obstacle: str | None = None
        """Why the first word that could not be judged keeps the two from agreeing."""

    def compare(self) -> Comparison:
        trial = self.trial
        trial.words = 0
        stages = {
            "all short tapes": self.short_tapes(),
            "random tapes of every length": self.random_tapes(),
            "tapes that their own structure suggests": self.suggested_tapes(),
        }
        for what, words in stages.items():
            self.steps_left = self.count * _STEPS_A_TAPE
            tried = longest = 0
            for word in words:
                if not trial.is_meant(word):
                    continue
                if found := self.difference_on(word):
                    return trial.differ(word, found)
                tried += 1
                longest = max(longest, len(word))
            trial.longest = max(trial.longest, longest)
            if tried:
                trial.tried.append(f"{what} ({tried:,}, of up to {plural(longest, 'symbol')})")
        if self.obstacle:
            raise AbacistError(f"no difference was found, but they cannot be said to agree: {self.obstacle}")
        if not trial.words:
            reason = next(iter(self.left_out), "is not among the " + trial.pair.description)
            raise AbacistError(f"nothing could be compared: each tape that was tried is one that {reason}.")
        for reason, tapes in self.left_out.items():
            trial.remarks.append(f"Of those, {tapes:,} show nothing: each is one that {reason}")
        return trial.tested()

    def short_tapes(self) -> Iterator[Array]:
        """Whole lengths, for as long as the budget lasts."""
        size = len(self.trial.domain.alphabet.symbols)
        left = self.count
        for length in range(self.trial.domain.min_length, 2 * _EVERY_LENGTH + 1):
            left -= size**length
            if (left < 0 and length > 1) or self.steps_left < 0:
                return
            yield from all_words(size, length)

    def random_tapes(self) -> Iterator[Array]:
        domain = self.trial.domain
        lengths = range(domain.min_length, domain.min_length + _EVERY_LENGTH + 1)
        for turn in range(max(1, self.count // (4 * len(lengths)))):
            if turn and self.steps_left < 0:
                return
            for length in filter(domain.has_length, lengths):
                yield self.rng.integers(len(domain.alphabet.symbols), size=length) + 1

    def suggested_tapes(self) -> Iterator[Array]:
        guides = self.trial.pair.guides
        for source in guides:
            words = list({word.tobytes(): word for word in self.suggestions(source)}.values())
            for word in words[:: 1 + len(words) * len(guides) // self.count]:
                if self.steps_left < 0:
                    return
                yield word

    def suggestions(self, source: object) -> Iterator[Array]:
        alphabet = self.trial.domain.alphabet
        if isinstance(source, HasMachine):
            yield from _halting_inputs(self.trial, source, 100 * self.count)
        elif isinstance(source, HasAutomaton):
            for batch in members_and_near_misses(source.automaton, 200, 20 * self.count, self.rng):
                yield from (batch[index].astype(np.int64) for index in range(len(batch)))
        elif isinstance(source, Source) and (guide := guide_of(source)):
            for batch in grown_words([guide], alphabet, 2 * _EVERY_LENGTH, 200 * self.count, self.rng):
                accepted = source.final_values(self.trial.for_source(source, batch)) != 0
                rarer = np.flatnonzero(accepted == (accepted.mean() < 0.5))
                yield from (batch[index].astype(np.int64) for index in [*rarer[:2], 0])

    def difference_on(self, word: Array) -> str | None:
        """In words, if there is one."""
        first, second = (self.ending(source, word) for source in self.trial.pair.sources)
        symbols = set(self.trial.domain.alphabet.decode(word))
        endings = (first, second)
        unspelled = [
            set() if ending.tape is None else symbols - own  # only a machine's alphabet is in doubt
            for ending, own in zip(endings, self.trial.pair.own_symbols, strict=True)
        ]
        lacks_rule = any(e.is_stuck and foreign for e, foreign in zip(endings, unspelled, strict=True))
        neither_accepts = first.result is not True and second.result is not True
        only_tapes_count = not (first.gives_verdicts or second.gives_verdicts)
        tapes_differ = only_tapes_count and first.result == second.result == HALTED and not _agree(first, second)
        if lacks_rule and neither_accepts and not tapes_differ:
            self.left_out["a machine has no rule for, and that neither accepts"] += 1
        elif {first.result, second.result} <= {RUNNING, _NEVER_HALTS}:
            self.left_out[f"neither halts on within {self.trial.effort.max_steps:,} steps"] += 1
        elif obstacle := self.obstacle_to_judging(first, second):
            spelt = self.trial.domain.alphabet.spell(self.trial.domain.alphabet.decode(word))
            self.obstacle = self.obstacle or f"on {shorten(spelt)!r}, {obstacle}"
        elif _agree(first, second):
            self.trial.words += 1
        else:
            if any(unspelled):
                strange = min(set.union(*unspelled))
                self.trial.remarks.append(
                    f"If {strange} is no input symbol, give those that are with {option('alphabet')}"
                )
            return f"{first} and {second}"
        return None

    def obstacle_to_judging(self, first: _Ending, second: _Ending) -> str | None:
        for one, other in ((first, second), (second, first)):
            if one.result == RUNNING:
                return (
                    f"{other}, and {one.source.name} is still running after {self.trial.effort.max_steps:,} steps. "
                    f"Raise {option('max_steps')}, or lower {option('max_length')}."
                )
        for one, other in ((first, second), (second, first)):
            if one.tape is None or one.result != HALTED or other.result == _NEVER_HALTS:
                continue
            assert isinstance(one.source, RunsMachine)
            if other.tape is not None and other.result == HALTED:
                halting, others = set(one.tape.legend.halting), set(other.tape.legend.halting)
                unclear = not one.gives_verdicts and len(halting) > 1 and halting != others
            else:
                unclear = other.result is not True or not one.gives_verdicts
            if unclear:
                return machine_runs.no_verdict(one.source, one.tape.state)
        return None

    def ending(self, source: Source, word: Array) -> _Ending:
        if not isinstance(source, RunsMachine):
            (result,) = source.final_values(self.trial.for_source(source, Words.join([word]))).tolist()
            return _Ending(source, result)
        from abacist.machines.exploring import never_halts

        places = _places(self.trial, source, word)
        limit = self.trial.effort.max_steps
        for steps in dict.fromkeys((min(_FIRST_STEPS, limit), limit)):
            tape = machine_runs.follow(source, places, steps)
            self.steps_left -= tape.steps
            if tape.halted:
                break
            if isinstance(source, HasMachine) and never_halts(source.machine, places, min(steps, 10 * _FIRST_STEPS)):
                return _Ending(source, _NEVER_HALTS, tape)
        return _Ending(source, machine_runs.result_of(tape), tape)


def _agree(first: _Ending, second: _Ending) -> bool:
    """Machines that give no verdicts must leave one tape, and halt in one state if they have several to halt in."""
    if first.result != second.result:
        return False
    if first.result != HALTED or (first.gives_verdicts and second.gives_verdicts):
        return True
    assert first.tape
    assert second.tape
    state_matters = len(first.tape.legend.halting) > 1
    return str(first.tape) == str(second.tape) and not (state_matters and first.tape.state != second.tape.state)
