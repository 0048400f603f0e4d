"""Tasks in users' own files."""

import sys

from runs import EXAMPLES

from abacist.training.config import Config
from abacist.training.sweep.grid import fingerprints


def test_a_task_is_known_by_the_neighbours_that_it_imports_too(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[:])
    (tmp_path / "mine.py").write_text("import my_helper\n" + (EXAMPLES / "running_sum.py").read_text())
    seen = []
    for text in ("x = 1", "x = 2"):
        (tmp_path / "my_helper.py").write_text(text)
        seen.append(fingerprints(Config.of({"task.name": f"{tmp_path}/mine.py:RunningSum"})))
    assert seen[0] != seen[1]
