"""A sweep as one Slurm job array. The folder must be on a file system that the nodes share."""

from __future__ import annotations

import contextlib
import shutil
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from abacist.errors import AbacistError, option, shorten
from abacist.training.sweep.run_folder import Run

if TYPE_CHECKING:
    from submitit import SlurmExecutor

DEFAULTS = {"job_name": "abacist", "time": 120}
MAX_POLL_SECONDS = 30


def parameters(options: Mapping[str, object], threads: int, jobs: int | None) -> dict[str, object]:
    """The options of sbatch as submitit names them: partition, time in minutes, gpus_per_node and so on.

    Each run gets `threads` cores, and at most `jobs` runs go at once.
    """
    given = {key.replace("-", "_"): value for key, value in options.items()}
    if jobs is not None and given.setdefault("array_parallelism", jobs) != jobs:
        raise AbacistError(f"{option('jobs')} and array_parallelism both say how many runs go at once. Give one.")
    return {**DEFAULTS, "cpus_per_task": threads, **given}


def executor(logs: Path, sbatch_parameters: Mapping[str, object]) -> SlurmExecutor:
    try:
        import submitit
    except ImportError:
        raise AbacistError(f'{option("slurm")} needs submitit: pip install "abacist[slurm]"') from None
    if not (shutil.which("sbatch") and shutil.which("srun")):
        raise AbacistError(f"{option('slurm')} needs sbatch and srun, which are not on the PATH.")
    submitter = submitit.SlurmExecutor(logs)
    try:
        submitter.update_parameters(**sbatch_parameters)
    except ValueError as error:
        raise AbacistError(f"an option for Slurm is wrong: {_one_line(error, 700)}") from None
    return submitter


@contextlib.contextmanager
def array(runs: Sequence[Run], submitter: SlurmExecutor) -> Iterator[threading.Event]:
    """Submits `runs`. The event is set when all have ended. Leaving early cancels them."""
    from submitit.core.utils import FailedJobError

    try:
        jobs = submitter.map_array(Run.execute, [Run(run.path.resolve()) for run in runs])
    except FailedJobError as error:
        raise AbacistError(f"Slurm refused the jobs: {_one_line(error, 300)}") from None
    array_id = jobs[0].job_id.partition("_")[0]
    ended = threading.Event()

    def watch() -> None:
        pause = 1.0
        while not ended.wait(pause):
            pause = min(MAX_POLL_SECONDS, 1.1 * pause)
            if _has_left_the_queue(array_id):
                for run, job in zip(runs, jobs, strict=True):
                    if not run.ended:
                        run.fail(f"its job ended early, perhaps at the time limit. See {job.paths.stderr}")
                ended.set()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield ended
    finally:
        if not ended.is_set():
            ended.set()
            subprocess.run(["scancel", array_id], check=False)


def _has_left_the_queue(array_id: str) -> bool:
    """squeue works without an accounting database, which submitit's own checks need."""
    listed = subprocess.run(["squeue", "--noheader", "--jobs", array_id], capture_output=True, text=True)
    answered = listed.returncode == 0 or "Invalid job id" in listed.stderr
    return answered and not listed.stdout.strip()


def _one_line(error: Exception, limit: int) -> str:
    return shorten(" ".join(str(error).split()), limit)
