"""The space-time diagram of a run: the tape from left to right, and time downwards."""

import numpy as np

from abacist.machines.machine import Tape
from abacist.report.figures import COLOURS, Plot, drawing
from abacist.sources.abilities import RunsMachine
from abacist.sources.machine_runs import follow
from abacist.words import Word

PIXELS = 600


def diagram(source: RunsMachine, word: Word, *suffixes: str) -> Plot:
    """The run is made twice: once to learn its extent, and once to sample it."""
    from matplotlib.colors import ListedColormap
    from matplotlib.patches import Patch

    end = follow(source, places := source.places(word))
    left, right = end.leftmost, max(end.rightmost, len(places) - 1)
    times, cells = (
        np.unique(np.linspace(*span, PIXELS).round().astype(int)) for span in ((0, end.steps), (left, right))
    )
    tape, rows, heads, chunks, pending = (
        Tape(source.legend, places),
        [],
        [],
        source.tokens(places, end.steps),
        places[:0],
    )
    for time in times:
        while tape.steps < time:
            now, pending = np.split(pending if len(pending) else next(chunks), [time - tape.steps])
            tape.play(now)
        stored = cells + tape.origin
        rows.append(tape.cells.take(stored, mode="clip") * ((stored >= 0) & (stored < len(tape.cells))))
        heads.append(tape.head)
    symbols, whole = source.legend.symbols, len(times) > end.steps
    colours = ["#f4f6f8", *np.resize([COLOURS[0], *COLOURS[2:]], len(symbols) - 1)]
    plot = Plot(
        "spacetime",
        "The tape at each step." if whole else f"The tape at {len(times)} evenly spaced steps.",
        dict.fromkeys(suffixes, b""),
    )
    with drawing(plot, panel=(6.5, 5)) as ((axes,),):
        extent = left - 0.5, right + 0.5, end.steps + 0.5, -0.5
        axes.imshow(
            rows,
            ListedColormap(colours),
            vmin=0,
            vmax=len(symbols) - 1,
            extent=extent,
            aspect="auto",
            interpolation="none",
        )
        keys = [
            Patch(facecolor=colour, edgecolor="grey", label=name) for name, colour in zip(symbols, colours, strict=True)
        ]
        keys = keys[:12] + (axes.plot(heads, times, color=COLOURS[1], linewidth=1.2, label="head") if whole else [])
        axes.figure.legend(handles=keys, loc="outside right upper")
        axes.set(xlabel="cell", ylabel="step")
        for axis in (axes.xaxis, axes.yaxis):
            axis.get_major_locator().set_params(integer=True)
            axis.set_major_formatter("{x:,.0f}")
    return plot
