"""A sweep that Abacist 0.1.0 left with one run finished, one at step 12 of 40, and one not started."""

import json
import shutil
from pathlib import Path

import pytest
import safetensors

import abacist
from abacist.training.sweep.index import Sweep

SAVED = Path(__file__).parents[2] / "format-1" / "half-finished-sweep"
LOSSES = [1.795002579689, 2.27769446373, 1.722024679184]
"""The test losses when that version itself finished the sweep."""


def journal(run):
    with safetensors.safe_open(run / "checkpoint.safetensors", "numpy") as file:
        return json.loads(file.metadata()["journal"])


@pytest.fixture(scope="module")
def resumed(tmp_path_factory):
    folder = shutil.copytree(SAVED, tmp_path_factory.mktemp("old") / "sweep")
    # A mark in the curve, which a run that began again would lose.
    checkpoint = folder / "runs/002-seed=1/checkpoint.safetensors"
    assert checkpoint.read_bytes().count(b"[[0, ") == 1
    checkpoint.write_bytes(checkpoint.read_bytes().replace(b"[[0, ", b"[[7, "))
    return abacist.train(folder / "config.toml", folder, jobs=1, progress=False)


def test_it_resumes_from_its_checkpoint(resumed):
    assert journal(SAVED / "runs/002-seed=1")["step"] == 12
    assert [point.step for point in resumed.records[1].result.curve] == [7, *range(1, 40)]
    assert [row["loss"] for row in resumed.rows] == pytest.approx(LOSSES, rel=0.01)


def test_its_finished_run_is_left_as_it_is(resumed):
    for name in ("result.json", "model/config.json", "model/model.safetensors"):
        path = Path("runs/001-seed=0", name)
        assert (resumed.folder / path).read_bytes() == (SAVED / path).read_bytes()


def test_its_old_figure_for_chance_is_not_shown_as_chance(resumed):
    assert [row["chance"] is None for row in resumed.rows] == [True, False, False]
    assert resumed.rows[0]["constant_answer_accuracy"] == 0.5
    assert "Chance is left out for 1 run" in str(resumed)


@pytest.mark.parametrize("other", ["another seed", "another size"])
def test_its_finished_run_notices_another_model(resumed, tmp_path, other):
    folder = shutil.copytree(SAVED, tmp_path / "sweep")
    run = folder / "runs/001-seed=0"
    assert Sweep(folder).records()[0].status == "done"
    shutil.rmtree(run / "model")
    if other == "another seed":  # only the checkpoint tells
        shutil.copytree(resumed.models[1], run / "model")
    else:  # only the number of parameters tells
        shutil.copytree(SAVED.parent / "program", run / "model")
        (run / "checkpoint.safetensors").unlink()
    record = Sweep(folder).records()[0]
    assert (record.status, record.metrics) == ("failed", {})
