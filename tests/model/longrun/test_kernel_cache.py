"""The cache folder of generated kernels."""

import pytest

from abacist.model.longrun.kernel_cache import load_kernel

SOURCE = "from abacist.host import inline_kernel\n\n@inline_kernel\ndef run(x):\n    return x + 41\n"


def run():
    """The kernel's value at 1 as a new process would get it, and whether its code came from the cache."""
    kernel = load_kernel.__wrapped__(SOURCE)
    return kernel(1), bool(kernel.stats.cache_hits)


@pytest.mark.parametrize("pattern", ["*.py", "*.*"])
@pytest.mark.parametrize("content", [b"", b"\xff\xfe\x00", SOURCE[:30].encode(), SOURCE.replace("41", "14").encode()])
def test_a_damaged_cache_is_rebuilt(pattern, content, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert run() == (42, False)
    (saved,) = tmp_path.glob("abacist/*.py")
    for path in tmp_path.rglob(pattern):
        path.write_bytes(content)
    assert run()[0] == 42
    assert saved.read_text() == SOURCE
    assert run() == (42, True)


def test_a_cache_folder_that_cannot_be_made(tmp_path, monkeypatch):
    (tmp_path / "abacist").write_text("a file, where a folder is needed")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert run() == (42, False)
