"""Accuracy and loss against the width of the bottleneck, and the boards that the models imagine."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean
from typing import Any

from abacist.report.figures import GREY, Plot, drawing, series
from abacist.report.sections import Section
from abacist.report.summary import cells, grouped, label, scores
from abacist.report.table import Table
from abacist.training.sweep.index import Sweep
from abacist.training.sweep.records import Record

WIDTH = "thinking.bottleneck"
MARGIN = 0.2
"""A curve has a threshold only if it rises this far above chance."""


@dataclass(frozen=True)
class Curve:
    task: str
    name: str
    runs: dict[int, list[Record]]
    """By width, from the narrowest."""

    @property
    def chance(self) -> float:
        return fmean(scores(self.runs[min(self.runs)], "chance"))

    @property
    def threshold(self) -> float | None:
        return threshold({width: fmean(scores(runs, "accuracy")) for width, runs in self.runs.items()}, self.chance)


def threshold(accuracy: dict[int, float], chance: float) -> float | None:
    """The width at which accuracy first rises through the middle between chance and its best, by interpolation."""
    best = max(accuracy.values())
    middle = (chance + best) / 2
    for (left, low), (right, high) in pairwise(sorted(accuracy.items())) if best >= chance + MARGIN else ():
        if low < middle <= high:
            return left + (right - left) * (middle - low) / (high - low)
    return None


def sections(sweeps: Sequence[Sweep]) -> list[Section]:
    curves = [curve for sweep in sweeps if WIDTH in sweep.axes for curve in _curves(sweep)]
    curves.sort(key=lambda curve: (len(curve.task), curve.task, len(curve.name)))
    if not curves:
        return []
    rows = [
        [
            curve.task,
            curve.name,
            f"{curve.chance:.1%}",
            "none" if curve.threshold is None else f"{curve.threshold:.1f}",
            f"{fmean(scores(curve.runs[max(curve.runs)], 'accuracy')):.2%} at {max(curve.runs)}",
        ]
        for curve in curves
    ]
    explanation = (
        "The threshold is the width at which mean accuracy rises through the middle between the majority class and "
        "its best value. It moves with the training budget, so it is no bound on capacity."
    )
    table = Table(["task", "channel", "majority class", "threshold", "accuracy at the widest"], rows)
    return [Section("The bottleneck", [explanation], [_plot(curves)], [table])]


def board_sections(sweeps: Sequence[Sweep]) -> list[Section]:
    found = []
    for sweep in sweeps:
        firsts = {values: runs[0].findings for values, runs in cells(sweep.records(), sweep.axes).items()}
        strips: dict[str, dict[str, Any]] = {}
        for values, result in firsts.items():
            for board in result.get("boards", [])[:2]:
                truth = _row("true", board["start"], board["true"], board["true"], board["true_answer"])
                strip = strips.setdefault(
                    str(board["true"]), {"size": round(len(board["start"][0]) ** 0.5), "rows": [truth]}
                )
                name = label(sweep.axes, values) or "model"
                strip["rows"].append(_row(name, board["start"], board["predicted"], board["true"], board["answer"]))
        if strips:
            text = (
                "Test boards, step by step, and below each the boards that the first seed's model writes down as it "
                "runs freely. An orange square is a cell that is wrongly alive, and a ring one that is wrongly dead."
            )
            found.append(
                Section(f"Predicted boards: {sweep.path.resolve().name}", [text], boards=list(strips.values()))
            )
    return found


def _row(name: str, start: list[str], boards: list[str], truths: list[str], answer: int) -> dict[str, Any]:
    """Each board as three SVG paths: cells that are rightly alive, wrongly alive and wrongly dead."""
    size = round(len(start[0]) ** 0.5)
    shapes = {"11": "M{} {}h1v1h-1z", "10": "M{} {}h1v1h-1z", "01": "M{}.25 {}.25h.5v.5h-.5z"}

    def path(board: str, truth: str, kind: str) -> str:
        places = (place for place, pair in enumerate(zip(board, truth, strict=True)) if "".join(pair) == kind)
        return "".join(shapes[kind].format(place % size, place // size) for place in places)

    pairs = zip(start + boards, start + truths, strict=True)
    return {"name": name, "answer": answer, "boards": [[path(*pair, kind) for kind in shapes] for pair in pairs]}


def _curves(sweep: Sweep) -> list[Curve]:
    others = [key for key in sweep.axes if key not in (WIDTH, "task.size", "thinking.channel", "thinking.isolated")]
    latent = (r for r in sweep.records() if r.result and r.config["thinking.mode"] == "latent")

    def names(record: Record) -> tuple[str, str]:
        config = record.config
        task, size = str(config["task.name"]).rpartition(":")[2], config.get("task.size")
        channel = "bits" if config["thinking.channel"] == "bits" else "real numbers"
        parts = channel, "isolated" * config["thinking.isolated"], label(others, *cells([record], others))
        return task.capitalize() + f", n = {size}" * (size is not None), ", ".join(filter(None, parts))

    def width(record: Record) -> int:
        return int(record.config["model.width"] if record.config[WIDTH] is None else record.config[WIDTH])

    return [Curve(*key, dict(sorted(grouped(runs, width).items()))) for key, runs in grouped(latent, names).items()]


def _plot(curves: list[Curve]) -> Plot:
    plot = Plot(
        "bottleneck",
        "Free-running accuracy and answer loss on the test split. Lines are means over seeds, and bands their range. "
        "The dashed line is the majority class, and a dotted line marks each threshold.",
    )
    tasks, names = (list(dict.fromkeys(getattr(curve, part) for curve in curves)) for part in ("task", "name"))
    with drawing(plot, 2, len(tasks), (3.7 if len(tasks) > 1 else 6, 2.6), sharex="col", sharey="row") as panels:
        for curve in curves:
            (top, bottom), style = panels[:, tasks.index(curve.task)], series(names.index(curve.name))
            for axes, metric, scale in ((top, "accuracy", 100), (bottom, "loss", 1)):
                values = [[scale * score for score in scores(runs, metric)] for runs in curve.runs.values()]
                axes.plot(list(curve.runs), list(map(fmean, values)), label=curve.name, **style)
                bounds = list(map(min, values)), list(map(max, values))
                axes.fill_between(list(curve.runs), *bounds, color=style["color"], alpha=0.25, linewidth=0)
            top.axhline(100 * curve.chance, color=GREY, linestyle="--", linewidth=1)
            if curve.threshold is not None:
                top.axvline(curve.threshold, color=style["color"], linestyle=":", linewidth=1)
            top.set(title=curve.task, ylim=(0, 104))
            bottom.set(xlabel="width of the bottleneck", yscale="log")
            bottom.yaxis.set_major_formatter("{x:g}")
            bottom.yaxis.set_minor_formatter("")
        panels[0, 0].set_ylabel("accuracy (%)")
        panels[1, 0].set_ylabel("loss")
        handles = {line.get_label(): line for axes in panels[1] for line in axes.lines}
        panels[0, 0].figure.legend(handles.values(), handles, loc="outside lower center", ncols=3)
    return plot
