"""`info`, `compile` and `verify`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import abacist
from abacist.cli.options import SOURCE_HELP, JsonOption, SourceArgument
from abacist.errors import AbacistError
from abacist.logic.builtins import DESCRIPTIONS
from abacist.sources import ProgramSource


def info(
    source: Annotated[str | None, typer.Argument(metavar="[SOURCE]", help=SOURCE_HELP)] = None,
    cr: Annotated[bool, typer.Option("--cr", help="Print the program as .cr text.")] = False,
    latex: Annotated[bool, typer.Option("--latex", help="Print the program as LaTeX.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Describe a source, or list the built-ins."""
    loaded = None if source is None else abacist.load(source)
    if cr + latex + as_json > 1:
        raise AbacistError("choose one of --cr, --latex and --json.")
    if cr or latex:
        if not isinstance(loaded, ProgramSource):
            raise AbacistError("--cr and --latex need a program, as in: abacist info dyck1 --cr")
        print(loaded.program.latex() if latex else str(loaded.program).rstrip())
    elif as_json:
        print(json.dumps({"builtins": DESCRIPTIONS} if loaded is None else loaded.info()))
    elif loaded is None:
        print("\n".join(f"{name:<15}{description}" for name, description in DESCRIPTIONS.items()))
    else:
        print(loaded)
        if directions := loaded.info().get("directions"):
            print("\ndirections", *(f"{index:>4}  {name}" for index, name in enumerate(directions)), sep="\n")


def compile(
    source: SourceArgument,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write.")],
    format: Annotated[str, typer.Option(metavar="abacist|hf", help="hf is a stock Llama checkpoint.")] = "abacist",
    arithmetic: Annotated[
        str | None,
        typer.Option(
            metavar="A",
            help="rounded (the default: exact at every length), float (the default for hf), float32 or float64.",
        ),
    ] = None,
    thinking: Annotated[str, typer.Option(metavar="MODE", help="Programs need none.")] = "none",
    as_json: JsonOption = False,
) -> None:
    """Build transformer weights, check them against the source, and save them."""
    compiled = abacist.compile(source, output, format=format, arithmetic=arithmetic, thinking=thinking)
    print(json.dumps(compiled.info()) if as_json else compiled)


def verify(
    a: Annotated[str, typer.Argument(metavar="A", help=SOURCE_HELP)],
    b: Annotated[str, typer.Argument(metavar="B", help="The source to compare it with.")],
    seed: Annotated[int, typer.Option(help="Chooses the long words.")] = 0,
    effort: Annotated[float, typer.Option(help="Scales the number and length of the words.")] = 1.0,
    as_json: JsonOption = False,
) -> None:
    """Compare two sources. Exits with 1 if they differ."""
    comparison = abacist.verify(a, b, seed=seed, effort=effort)
    print(json.dumps(asdict(comparison)) if as_json else comparison)
    raise typer.Exit(0 if comparison else 1)
