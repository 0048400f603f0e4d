"""What each experiment contributes to the report on a sweep. Most runs here are made up, so that none is trained."""

import shutil
from pathlib import Path

import pytest

import abacist
from abacist.experiments import sweep_report
from abacist.experiments.depth import generalisation, hierarchy
from abacist.experiments.life import bottleneck
from abacist.experiments.thinking import modes
from abacist.report.summary import SweepResults, summarise, summary_notes
from abacist.training.sweep.grid import read_grid
from abacist.training.sweep.records import CurvePoint, Record, RunResult

OLD_SWEEP = Path(__file__).parents[1] / "format-1" / "sweep"
METRICS = {"accuracy": 0.9, "loss": 0.1, "chance": 0.3, "seconds": 1, "validation_accuracy": 1, "validation_loss": 0}


def made_up(preset, overrides, metrics=lambda config: {}):
    grid = read_grid(preset, overrides)
    records = []
    for config in (config.flat() for config in grid.configs):
        curve = [CurvePoint(0, 2.0), CurvePoint(1, 1.0)]
        result = RunResult({}, METRICS | metrics(config), 0, 0, 1, "cpu", "float32", curve, "checksum")
        records.append(Record("run", config, result))
    return SweepResults(preset, grid.axes, records)


def test_thresholds():
    assert bottleneck.threshold({0: 0.3, 4: 0.2, 10: 0.45, 20: 0.85, 30: 1.0}, chance=0.3) == pytest.approx(15)
    assert bottleneck.threshold({0: 0.3, 4: 0.4}, chance=0.3) is None


def test_a_channel_of_bits_gets_its_caveat_and_no_threshold():
    def jump(config):
        return {"accuracy": 1.0 if config["thinking.bottleneck"] >= 36 else 0.3}

    (section,) = bottleneck.sections([made_up(preset, {"seed": 0}, jump) for preset in ("life-6", "life-bits")])
    assert [row[1:4] for row in section.tables[0].rows] == [
        ["real numbers", "30.0%", "31.5"],
        ["bits, from a copy code", "30.0%", "none"],
    ]
    assert {bottleneck.COPY_CODE, bottleneck.TAUGHT} < set(section.paragraphs)


def test_token_beside_latent_thought_gets_its_caveat():
    assert modes.sections([made_up("parity", {})])[0].paragraphs == [modes.CAVEAT]
    assert modes.sections([made_up("parity", {"thinking.mode": "latent"})]) == []


@pytest.mark.parametrize(("seeds", "caveat"), [([0], "from one seed"), ([0, 1, 2], "best of 3 seeds")])
def test_the_depth_figure_says_how_its_seeds_were_chosen(seeds, caveat):
    sweep = made_up("depth", {"seed": seeds, "model.layers": 1, "task.blocks": 3}, lambda _: {"accuracy_1-9": 1})
    assert caveat in hierarchy.sections([sweep])[0].paragraphs[1]


def test_no_panel_or_line_is_dropped_from_a_large_grid(monkeypatch):
    monkeypatch.setattr(generalisation, "PANELS_IN_A_FIGURE", 2)
    monkeypatch.setattr(sweep_report, "LINES_IN_A_FIGURE", 2)
    sweep = made_up("depth", {"model.layers": 1, "task.blocks": [3, 4, 5]}, lambda _: {"accuracy_1-9": 1})
    sections = [*generalisation.sections([sweep]), *sweep_report._results_and_settings([sweep])]
    drawn = {plot.name: plot.formats["svg"].decode() for section in sections for plot in section.plots}
    assert list(drawn) == ["lengths", "lengths-2", "training", "training-2"]
    assert ["blocks 5" in svg for svg in drawn.values()] == [False, True, False, True]


def test_the_summary_shows_the_scores_that_runs_have():
    more = {"words": 40, "interval_low": 0.8, "interval_high": 0.95, "member_accuracy": 1, "non_member_accuracy": 0.8}
    more |= {"overlap": 0.25, "unseen_accuracy": 0.75}
    sweep = made_up("life-quick", {}, lambda _: more)
    table = summarise(sweep.axes, sweep.records)
    assert dict(zip(table.headers, table.rows[0], strict=True)) == {
        "seeds": "1",
        "accuracy": "90.00%",
        "95% interval": "80.0-95.0%",
        "chance": "30.0%",
        "words": "40",
        "members": "100.0%",
        "non-members": "80.0%",
        "overlap": "25.0%",
        "unseen": "75.0%",
        "loss": "0.1",
        "seconds": "1.0",
    }
    assert "also occur in training" in summary_notes(sweep.records)[0]
    assert "overlap" not in summarise([], made_up("life-quick", {}).records).headers


def test_sweeps_are_found_at_any_depth(tmp_path):
    for name in ("a/same", "b/same"):
        shutil.copytree(OLD_SWEEP, tmp_path / name)
    page = abacist.write_report(tmp_path).read_text()
    assert "Results: a/same" in page
    assert "Predicted boards: b/same" in page
    assert "<th>chance</th>" not in page  # these runs have the old figure


def test_the_depth_report(tmp_path):
    values = {"model.layers": [1, 2], "task.blocks": 4, "task.bins": "20-30 40-50", "train.steps": 10, "test.words": 20}
    trained = abacist.train("depth", tmp_path, values, progress=False)
    assert {"accuracy_20-30", "accuracy_40-50"} < trained.rows[0].keys()
    assert "Shortest wrong words" in abacist.write_report(tmp_path).read_text()
    assert {"depth.svg", "lengths.pdf"} < {path.name for path in (tmp_path / "figures").iterdir()}
