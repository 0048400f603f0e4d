"""`decompile` and `circuit`."""

import json
from pathlib import Path
from typing import Any

import click

import abacist
from abacist.cli.options import alphabet_option, file_option, json_option


@click.command()
@click.argument("model")
@file_option("The .cr file to write. Without it, the program is printed.")
@json_option
def decompile(model: str, output: Path | None, as_json: bool) -> None:
    """The exact program of a model in the rounded arithmetic."""
    found = abacist.decompile(model, output)
    if as_json:
        print(json.dumps(found.info()))
    else:
        print(found if output else str(found.program).rstrip())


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
