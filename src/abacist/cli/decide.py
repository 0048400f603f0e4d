"""`decide`: whether languages are in the logic."""

from __future__ import annotations

import json
import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

import abacist
from abacist import files, tables
from abacist.cli.options import alphabet_option, file_option, json_option
from abacist.errors import AbacistError
from abacist.words import read_words

if TYPE_CHECKING:
    from abacist.logic.program_decision import ProgramDecision
    from abacist.logic.regular.decision import Decision
    from abacist.logic.regular.mealy import Convention


class _Question(NamedTuple):
    regex: str
    alphabet: tables.Cell | None
    place: str = ""
    """The file and line that it came from, for messages."""


@click.command()
@click.argument("regexes", nargs=-1, metavar="[REGEX|SOURCE]...")
@click.option("--input", "input_file", metavar="FILE", help="A regex to a line, or a table with the column regex.")
@click.option("--accept", type=click.Choice(["last", "eos"]), default="last", help="Where the verdict is read.")
@file_option("Write the proved program of one regex.")
@click.option("--certificate", type=Path, metavar="FILE", help="Write the checked certificate for a no, as JSON.")
@alphabet_option
@json_option
def decide(
    regexes: tuple[str, ...],
    input_file: str | None,
    accept: Convention,
    output: Path | None,
    certificate: Path | None,
    alphabet: str | None,
    as_json: bool,
) -> None:
    """Can a transformer recognise this language? Prints yes or no, a tab and the regex.

    An argument that is a SOURCE is that source, and re: forces a regex.
    """
    questions = [_Question(regex, alphabet) for regex in regexes]
    if input_file:
        questions += _from_file(input_file, alphabet)
    if not questions:
        raise AbacistError("there is nothing to decide. Give a regex, or --input FILE with some in it.")
    if (output or certificate) and len(questions) != 1:
        raise AbacistError("-o and --certificate take exactly one regex.")
    decisions = [_answer(question, accept) for question in questions]
    # Files come before anything is printed, so that a closed pipe loses nothing.
    if output:
        _save_program(decisions[0], output)
    if certificate:
        _save_certificate(decisions[0], certificate)
    for decision in decisions:
        print(json.dumps(decision.info()) if as_json else f"{decision.summary}\t{decision.name}", flush=True)
    if len(decisions) == 1 and not as_json and decisions[0].explanation:
        print(textwrap.fill(decisions[0].explanation, 100), file=sys.stderr)


def _answer(question: _Question, accept: Convention) -> Decision | ProgramDecision:
    try:
        return abacist.decide(question.regex, accept, alphabet=question.alphabet)
    except AbacistError as error:
        raise AbacistError(f"{question.place}{error}") from None


def _save_program(decision: Decision | ProgramDecision, path: Path) -> None:
    from abacist.api.translating import save_program

    if decision.depth_lower is None:
        print(f"note: {path} was not written, since there is no program.", file=sys.stderr)
    else:
        save_program(decision.program, path)


def _save_certificate(decision: Decision | ProgramDecision, path: Path) -> None:
    from abacist.api.deciding import save_certificate

    if isinstance(decision, abacist.Decision) and not decision:
        save_certificate(decision, path)
    else:
        print(f"note: {path} was not written, since the answer is yes.", file=sys.stderr)


def _from_file(name: str, alphabet: str | None) -> list[_Question]:
    origin, text = files.read_input(name)
    is_table = tables.is_table(text, origin, "regex")
    if origin.lower().endswith(".tsv") and not tables.header_delimiter(text, "regex"):
        is_table = False
    rows = tables.read_table(text, origin, ["regex"], ["alphabet"]) if is_table else _without_header(text, origin)
    questions = []
    for row in rows:
        place = f"{origin}:{row.line}: "
        regex = row.cells["regex"]
        own = row.cells["alphabet"]
        if not isinstance(regex, str):
            raise AbacistError(f"{place}a regex is text, and not a list.")
        if own and alphabet:
            raise AbacistError(f"{place}this regex has an alphabet of its own. Drop that, or --alphabet.")
        if (regex or own) and not regex.startswith("//"):
            questions.append(_Question(regex, own or alphabet, place))
    return questions


def _without_header(text: str, origin: str) -> list[tables.Row]:
    """A regex on each line, which a tab and an alphabet may follow. Further columns are left unread."""
    rows = []
    lines, numbers = read_words(text)
    has_columns = any("\t" in line.strip() for line in lines)
    for line, number in zip(lines, numbers, strict=True):
        if has_columns and line.startswith("\t") and line.strip() and "\t" not in line.strip():
            raise AbacistError(
                f"{origin}:{number}: this line starts with a tab, so it could be a regex or an alphabet. "
                "Take the tab out, or write () for the empty regex."
            )
        regex, alphabet, *_ = [*map(str.strip, line.strip().split("\t")), ""]
        rows.append(tables.Row(number, {"regex": regex, "alphabet": alphabet}))
    return rows
