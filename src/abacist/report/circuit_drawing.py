"""A drawing of a small circuit, from its inputs at the bottom to its output at the top."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from abacist.errors import AbacistError, shorten
from abacist.logic.circuits.circuit import Circuit
from abacist.plotting.style import BLUE, RED, Inches, new_figure
from abacist.report.figures import Plot
from abacist.words import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_NODES = 120
CAPTION = "Solid wires add, and dashed ones subtract. A weight other than 1 stands on its wire."


def draw(circuit: Circuit, suffix: str = "svg") -> Plot:
    levels = circuit.levels
    if len(levels) > MAX_NODES:
        raise AbacistError(
            f"a drawing holds {MAX_NODES} inputs and gates, and this has {len(levels):,}. Write .dot or .json."
        )
    points = _layout(levels)
    widest = int(np.bincount(levels).max())
    top = int(levels.max())
    with new_figure(Inches(max(3, 0.62 * widest), 1 + 0.9 * top)) as (figure, (axes,)):
        for gate, (sources, weights, _) in enumerate(circuit.gates(), len(circuit.inputs)):
            for source in np.unique(sources):
                _draw_wire(axes, points[source], points[gate], int(weights[sources == source].sum()))
        for node, label in enumerate(circuit.labels()):
            shape = "square" if node < len(circuit.inputs) else "round"
            box = {"boxstyle": shape, "facecolor": "#ffe9b3" if node == circuit.output else "white"}
            x, y = points[node]
            axes.text(x, y, shorten(label, 10), ha="center", va="center", fontsize=9, bbox=box)
        axes.set(xlim=(0, 1), ylim=(-0.3, top + 0.3))
        axes.set_axis_off()
    return Plot.of(figure, "circuit", CAPTION, [suffix])


def _layout(levels: Array) -> Array:
    """The x and y of each node. Those of one level are spread evenly between 0 and 1."""
    xs = np.zeros(len(levels))
    for level in np.unique(levels):
        count = np.count_nonzero(levels == level)
        xs[levels == level] = (np.arange(count) + 0.5) / count
    return np.column_stack([xs, levels])


def _draw_wire(axes: Axes, start: Array, end: Array, weight: int) -> None:
    xs, ys = np.transpose([start, end])
    axes.plot(xs, ys, "--" if weight < 0 else "-", color=RED if weight < 0 else BLUE, linewidth=0.8)
    if abs(weight) != 1:
        x, y = start + 0.65 * (end - start)
        axes.text(x, y, str(weight), fontsize=7, backgroundcolor="white")
