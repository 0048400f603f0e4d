"""What all plots share: a style, colours that suit colour-blind readers, and saving."""

from __future__ import annotations

import base64
import io
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

from abacist import files

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

T = TypeVar("T")
Sharing = bool | Literal["row", "col"]

BLUE = "#0072B2"
RED = "#D55E00"
ORANGE = "#E69F00"
GREY = "#6a7482"
COLOURS = (BLUE, RED, "#009E73", "#CC79A7", ORANGE, "#56B4E9", "#000000")  # Okabe and Ito's
MARKERS = "osD^v<>"
PAGE_FORMATS = ("svg", "pdf")
"""A page shows the first, and saves both beside itself."""

_METADATA = {"svg": {"Creator": files.SEAL, "Date": None}, "pdf": {"Creator": files.SEAL, "CreationDate": None}}
_STYLE: Any = {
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


@dataclass(frozen=True)
class Plot:
    """A finished figure, as the contents of files."""

    name: str
    caption: str
    formats: dict[str, bytes]
    """By suffix."""
    width: float
    """In inches."""

    @classmethod
    def of(cls, figure: Figure, name: str, caption: str, suffixes: Sequence[str] = PAGE_FORMATS) -> Plot:
        import matplotlib

        formats = {}
        with matplotlib.rc_context(_STYLE):
            for suffix in suffixes:
                data = io.BytesIO()
                figure.savefig(data, format=suffix, dpi=150, metadata=_METADATA.get(suffix))
                figure.set_layout_engine("none")  # the layout is slow, and serves the other formats too
                if suffix == "png":  # it has checksums of its own, so the seal goes after its end
                    data.write(files.SEAL.encode())
                formats[suffix] = data.getvalue()
        return cls(name, caption, formats, figure.get_figwidth())

    @property
    def uri(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.formats["svg"]).decode()

    def save(self, folder: Path) -> None:
        for suffix, data in self.formats.items():
            files.write_sealed(folder / f"{self.name}.{suffix}", data)


@contextmanager
def new_figure(
    panel: Inches, panels: int = 1, columns: int = 1, *, sharex: Sharing = False, sharey: Sharing = False
) -> Iterator[tuple[Figure, list[Axes]]]:
    """Gives a figure and its panels, row by row. What is drawn inside the block gets our style."""
    import matplotlib

    from abacist.report.notebook_figure import NotebookFigure

    columns = min(columns, panels)
    rows = math.ceil(panels / columns)
    with matplotlib.rc_context(_STYLE):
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


def in_parts(name: str, items: Sequence[T], most: int) -> dict[str, Sequence[T]]:
    """What is too much for one figure goes into several: `name`, `name-2` and so on, with `most` items in each."""
    parts = [items[start : start + most] for start in range(0, len(items), most)]
    return {name if number == 1 else f"{name}-{number}": part for number, part in enumerate(parts, 1)}
