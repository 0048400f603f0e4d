"""What all figures share: a style, and colours that suit colour-blind readers."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Sharing = bool | Literal["row", "col"]

BLUE = "#0072B2"
RED = "#D55E00"
ORANGE = "#E69F00"
GREY = "#6a7482"
COLOURS = (BLUE, RED, "#009E73", "#CC79A7", ORANGE, "#56B4E9", "#000000")  # Okabe and Ito's
MARKERS = "osD^v<>"

STYLE: Any = {
    "text.parse_math": False,  # labels can hold users' text
    "svg.hashsalt": "abacist",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


class Inches(NamedTuple):
    width: float
    height: float


@contextmanager
def new_figure(
    panel: Inches, panels: int = 1, columns: int = 1, *, sharex: Sharing = False, sharey: Sharing = False
) -> Iterator[tuple[Figure, list[Axes]]]:
    """Gives a figure and its panels, row by row. What is drawn inside the block gets our style."""
    import matplotlib

    from abacist.plotting.notebook_figure import NotebookFigure

    columns = min(columns, panels)
    rows = math.ceil(panels / columns)
    with matplotlib.rc_context(STYLE):
        figure = NotebookFigure((panel.width * columns, panel.height * rows), layout="constrained")
        all_axes = list(figure.subplots(rows, columns, squeeze=False, sharex=sharex, sharey=sharey).flat)
        for spare in all_axes[panels:]:
            spare.remove()
        yield figure, all_axes[:panels]


def series(index: int) -> dict[str, Any]:
    """Keywords for a line: a colour and a marker, so that neither alone has to tell lines apart."""
    cycle, colour = divmod(index, len(COLOURS))
    return {"color": COLOURS[colour], "marker": MARKERS[(colour + cycle) % len(MARKERS)], "markersize": 4}


def log_y_axis(axes: Axes) -> None:
    """With plain numbers, since our style does not typeset powers of ten."""
    from matplotlib.ticker import LogLocator

    axes.set_yscale("log")
    low, high = axes.get_ylim()
    if high < 30 * low:  # the range may hold no power of ten
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high > 5 * low else "all"))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter("")


def whole_number_ticks(axes: Axes, axis: Literal["x", "y", "both"] = "x") -> None:
    axes.locator_params(axis, integer=True, min_n_ticks=1)


def shared_legend(figure: Figure, columns: int) -> None:
    """Below the panels, with one entry for each label that occurs in any of them."""
    handles = {}
    for axes in figure.axes:
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True):
            handles[label] = handle
    if handles:
        figure.legend(handles.values(), handles.keys(), loc="outside lower center", ncols=columns)
