"""A table of text, for a terminal or a page."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Table:
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]

    def __str__(self) -> str:
        """The first column is set to the left, and the others to the right."""
        lines = [self.headers, *self.rows]
        widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
        return "\n".join(
            line[0]
            + " " * (widths[0] - _width(line[0]))
            + "".join(" " * (2 + width - _width(cell)) + cell for cell, width in zip(line[1:], widths[1:], strict=True))
            for line in lines
        )


def _width(text: str) -> int:
    """In terminal columns, of which Chinese and Japanese characters take two."""
    return len(text) if text.isascii() else sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text)
