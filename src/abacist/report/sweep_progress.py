"""Progress of a sweep, on standard error: a line for each run as it ends, and on a terminal bars too."""

import sys
import threading
import time
from collections.abc import Sequence

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn, TimeRemainingColumn

from abacist.errors import plural
from abacist.training.sweep.index import Sweep
from abacist.training.sweep.run_folder import Run

POLL_SECONDS = 0.2
RUNS_POLLED_A_SECOND = 500
ROWS_WRITTEN_A_SECOND = 100
"""A large sweep is polled, and its table written, less often."""


def follow(sweep: Sweep, runs: Sequence[Run], all_ended: threading.Event, shown: bool) -> None:
    """Wait until `runs` have ended, and keep the sweep's table up to date."""
    console = Console(file=sys.stderr, markup=False, highlight=False, soft_wrap=True, quiet=not shown)
    with _progress(console, live=shown and (console.is_terminal or console.is_jupyter)) as progress:
        display = _Display(sweep, runs, progress)
        table_due = 0.0
        table_is_stale = False
        while display.left:
            is_last_poll = all_ended.wait(max(POLL_SECONDS, len(display.left) / RUNS_POLLED_A_SECOND))
            for run in [run for run in display.left if run.ended]:
                display.announce(run)
                table_is_stale = True
            if table_is_stale and time.monotonic() > table_due:
                sweep.write_table()
                table_is_stale = False
                table_due = time.monotonic() + len(sweep.runs) / ROWS_WRITTEN_A_SECOND
            if not progress.disable:
                display.update_bars()
            if is_last_poll:
                break


def _progress(console: Console, live: bool) -> Progress:
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    return Progress(*columns, console=console, transient=True, disable=not live, speed_estimate_period=600)


class _Display:
    def __init__(self, sweep: Sweep, runs: Sequence[Run], progress: Progress) -> None:
        self.sweep = sweep
        self.progress = progress
        self.total = len(runs)
        self.left = list(runs)
        self.began = time.monotonic()
        self.steps = {run: max(1, sweep.record(run).config["train.steps"]) for run in runs}
        self.overall_bar = progress.add_task(plural(len(runs), "run"), total=len(runs))
        self.bars: dict[Run, TaskID] = {}

    def announce(self, run: Run) -> None:
        self.left.remove(run)
        if run in self.bars:
            self.progress.remove_task(self.bars.pop(run))
        done = self.total - len(self.left)
        count = f"{done}/{self.total}"
        if self.left:
            seconds_a_run = (time.monotonic() - self.began) / done
            count += f", about {seconds_a_run * len(self.left):,.0f} s left"
        record = self.sweep.record(run)
        outcome = f"accuracy {record.metrics['accuracy']:.2%}" if record.result else f"FAILED: {record.error}"
        self.progress.console.print(f"[{count}] {run.name}: {outcome}")

    def update_bars(self) -> None:
        shares = {run: step / self.steps[run] for run in self.left if (step := run.step)}
        for run, share in shares.items():
            if run not in self.bars:
                self.bars[run] = self.progress.add_task(run.name, total=1)
            self.progress.update(self.bars[run], completed=min(share, 0.99))  # the final tests are still to come
        self.progress.update(self.overall_bar, completed=self.total - len(self.left) + sum(shares.values()))
