"""Clocks and a table that the benchmarks share."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

ABACIST = str(Path(sys.executable).with_name("abacist"))


def best(action: Callable[[], object], budget: float = 2.0) -> float:
    """The shortest of as many runs as fit in `budget` seconds, and at least one."""
    times: list[float] = []
    while sum(times) < budget and len(times) < 1000:
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def call(*command: object, stdin: str = "", stderr: object = subprocess.PIPE) -> str:
    words = list(map(str, command))
    return subprocess.run(words, input=stdin, stdout=subprocess.PIPE, stderr=stderr, text=True, check=True).stdout


def peak_megabytes(*command: object) -> float:
    """The largest resident size of the command or any child. A small launcher keeps our own size out of it."""
    launcher = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    return int(call(sys.executable, "-c", launcher, *command)) / (2**20 if sys.platform == "darwin" else 2**10)


def header() -> None:
    print(f"{os.cpu_count()} cores\n\n| Job | Abacist | Baseline | Its time | Ratio | Target |\n{'|---' * 6}|")


def row(job: str, ours: float, baseline: str, theirs: float, target: float | None = None) -> None:
    ratio = theirs / ours
    goal = "" if target is None else f"{target:,.4g}x, {'met' if ratio >= target else 'MISSED'}"
    cells: Sequence[str] = job, seconds(ours), baseline, seconds(theirs), f"{ratio:,.{2 * (ratio < 10)}f}x", goal
    print("| " + " | ".join(cells) + " |", flush=True)


def seconds(value: float) -> str:
    return f"{value:.3g} s" if value >= 1 else f"{value * 1000:.3g} ms"
