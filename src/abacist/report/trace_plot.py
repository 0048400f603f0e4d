"""The named values of one word as a heat map."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from abacist.errors import AbacistError, shorten
from abacist.plotting.style import Inches, new_figure, whole_number_ticks
from abacist.words import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_WRITTEN_COLUMNS = 40
MAX_NAMED_ROWS = 100
"""Past these sizes the text would overlap, so the map has only its colours."""


def values_figure(title: str, axis: str, columns: Sequence[str], values: Mapping[str, Sequence[object]]) -> Figure:
    """A row for each name. Blue is true or positive and red is negative, relative to the row's largest value."""
    if not values:
        raise AbacistError("there is nothing to plot, since the trace has no named values.")
    shades = np.array([_shades(row) for row in values.values()])
    has_names = len(values) <= MAX_NAMED_ROWS
    has_text = has_names and len(columns) <= MAX_WRITTEN_COLUMNS
    longest = max(len(short_text(value)) for row in values.values() for value in row) if has_text else 0
    width = 2.5 + (len(columns) * max(0.35, 0.08 * longest) if has_text else 8)
    height = 1.1 + (0.25 * len(values) if has_names else 8)
    with new_figure(Inches(width, height)) as (figure, (axes,)):
        axes.imshow(shades, cmap="RdBu", vmin=-2, vmax=2, aspect="auto", interpolation="nearest")  # pale, for text
        axes.set(title=title, xlabel=axis)
        if has_names:
            axes.set_yticks(range(len(values)), [shorten(name, 24) for name in values])
        if has_text:
            axes.set_xticks(range(len(columns)), [shorten(column, 8) for column in columns])
            for y, row in enumerate(values.values()):
                for x, value in enumerate(row):
                    axes.text(x, y, short_text(value), ha="center", va="center", fontsize=8)
        else:
            whole_number_ticks(axes)
    return figure


def short_text(value: object) -> str:
    """A value as it stands in a cell."""
    if isinstance(value, bool):
        return "T" if value else "F"
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.3g}"
    return str(value)


def _shades(row: Sequence[object]) -> Array:
    """From -1 to 1. Text has no shade."""
    numbers = np.array([value if isinstance(value, int | float) else 0 for value in row], float)
    shades: Array = numbers / (np.abs(numbers).max() or 1)
    return shades
