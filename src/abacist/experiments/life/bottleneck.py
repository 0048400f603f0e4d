"""Accuracy and loss against the width of the bottleneck."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import fmean
from typing import TYPE_CHECKING, Any

from abacist.plotting.style import GREY, Inches, log_y_axis, new_figure, series, shared_legend
from abacist.report.figures import Plot
from abacist.report.sections import Section
from abacist.report.summary import SweepResults, cell_of, grouped, label, scores
from abacist.report.table import Table
from abacist.training.sweep.records import CONSTANT_ANSWER, Record

if TYPE_CHECKING:
    from matplotlib.axes import Axes

WIDTH = "thinking.bottleneck"
MARGIN = 0.2
"""A curve has a threshold only if it rises this far above its baseline."""

THRESHOLD = (
    "The threshold is the width at which mean accuracy rises through the middle between the baseline and its best "
    "value, interpolated between the widths that were run. It moves with the training budget, so it is no bound on "
    "capacity. The baseline is the accuracy of a trivial answer, which for Life is the most common count."
)
TAUGHT = "The models are taught every intermediate state, which for Life is every board. They do not find them alone."
COPY_CODE = (
    "A channel of bits starts out copying one cell of the state to each bit. A jump in accuracy at the width where "
    "that copy is complete comes from this start, and says nothing about how many bits the task needs. So "
    "such a curve is given no threshold."
)
CAPTION = (
    "Free-running accuracy and answer loss on the test split. Lines are means over seeds, and bands their range. "
    "The dashed line is the baseline, and a dotted line marks each threshold."
)


@dataclass(frozen=True)
class Curve:
    """Runs that differ only in the width of the bottleneck and the seed."""

    task: str
    channel: str
    sweep: str
    runs: dict[int, list[Record]]
    """By width, from the narrowest."""

    def setting(self, key: str) -> object:
        return self.runs[min(self.runs)][0].config[key]

    @property
    def has_bits(self) -> bool:
        return self.setting("thinking.channel") == "bits"

    @property
    def baseline(self) -> float:
        narrowest = self.runs[min(self.runs)]
        return fmean(scores(narrowest, "chance") or scores(narrowest, CONSTANT_ANSWER))

    @property
    def accuracy(self) -> dict[int, float]:
        return {width: fmean(scores(runs, "accuracy")) for width, runs in self.runs.items()}

    @property
    def threshold(self) -> float | None:
        return None if self.has_bits else threshold(self.accuracy, self.baseline)


def threshold(accuracy: Mapping[int, float], chance: float) -> float | None:
    """The width at which accuracy first rises through the middle between chance and its best, by interpolation."""
    best = max(accuracy.values())
    if best < chance + MARGIN:
        return None
    middle = (chance + best) / 2
    for narrow, wide in pairwise(sorted(accuracy)):
        if accuracy[narrow] < middle <= accuracy[wide]:
            share = (middle - accuracy[narrow]) / (accuracy[wide] - accuracy[narrow])
            return narrow + share * (wide - narrow)
    return None


def sections(sweeps: Sequence[SweepResults]) -> list[Section]:
    """One figure and one table for all the sweeps that vary the bottleneck."""
    curves = _told_apart([curve for sweep in sweeps if WIDTH in sweep.axes for curve in _curves(sweep)])
    if not curves:
        return []
    curves.sort(key=lambda curve: (len(curve.task), curve.task, curve.has_bits, len(curve.channel)))  # n = 8 before 10
    paragraphs = [THRESHOLD]
    if any(curve.setting("thinking.supervision") == "teacher" for curve in curves):
        paragraphs.append(TAUGHT)
    if any(curve.has_bits for curve in curves):
        paragraphs.append(COPY_CODE)
    return [Section("The bottleneck", paragraphs, [_plot(curves)], [_table(curves)])]


def _curves(sweep: SweepResults) -> list[Curve]:
    named_anyway = (WIDTH, "task.size", "thinking.channel", "thinking.isolated")
    other_axes = [key for key in sweep.axes if key not in named_anyway]
    latent = [record for record in sweep.done if record.config["thinking.mode"] == "latent"]
    groups = grouped(latent, lambda record: (_task_name(record), _channel_name(record, other_axes)))
    return [
        Curve(task, channel, sweep.name, dict(sorted(grouped(runs, _width).items())))
        for (task, channel), runs in groups.items()
    ]


def _told_apart(curves: list[Curve]) -> list[Curve]:
    """Curves that would have the same name get that of their sweep too."""
    uses = Counter((curve.task, curve.channel) for curve in curves)
    return [
        replace(curve, channel=f"{curve.channel} ({curve.sweep})") if uses[curve.task, curve.channel] > 1 else curve
        for curve in curves
    ]


def _task_name(record: Record) -> str:
    name = str(record.config["task.name"]).rpartition(":")[2].capitalize()
    size = record.config.get("task.size")
    return name if size is None else f"{name}, n = {size}"


def _channel_name(record: Record, other_axes: Sequence[str]) -> str:
    parts = ["bits, from a copy code" if record.config["thinking.channel"] == "bits" else "real numbers"]
    if record.config["thinking.isolated"]:
        parts.append("isolated")
    if other_axes:
        parts.append(label(other_axes, cell_of(record, other_axes)))
    return ", ".join(parts)


def _width(record: Record) -> int:
    """What passed through the channel, which in a run of an older version may be less than was asked."""
    config = record.config
    if config["thinking.channel"] == "direct":
        return int(config["model.width"])
    asked = config["model.width"] if config[WIDTH] is None else config[WIDTH]
    return int(min(asked, config["thinking.mlp2"]))


def _table(curves: Sequence[Curve]) -> Table:
    rows = []
    for curve in curves:
        widest = max(curve.runs)
        found = "none" if curve.threshold is None else f"{curve.threshold:.1f}"
        at_widest = f"{curve.accuracy[widest]:.2%} at {widest}"
        rows.append([curve.task, curve.channel, f"{curve.baseline:.1%}", found, at_widest])
    return Table(["task", "channel", "baseline", "threshold", "accuracy at the widest"], rows)


def _plot(curves: Sequence[Curve]) -> Plot:
    """A column for each task, with accuracy above loss."""
    tasks = list(dict.fromkeys(curve.task for curve in curves))
    channels = list(dict.fromkeys(curve.channel for curve in curves))
    panel = Inches(3.7 if len(tasks) > 1 else 6, 2.6)
    with new_figure(panel, 2 * len(tasks), len(tasks), sharex="col", sharey="row") as (figure, panels):
        for curve in curves:
            top = panels[tasks.index(curve.task)]
            bottom = panels[len(tasks) + tasks.index(curve.task)]
            style = series(channels.index(curve.channel))
            _draw_metric(top, curve, "accuracy", 100, style)
            _draw_metric(bottom, curve, "loss", 1, style)
            top.axhline(100 * curve.baseline, color=GREY, linestyle="--", linewidth=1)
            if curve.threshold is not None:
                top.axvline(curve.threshold, color=style["color"], linestyle=":", linewidth=1)
            top.set(title=curve.task, ylim=(0, 104))
            bottom.set(xlabel="width of the bottleneck")
        panels[0].set_ylabel("accuracy (%)")
        panels[len(tasks)].set_ylabel("loss")
        log_y_axis(panels[len(tasks)])
        shared_legend(figure, columns=3 if len(tasks) > 1 else 2)
    return Plot.of(figure, "bottleneck", CAPTION)


def _draw_metric(axes: Axes, curve: Curve, metric: str, scale: float, style: Mapping[str, Any]) -> None:
    widths = list(curve.runs)
    by_width = [[scale * score for score in scores(runs, metric)] for runs in curve.runs.values()]
    axes.plot(widths, [fmean(seeds) for seeds in by_width], label=curve.channel, **style)
    lowest = [min(seeds) for seeds in by_width]
    highest = [max(seeds) for seeds in by_width]
    axes.fill_between(widths, lowest, highest, color=style["color"], alpha=0.25, linewidth=0)
