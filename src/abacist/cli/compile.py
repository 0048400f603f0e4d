"""`compile`: a source in, weights out."""

import json
from pathlib import Path
from typing import Any

import click

import abacist
from abacist.cli.options import alphabet_option, folder_option, json_option, verdict_options


@click.command()
@click.argument("source")
@folder_option
@click.option("--format", default="abacist", metavar="abacist|hf", help="hf is a stock Hugging Face checkpoint.")
@click.option(
    "--arithmetic",
    metavar="A",
    help="rounded (the default: exact at every length), float (the default for hf), float32 or float64.",
)
@click.option("--thinking", metavar="MODE", help="For parity and pointers: latent (the default) or token.")
@click.option("--width", type=int, help="Parity: the bits that a thought carries.")
@click.option("--heads", type=int, help="Pointers: the chases that are followed at once.")
@click.option("--hidden", type=int, help="The most feed-forward units.")
@click.option("--precision", type=int, metavar="S", help="The s of F_{0,s}. By default the least that will do.")
@click.option("--max-length", type=int, help="For a float model. With positions, hf defaults to 1,024.")
@click.option("--code", metavar="scalar|binary", help="Pointers: narrow (the default), or at low precision.")
@alphabet_option
@verdict_options
@json_option
def compile(source: str, output: Path, as_json: bool, **options: Any) -> None:
    """Build transformer weights, check them against the source, and save them.

    With --format hf, SOURCE may also be a trained model, which is exported.
    """
    compiled = abacist.compile(source, output, **options)
    print(json.dumps(compiled.info()) if as_json else compiled)
