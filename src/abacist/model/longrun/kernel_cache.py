"""From the source code of a kernel to a function, by way of the user's cache folder."""

import hashlib
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType

from abacist import files
from abacist.model.longrun import hull


@cache
def load_kernel(source: str) -> Callable[..., int]:
    """The function `run` that `source` defines.

    numba keeps machine code only for a function that has a source file, so the source is saved, under a name that
    depends on all that goes into the machine code. It is the text given here that runs, and never the saved copy.
    """
    digest = hashlib.sha256(source.encode() + Path(hull.__file__).read_bytes()).hexdigest()
    module = ModuleType(f"decoder_{digest[:32]}")
    filename = "<decoder>"
    with suppress(OSError, RuntimeError):  # with no cache folder or no home, each process compiles for itself
        filename = str(_save(source.encode(), f"{module.__name__}.py"))
    sys.modules[module.__name__] = module  # where numba looks for it, on loading the machine code
    exec(compile(source, filename, "exec"), vars(module))
    run: Callable[..., int] = module.run
    return run


def _save(source: bytes, name: str) -> Path:
    path = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "abacist", name)
    if not (path.is_file() and path.read_bytes() == source):
        files.write_file(path, source)
    return path
