"""A process for each core. Workers last the whole sweep, since importing torch takes longer than a small run.

A worker first prints how many accelerators it sees. It then reads a run's folder from each line of its input, and
prints an empty line when that run has ended.
"""

import contextlib
import json
import os
import queue
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

from abacist.host import collect_garbage_rarely
from abacist.training.sweep.run_folder import Run

# Stop glibc from handing each large tensor back to the system, which costs a page fault for every 4 kB at every step.
ENVIRONMENT = {"MALLOC_MMAP_THRESHOLD_": str(2**30), "MALLOC_TRIM_THRESHOLD_": str(2**31), "OPENBLAS_NUM_THREADS": "1"}


@contextlib.contextmanager
def local(runs: Sequence[Run], jobs: int, one_per_accelerator: bool) -> Iterator[threading.Event]:
    """Works through `runs` in the background. The event is set when all have ended. Leaving early stops them."""
    pool = _Pool(runs, one_per_accelerator)
    threading.Thread(target=pool.work, args=(min(jobs, len(runs)),), daemon=True).start()
    try:
        yield pool.ended
    finally:
        pool.stop()


class _Pool:
    """Each slot has a thread, which hands runs to one worker process and replaces it if it dies."""

    def __init__(self, runs: Sequence[Run], one_per_accelerator: bool) -> None:
        self.waiting = deque(runs)
        self.one_per_accelerator = one_per_accelerator
        self.processes: list[subprocess.Popen[str]] = []
        self.ended = threading.Event()

    def work(self, slots: int) -> None:
        threads = [threading.Thread(target=self._work_in_slot, args=(slot,), daemon=True) for slot in range(slots)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        self.ended.set()

    def stop(self) -> None:
        self.ended.set()
        self.waiting.clear()
        for process in self.processes:
            process.kill()
            process.wait()

    def _work_in_slot(self, slot: int) -> None:
        while self.waiting:
            with contextlib.suppress(BrokenPipeError), _start(slot) as process:
                self.processes.append(process)
                accelerators = int(_reply(process) or 0)
                if self.one_per_accelerator and 0 < accelerators <= slot:
                    return
                self._hand_out_runs(process)

    def _hand_out_runs(self, process: subprocess.Popen[str]) -> None:
        """Until none is left, or the process dies."""
        while run := self._next_run():
            with contextlib.suppress(BrokenPipeError):  # a dead process is noticed by its lack of a reply
                print(json.dumps(str(run.path)), file=process.stdin, flush=True)
            if not _reply(process):
                if not (self.ended.is_set() or run.ended):
                    run.fail(f"its process ended with status {process.wait()}, perhaps for lack of memory.")
                return

    def _next_run(self) -> Run | None:
        try:
            return self.waiting.popleft()
        except IndexError:
            return None


def _start(slot: int) -> subprocess.Popen[str]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, str(slot)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=ENVIRONMENT | dict(os.environ),
        start_new_session=True,  # Ctrl-C is for the parent
    )


def _reply(process: subprocess.Popen[str]) -> str:
    """The worker's next line, or nothing if it has died."""
    assert process.stdout is not None
    line: str = process.stdout.readline()
    return line


def _serve(slot: int) -> None:
    """The worker's side. It ends at once if the parent does."""
    collect_garbage_rarely()
    paths = queue.SimpleQueue[str]()
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever a user's task prints goes to standard error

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
