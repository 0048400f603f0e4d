"""`run`: words in, one line out for each."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import numpy as np

import abacist
from abacist import files
from abacist.cli import result_lines
from abacist.cli.options import alphabet_option, json_option, verdict_options
from abacist.errors import AbacistError, plural, shorten
from abacist.sources import Source
from abacist.sources.abilities import RunsMachine, Thinks
from abacist.sources.machine_runs import MAX_STEPS
from abacist.sources.word_files import WordFile, read_word_file
from abacist.words import WordError, Words


@dataclass(frozen=True)
class _Input:
    """The words of the command line, followed by those of a file."""

    typed: list[str]
    file: WordFile
    origin: str = ""

    @property
    def words(self) -> list[str]:
        return self.typed + self.file.words

    def locate(self, index: int) -> str:
        if index < len(self.typed):
            return f"word {index + 1}"
        return f"{self.origin}:{self.file.lines[index - len(self.typed)]}"


@click.command()
@click.argument("source")
@click.argument("words", nargs=-1, metavar="[WORD]...")
@click.option(
    "--input",
    "input_file",
    metavar="FILE",
    help="Words: one to a line, a table with the column word, or a Life pattern. - is standard input.",
)
@click.option("--prefixes", is_flag=True, help="Print the value at each position.")
@click.option("--trace", metavar="FILE", help="Write every named value: .html for a page, .csv, or - to print.")
@click.option("--max-steps", type=int, help=f"Where a machine is cut off. By default {MAX_STEPS:,}.")
@click.option("--diagram", type=Path, metavar="FILE", help="Draw a machine's run, as .png, .svg or .pdf.")
@alphabet_option
@verdict_options
@json_option
def run(
    source: str,
    words: tuple[str, ...],
    input_file: str | None,
    prefixes: bool,
    trace: str | None,
    max_steps: int | None,
    diagram: Path | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Print the result for each word, a tab, and the word.

    A WORD is written as aab or "a a b". A machine needs none.
    """
    if as_json and trace == "-":
        raise AbacistError("--json and --trace - would both print. Give the trace a file.")
    loaded = abacist.load(source, **reading)
    if max_steps is not None:
        _limit_steps(loaded, max_steps)
    given = _gather(loaded, list(words), input_file)
    lines = given.words
    try:
        batch = loaded.encode(lines)
    except WordError as error:
        raise AbacistError(f"{given.locate(error.index)}: {error}") from None

    if diagram:
        _draw(loaded, lines, diagram)
    if isinstance(loaded, RunsMachine) and not prefixes:
        output = result_lines.of_machine(loaded, lines, as_json)
    else:
        output = result_lines.of_batch(loaded, lines, batch, prefixes, as_json)
    traced = abacist.trace(loaded, lines) if trace else None
    if traced and trace and trace != "-":
        traced.save(trace)
    _note_broken_promises(loaded, batch, given)
    _note_unsplit_words(loaded, batch, given)
    if text := "\n".join(output):
        print(text)
    if trace == "-":
        print(f"\n{traced}")


def _limit_steps(source: Source, max_steps: int) -> None:
    if isinstance(source, RunsMachine):
        source.max_steps = max_steps
        return
    steps = source.steps if isinstance(source, Thinks) else None
    reason = f"always thinks for {plural(steps, 'step')}" if steps else "takes no steps"
    raise AbacistError(f"--max-steps is for Turing machines and their models, and {source.name} {reason}.")


def _gather(source: Source, typed: list[str], input_file: str | None) -> _Input:
    if input_file is not None:
        origin, text = files.read_input(input_file)
        return _Input(typed, read_word_file(source, text, origin), origin)
    if not typed and isinstance(source, RunsMachine):
        typed = [source.domain.alphabet.spell(source.legend.tape)]
    if not typed:
        raise AbacistError('no words were given. Add some ("" is the empty word), or use --input FILE.')
    return _Input(typed, WordFile([], []))


def _draw(source: Source, lines: list[str], path: Path) -> None:
    from abacist.report.spacetime import diagram

    suffix = path.suffix.lower().removeprefix(".")
    if not (isinstance(source, RunsMachine) and len(lines) == 1 and suffix in ("png", "svg", "pdf")):
        raise AbacistError("--diagram needs a machine or its model, one word, and a name in .png, .svg or .pdf.")
    files.check_replaceable(path)
    files.write_sealed(path, diagram(source, lines[0], suffix).formats[suffix])


def _note_broken_promises(source: Source, batch: Words, given: _Input) -> None:
    if not source.domain.promises:
        return
    broken = np.flatnonzero(~source.domain.keeps_promises(batch)[batch.ends])
    if len(broken):
        print(
            f"note: {source.name} speaks only of {source.domain}. Its result stands for nothing on "
            f"{plural(len(broken), 'word')} here, starting with {given.locate(int(broken[0]))}.",
            file=sys.stderr,
        )


def _note_unsplit_words(source: Source, batch: Words, given: _Input) -> None:
    """With an open alphabet, letters that were not split into symbols pass as one unknown token."""
    alphabet = source.domain.alphabet
    lines = given.words
    for position in np.flatnonzero(batch.ids == alphabet.other)[:100].tolist():
        index = batch.owner(position)
        place = position - batch.starts[index] - 1
        tokens = alphabet.split(lines[index][:1000])
        if place < len(tokens) and set(tokens[place]) <= alphabet.ids.keys():
            rule = "it has spaces" if alphabet.by_character else "some symbols are longer than a character"
            print(
                f"note: {given.locate(index)} is split only on spaces, since {rule}. So {shorten(tokens[place])!r} is "
                "one token, which the source does not mention.",
                file=sys.stderr,
            )
            return
