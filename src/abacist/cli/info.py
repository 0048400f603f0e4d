"""`info`: what a source is, or which built-ins there are."""

import json
from typing import Any

import click

import abacist
from abacist.cli.options import alphabet_option, json_option, verdict_options
from abacist.errors import AbacistError
from abacist.logic.builtins import DESCRIPTIONS
from abacist.sources.abilities import HasModel, IsProgram
from abacist.sources.task_source import NAMED_TASKS


@click.command()
@click.argument("source", required=False)
@click.option("--cr", is_flag=True, help="Print the program as .cr text.")
@click.option("--latex", is_flag=True, help="Print the program as LaTeX.")
@alphabet_option
@verdict_options
@json_option
def info(source: str | None, cr: bool, latex: bool, as_json: bool, **reading: Any) -> None:
    """Describe a source, or list the built-ins and presets."""
    if sum((cr, latex, as_json)) > 1:
        raise AbacistError("choose one of --cr, --latex and --json.")
    if source is None:
        if cr or latex or any(value is not None for value in reading.values()):
            raise AbacistError("that option needs a source, as in: abacist info dyck1 --cr")
        _list_names(as_json)
        return
    loaded = abacist.load(source, **reading)
    if cr or latex:
        if not isinstance(loaded, IsProgram):
            raise AbacistError("--cr and --latex need a program, as in: abacist info dyck1 --cr")
        print(loaded.program.latex() if latex else str(loaded.program).rstrip())
    elif as_json:
        print(json.dumps(loaded.info()))
    else:
        print(loaded)
        if isinstance(loaded, HasModel) and loaded.model.directions:
            print("\ndirections")
            for index, name in enumerate(loaded.model.directions):
                print(f"{index:>4}  {name}")


def _list_names(as_json: bool) -> None:
    from abacist.training.sweep.presets import presets

    problems = {named.pattern: named.description for named in NAMED_TASKS.values()}
    catalogue = {"builtins": DESCRIPTIONS, "problems": problems, "presets": presets()}
    if as_json:
        print(json.dumps(catalogue))
        return
    for kind, entries in catalogue.items():
        print(kind)
        for name, description in entries.items():
            print(f"  {name:<18}{description}")
