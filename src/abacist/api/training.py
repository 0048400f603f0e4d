"""Check a grid, train what its folder still lacks, and show progress."""

import sys
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from abacist.errors import AbacistError, plural
from abacist.host import cores
from abacist.report import pages
from abacist.report.summary import summarise
from abacist.report.table import Table
from abacist.training.data.task_names import explain
from abacist.training.objective import prepare
from abacist.training.sweep import slurm as cluster
from abacist.training.sweep import workers
from abacist.training.sweep.grid import Grid, read_grid
from abacist.training.sweep.index import TABLE, Sweep
from abacist.training.sweep.run_folder import FAILURE, Run


@dataclass(frozen=True, repr=False)
class Trained:
    """The outcome of a sweep."""

    folder: Path
    rows: list[dict[str, Any]]
    """As in results.csv."""
    summary: Table
    """One row for each cell of the grid, over its seeds."""

    @property
    def models(self) -> list[Path]:
        return [self.folder / row["model"] for row in self.rows if row["model"]]

    def __repr__(self) -> str:
        failed = sum(row["status"] == "failed" for row in self.rows)
        runs = plural(len(self.rows), "run") + f", of which {failed} failed" * bool(failed)
        return f"{self.summary}\n\n{runs}: {self.folder / TABLE}"

    def _repr_html_(self) -> str:
        return pages.fragment("table.html", table=self.summary)


def train(
    config: str | PathLike[str],
    output: str | PathLike[str],
    overrides: Mapping[str, Any] | None = None,
    *,
    jobs: int | None = None,
    slurm: Mapping[str, Any] | None = None,
    progress: bool = True,
) -> Trained:
    """Train a preset or a TOML file into the folder `output`. Calling it again resumes.

    `overrides` maps keys such as "model.layers" to a value, or to a list, which makes the key an axis.
    `jobs` is the number of processes. With `slurm`, a mapping of sbatch's options, the runs go to a job array.
    """
    if jobs is not None and jobs < 1:
        raise AbacistError("--jobs must be at least 1.")
    grid, folder = read_grid(fspath(config), overrides or {}), Path(output)
    _check(grid)
    threads = max(config.train.threads for config in grid.configs)
    submitter = None if slurm is None else cluster.executor(folder / "slurm", {"cpus_per_task": threads, **slurm})
    with Sweep.claim(folder, grid) as sweep:
        if runs := [run for run in sweep.runs if not run.finished]:
            accelerated = jobs is None and any(config.train.device != "cpu" for config in grid.configs)
            count = jobs or max(1, cores() // threads)
            with cluster.array(runs, submitter) if submitter else workers.local(runs, count, accelerated) as ended:
                _follow(sweep, runs, ended, progress)
            sweep.write_table()
        if not any(run.finished for run in sweep.runs):
            raise AbacistError(f"no run finished. The first failed because {sweep.records()[0].error}")
        return Trained(folder, sweep.rows(), summarise(sweep.axes, sweep.records()))


def _check(grid: Grid) -> None:
    """Any refusal comes before any training. Seeds make no difference to it."""
    for config in {repr(config.flat() | {"seed": 0}): config for config in grid.configs}.values():
        try:
            prepare(config)
        except Exception as error:
            if not config.task_name.rpartition(":")[0]:
                raise
            raise AbacistError(explain(error)) from None


def _follow(sweep: Sweep, runs: Sequence[Run], ended: threading.Event, shown: bool) -> None:
    """Bars on a terminal, and otherwise a line for each run as it ends. The table is kept up to date."""
    from rich import progress as bars
    from rich.console import Console

    steps = {record.name: max(1, record.config["train.steps"]) for record in sweep.records()}
    left, began, written = list(runs), time.monotonic(), 0.0
    console = Console(file=sys.stderr, markup=False, highlight=False, soft_wrap=True, quiet=not shown)
    label = bars.TextColumn("{task.description}", markup=False)
    columns = label, bars.BarColumn(), bars.TaskProgressColumn(), bars.TimeRemainingColumn()
    live = shown and (console.is_terminal or console.is_jupyter)
    with bars.Progress(*columns, console=console, transient=True, disable=not live, speed_estimate_period=600) as view:
        whole, tasks = view.add_task(plural(len(runs), "run"), total=len(runs)), dict[Run, Any]()
        while left:
            last = ended.wait(max(0.2, len(left) / 500))
            for run in [run for run in left if run.finished or (run.path / FAILURE).exists()]:
                left.remove(run)
                if run in tasks:
                    view.remove_task(tasks.pop(run))
                record, done = sweep.record(run), len(runs) - len(left)
                outcome = f"accuracy {record.metrics['accuracy']:.2%}" if record.result else f"FAILED: {record.error}"
                remaining = f", about {(time.monotonic() - began) / done * len(left):,.0f} s left" * bool(left)
                console.print(f"[{done}/{len(runs)}{remaining}] {record.name}: {outcome}")
                if time.monotonic() > written + len(steps) / 100:
                    sweep.write_table()
                    written = time.monotonic()
            shares = {run: step / steps[run.path.name] for run in left if live and (step := run.step)}
            for run, share in shares.items():
                if run not in tasks:
                    tasks[run] = view.add_task(run.path.name, total=1)
                view.update(tasks[run], completed=min(share, 0.99))
            view.update(whole, completed=len(runs) - len(left) + sum(shares.values()))
            if last:
                break
