"""`probe`: where a model holds the named values of a program."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

import abacist
from abacist.cli.options import alphabet_option, json_option


@click.command()
@click.argument("model")
@click.argument("program")
@click.option("--output", "-o", metavar="DIR", help="Write report.html and its figures here.")
@click.option("--names", multiple=True, metavar="NAME", help="Probe only this value. May be repeated.")
@click.option("--compared", is_flag=True, help="Probe each quantity that the program compares, too.")
@click.option("--length", type=int, help="The longest words to fit on. By default 32.")
@click.option("--longer", type=int, help="The longest words to try the probes on. By default four times that.")
@click.option("--words", type=int, help="How many words to draw. By default 1,000.")
@click.option("--edits/--no-edits", default=True, help="Whether to edit the stream. By default it does.")
@click.option("--where", metavar="SOURCE", help="Use only the prefixes that this source accepts.")
@alphabet_option
@click.option("--seed", default=0, help="Chooses the words, the untrained model and the edits.")
@json_option
def probe(model: str, program: str, output: str | None, names: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Where MODEL holds the named values of PROGRAM, and whether it uses them."""
    if output == "":
        raise click.BadParameter("the name is empty.", param_hint="--output")
    found = abacist.probe(model, program, output, names=names or None, **options)
    if as_json:
        for row in found.rows:
            print(json.dumps(asdict(row)))
        return
    print(found)
    if output:
        print(f"\nThe page: {Path(output) / 'report.html'}")
