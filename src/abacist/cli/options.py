"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path

import click


def _path(text: str) -> Path:
    if not text:
        raise ValueError("the name is empty.")
    return Path(text)


alphabet_option = click.option("--alphabet", metavar="SYMBOLS", help='For a regex or a machine: abc, or "ab cd".')
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
folder_option = click.option("--output", "-o", required=True, type=_path, metavar="DIR", help="The folder to write.")


def file_option(text: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option("--output", "-o", type=_path, metavar="FILE", help=text)
