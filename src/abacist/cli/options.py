"""Arguments and options that several commands share."""

from typing import Annotated

import typer

SOURCE_HELP = "A .cr file, a built-in name, cr:TEXT, or a model folder."

SourceArgument = Annotated[str, typer.Argument(metavar="SOURCE", help=SOURCE_HELP)]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
