"""What a machine and its model share. Either is a stream of tokens, and the tape is read off those."""

from collections.abc import Callable

import numpy as np

from abacist.errors import AbacistError, option
from abacist.machines.machine import Tape
from abacist.results import HALTED, RUNNING, as_array
from abacist.sources.abilities import Columns, RunsMachine
from abacist.sources.outcome import Outcome
from abacist.words import Array, Word, Words

MAX_STEPS = 1_000_000
"""The default, which takes a moment."""
TRACED = 200
"""How many steps a trace lists."""


def follow(
    source: RunsMachine, word: Array, max_steps: int | None = None, on_step: Callable[[int], None] | None = None
) -> Tape:
    """The tape at the end of a run on `word`, which holds places in the legend's symbols."""
    limit = source.max_steps if max_steps is None else max_steps
    if limit < 0:
        raise AbacistError(f"{option('max_steps')} must not be negative.")
    tape = Tape(source.legend, word)
    # One token more than the limit shows whether the machine halted just then.
    for chunk in source.tokens(word, limit + 1):
        is_over = tape.steps + len(chunk) > limit and chunk[-1] != source.legend.halt
        tape.play(chunk[:-1] if is_over else chunk)
        if on_step:
            on_step(tape.steps)
    return tape


def result_of(tape: Tape) -> bool | str:
    if not tape.halted:
        return RUNNING
    verdict = tape.legend.verdict(tape.state)
    return HALTED if verdict is None else verdict


def run(
    source: RunsMachine, word: Word | None, max_steps: int | None, on_step: Callable[[int], None] | None
) -> Outcome:
    tape = follow(source, source.places(word), max_steps, on_step)
    return Outcome(result_of(tape), tape.halted, tape.steps, tape.state, str(tape))


def results(source: RunsMachine, words: Words) -> Array:
    return as_array(result_of(follow(source, words[index].astype(np.int64) - 1)) for index in range(len(words)))


def accepts(source: RunsMachine, word: Word) -> bool:
    outcome = source.run(word)
    if not outcome.halted:
        raise AbacistError(f"{source.name} is still running after {outcome.steps:,} steps. Use run() with max_steps.")
    if not isinstance(outcome.result, bool):
        raise AbacistError(no_verdict(source, outcome.state))
    return outcome.result


def no_verdict(source: RunsMachine, state: str) -> str:
    return (
        f"{source.name} halts in the state {state}, which neither accepts nor rejects. "
        f"Name the states that accept with {option('accepting')}, and every other halt is false."
    )


def step_values(source: RunsMachine, word: Word) -> Columns:
    """The first steps of a run, one to a row."""
    legend = source.legend
    places = source.places(word)
    tape = Tape(legend, places)
    token_names = [*map(str, legend.transitions), "halt"]
    rows = []
    (tokens,) = source.short_runs(places[None], min(TRACED, source.max_steps + 1))
    for step, token in enumerate(tokens.tolist(), 1):
        symbol = legend.symbols[tape.cells[tape.origin + tape.head]]
        rows.append((step, tape.state, tape.head, symbol, token_names[token]))
        tape.play(np.array([token]))
    return dict(zip(("step", "state", "cell", "reads", "token"), zip(*rows, strict=True), strict=True))
