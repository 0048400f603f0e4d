"""Getting the most out of the computer."""

import os
from collections.abc import Callable
from functools import cache
from typing import Any


def cores() -> int:
    """How many this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """A plain loop under numba, which takes half a second to load."""
    import numba

    kernel: Callable[..., Any] = numba.njit(cache=True)(function)
    return kernel
