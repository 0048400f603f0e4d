"""Sweeps with real worker processes, and their report."""

import csv
import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
import safetensors.numpy

import abacist
from abacist import AbacistError

TINY = {"thinking.bottleneck": [0, 8], "train.steps": 150, "train.batch": 8, "test.words": 50}
TASK = """
import os
from dataclasses import dataclass
import abacist

@dataclass(frozen=True)
class Odd(abacist.Task):
    trouble: str = "=1+1"
    shape = abacist.Shape("01", 12)

    def solve(self, words):
        if len(words) == 7 and self.trouble == "exit":
            os._exit(9)
        if len(words) == 7 and self.trouble == "<script>":
            raise KeyError("mine")
        return abacist.Solution(words[:, 0])
"""


def table(folder):
    rows = csv.DictReader((folder / "results.csv").read_text().splitlines())
    return [{key: value for key, value in row.items() if key != "seconds"} for row in rows]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return abacist.train("life-4", tmp_path_factory.mktemp("sweep"), TINY, progress=False).folder


@pytest.fixture
def copy(finished, tmp_path):
    return Path(shutil.copytree(finished, tmp_path / "copy"))


def test_the_table_and_the_models(finished, cli):
    rows = table(finished)
    assert [(row["thinking.bottleneck"], row["seed"], row["status"]) for row in rows] == [
        ("0", "0", "done"),
        ("8", "0", "done"),
    ]
    model = finished / rows[1]["model"]
    assert json.loads(cli("run", model, "0110" * 4, "--json").out)["steps"] == 10
    assert json.loads(cli("info", model, "--json").out)["bottleneck"] == 8
    assert json.loads(cli("verify", model, "life:4", "--json", "--effort", 0.05).out)["verdict"] == "differ"
    assert "torch" in json.loads((model.parent / "result.json").read_text())["versions"]


def test_a_killed_sweep_resumes_and_a_second_command_is_refused(finished, tmp_path):
    sets = [f"--set={key}={value}" for key, value in {**TINY, "train.checkpoint_seconds": 0}.items()]
    command = [sys.executable, "-m", "abacist", "train", "life-4", "-o", tmp_path, "-j", "1", *sets]
    with subprocess.Popen(command) as first:
        while not list(tmp_path.glob("runs/*/checkpoint.safetensors")):
            assert first.poll() is None
            time.sleep(0.01)
        with pytest.raises(AbacistError, match="another command"):
            abacist.train("life-4", tmp_path, TINY)
        first.kill()
    assert "unfinished" in [row["status"] for row in table(tmp_path)]
    abacist.train("life-4", tmp_path, TINY, progress=False)
    assert table(tmp_path) == table(finished)


def test_a_grid_grows_and_keeps_its_runs(copy):
    before = {path: path.stat().st_mtime_ns for path in copy.glob("runs/*/result.json")}
    assert len(abacist.train("life-4", copy, TINY | {"train.steps": [150, 1]}, progress=False).models) == 4
    assert {path: path.stat().st_mtime_ns for path in before} == before


def test_a_deleted_model_comes_back_from_its_checkpoint(finished, copy):
    shutil.rmtree(copy / table(copy)[0]["model"])
    assert all(model.exists() for model in abacist.train("life-4", copy, TINY, progress=False).models)
    assert table(copy) == table(finished)


def replace_model(folder, how):
    """Puts another model into the folder of the first run, as a user might."""
    first, second = sorted(folder.glob("runs/*/model"))
    if how == "edited":
        weights = safetensors.numpy.load_file(first / "model.safetensors")
        weights["readout.weight"] = -weights["readout.weight"]
        safetensors.numpy.save_file(weights, first / "model.safetensors")
        return first
    shutil.rmtree(first)
    other = second if how == "copied" else folder.parent / "compiled"
    if how == "compiled":
        abacist.compile("majority", other, check=False)
    return shutil.copytree(other, first)


def forget_checksums(folder):
    """Makes the results look like those of format 1's first release."""
    for path in folder.glob("runs/*/result.json"):
        result = json.loads(path.read_text())
        del result["model_checksum"]
        path.write_text(json.dumps(result))


