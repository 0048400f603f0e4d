"""`run`: words in, one line out for each."""

import json
import sys
from collections.abc import Callable, Iterable
from itertools import pairwise
from pathlib import Path

import click
import numpy as np

import abacist
from abacist import files
from abacist.cli.options import alphabet_option, json_option
from abacist.errors import AbacistError, plural, shorten
from abacist.report.progress import counting
from abacist.sources import Source
from abacist.sources.machine_source import MAX_STEPS, Stepper
from abacist.words import Alphabet, Array, WordError, Words


@click.command()
@click.argument("source")
@click.argument("words", nargs=-1, metavar="[WORD]...")
@click.option(
    "--input", "input_file", metavar="FILE", help="Words, one to a line, or a Life pattern. - is standard input."
)
@click.option("--prefixes", is_flag=True, help="Print the value at each position.")
@click.option("--trace", metavar="FILE", help="Write every named value: .html for a page, - to print.")
@click.option("--max-steps", type=int, help=f"Where a machine is cut off. By default {MAX_STEPS:,}.")
@click.option("--diagram", type=Path, metavar="FILE", help="Draw a machine's run, as .png, .svg or .pdf.")
@alphabet_option
@json_option
def run(
    source: str,
    words: tuple[str, ...],
    input_file: str | None,
    prefixes: bool,
    trace: str | None,
    max_steps: int | None,
    diagram: Path | None,
    alphabet: str | None,
    as_json: bool,
) -> None:
    """Print the result for each word, a tab, and the word.

    A WORD is written as aab or "a a b". A machine needs none.
    """
    if as_json and trace == "-":
        raise AbacistError("--json and --trace - would both print. Give the trace a file.")
    loaded = abacist.load(source, alphabet)
    if isinstance(loaded, Stepper):
        loaded.max_steps = MAX_STEPS if max_steps is None else max_steps
        if not words and input_file is None:
            words = (("" if loaded.domain.alphabet.by_character else " ").join(loaded.legend.tape),)
    lines, locate = _gather(loaded, list(words), input_file)
    try:
        batch = loaded.encode(lines)
    except WordError as error:
        raise AbacistError(f"{locate(error.index)}: {error}") from None
    if diagram:
        _draw(loaded, lines, diagram)
    if isinstance(loaded, Stepper) and not prefixes:
        output = _machine_lines(loaded, _tidy(lines), as_json)
    else:
        values = loaded.values(batch) if prefixes else None
        results = loaded.final_values(batch) if values is None else values[batch.ends]
        if as_json:
            output = _json_lines(_tidy(lines), batch, results, values, loaded.steps)
        else:
            output = map("\t".join, zip(_texts(batch, results, values), _tidy(lines), strict=True))
    traced = abacist.trace(loaded, lines) if trace else None
    if traced and trace and trace != "-":
        traced.save(trace)
    _note_broken_promises(loaded, batch, locate)
    _note_unsplit_words(loaded.domain.alphabet, batch, lines, locate)
    _print(output)
    if trace == "-":
        print(f"\n{traced}")


def _machine_lines(machine: Stepper, lines: list[str], as_json: bool) -> Iterable[str]:
    """Without --json, the rest of the outcome goes to standard error, so that each line keeps its one tab."""
    for line in lines:
        with counting("steps", machine.max_steps) as tell:
            outcome = machine.run(line, tell=tell)
        if not as_json and len(lines) == 1:
            ending = "halted" if outcome.halted else "cut off by --max-steps"
            where = f"after {plural(outcome.steps, 'step')} in state {outcome.state}"
            print(f"{ending} {where}; the tape is {shorten(outcome.tape, 200) or 'blank'}", file=sys.stderr)
        yield json.dumps({**vars(outcome), "word": line}) if as_json else f"{str(outcome.result).lower()}\t{line}"


