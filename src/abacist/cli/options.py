"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path

import click

Command = Callable[..., None]
DIFFERENT = 1
"""The exit status when two things differ."""


def _path(text: str) -> Path:
    if not text:
        raise ValueError("the name is empty.")
    return Path(text)


alphabet_option = click.option("--alphabet", metavar="SYMBOLS", help='Declares the symbols: abc, a-z or "ab cd".')
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
folder_option = click.option("--output", "-o", required=True, type=_path, metavar="DIR", help="The folder to write.")


def file_option(text: str) -> Callable[[Command], Command]:
    return click.option("--output", "-o", type=_path, metavar="FILE", help=text)


def verdict_options(command: Command) -> Command:
    accepting = click.option("--accepting", metavar="STATES", help="A machine's accepting states, with commas between.")
    rejecting = click.option("--rejecting", metavar="STATES", help="Its rejecting states. By default all the others.")
    return accepting(rejecting(command))
