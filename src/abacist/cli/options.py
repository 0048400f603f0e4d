"""Options that several commands share."""

from pathlib import Path

import click

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
folder_option = click.option("--output", "-o", required=True, type=Path, metavar="DIR", help="The folder to write.")