@pytest.mark.parametrize("has_checksum", [True, False])
@pytest.mark.parametrize("how", ["compiled", "copied", "edited"])
def test_a_model_that_is_not_the_runs_own_is_noticed_and_kept(copy, how, has_checksum):
    if not has_checksum:
        forget_checksums(copy)
    model = replace_model(copy, how)
    foreign = (model / "model.safetensors").read_bytes()
    trained = abacist.train("life-4", copy, TINY, progress=False)
    assert [(row["status"], bool(row["accuracy"])) for row in table(copy)] == [("failed", False), ("done", True)]
    assert "not the model that this run trained" in str(trained)
    assert (model / "model.safetensors").read_bytes() == foreign


def test_a_foreign_model_is_not_written_over_and_moving_it_restores_the_run(finished, copy):
    model = replace_model(copy, "copied")
    (model.parent / "result.json").unlink()
    assert "not the model" in abacist.train("life-4", copy, TINY, progress=False).rows[0]["error"]
    assert "not the model" in abacist.write_report(copy).read_text()
    model.rename(copy / "kept")
    abacist.train("life-4", copy, TINY, progress=False)
    assert table(copy) == table(finished)


def test_no_command_replaces_a_runs_model_or_a_copy_of_it(copy, tmp_path):
    model = copy / table(copy)[0]["model"]
    for folder in (model, shutil.copytree(model, tmp_path / "elsewhere")):
        with pytest.raises(AbacistError, match="left alone"):
            abacist.compile("majority", folder, check=False)


@pytest.mark.parametrize("text", ["[]", "{", '{"metrics": {"accuracy": "high"}}'])
def test_a_damaged_result_is_named(copy, text):
    next(copy.glob("runs/*/result.json")).write_text(text)
    with pytest.raises(AbacistError, match=r"result\.json is damaged"):
        abacist.train("life-4", copy, TINY, progress=False)


def test_results_plot_and_show_in_a_notebook(copy):
    trained = abacist.train("life-4", copy, TINY, progress=False)
    dots = [line.get_xdata()[0] for line in trained.plot().axes[0].lines if line.get_marker() == "o"]
    assert dots == [100 * row["accuracy"] for row in trained.rows]
    assert trained.plot_training()._repr_png_().startswith(b"\x89PNG")
    assert "<th>chance</th>" in trained._repr_html_()
    with pytest.raises(AbacistError, match="no run has the metric 'acuracy'"):
        trained.plot("acuracy")


def test_a_changed_config_or_an_edited_table_is_refused(copy):
    before = table(copy)
    with pytest.raises(AbacistError, match=r"2 runs that this config leaves out.*train.steps = 150"):
        abacist.train("life-4", copy, TINY | {"train.steps": 151})
    assert table(copy) == before
    (copy / "results.csv").write_text("my own column")
    with pytest.raises(AbacistError, match="left alone"):
        abacist.train("life-4", copy, TINY)


def test_failed_runs_do_not_stop_the_others(cli):
    Path("odd.py").write_text(TASK)
    Path("odd.toml").write_bytes(
        b'\xef\xbb\xbftask = { name = "odd.py:Odd", trouble = ["exit", "<script>", "=1+1"] }\r\n'
        b"train = { steps = 5, batch = 7, rate = [0.01] }\r\ntest.words = 20"
    )
    outcome = cli("train", "odd.toml", "-o", "out")
    assert (outcome.status, outcome.err.count("FAILED")) == (0, 2)
    crashed, raised, fine = table(Path("out"))
    assert "status 9" in crashed["error"]
    assert raised["error"].endswith("odd.py:15: KeyError: 'mine'")
    assert (fine["status"], fine["task.trouble"]) == ("done", "'=1+1")
    assert "<script" not in abacist.write_report("out").read_text()
    Path("odd.py").write_text(TASK.replace("12", "13"))
    assert "other contents in the file of task.name" in cli("train", "odd.toml", "-o", "out").err


def test_a_loss_that_is_not_finite_fails_the_run(cli):
    outcome = cli("train", "life-4", "-o", "out", "--set", "thinking.bottleneck=4", "--set", "train.rate=1e30")
    assert (outcome.status, table(Path("out"))[0]["status"]) == (2, "failed")
    assert "not finite" in outcome.err


def test_the_report(copy, cli):
    for _ in range(2):
        assert cli("report", copy).out == f"{copy / 'report.html'}\n"
    assert (copy / "figures/bottleneck.pdf").read_bytes().startswith(b"%PDF")
    assert "Predicted boards" in (copy / "report.html").read_text()
    assert "no sweep" in cli("report", copy / "figures").err
