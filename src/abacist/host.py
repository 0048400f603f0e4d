"""Getting the most out of the computer: its cores, and loops compiled to machine code by numba."""

import atexit
import gc
import hashlib
import os
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])

_CHECKSUM_BYTES = hashlib.sha256().digest_size


def collect_garbage_rarely() -> None:
    """For our own processes. Importing a library makes many objects and little garbage, and so does the exit."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def cores() -> int:
    """How many cores this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@cache
def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """A plain loop under numba. Call this only once the work is worth the half second that numba takes to load."""
    return _compile(function)


def kernel(function: F) -> F:
    """Decorates a numeric loop. Other threads run while it does, and it divides by zero as NumPy does."""
    return _compile(function, nogil=True, error_model="numpy")


def inline_kernel(function: F) -> F:
    """Like `kernel`, for a function that allocates nothing and is to be inlined into the kernels that call it.

    It counts no references to its arrays. In a tight loop, that counting costs more than all the arithmetic.
    """
    return _compile(function, nogil=True, error_model="numpy", forceinline=True, _nrt=False)


def _compile(function: F, **options: Any) -> F:
    """Every use of numba in Abacist goes through here, so that all of them get the checked cache."""
    import numba

    dispatcher = numba.njit(**options)(function)
    with suppress(RuntimeError, OSError):  # with nowhere to keep a cache, each process compiles for itself
        dispatcher._cache = _CheckedCache(function, options)
    return cast(F, dispatcher)


class _CheckedCache:
    """Keeps a function's machine code on disk, in the folder that numba chooses, with a file for each signature.

    numba's own cache trusts its files: a truncated one raises an error at every later run, and a changed byte is run
    as code. Here a file starts with a checksum of its code and of all that the code was compiled from. A file that is
    damaged, half written or out of date fails the check, so the function is compiled again and the file is replaced.

    The methods are those that a numba dispatcher calls. That interface is private and untyped, and is used only here.
    """

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        import numba
        from numba.core.caching import CompileResultCacheImpl

        self._storage: Any = CompileResultCacheImpl(function)  # type: ignore[no-untyped-call]
        self._origin = repr((numba.__version__, self._storage.locator.get_source_stamp(), options))
        self.cache_path: str = self._storage.locator.get_cache_path()

    def load_overload(self, signature: object, context: Any) -> Any:
        context.refresh()
        path = self._path(signature, context.codegen())
        try:
            content = path.read_bytes()
        except OSError:
            return None
        checksum, code = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        if checksum != self._checksum(path, code):
            return None
        return self._storage.rebuild(context, pickle.loads(code))

    def save_overload(self, signature: object, result: Any) -> None:
        from numba.core.serialize import dumps

        if not self._storage.check_cachable(result):
            return
        code = dumps(self._storage.reduce(result))  # type: ignore[no-untyped-call]
        path = self._path(signature, result.codegen)
        with suppress(OSError):  # a full or read-only disk costs only the time to compile again
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(self._checksum(path, code) + code)

    def _path(self, signature: object, codegen: Any) -> Path:
        """The name tells apart the types of the arguments, and the processors of machines that share a disk."""
        variant = hashlib.sha256(repr((signature, codegen.magic_tuple())).encode()).hexdigest()[:16]
        return Path(self.cache_path, f"{self._storage.filename_base}.{variant}.nbc")

    def _checksum(self, path: Path, code: bytes) -> bytes:
        return hashlib.sha256(self._origin.encode() + os.fsencode(path.name) + code).digest()
