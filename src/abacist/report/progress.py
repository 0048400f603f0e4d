"""Progress of one long job, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def counting(noun: str, total: int) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with the count so far. A job that is over within two seconds shows nothing."""
    began, live = time.monotonic(), sys.stderr.isatty()
    due, shown = began + 2, False

    def tell(done: int) -> None:
        nonlocal due, shown
        if (now := time.monotonic()) > due:
            due, shown = now + (0.2 if live else 5), True
            line = f"{done:,} of at most {total:,} {noun}, {done / (now - began):,.0f} a second"
            print(f"\r{line}\033[K" if live else f"{line}\n", end="", file=sys.stderr, flush=True)

    try:
        yield tell
    finally:
        if shown and live:
            print("\r\033[K", end="", file=sys.stderr, flush=True)
