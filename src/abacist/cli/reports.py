"""The commands that write a page: `report`, `steps`, `study` and `demo`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

import abacist
from abacist.cli.options import alphabet_option, folder_option


@click.command()
@click.argument("folder", type=Path, metavar="DIR")
def report(folder: Path) -> None:
    """Write DIR/report.html, with its figures as PDF and SVG, from the sweeps in DIR and its subfolders."""
    print(abacist.write_report(folder))


@click.command()
@click.argument("problem", type=click.Choice(["parity", "pointers"]))
@folder_option
def steps(problem: str, output: Path) -> None:
    """Write DIR/report.html: the steps of token and latent thought against size."""
    print(abacist.steps_report(problem, output))


@click.command()
@click.argument("source")
@folder_option
@click.option("--model", metavar="CARD", help="Check a model of your own as well: a card, or a model's folder.")
@click.option("--where", metavar="SOURCE", help="Hold that model only to the words that this source accepts.")
@click.option("--max-length", type=int, help="Hold it only to words up to this length.")
@click.option(
    "--thorough/--quick", help="Quick, the default, takes under a minute. Thorough trains more, with three seeds."
)
@alphabet_option
def study(source: str, **options: Any) -> None:
    """Write DIR/report.html: can a transformer recognise this language, and does training find it?"""
    print(abacist.study(source, **options))


@click.command()
@folder_option
def demo(output: Path) -> None:
    """Write DIR/report.html, with the results of both papers computed in a few minutes."""
    page = abacist.demo(output, partial(print, flush=True))
    print(f"\nThe page: {page}")
