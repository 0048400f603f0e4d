"""Figures of probe scores, of edits and of attention."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from abacist.analysis.probes.attention_match import AttentionMatch, HeadMatch
from abacist.analysis.probes.survey import ProbeScore
from abacist.errors import shorten
from abacist.plotting.style import Inches, new_figure, whole_number_ticks
from abacist.words import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_HEADS = 8
"""A figure shows this many of a model's heads, and half as many of the compiled model's patterns."""
_MOST_WRITTEN_LAYERS = 7
"""With more, the cells have only their colours."""
_HEADS_IN_A_ROW = 4

ByValue = Sequence[Sequence[ProbeScore]]
"""For each value in each form, its scores from the embedding to the last layer."""


class _Panel(NamedTuple):
    title: str
    number: Callable[[ProbeScore], float | None]


def scores_figure(values: ByValue) -> Figure:
    panels = [_Panel("held out", lambda row: row.score), _Panel("control", lambda row: row.control)]
    if any(row.longer is not None for layers in values for row in layers):
        panels.append(_Panel("longer words", lambda row: row.longer))
        panels.append(_Panel("their control", lambda row: row.longer_control))
    return _heat_maps(values, panels, "probe score", "Blues")


def edits_figure(values: ByValue) -> Figure:
    panels = [
        _Panel("answer changes\nas predicted", lambda row: row.edit),
        _Panel("the same for a\nrandom direction", lambda row: row.edit_control),
        _Panel("answer stays\nas predicted", lambda row: row.edit_keeps),
    ]
    return _heat_maps(values, panels, "share of edits", "Greens")


def score_text(score: float | None) -> str:
    """Rounded down, so that only a perfect score reads 1.00."""
    if score is None:
        return "-"
    return "<-1" if score < -1 else f"{math.floor(round(score * 100, 6)) / 100:.2f}"


def shown_heads(attention: AttentionMatch) -> list[HeadMatch]:
    """Those nearest to a compiled head, or to uniform attention if there is none, in the model's order."""
    ranked = sorted(attention.heads, key=lambda h: h.from_uniform if h.from_compiled is None else h.from_compiled)
    return sorted(ranked[:MOST_HEADS], key=lambda head: (head.layer, head.head))


def attention_figure(attention: AttentionMatch) -> Figure:
    """The model's heads in blue, and then the compiled model's in orange."""
    heads = shown_heads(attention)
    compiled = attention.compiled[: MOST_HEADS // 2]
    with new_figure(Inches(2.3, 2.45), len(heads) + len(compiled), _HEADS_IN_A_ROW) as (figure, panels):
        for axes, head in zip(panels, heads, strict=False):
            _draw_pattern(axes, head.pattern, attention.symbols, f"layer {head.layer}, head {head.head}", "Blues")
        for axes, group in zip(panels[len(heads) :], compiled, strict=True):
            _draw_pattern(axes, group.pattern, attention.symbols, f"compiled {group}", "Oranges")
        for axes in panels[::_HEADS_IN_A_ROW]:
            axes.set_ylabel("query")
    return figure


def _draw_pattern(axes: Axes, pattern: Array, symbols: list[str], title: str, colours: str) -> None:
    """Each row is divided by its largest weight, or the long rows of a broad head would all look blank."""
    shown = np.ma.masked_equal(pattern, 0)
    axes.imshow(shown / shown.max(axis=1, keepdims=True), cmap=colours, vmin=0, vmax=1.2, interpolation="none")
    axes.set_title(title, fontsize=9)
    axes.set_xlabel("key")
    if all(len(symbol) == 1 for symbol in symbols):
        labels = ["^", *symbols]
        axes.set_xticks(range(len(labels)), labels, fontsize=6, family="monospace")
        axes.set_yticks(range(len(labels)), labels, fontsize=5, family="monospace")
        axes.tick_params(length=0, pad=2)
    else:
        whole_number_ticks(axes, "both")


def _heat_maps(values: ByValue, panels: list[_Panel], unit: str, colours: str) -> Figure:
    labels = [shorten(layers[0].label, 36) for layers in values]
    layer_count = len(values[0])
    is_written = layer_count <= _MOST_WRITTEN_LAYERS
    maps_width = len(panels) * max(1.25, 0.36 * layer_count if is_written else 2.0)
    width = 1.0 + 0.075 * max(map(len, labels)) + maps_width
    size = Inches(width / len(panels), max(1.8, 1.05 + 0.24 * len(values)))
    with new_figure(size, len(panels), len(panels), sharey=True) as (figure, all_axes):
        for axes, panel in zip(all_axes, panels, strict=True):
            numbers = [[panel.number(row) for row in layers] for layers in values]
            image = axes.imshow(
                np.array(numbers, float), cmap=colours, vmin=0, vmax=1, aspect="auto", interpolation="none"
            )
            axes.set_title(panel.title, fontsize=10)
            axes.set_xlabel("layer")
            axes.tick_params(length=0)
            axes.spines[:].set_visible(False)
            if is_written:
                _write_cells(axes, numbers)
            else:
                whole_number_ticks(axes)
        all_axes[0].set_yticks(range(len(labels)), labels, fontsize=9)
        figure.colorbar(image, ax=all_axes, label=unit, pad=0.02, aspect=8 * size.height)
    return figure


def _write_cells(axes: Axes, numbers: list[list[float | None]]) -> None:
    axes.set_xticks(range(len(numbers[0])))
    for y, row in enumerate(numbers):
        for x, number in enumerate(row):
            colour = "white" if number is not None and number > 0.6 else "black"
            axes.text(x, y, score_text(number), ha="center", va="center", fontsize=7.5, color=colour)
