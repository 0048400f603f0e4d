"""`info`, `compile` and `verify`."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

import abacist
from abacist.cli.options import alphabet_option, folder_option, json_option
from abacist.errors import AbacistError
from abacist.logic.builtins import DESCRIPTIONS
from abacist.sources import ProgramSource
from abacist.sources.task_source import PROBLEMS


@click.command()
@click.argument("source", required=False)
@click.option("--cr", is_flag=True, help="Print the program as .cr text.")
@click.option("--latex", is_flag=True, help="Print the program as LaTeX.")
@alphabet_option
@json_option
def info(source: str | None, alphabet: str | None, cr: bool, latex: bool, as_json: bool) -> None:
    """Describe a source, or list the built-ins and presets."""
    loaded = None if source is None else abacist.load(source, alphabet)
    if cr + latex + as_json > 1:
        raise AbacistError("choose one of --cr, --latex and --json.")
    if cr or latex:
        if not isinstance(loaded, ProgramSource):
            raise AbacistError("--cr and --latex need a program, as in: abacist info dyck1 --cr")
        print(loaded.program.latex() if latex else str(loaded.program).rstrip())
    elif as_json:
        print(json.dumps(_catalogue() if loaded is None else loaded.info()))
    elif loaded is None:
        for kind, entries in _catalogue().items():
            print(kind, *(f"  {name:<18}{description}" for name, description in entries.items()), sep="\n")
    else:
        print(loaded)
        if directions := loaded.info().get("directions"):
            print("\ndirections", *(f"{index:>4}  {name}" for index, name in enumerate(directions)), sep="\n")


def _catalogue() -> dict[str, dict[str, str]]:
    from abacist.training.sweep.grid import presets

    return {"builtins": DESCRIPTIONS, "problems": PROBLEMS, "presets": presets()}


@click.command()
@click.argument("source")
@folder_option
@click.option("--format", default="abacist", metavar="abacist|hf", help="hf is a stock Llama or GPT-2 checkpoint.")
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
@json_option
def compile(source: str, output: Path, as_json: bool, **options: Any) -> None:
    """Build transformer weights, check them against the source, and save them."""
    compiled = abacist.compile(source, output, **options)
    print(json.dumps(compiled.info()) if as_json else compiled)


@click.command()
@click.argument("a")
@click.argument("b")
@click.option("--seed", default=0, help="Chooses the long words.")
@click.option("--effort", default=1.0, help="Scales the number and length of the words.")
@click.option("--max-steps", type=int, help="Where machines are cut off. By default 100,000.")
@click.option("--length", type=int, help="How far z3 searches. By default 32.")
@alphabet_option
@json_option
def verify(a: str, b: str, as_json: bool, **options: Any) -> None:
    """Compare two sources. Exits with 1 if they differ."""
    comparison = abacist.verify(a, b, **{key: value for key, value in options.items() if value is not None})
    print(json.dumps(asdict(comparison)) if as_json else comparison)
    sys.exit(0 if comparison else 1)
