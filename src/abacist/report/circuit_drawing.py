"""A drawing of a small circuit, from its inputs at the bottom to its output at the top."""

import numpy as np

from abacist.errors import AbacistError, shorten
from abacist.logic.circuits.circuit import Circuit
from abacist.report.figures import COLOURS, Plot, drawing

MAX_NODES = 120


def draw(circuit: Circuit, suffix: str = "svg") -> Plot:
    labels, levels = circuit.labels() if len(circuit.levels) <= MAX_NODES else None, circuit.levels
    if labels is None:
        raise AbacistError(
            f"a drawing holds {MAX_NODES} inputs and gates, and this has {len(levels):,}. Write .dot or .json."
        )
    xs, widest = np.zeros(len(levels)), int(np.bincount(levels).max())
    for level in np.unique(levels):
        xs[levels == level] = (np.arange((levels == level).sum()) + 0.5) / (levels == level).sum()
    plot = Plot(
        "circuit", "Solid wires add, and dashed ones subtract. A weight other than 1 stands on its wire.", {suffix: b""}
    )
    with drawing(plot, panel=(max(3, 0.62 * widest), 1 + 0.9 * int(levels.max()))) as ((axes,),):
        for index, (sources, weights, _) in enumerate(circuit.gates(), len(circuit.inputs)):
            for source in np.unique(sources):
                weight, ends = int(weights[sources == source].sum()), [source, index]
                axes.plot(xs[ends], levels[ends], "-" if weight > 0 else "--", color=COLOURS[weight < 0], linewidth=0.8)
                if abs(weight) != 1:
                    axes.text(
                        xs[ends] @ (0.35, 0.65),
                        levels[ends] @ (0.35, 0.65),
                        weight,
                        fontsize=7,
                        backgroundcolor="white",
                    )
        for index, label in enumerate(labels):
            shape = "square" if index < len(circuit.inputs) else "round"
            box = {"boxstyle": shape, "facecolor": "#ffe9b3" if index == circuit.output else "white"}
            axes.text(xs[index], levels[index], shorten(label, 10), ha="center", va="center", fontsize=9, bbox=box)
        axes.set(xlim=(0, 1), ylim=(-0.3, levels.max() + 0.3))
        axes.set_axis_off()
    return plot
