"""Compiled loops, and the cache that keeps their machine code."""

import importlib.util
import random
import shutil
import sys
from pathlib import Path

import numba
import pytest

from abacist import host

DAMAGES = {
    "empty": lambda data: b"",
    "truncated": lambda data: data[: len(data) // 2],
    "garbage": lambda data: random.Random(0).randbytes(len(data)),
    "one byte of machine code": lambda data: data.replace((1234567).to_bytes(4, "little"), (7).to_bytes(4, "little")),
}


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setitem(sys.modules, "loop", None)
    path = tmp_path / "loop.py"
    path.write_text("def shift(x):\n    return x + 1234567\n")
    return path


def load(source, decorate=host.kernel):
    """The function as a new process would get it."""
    module = importlib.util.module_from_spec(importlib.util.spec_from_file_location("loop", source))
    sys.modules["loop"] = module
    exec(compile(source.read_text(), str(source), "exec"), vars(module))
    return decorate(module.shift)


def run(source, decorate=host.kernel):
    """The function's value at 1, and whether its code came from the cache."""
    function = load(source, decorate)
    return function(1), bool(function.stats.cache_hits)


@pytest.mark.parametrize("decorate", [host.compiled, host.kernel, host.inline_kernel])
@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_file_is_rebuilt(source, damage, decorate):
    assert run(source, decorate) == (1234568, False)
    (path,) = source.parent.glob("__pycache__/*")
    damaged = DAMAGES[damage](path.read_bytes())
    assert damaged != path.read_bytes()
    path.write_bytes(damaged)
    assert run(source, decorate) == (1234568, False)
    assert run(source, decorate) == (1234568, True)


def test_the_file_of_another_signature_is_not_run(source):
    function = load(source)
    assert (function(1), function(0.5)) == (1234568, 1234567.5)
    first, second = source.parent.glob("__pycache__/*")
    contents = first.read_bytes()
    first.write_bytes(second.read_bytes())
    second.write_bytes(contents)
    assert run(source) == (1234568, False)


def test_changed_source_or_options_are_compiled_again(source):
    assert run(source) == (1234568, False)
    source.write_text("def shift(x):\n    return x + 1\n")
    assert run(source) == (2, False)
    assert run(source, host.inline_kernel) == (2, False)


def test_a_file_that_can_be_neither_read_nor_replaced(source):
    run(source)
    (path,) = source.parent.glob("__pycache__/*")
    path.unlink()
    path.mkdir()
    assert run(source) == (1234568, False)


def test_a_cache_that_is_deleted_while_in_use(source):
    function = load(source)
    shutil.rmtree(source.parent / "__pycache__")
    assert function(1) == 1234568
    assert run(source) == (1234568, True)


def test_nowhere_to_keep_a_cache(source, monkeypatch):
    (source.parent / "__pycache__").write_text("a file, where a folder is needed")
    monkeypatch.setenv("XDG_CACHE_HOME", str(source))
    monkeypatch.setenv("HOME", str(source))
    assert [run(source), run(source)] == [(1234568, False)] * 2


def test_only_the_host_module_asks_numba_to_compile():
    root = Path(host.__file__).parent
    users = {path.name for path in root.rglob("*.py") if "njit" in path.read_text(encoding="utf-8")}
    assert users == {"host.py"}
