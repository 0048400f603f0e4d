"""`study` and `demo`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

import abacist
from abacist.cli.options import alphabet_option, folder_option


@click.command()
@click.argument("source")
@folder_option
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
    print(f"\nThe page: {abacist.demo(output, partial(print, flush=True))}")
