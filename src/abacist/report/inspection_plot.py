"""What happened inside a model on one word, as heat maps."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np

from abacist.errors import AbacistError, shorten
from abacist.model.engine import Inspection
from abacist.report.figures import Inches, new_figure, whole_number_ticks

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_NAMED_TICKS = 60
"""An axis with more entries than this is numbered, since their names would overlap."""


def activations_figure(inspection: Inspection, tokens: Sequence[str] = ()) -> Figure:
    """The residual stream after the embedding and after each layer. `tokens` names the positions, from the first."""
    from matplotlib.colors import SymLogNorm

    stages, positions, width = inspection.activations.shape
    values = inspection.activations.astype(float)
    limit = float(np.abs(values[np.isfinite(values)]).max(initial=1))
    scale = SymLogNorm(linthresh=1, vmin=-limit, vmax=limit)  # one large count must not hide the Booleans
    panel = Inches(_side(positions) + 1, _side(width))
    with new_figure(panel, stages, columns=3, sharey=True) as (figure, panels):
        for stage, axes in enumerate(panels):
            image = axes.imshow(values[stage].T, cmap="RdBu_r", norm=scale, aspect="auto", interpolation="nearest")
            axes.set(title=f"after layer {stage}" if stage else "embedding", xlabel="position")
            _name_ticks(axes, "x", tokens)
            _name_ticks(axes, "y", inspection.directions)
        panels[0].set_ylabel("direction")
        figure.colorbar(image, ax=panels, format="{x:g}", shrink=0.8)
    return figure


def attention_figure(inspection: Inspection, tokens: Sequence[str] = ()) -> Figure:
    """A panel for each head, with a row for each query and a column for each key. `tokens` names the positions."""
    heads = {
        f"layer {layer}, head {head}": weights
        for layer, layer_weights in enumerate(inspection.attention, 1)
        for head, weights in enumerate(layer_weights, 1)
    }
    if not heads:
        raise AbacistError("there is no attention to plot: the model has no head, or it was inspected without them.")
    side = _side(inspection.activations.shape[1])
    with new_figure(Inches(side + 0.6, side), len(heads), columns=4) as (figure, panels):
        for axes, (title, weights) in zip(panels, heads.items(), strict=True):
            image = axes.imshow(weights.astype(float), cmap="Blues", vmin=0, vmax=1, interpolation="nearest")
            axes.set(title=title, xlabel="key", ylabel="query")
            _name_ticks(axes, "x", tokens)
            _name_ticks(axes, "y", tokens)
        figure.colorbar(image, ax=panels, label="weight", shrink=0.8)
    return figure


def _side(entries: int) -> float:
    """In inches, with room for a name beside each entry where they are named."""
    return max(2.6, 1 + 0.16 * entries) if entries <= MAX_NAMED_TICKS else 4


def _name_ticks(axes: Axes, axis: Literal["x", "y"], names: Sequence[str]) -> None:
    if not 0 < len(names) <= MAX_NAMED_TICKS:
        whole_number_ticks(axes, axis)
        return
    ticks = (axes.xaxis if axis == "x" else axes.yaxis).set_ticks(
        range(len(names)), [shorten(name, 24) for name in names], fontsize=8
    )
    for tick, name in zip(ticks, names, strict=True):
        if axis == "x" and len(name) > 2:
            tick.label1.set_rotation(90)
