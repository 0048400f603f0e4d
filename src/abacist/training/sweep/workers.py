"""A process for each core. Workers last the whole sweep, since importing torch takes longer than a small run."""

import contextlib
import json
import os
import queue
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from abacist.training.sweep.run_folder import FAILURE, Run

# Stop glibc from handing each large tensor back to the system, which costs a page fault for every 4 kB at every step.
ENVIRONMENT = {"MALLOC_MMAP_THRESHOLD_": str(2**30), "MALLOC_TRIM_THRESHOLD_": str(2**31), "OPENBLAS_NUM_THREADS": "1"}


@contextlib.contextmanager
def local(runs: Sequence[Run], jobs: int, one_per_accelerator: bool) -> Iterator[threading.Event]:
    """Works through `runs` in the background. The event is set when all have ended."""
    waiting, processes, ended = list(reversed(runs)), list[subprocess.Popen[str]](), threading.Event()

    def work(slot: int) -> None:
        while waiting:
            with _start(slot) as process, contextlib.suppress(IndexError, BrokenPipeError):
                processes.append(process)
                assert process.stdin
                assert process.stdout
                hello = process.stdout.readline()
                if one_per_accelerator and 0 < int(hello or 0) <= slot:
                    return
                while run := waiting.pop():
                    if hello:
                        print(json.dumps(str(run.path)), file=process.stdin, flush=True)
                    if not process.stdout.readline():
                        if not (ended.is_set() or run.finished or run.read(FAILURE)):
                            run.fail(f"its process ended with status {process.wait()}, perhaps for lack of memory.")
                        break

    def oversee() -> None:
        threads = [threading.Thread(target=work, args=(slot,), daemon=True) for slot in range(min(jobs, len(runs)))]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        ended.set()

    threading.Thread(target=oversee, daemon=True).start()
    try:
        yield ended
    finally:
        ended.set()
        waiting.clear()
        for process in processes:
            process.kill()
            process.wait()


def _start(slot: int) -> subprocess.Popen[str]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, str(slot)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=ENVIRONMENT | dict(os.environ),
        start_new_session=True,  # Ctrl-C is for the parent
    )


def _serve(slot: int) -> None:
    """Reads a run's folder from each line, and answers each with a line. Ends at once if the parent does."""
    paths, replies = queue.SimpleQueue[str](), os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever a user's task prints

    def listen() -> None:
        for line in sys.stdin:
            paths.put(json.loads(line))
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    from abacist.training.loop import accelerators

    print(accelerators(), file=replies, flush=True)
    while True:
        Run(Path(paths.get())).execute(slot)
        print(file=replies, flush=True)


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
