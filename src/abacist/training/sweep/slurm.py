"""A sweep as one Slurm job array. The folder must be on a file system that the nodes share."""

import contextlib
import shutil
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from abacist.errors import AbacistError, shorten
from abacist.training.sweep.run_folder import FAILURE, Run

DEFAULTS = {"job_name": "abacist", "time": 120, "cpus_per_task": 1}


def executor(logs: Path, options: Mapping[str, Any]) -> Any:
    """`options` are those of sbatch, as submitit names them: partition, time in minutes, gpus_per_node and so on."""
    try:
        import submitit
    except ImportError:
        raise AbacistError('--slurm needs submitit: pip install "abacist[slurm]"') from None
    if not (shutil.which("sbatch") and shutil.which("srun")):
        raise AbacistError("--slurm needs sbatch and srun, which are not on the PATH.")
    made = submitit.SlurmExecutor(logs)
    try:
        made.update_parameters(**{**DEFAULTS, **{key.replace("-", "_"): value for key, value in options.items()}})
    except ValueError as error:
        raise AbacistError(f"--slurm-option: {shorten(' '.join(str(error).split()), 700)}") from None
    return made


@contextlib.contextmanager
def array(runs: Sequence[Run], submitter: Any) -> Iterator[threading.Event]:
    """Submits `runs`. The event is set when all have ended. Leaving early cancels them."""
    from submitit.core.utils import FailedJobError

    try:
        jobs = submitter.map_array(Run.execute, [Run(run.path.resolve()) for run in runs])
    except FailedJobError as error:
        raise AbacistError(f"Slurm refused the jobs: {shorten(' '.join(str(error).split()), 300)}") from None
    ended, array_id = threading.Event(), jobs[0].job_id.partition("_")[0]

    def watch() -> None:
        pause = 1.0
        while not ended.wait(pause := min(30, pause * 1.1)):
            # squeue works without an accounting database, which submitit's own checks need.
            listed = subprocess.run(["squeue", "--noheader", "--jobs", array_id], capture_output=True, text=True)
            if not listed.stdout.strip() and (listed.returncode == 0 or "Invalid job id" in listed.stderr):
                for run, job in zip(runs, jobs, strict=True):
                    if not (run.finished or run.read(FAILURE)):
                        run.fail(f"its job ended early, perhaps at the time limit. See {job.paths.stderr}")
                ended.set()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield ended
    finally:
        if not ended.is_set():
            ended.set()
            subprocess.run(["scancel", array_id], check=False)
