"""Finished figures, as the files that a page shows and saves."""

from __future__ import annotations

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from abacist import files
from abacist.plotting.style import STYLE

if TYPE_CHECKING:
    from matplotlib.figure import Figure

T = TypeVar("T")
PAGE_FORMATS = ("svg", "pdf")
"""A page shows the first, and saves both beside itself."""

_METADATA = {"svg": {"Creator": files.SEAL, "Date": None}, "pdf": {"Creator": files.SEAL, "CreationDate": None}}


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
        with matplotlib.rc_context(STYLE):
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


def in_parts(name: str, items: Sequence[T], most: int) -> dict[str, Sequence[T]]:
    """What is too much for one figure goes into several: `name`, `name-2` and so on, with `most` items in each."""
    parts = [items[start : start + most] for start in range(0, len(items), most)]
    return {name if number == 1 else f"{name}-{number}": part for number, part in enumerate(parts, 1)}
