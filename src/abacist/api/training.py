"""Check a grid, and train what its folder still lacks."""

from __future__ import annotations

import html
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

from abacist.errors import AbacistError, option, plural, shorten
from abacist.host import cores
from abacist.report import pages
from abacist.report.summary import cells, summarise, summary_notes
from abacist.report.sweep_plots import metric_figure, training_figure
from abacist.report.sweep_progress import follow
from abacist.report.table import Table
from abacist.training.objective import prepare
from abacist.training.sweep import slurm as cluster
from abacist.training.sweep import workers
from abacist.training.sweep.grid import Grid, read_grid
from abacist.training.sweep.index import TABLE, Row, Sweep
from abacist.training.sweep.records import Record
from abacist.user_code import explain

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Trained:
    """What `train` returns. It prints as a summary, and shows as a table in a notebook.

    >>> tiny = {"thinking.bottleneck": [0, 8], "train.steps": 5, "test.words": 20}
    >>> trained = abacist.train("life-4", "out", tiny, progress=False)
    >>> [row["thinking.bottleneck"] for row in trained.rows]
    [0, 8]
    >>> abacist.load(trained.models[1]).steps
    10
    >>> trained.plot().savefig("accuracy.png")
    """

    folder: Path
    rows: list[Row]
    """The rows of results.csv, each a dictionary by column. `pandas.DataFrame(trained.rows)` takes them."""
    axes: list[str]
    """The keys that vary, except the seed."""
    records: list[Record]
    """For each run, all its settings and its result, with the training curve."""

    @property
    def models(self) -> list[Path]:
        """The model folder of each finished run. Each is a source, for `load`, `verify` and the rest."""
        return [self.folder / row["model"] for row in self.rows if row["model"]]

    @property
    def summary(self) -> Table:
        """A row for each cell of the grid, with means over its seeds."""
        return summarise(self.axes, self.records)

    def plot(self, metric: str = "accuracy") -> Figure:
        """A matplotlib figure with a row for each cell of the grid, and a dot for each seed.

        `metric` is a score in results.csv. For accuracy, a pale bar is the 95% interval and a grey mark is chance.

        >>> tiny = {"thinking.bottleneck": 8, "train.steps": 5, "test.words": 20}
        >>> abacist.train("life-4", "out", tiny, progress=False).plot("loss").axes[0].get_xlabel()
        'loss'
        """
        known = dict.fromkeys(name for record in self.records for name in record.metrics)
        if metric not in known:
            raise AbacistError(f"no run has the metric {shorten(metric)!r}. There are: {', '.join(known)}.")
        return metric_figure(self.axes, cells(self.records, self.axes), metric)

    def plot_training(self) -> Figure:
        """A matplotlib figure of the training loss by step, with a line for each cell's first seed.

        >>> tiny = {"thinking.bottleneck": 8, "train.steps": 5, "test.words": 20}
        >>> abacist.train("life-4", "out", tiny, progress=False).plot_training().savefig("loss.pdf")
        """
        return training_figure(self.axes, cells(self.records, self.axes))

    def __repr__(self) -> str:
        return "\n".join([str(self.summary), "", *self._closing_lines()])

    def _repr_html_(self) -> str:
        lines = "".join(f"<p>{html.escape(line)}</p>" for line in self._closing_lines())
        return pages.fragment("table.html", table=self.summary) + lines

    def _closing_lines(self) -> list[str]:
        failed = [record for record in self.records if record.status == "failed"]
        count = plural(len(self.records), "run")
        lines = summary_notes(self.records)
        if failed:
            count += f", of which {len(failed)} failed"
            lines.append(f"{failed[0].name} failed because {failed[0].error}")
        return [*lines, f"{count}: {self.folder / TABLE}"]


def train(
    config: str | PathLike[str],
    output: str | PathLike[str],
    overrides: Mapping[str, Any] | None = None,
    *,
    jobs: int | None = None,
    slurm: Mapping[str, Any] | None = None,
    progress: bool = True,
) -> Trained:
    """Train a model for each cell of a grid. Calling it again resumes, and trains only what is missing.

    Args:
        config: The name of a preset, or a TOML file.
        output: The folder for results.csv and the runs.
        overrides: Maps keys such as "model.layers" to a value, or to a list, which makes the key an axis.
        jobs: How many runs go at once. By default one for each core, or for each GPU.
        slurm: Options of sbatch, such as {"partition": "gpu"}. With it, even if empty, the runs go to a job array.
        progress: Whether to show progress on standard error.

    >>> tiny = {"thinking.bottleneck": 8, "train.steps": 5, "test.words": 20}
    >>> abacist.train("life-4", "out", tiny, progress=False).rows[0]["status"]
    'done'
    """
    if jobs is not None and jobs < 1:
        raise AbacistError(f"{option('jobs')} must be at least 1.")
    folder = Path(output)
    grid = read_grid(fspath(config), overrides or {})
    _check(grid)
    threads = max(config.train.threads for config in grid.configs)
    submitter = None if slurm is None else cluster.executor(folder / "slurm", cluster.parameters(slurm, threads, jobs))
    with Sweep.claim(folder, grid) as sweep:
        if runs := [run for run in sweep.runs if not run.finished]:
            if submitter:
                working = cluster.array(runs, submitter)
            else:
                one_per_accelerator = jobs is None and any(config.train.device != "cpu" for config in grid.configs)
                working = workers.local(runs, jobs or max(1, cores() // threads), one_per_accelerator)
            with working as all_ended:
                follow(sweep, runs, all_ended, progress)
            sweep.write_table()
        if not sweep.done():
            raise AbacistError(f"no run finished. The first failed because {sweep.records()[0].error}")
        return Trained(folder, sweep.rows(), sweep.axes, sweep.records())


def _check(grid: Grid) -> None:
    """Any refusal comes before any training. Seeds make no difference to it."""
    one_seed_each = {repr(config.flat() | {"seed": 0}): config for config in grid.configs}
    for config in one_seed_each.values():
        try:
            prepare(config)
        except Exception as error:
            is_users_task = ":" in config.task_name  # as in FILE.py:CLASS
            if is_users_task:
                raise AbacistError(explain(error)) from None
            raise
