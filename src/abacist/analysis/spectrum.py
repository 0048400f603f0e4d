"""The Fourier spectrum of a source on words of one length over two symbols."""

import html
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from abacist.analysis.cube import Cube as Cube
from abacist.analysis.fourier import summarise, transform
from abacist.analysis.sampled_levels import Interval, walk
from abacist.plotting.style import BLUE, RED, Inches, new_figure, whole_number_ticks
from abacist.words import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_EXACT = 26
"""The longest words that are all listed."""
MAX_SAMPLES = 100_000_000

_FEWEST_WALKS = 30
"""With fewer, the intervals would not hold."""
_BAR_WIDTH = 40


@dataclass(frozen=True, repr=False)
class Spectrum:
    """The Fourier weights and influences of a source on words of one length. `abacist.spectrum` makes it.

    A word is a point of {-1, 1}^n, and a result is -1 for true. The average sensitivity is the sum of |S| f(S)^2 over
    all sets S of positions, with no factor 4. It is also the sum of the influences.

    >>> found = abacist.spectrum("majority", 3)
    >>> found.weights, found.influences, found.average_sensitivity
    ([0.0, 0.75, 0.0, 0.25], [0.5, 0.5, 0.5], 1.5)
    """

    source: str
    length: int
    symbols: tuple[str, ...]
    exact: bool
    weights: list[float]
    """By level, from 0 to the length. They add up to 1."""
    influences: list[float]
    """For each position, the chance that flipping it changes the result."""
    average_sensitivity: float
    samples: int | None = None
    """How many words were sampled, unless the figures are exact."""
    weights_interval: list[Interval] | None = None
    """For sampled figures, 95% intervals."""
    influences_interval: list[Interval] | None = None
    average_sensitivity_interval: Interval | None = None

    def plot(self) -> "Figure":
        """A matplotlib figure of the weight by level and the influence by position, with any 95% intervals.

        >>> abacist.spectrum("majority", 5).plot().savefig("spectrum.pdf")
        """
        with new_figure(Inches(3.6, 2.6), 2, columns=2) as (figure, (left, right)):
            weights, influences = self._columns()
            weights.draw(left, BLUE)
            influences.draw(right, RED)
            left.set_ylabel("Fourier weight")
        return figure

    def __repr__(self) -> str:
        tables = [column.text() for column in self._columns()]
        return "\n\n".join(["\n".join(self._headlines()), *tables])

    def _repr_html_(self) -> str:
        headlines = "<br>".join(map(html.escape, self._headlines()))
        tables = "".join(column.html() for column in self._columns())
        return f'<p>{headlines}</p><div style="display: flex; gap: 2em; align-items: start">{tables}</div>'

    def _headlines(self) -> list[str]:
        method = "exact" if self.exact else f"from {self.samples:,} sampled words, with 95% intervals"
        sensitivity = f"average sensitivity {self.average_sensitivity:.6g}"
        if self.average_sensitivity_interval:
            low, high = self.average_sensitivity_interval
            sensitivity += f" [{low:.4g}, {high:.4g}]"
        return [f"{self.source} on words of length {self.length} over {' '.join(self.symbols)}: {method}", sensitivity]

    def _columns(self) -> list["_Column"]:
        return [
            _Column("level", "weight", self.weights, self.weights_interval),
            _Column("position", "influence", self.influences, self.influences_interval),
        ]


class _Column(NamedTuple):
    """Figures from 0 to 1, shown as a table with a bar for each."""

    index_name: str
    value_name: str
    values: list[float]
    intervals: list[Interval] | None

    def text(self) -> str:
        lines = [f"{self.index_name:>8}  {self.value_name}"]
        for index, figure in enumerate(self._figures()):
            bar = "#" * round(_BAR_WIDTH * self.values[index])
            lines.append(f"{index:>8}  {figure}  {bar}".rstrip())
        return "\n".join(lines)

    def html(self) -> str:
        rows = [f"<tr><th>{self.index_name}</th><th>{self.value_name}</th><th></th></tr>"]
        for index, figure in enumerate(self._figures()):
            rows.append(
                f'<tr><td>{index}</td><td>{figure}</td><td><meter value="{self.values[index]}"></meter></td></tr>'
            )
        return f"<table>{''.join(rows)}</table>"

    def draw(self, axes: "Axes", colour: str) -> None:
        places = range(len(self.values))
        axes.bar(places, self.values, color=colour)
        if self.intervals:
            lows, highs = zip(*self.intervals, strict=True)
            axes.vlines(places, lows, highs, color="black", linewidth=1)
        axes.set(xlabel=self.index_name, ylabel=self.value_name)
        whole_number_ticks(axes)

    def _figures(self) -> Iterator[str]:
        for index, value in enumerate(self.values):
            if self.intervals:
                low, high = self.intervals[index]
                yield f"{value:.6f}  [{low:.4f}, {high:.4f}]"
            else:
                yield f"{value:.6f}"


def exact(cube: Cube, on_progress: Callable[[int], None] = lambda words: None) -> Spectrum:
    """From every word. `on_progress` is called now and then with the number of words so far."""
    return from_coefficients(cube, transform(cube.table(on_progress)))


def from_coefficients(cube: Cube, coefficients: Array) -> Spectrum:
    """From the transform of the cube's truth table."""
    weights, influences = summarise(coefficients)
    return Spectrum(
        source=cube.source.name,
        length=cube.length,
        symbols=cube.symbols,
        exact=True,
        weights=weights.tolist(),
        influences=influences.tolist(),
        average_sensitivity=float(influences.sum()),
    )


def sampled(
    cube: Cube, samples: int, rng: "np.random.Generator", on_progress: Callable[[int], None] = lambda words: None
) -> Spectrum:
    """From about `samples` words, along random walks."""
    words_in_a_walk = cube.length + 1
    count = max(_FEWEST_WALKS, samples // words_in_a_walk)
    walks = walk(cube, count, rng, on_progress)
    weights = walks.weights()
    influences = walks.influences()
    sensitivity = walks.average_sensitivity()
    return Spectrum(
        source=cube.source.name,
        length=cube.length,
        symbols=cube.symbols,
        exact=False,
        weights=weights.values.tolist(),
        influences=influences.values.tolist(),
        average_sensitivity=float(sensitivity.values[0]),
        samples=count * words_in_a_walk,
        weights_interval=weights.intervals(),
        influences_interval=influences.intervals(),
        average_sensitivity_interval=sensitivity.intervals()[0],
    )
