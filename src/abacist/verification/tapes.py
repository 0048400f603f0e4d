"""Compares a machine, or a model that runs one, with another source."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from abacist.errors import AbacistError, shorten
from abacist.machines.machine import Tape
from abacist.sources import Source
from abacist.sources.machine_source import Generator, Stepper, verdict
from abacist.words import Alphabet, Array, Words

SHORT_STEPS = 150


@dataclass
class Finding:
    evidence: str
    word: Array | None = None
    """A difference, in ids of the common alphabet."""
    words: int = 0
    longest: int = 0


def tapes(size: int, lengths: range, count: int, rng: "np.random.Generator") -> Iterator[Array]:
    """For some lengths, all tapes if there are at most `count`, and else that many random ones. Ids count from 1."""
    for length in [length for length in (0, 1, 2, 3, 4, 5, 6, 8, 12, 25) if length in lengths] or [lengths.start]:
        if size**length <= count:
            yield np.arange(size**length)[:, None] // size ** np.arange(length)[::-1] % size + 1
        else:
            yield rng.integers(size, size=(count, length)) + 1


def token_by_token(a: Stepper, b: Stepper, alphabet: Alphabet, batches: Iterator[Array], max_steps: int) -> Finding:
    """Short runs on many tapes, and then one long run on the machine's own input."""
    names = [np.array([*map(str, source.legend.transitions), "halt"]) for source in (a, b)]
    codes = np.split(np.unique(np.concatenate(names), return_inverse=True)[1], [len(names[0])])
    finding, tokens, short = Finding(""), 0, min(SHORT_STEPS, max_steps)
    own = np.array([[alphabet.ids[symbol] for symbol in a.legend.tape if symbol in alphabet.ids]], np.int64)
    bounds = [source.max_cell - own.size - 3 for source in (a, b) if isinstance(source, Generator)]
    for rows, limit in chain(((rows, short) for rows in batches), [(own, min(max_steps, *bounds))]):
        runs = (source.short_runs(_places(rows, alphabet, source), limit + 1) for source in (a, b))
        for word, first, second in zip(rows, *runs, strict=True):
            size = min(len(first), len(second))
            for step in np.flatnonzero(codes[0][first[:size]] != codes[1][second[:size]])[:1]:
                said = f"{a.name} gives [{names[0][first[step]]}] and {b.name} gives [{names[1][second[step]]}]"
                return Finding(f"at step {step + 1:,}, {said}", word, finding.words, finding.longest)
            tokens += size
        finding.words, finding.longest = finding.words + len(rows), max(finding.longest, rows.shape[1])
    finding.evidence = f"the same {tokens:,} tokens on {finding.words:,} tapes, for up to {max(short, limit):,} steps"
    return finding


def by_result(a: Source, b: Source, alphabet: Alphabet, batches: Iterator[Array], max_steps: int) -> Finding:
    """Two machines that just halt must leave one tape. Against anything else, that is rejecting."""
    finding, unfinished, both = Finding(""), 0, isinstance(a, Stepper) and isinstance(b, Stepper)

    def results(source: Source, rows: Array) -> list[object]:
        if not isinstance(source, Stepper):
            return list(source.final_values(alphabet.translate(Words.from_rows(rows), source.domain.alphabet)).tolist())
        ends: Iterator[Tape] = (source.follow(row, max_steps) for row in _places(rows, alphabet, source))
        said = ((verdict(tape.state, tape.halted), tape) for tape in ends)
        return [result if result != "halted" else both and f"the tape [{tape}]" for result, tape in said]

    for rows in batches:
        for word, first, second in zip(rows, results(a, rows), results(b, rows), strict=True):
            if "running" in (first, second):
                unfinished += 1
            elif first != second:
                said = f"{a.name} gives {_shown(first)} and {b.name} gives {_shown(second)}"
                return Finding(said, word, finding.words, finding.longest)
            else:
                finding.words, finding.longest = finding.words + 1, len(word)
    if not finding.words:
        raise AbacistError(f"nothing could be compared: on each tape, a machine ran past --max-steps, {max_steps:,}.")
    cut = f", leaving out {unfinished:,} that ran past {max_steps:,} steps" * bool(unfinished)
    finding.evidence = f"the same result on {finding.words:,} tapes of up to {finding.longest} symbols{cut}"
    return finding


def _shown(result: object) -> str:
    return shorten(result) if isinstance(result, str) else str(result).lower()


def _places(rows: Array, alphabet: Alphabet, source: Stepper) -> Array:
    places: Array = np.array([0, *(source.legend.symbols.index(symbol) for symbol in alphabet.symbols)])[rows]
    return places
