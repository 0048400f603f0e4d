"""`decide`, `decompile` and `circuit`."""

import json
import re
import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import abacist
from abacist import files
from abacist.cli.options import alphabet_option, file_option, json_option
from abacist.errors import AbacistError
from abacist.words import read_words

if TYPE_CHECKING:
    from abacist.logic.regular.decision import Decision


@click.command()
@click.argument("regexes", nargs=-1, metavar="[REGEX]...")
@click.option("--input", "input_file", metavar="FILE", help="Regexes, one to a line. A tab and an alphabet may follow.")
@click.option("--accept", type=click.Choice(["last", "eos"]), default="last", help="Where the verdict is read.")
@file_option("Write the proved program of one regex.")
@click.option("--certificate", type=Path, metavar="FILE", help="Write the checked certificate for a no, as JSON.")
@alphabet_option
@json_option
def decide(
    regexes: tuple[str, ...],
    input_file: str | None,
    accept: Any,
    output: Path | None,
    certificate: Path | None,
    alphabet: str | None,
    as_json: bool,
) -> None:
    """Can a transformer recognise this regular language? Prints yes or no, a tab and the regex."""
    jobs = [("", regex, alphabet) for regex in regexes] + (_listed(input_file, alphabet) if input_file else [])
    if not (jobs or input_file) or ((output or certificate) and len(jobs) != 1):
        raise AbacistError("give a regex, or --input FILE. -o and --certificate take exactly one.")
    decisions = []
    for place, regex, symbols in jobs:
        try:
            decisions.append(abacist.decide(regex, accept, alphabet=symbols))
        except AbacistError as error:
            raise AbacistError(f"{place}{error}") from None
        if symbols is None and re.search(r"(?<!\\)(\.|\[\^)", regex):
            alphabet_used = decisions[-1].automaton.alphabet
            print(f"note: {place}{regex} is read over {alphabet_used} alone. --alphabet gives more.", file=sys.stderr)
    if output or certificate:  # before anything is printed, so that a closed pipe loses nothing
        _save(decisions[0], output, certificate)
    for decision in decisions:
        print(json.dumps(decision.info()) if as_json else f"{decision.summary}\t{decision.name}")
    if len(decisions) == 1 and not as_json and (explanation := decisions[0].explanation):
        print(textwrap.fill(explanation, 100), file=sys.stderr)


def _save(decision: "Decision", output: Path | None, certificate: Path | None) -> None:
    from abacist.api.translating import save_certificate, save_program

    if output and decision.under("last"):
        save_program(decision.program, output)
    elif output:
        print(f"note: {output} was not written, since there is no program.", file=sys.stderr)
    if certificate and not decision:
        save_certificate(decision, certificate)
    elif certificate:
        print(f"note: {certificate} was not written, since the answer is yes.", file=sys.stderr)


def _listed(name: str, alphabet: str | None) -> list[tuple[str, str, str | None]]:
    """Further columns are ignored, and so is a header line that starts with `regex` and a tab."""
    origin, text = files.read_input(name)
    rows = [
        (number, re.split(r"\s*\t\s*", line.strip()))
        for line, number in zip(*read_words(text), strict=True)
        if line.strip()
    ]
    rows = rows[bool(rows) and rows[0][1][0] == "regex" and len(rows[0][1]) > 1 :]
    return [(f"{origin}:{number}: ", fields[0], alphabet or "".join(fields[1:2]) or None) for number, fields in rows]


@click.command()
@click.argument("model")
@file_option("The .cr file to write. Without it, the program is printed.")
@json_option
def decompile(model: str, output: Path | None, as_json: bool) -> None:
    """The exact program of a model in the rounded arithmetic."""
    found = abacist.decompile(model, output)
    print(json.dumps(found.info()) if as_json else found if output else str(found.program).rstrip())


@click.command()
@click.argument("source")
@click.option("--length", type=int, required=True, help="The length of the words.")
@file_option("JSON, or by its ending .dot, or a drawing in .svg, .png or .pdf.")
@click.option("--gates", default="threshold", metavar="threshold|majority", help="majority is AND, OR, NOT and MAJ.")
@alphabet_option
@json_option
def circuit(source: str, as_json: bool, **options: Any) -> None:
    """A threshold circuit for a program, a regex or a rounded model."""
    found = abacist.circuit(source, **options)
    print(json.dumps(found.info()) if as_json else found)
