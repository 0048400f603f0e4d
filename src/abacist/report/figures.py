"""What all plots share: a style, colours that suit colour-blind readers, and saving."""

import base64
import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from abacist import files

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")  # Okabe and Ito's
MARKERS = "osD^v<>"
GREY = "#6a7482"
_METADATA = {"svg": {"Creator": files.SEAL, "Date": None}, "pdf": {"Creator": files.SEAL, "CreationDate": None}}
_STYLE: Any = {
    "text.parse_math": False,  # labels can hold users' text
    "svg.hashsalt": "abacist",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


@dataclass
class Plot:
    name: str
    caption: str
    formats: dict[str, bytes] = field(default_factory=lambda: {"svg": b"", "pdf": b""})
    width: float = 0
    """In inches."""

    @property
    def uri(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.formats["svg"]).decode()

    def save(self, folder: Path) -> None:
        for suffix, data in self.formats.items():
            files.write_sealed(folder / f"{self.name}.{suffix}", data)


@contextmanager
def drawing(
    plot: Plot, rows: int = 1, columns: int = 1, panel: tuple[float, float] = (4.2, 3), **sharing: Any
) -> Iterator[Any]:
    """Gives a matrix of axes, and afterwards fills in the plot's formats."""
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_STYLE):
        plot.width = panel[0] * columns
        figure = Figure((plot.width, panel[1] * rows), layout="constrained")
        yield figure.subplots(rows, columns, squeeze=False, **sharing)
        for suffix in plot.formats:
            figure.savefig(data := io.BytesIO(), format=suffix, dpi=150, metadata=_METADATA.get(suffix))
            figure.set_layout_engine("none")
            # A PNG has checksums of its own, so its seal goes after its end, where readers do not look.
            plot.formats[suffix] = data.getvalue() + files.SEAL.encode() * (suffix == "png")


def series(index: int) -> dict[str, Any]:
    """A colour and a marker, so that neither alone has to tell lines apart."""
    return {"color": COLOURS[index % 7], "marker": MARKERS[(index + index // 7) % 7], "markersize": 4}
