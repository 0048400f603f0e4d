"""The space-time diagram of a machine's run: the tape from left to right, and time downwards."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from abacist.machines.machine import Tape
from abacist.plotting.style import COLOURS, RED, Inches, new_figure, whole_number_ticks
from abacist.report.figures import Plot
from abacist.sources.abilities import RunsMachine
from abacist.sources.machine_runs import follow
from abacist.words import Array, Word

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from matplotlib.typing import ColorType

PIXELS = 600
"""The most steps, and the most cells, that are drawn. A larger run is sampled evenly."""
BLANK_COLOUR = "#f4f6f8"
KEYS_IN_A_COLUMN = 20


@dataclass(frozen=True)
class _History:
    steps: int
    times: Array
    cells: Array
    symbols: Array
    """(times, cells): places in the legend's symbols."""
    heads: list[int]
    """The head's cell at each of the times."""

    @property
    def has_every_step(self) -> bool:
        return len(self.times) > self.steps


def diagram(source: RunsMachine, word: Word, *suffixes: str) -> Plot:
    history = _sample(source, word)
    when = "each step" if history.has_every_step else f"{len(history.times)} evenly spaced steps"
    return Plot.of(_draw(history, source.legend.symbols), "spacetime", f"The tape at {when}.", suffixes)


def spacetime_figure(source: RunsMachine, word: Word) -> Figure:
    return _draw(_sample(source, word), source.legend.symbols)


def _sample(source: RunsMachine, word: Word) -> _History:
    """The run is made twice: once to learn its extent, and once to sample it."""
    places = source.places(word)
    end = follow(source, places)
    times = _evenly_spaced(0, end.steps)
    cells = _evenly_spaced(end.leftmost, max(end.rightmost, len(places) - 1))
    tape = Tape(source.legend, places)
    chunks = source.tokens(places, end.steps)
    unplayed = places[:0]
    rows = []
    heads = []
    for time in times:
        while tape.steps < time:
            if not len(unplayed):
                unplayed = next(chunks)
            due, unplayed = np.split(unplayed, [time - tape.steps])
            tape.play(due)
        rows.append(_read(tape, cells))
        heads.append(tape.head)
    return _History(end.steps, times, cells, np.array(rows), heads)


def _evenly_spaced(first: int, last: int) -> Array:
    return np.unique(np.linspace(first, last, PIXELS).round().astype(int))


def _read(tape: Tape, cells: Array) -> Array:
    """A cell that the tape has not stored yet is blank, which is symbol 0."""
    indices = cells + tape.origin
    is_stored = (indices >= 0) & (indices < len(tape.cells))
    return np.where(is_stored, tape.cells.take(indices, mode="clip"), 0)


def _draw(history: _History, symbols: list[str]) -> Figure:
    from matplotlib.artist import Artist
    from matplotlib.colors import ListedColormap
    from matplotlib.patches import Patch

    colours = _colours(len(symbols))
    extent = (history.cells[0] - 0.5, history.cells[-1] + 0.5, history.steps + 0.5, -0.5)
    key_columns = 1 + len(symbols) // KEYS_IN_A_COLUMN
    with new_figure(Inches(5.7 + 0.8 * key_columns, 5)) as (figure, (axes,)):
        palette = ListedColormap(colours)
        top = len(symbols) - 1
        axes.imshow(history.symbols, palette, vmin=0, vmax=top, extent=extent, aspect="auto", interpolation="none")
        keys: list[Artist] = [Patch(facecolor=colour, edgecolor="grey") for colour in colours]
        names = list(symbols)
        if history.has_every_step:
            keys += axes.plot(history.heads, history.times, color=RED, linewidth=1.2)
            names.append("head")
        # A legend hides a label that starts with an underscore, which is the usual blank.
        figure.legend(keys, [f" {name}" for name in names], loc="outside right upper", ncols=key_columns)
        axes.set(xlabel="cell", ylabel="step")
        whole_number_ticks(axes, "both")
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.yaxis.set_major_formatter("{x:,.0f}")
    return figure


def _colours(count: int) -> list[ColorType]:
    """A different one for each symbol, starting with the blank. Red is kept for the head."""
    from matplotlib import colormaps

    distinct = [BLANK_COLOUR, *(colour for colour in COLOURS if colour != RED)]
    if count <= len(distinct):
        return list(distinct[:count])
    return [BLANK_COLOUR, *(colormaps["viridis"](share) for share in np.linspace(0, 1, count - 1))]
