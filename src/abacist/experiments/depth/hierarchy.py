"""Accuracy against depth and length, and the words that trained models get wrong."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from abacist.errors import shorten
from abacist.report.figures import COLOURS, Plot, drawing, series
from abacist.report.sections import Section
from abacist.report.summary import BIN, bins, cells, chosen, grouped, label, shown
from abacist.report.table import Table
from abacist.training.sweep.records import Record

LAYERS, BLOCKS = "model.layers", "task.blocks"
BEST = "Each figure is that of the seed that does best on the validation words. A word counts only if it is all right."


def sections(name: str, axes: Sequence[str], records: Sequence[Record]) -> list[Section]:
    """`name` starts the names of the figures."""
    found, done = [], [record for record in records if record.result]
    others = [key for key in axes if key not in (LAYERS, BLOCKS)]
    on_blocks = [record for record in done if record.config["task.name"] == "blocks"]
    for number, (values, runs) in enumerate(cells(on_blocks, others).items() if bins(on_blocks) else ()):
        theory = "In theory, d layers predict L_k exactly when k ≤ d + 2: the cells on and below the orange line."
        plot = _heat_maps(f"{name}depth" + f"-{number + 1}" * bool(others), runs)
        found.append(Section(f"The depth hierarchy {label(others, values)}".strip(), [f"{theory} {BEST}"], [plot]))
    if bins(done):
        found.append(Section("Accuracy against length", [BEST], [_lengths(f"{name}lengths", axes, done)]))
    if searched := [record for record in done if "wrong_word" in record.findings]:
        rows = [
            [*(shown(record.config.get(key)) for key in (*axes, "seed")), *wrong_word(record)] for record in searched
        ]
        text = "For each model, the shortest wrong word that a search finds among those that the task allows."
        table = Table([*axes, "seed", "length", "word"], rows)
        found.append(Section("Shortest wrong words", [text], tables=[table], folded=len(rows) > 30))
    return found


def wrong_word(record: Record) -> tuple[str, str]:
    """Its length, and the word with each run of one symbol written as a power."""
    word = record.findings["wrong_word"]
    if word is None:
        return "", "none found"
    runs = ((symbol, len(list(run))) for symbol, run in groupby(word))
    powers = " ".join(symbol + f"^{size}" * (size > 1) for symbol, size in runs)
    return f"{len(word):,}", shorten(powers, 120) or "the empty word"


def _heat_maps(name: str, records: list[Record]) -> Plot:
    best = {
        cell: chosen(runs) for cell, runs in grouped(records, lambda r: (r.config[LAYERS], r.config[BLOCKS])).items()
    }
    depths, sizes = (sorted(set(part)) for part in zip(*best, strict=True))
    lengths, plot = bins(records), Plot(name, "Per cent of test words that are right, for each range of lengths.")
    columns = min(len(lengths), 3)
    panel = max(2.4, 0.9 + 0.3 * len(depths)), max(2, 0.9 + 0.27 * len(sizes))
    with drawing(plot, -(-len(lengths) // columns), columns, panel) as panels:
        for axes in panels.flat[len(lengths) :]:
            axes.set_axis_off()
        for axes, span in zip(panels.flat, lengths, strict=False):
            grid = np.full((len(sizes), len(depths)), np.nan)
            for (depth, size), record in best.items():
                if BIN + span in record.metrics:
                    x, y, value = depths.index(depth), sizes.index(size), 100 * record.metrics[BIN + span]
                    grid[y, x] = value
                    colour = "white" if value > 60 else "black"
                    axes.text(x, y, int(value + 1e-9), ha="center", va="center", fontsize=7.5, color=colour)
            axes.pcolormesh(range(len(depths)), range(len(sizes)), grid, cmap="Blues", vmin=0, vmax=110)
            heights = [np.searchsorted(sizes, depth + 2, "right") - 0.5 for depth in depths]
            axes.stairs(heights, np.arange(len(depths) + 1) - 0.5, baseline=None, color=COLOURS[4], linewidth=2.5)
            axes.set_xticks(range(len(depths)), depths)
            axes.set_yticks(range(len(sizes)), sizes)
            axes.set(title=f"lengths {span}", xlabel="layers", ylabel="blocks, k")
    return plot


def _lengths(name: str, keys: Sequence[str], records: list[Record]) -> Plot:
    outer = [key for key in keys if key.startswith("task.")]
    inner, lengths = [key for key in keys if key not in outer], bins(records)
    parts, names = list(cells(records, outer).items())[:24], list(cells(records, inner))
    plot, columns = Plot(name, "Per cent of test words that are right."), min(len(parts), 4)
    with drawing(
        plot, -(-len(parts) // columns), columns, (3, 2.7) if columns > 1 else (6, 3.4), sharey=True
    ) as panels:
        for axes in panels.flat[len(parts) :]:
            axes.set_axis_off()
        for axes, (values, runs) in zip(panels.flat, parts, strict=False):
            for line, seeds in cells(runs, inner).items():
                points = [100 * chosen(seeds).metrics.get(BIN + span, np.nan) for span in lengths]
                axes.plot(points, label=label(inner, line), **series(names.index(line)))
            axes.set_xticks(range(len(lengths)), lengths, rotation=30 * (columns > 1), fontsize=8)
            axes.set(title=label(outer, values), ylim=(-3, 103), xlabel="length")
        panels[0, 0].set_ylabel("accuracy (%)")
        if inner:
            panels[0, 0].figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return plot
