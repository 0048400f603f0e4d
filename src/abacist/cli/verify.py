"""`verify`: whether two sources agree."""

import json
from typing import Any

import click

import abacist
from abacist.cli.options import DIFFERENT, alphabet_option, json_option, verdict_options
from abacist.results import for_json


@click.command()
@click.argument("a")
@click.argument("b")
@click.option("--where", metavar="SOURCE", help="Compare only on the words that this source accepts.")
@click.option("--max-length", type=int, help="Compare only on words up to this length.")
@alphabet_option
@click.option("--seed", default=0, help="Chooses the long words.")
@click.option("--effort", default=1.0, help="Scales the number and length of the words.")
@click.option("--length", type=int, help="How far z3 searches. By default 32.")
@click.option("--max-steps", type=int, help="Where machines are cut off. By default 100,000.")
@verdict_options
@json_option
def verify(a: str, b: str, as_json: bool, **options: Any) -> None:
    """Compare two sources. Exits with 1 if they differ."""
    comparison = abacist.verify(a, b, **{name: value for name, value in options.items() if value is not None})
    if as_json:
        results = None if comparison.results is None else list(map(for_json, comparison.results))
        print(json.dumps(vars(comparison) | {"results": results}))
    else:
        print(comparison)
    if not comparison:
        raise click.exceptions.Exit(DIFFERENT)
