"""`train`: one run or a grid."""

import json
from pathlib import Path

import click

import abacist
from abacist.cli.options import folder_option, json_option
from abacist.errors import AbacistError


@click.command()
@click.argument("config", metavar="PRESET|FILE.toml")
@folder_option
@click.option("--set", "sets", multiple=True, metavar="KEY=VALUE", help="A value fixes a key; a list makes it an axis.")
@click.option("--jobs", "-j", type=int, help="Processes. By default one for each core, or for each GPU.")
@click.option("--slurm", is_flag=True, help="Submit the runs as a Slurm job array, and wait for them.")
@click.option("--slurm-option", multiple=True, metavar="KEY=VALUE", help="For sbatch, such as partition=gpu.")
@click.argument("more", nargs=-1, metavar="")
@json_option
def train(
    config: str,
    output: Path,
    sets: tuple[str, ...],
    jobs: int | None,
    slurm: bool,
    slurm_option: tuple[str, ...],
    more: tuple[str, ...],
    as_json: bool,
) -> None:
    """Train one run or a grid, and write DIR/results.csv. Rerun it to resume.

    `abacist info` lists the presets. One --set may be followed by several KEY=VALUE.
    """
    from abacist.settings import assignment

    overrides: dict[str, object] = {}
    for key, value in map(assignment, sets + more):
        if key in overrides:
            raise AbacistError(f"{key} is set twice. Give it once, with a list for several values.")
        overrides[key] = value
    slurm_options = dict(map(assignment, slurm_option)) if slurm or slurm_option else None
    trained = abacist.train(config, output, overrides, jobs=jobs, slurm=slurm_options)
    print("\n".join(map(json.dumps, trained.rows)) if as_json else trained)
