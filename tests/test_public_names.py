"""Each public name explains itself, and every example in a docstring prints what it shows."""

import doctest
import importlib
import inspect
import os
import subprocess
import sys
from pathlib import Path

import pytest

import abacist

ROOT = Path(abacist.__file__).parent
WITH_EXAMPLES = [
    ".".join(("abacist", *path.relative_to(ROOT).with_suffix("").parts)).removesuffix(".__init__")
    for path in sorted(ROOT.rglob("*.py"))
    if ">>>" in path.read_text() and path.name != "demo.py"  # that one takes minutes, so `make demo` runs it
]
PUBLIC = {
    f"{package.__name__}.{name}": value
    for package in (abacist, abacist.logic)
    for name in package.__all__
    if callable(value := getattr(package, name))
}


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_examples(module, tmp_path, monkeypatch):
    examples = doctest.DocTestFinder().find(importlib.import_module(module), extraglobs={"abacist": abacist})
    runner = doctest.DocTestRunner()
    for example in examples:
        (tmp_path / example.name).mkdir()
        monkeypatch.chdir(tmp_path / example.name)
        runner.run(example)
    assert runner.tries > runner.failures == 0


@pytest.mark.parametrize("name", PUBLIC)
def test_it_has_an_example_and_names_its_arguments(name):
    value = PUBLIC[name]
    assert ">>>" in value.__doc__
    arguments = inspect.signature(value).parameters if inspect.isfunction(value) else ()
    assert [argument for argument in arguments if argument not in value.__doc__] == []


def test_a_slip_in_a_name_fails_type_checking(tmp_path):
    (tmp_path / "user.py").write_text("import abacist\nabacist.load\nabacist.lod\n")
    checked = subprocess.run(
        [sys.executable, "-m", "mypy", tmp_path / "user.py"],
        cwd=ROOT.parents[1],  # where mypy finds its settings and its cache
        env=os.environ | {"MYPYPATH": str(ROOT.parent)},
        capture_output=True,
        text=True,
    )
    assert 'has no attribute "lod"' in checked.stdout
    assert "Found 1 error" in checked.stdout
