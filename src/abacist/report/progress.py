"""Progress of one long job, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

QUIET_SECONDS = 2
"""A job that is over within this time shows nothing."""
TERMINAL_SECONDS = 0.2
LOG_SECONDS = 5
_CLEAR_LINE = "\r\033[K"


@contextmanager
def counting(noun: str, total: int) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with the count so far. A terminal shows one line that changes, and a log gets many."""
    began = time.monotonic()
    on_terminal = sys.stderr.isatty()
    due = began + QUIET_SECONDS
    line_to_clear = False

    def on_progress(done: int) -> None:
        nonlocal due, line_to_clear
        now = time.monotonic()
        if now <= due:
            return
        line = f"{done:,} of at most {total:,} {noun}, {done / (now - began):,.0f} a second"
        if on_terminal:
            print(_CLEAR_LINE + line, end="", file=sys.stderr, flush=True)
            line_to_clear = True
            due = now + TERMINAL_SECONDS
        else:
            print(line, file=sys.stderr, flush=True)
            due = now + LOG_SECONDS

    try:
        yield on_progress
    finally:
        if line_to_clear:
            print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)