def _draw(source: Source, lines: list[str], path: Path) -> None:
    from abacist.report.spacetime import diagram

    if not (isinstance(source, Stepper) and len(lines) == 1 and path.suffix.lower() in (".png", ".svg", ".pdf")):
        raise AbacistError("--diagram needs a machine or its model, one word, and a name in .png, .svg or .pdf.")
    files.check_replaceable(path)
    suffix = path.suffix.lower()[1:]
    files.write_sealed(path, diagram(source, lines[0], suffix).formats[suffix])


def _gather(source: Source, words: list[str], input_file: str | None) -> tuple[list[str], Callable[[int], str]]:
    """All the words, and a function that says where one of them came from."""
    if input_file is None:
        if not words:
            raise AbacistError('no words were given. Add some ("" is the empty word), or use --input FILE.')
        return words, lambda index: f"word {index + 1}"
    origin, text = files.read_input(input_file)
    lines, numbers = source.read(text, origin)
    return (words + lines, lambda i: f"word {i + 1}" if i < len(words) else f"{origin}:{numbers[i - len(words)]}")


def _note_broken_promises(source: Source, batch: Words, locate: Callable[[int], str]) -> None:
    if source.domain.promises and len(broken := np.flatnonzero(~source.domain.keeps_promises(batch)[batch.ends])):
        print(
            f"note: {source.name} speaks only of {source.domain}. Its result stands for nothing on "
            f"{plural(len(broken), 'word')} here, starting with {locate(int(broken[0]))}.",
            file=sys.stderr,
        )


def _note_unsplit_words(alphabet: Alphabet, batch: Words, lines: list[str], locate: Callable[[int], str]) -> None:
    """With an open alphabet, letters that were not split into symbols pass as one unknown token."""
    for position in np.flatnonzero(batch.ids == alphabet.other)[:100].tolist():
        index = batch.owner(position)
        token = alphabet.split(lines[index][:1000])[position - batch.starts[index] - 1 :][:1]
        if token and set(token[0]) <= alphabet.ids.keys():
            rule = "it has spaces" if alphabet.by_character else "some symbols are longer than a character"
            print(
                f"note: {locate(index)} is split only on spaces, since {rule}. So {shorten(token[0])!r} is one token, "
                "which the source does not mention.",
                file=sys.stderr,
            )
            return


def _tidy(lines: list[str]) -> list[str]:
    """Words with single spaces between their symbols, so that each output line has one tab."""
    text = "\n".join(["", *lines, ""])
    if text.isascii() and text.count("\n") == len(lines) + 1:
        codes = np.frombuffer(text.encode(), np.uint8)
        spaces, blanks = codes == ord(" "), codes <= ord(" ")
        stray = (spaces[1:] & blanks[:-1]).any() or (blanks[1:] & spaces[:-1]).any()
        if not stray and np.count_nonzero(codes < ord(" ")) == len(lines) + 1:
            return lines
    return [" ".join(line.split()) for line in lines]


def _texts(batch: Words, results: Array, values: Array | None) -> Iterable[str]:
    if values is None:
        return map(("false", "true").__getitem__ if results.dtype == bool else str, results.tolist())
    if values.dtype != bool:
        return (",".join(map(str, row)) for row in _rows(batch, values))
    digits = values.view(np.uint8) + ord("0")
    digits[batch.starts[:-1]] = ord("\n")
    return digits.tobytes().decode().split("\n")[1:]


def _json_lines(
    lines: list[str], batch: Words, results: Array, values: Array | None, steps: int | None
) -> Iterable[str]:
    thought = "" if steps is None else f', "steps": {steps}'
    heads = (
        f'{{"result": {result}{thought}, "word": {json.dumps(line)}'
        for result, line in zip(_texts(batch, results, None), lines, strict=True)
    )
    if values is None:
        return (head + "}" for head in heads)
    rows = _rows(batch, values.view(np.uint8) if values.dtype == bool else values)
    return (f'{head}, "prefixes": {row}}}' for head, row in zip(heads, rows, strict=True))


def _rows(batch: Words, values: Array) -> Iterable[list[int]]:
    return (values[start + 1 : stop].tolist() for start, stop in pairwise(batch.starts.tolist()))


def _print(lines: Iterable[str]) -> None:
    if text := "\n".join(lines):
        print(text)
