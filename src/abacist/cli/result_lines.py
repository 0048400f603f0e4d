"""The lines that `run` prints: a result, one tab and the word, or else an object of JSON."""

import json
import sys
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from abacist.errors import plural, shorten
from abacist.report.progress import counting
from abacist.results import Result, for_json, show
from abacist.sources import Source
from abacist.sources.abilities import RunsMachine, Thinks
from abacist.words import Array, Words


def of_batch(source: Source, lines: list[str], batch: Words, prefixes: bool, as_json: bool) -> Iterable[str]:
    values = source.values_by_position(batch) if prefixes else None
    results = source.final_values(batch) if values is None else values[batch.ends]
    words = _with_single_spaces(lines)
    if as_json:
        steps = source.steps if isinstance(source, Thinks) else None
        return _json_lines(words, batch, results, values, steps)
    texts = _result_texts(results) if values is None else _prefix_texts(batch, values)
    return map("\t".join, zip(texts, words, strict=True))


def of_machine(machine: RunsMachine, lines: list[str], as_json: bool) -> Iterable[str]:
    """Without JSON, the rest of the outcome goes to standard error, so that each line keeps its one tab."""
    for word in _with_single_spaces(lines):
        with counting("steps", machine.max_steps) as on_step:
            outcome = machine.run(word, on_step=on_step)
        if as_json:
            yield json.dumps({**vars(outcome), "word": word})
            continue
        if len(lines) == 1:
            ending = "halted" if outcome.halted else "cut off by --max-steps"
            where = f"after {plural(outcome.steps, 'step')} in state {outcome.state}"
            print(f"{ending} {where}; the tape is {shorten(outcome.tape, 200) or 'blank'}", file=sys.stderr)
        yield f"{show(outcome.result)}\t{word}"


def _with_single_spaces(lines: list[str]) -> list[str]:
    return lines if _are_tidy(lines) else [" ".join(line.split()) for line in lines]


def _are_tidy(lines: list[str]) -> bool:
    """A quick test on all lines at once. It may say no of lines that are tidy."""
    text = "\n".join(["", *lines, ""])
    if not text.isascii():
        return False
    codes = np.frombuffer(text.encode(), np.uint8)
    spaces = codes == ord(" ")
    blanks = codes <= ord(" ")
    has_stray_space = (spaces[1:] & blanks[:-1]).any() or (blanks[1:] & spaces[:-1]).any()
    has_control_character = np.count_nonzero(codes < ord(" ")) > len(lines) + 1  # besides the newlines put in here
    return not (has_stray_space or has_control_character)


def _result_texts(results: Array) -> Iterable[str]:
    if results.dtype == bool:
        return map(("false", "true").__getitem__, results.tolist())
    return map(show if results.dtype == object else str, results.tolist())


def _prefix_texts(batch: Words, values: Array) -> Iterable[str]:
    """Digits for true and false, and otherwise values with commas between them."""
    if values.dtype != bool:
        return (",".join(_result_texts(row)) for row in _by_word(batch, values))
    digits = values.view(np.uint8) + ord("0")
    digits[batch.starts[:-1]] = ord("\n")
    return digits.tobytes().decode().split("\n")[1:]


def _json_lines(
    words: list[str], batch: Words, results: Array, values: Array | None, steps: int | None
) -> Iterator[str]:
    """Put together as text, which is several times as fast as json.dumps on a dictionary for each word."""
    thought = "" if steps is None else f', "steps": {steps}'
    rows = None if values is None else _by_word(batch, values.view(np.uint8) if values.dtype == bool else values)
    for text, word in zip(_json_texts(results), words, strict=True):
        prefixes = "" if rows is None else f', "prefixes": [{", ".join(_json_texts(next(rows)))}]'
        yield f'{{"result": {text}{thought}, "word": {json.dumps(word)}{prefixes}}}'


def _json_text(result: Result) -> str:
    return json.dumps(for_json(result))


def _json_texts(values: Array) -> Iterable[str]:
    return map(_json_text, values.tolist()) if values.dtype == object else _result_texts(values)


def _by_word(batch: Words, values: Array) -> Iterator[Array]:
    """Without the value at BOS."""
    return (values[start + 1 : stop] for start, stop in pairwise(batch.starts.tolist()))
