"""Every named value by position, or by step for a source that works in steps: as text, a page, CSV or a figure."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from abacist import files
from abacist.errors import AbacistError, plural, shorten
from abacist.report import pages
from abacist.report.spacetime import diagram, spacetime_figure
from abacist.report.table import Table
from abacist.report.trace_plot import short_text, values_figure
from abacist.results import Result, show
from abacist.sources import Source
from abacist.sources.abilities import Columns, HasNamedValues, HasSteps, IsProgram, RunsMachine
from abacist.sources.machine_runs import TRACED
from abacist.spreadsheet import to_csv
from abacist.words import Word, Words

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_CELLS = 2_000_000
DIAGRAMS_ON_A_PAGE = 5
_DELIMITERS = {".csv": ",", ".tsv": "\t"}


@dataclass(frozen=True)
class WordTrace:
    """The trace of one word."""

    symbols: list[str]
    result: Result
    values: Columns
    """By name, a value for each position or for each step. The empty word has one position, before any symbol."""
    by_step: bool

    @property
    def title(self) -> str:
        return shorten(" ".join(self.symbols), 100)

    @property
    def result_text(self) -> str:
        return show(self.result)

    @property
    def length(self) -> int:
        """The number of positions, or of steps."""
        return len(next(iter(self.values.values()))) if self.by_step else max(1, len(self.symbols))

    @property
    def table(self) -> Table:
        """Steps go down the page, and positions across it."""
        texts = {name: [short_text(value) for value in values] for name, values in self.values.items()}
        if self.by_step:
            return Table(list(texts), list(zip(*texts.values(), strict=True)))
        positions = [str(position) for position in range(len(self.symbols))] or ["-"]
        rows = [[name, *row] for name, row in texts.items()]
        return Table(["position", *positions], [["token", *(self.symbols or ["(none)"])], *rows])


@dataclass(frozen=True, repr=False)
class Trace:
    """What `trace` returns. It prints as text, and shows as a table in a notebook.

    >>> trace = abacist.trace('cr:x = #"a"', "aba")
    >>> trace.parts[0].values
    {'x': [1, 1, 2]}
    """

    source: Source
    parts: list[WordTrace]
    """One for each word."""

    def plot(self, index: int = 0) -> Figure:
        """A matplotlib figure of the word at `index`: its values as a heat map, or for a machine its tape by step.

        >>> abacist.trace("dyck1", "(())").plot().savefig("trace.png")
        """
        if not -len(self.parts) <= index < len(self.parts):
            raise AbacistError(f"the trace has {plural(len(self.parts), 'word')}, so none has the index {index}.")
        part = self.parts[index]
        if isinstance(self.source, RunsMachine):
            return spacetime_figure(self.source, part.symbols)
        title = f"{shorten(part.title, 40) or 'the empty word'}: {part.result_text}"
        if not part.by_step:
            return values_figure(title, "position", part.symbols or ["(none)"], part.values)
        values = dict(part.values)
        steps = [str(step) for step in values.pop("step")]
        return values_figure(title, "step", steps, values)

    def html(self) -> str:
        """A page that needs no other file.

        >>> "<table" in abacist.trace("dyck1", "(())").html()
        True
        """
        source = self.source
        plots = []
        if isinstance(source, RunsMachine):
            plots = [diagram(source, part.symbols, "svg") for part in self.parts[:DIAGRAMS_ON_A_PAGE]]
        program = str(source.program) if isinstance(source, IsProgram) else None
        title = f"Trace of {source.name}"
        return pages.render("trace.html", title=title, note=self._key(), parts=self.parts, plots=plots, program=program)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a page if `path` ends in .html or .htm, a table if it ends in .csv or .tsv, and otherwise text.

        The table has a row for each position or step, and a column for each named value. Its last column is empty,
        and has for its name the checksum by which Abacist knows that it may replace the file.

        >>> abacist.trace('cr:x = #"a"', "aba").save("trace.csv")
        >>> from pathlib import Path
        >>> Path("trace.csv").read_text().splitlines()[-1]
        '1,a b a,2,2,a,2,'
        """
        suffix = Path(path).suffix.lower()
        if suffix in (".html", ".htm"):
            text = self.html()
        elif suffix in _DELIMITERS:
            text = to_csv(self._rows(), _DELIMITERS[suffix])
            if self._is_cut_short:  # a table has no place to say so
                print(f"note: {path} lists only the first {TRACED} steps of a run.", file=sys.stderr)
        else:
            text = f"// {files.SEAL}\n{self}\n"
        files.write_sealed(Path(path), text.encode())

    def __repr__(self) -> str:
        heading = f"// Trace of {self.source.name}"
        if self._is_cut_short:
            heading += f", for the first {TRACED} steps"
        parts = (f"{part.title or '(the empty word)'}: {part.result_text}\n{part.table}" for part in self.parts)
        return "\n\n".join([heading, *parts])

    def _repr_html_(self) -> str:
        return pages.framed(self.html())

    @property
    def _is_cut_short(self) -> bool:
        return isinstance(self.source, RunsMachine) and any(part.length >= TRACED for part in self.parts)

    def _key(self) -> str:
        """How to read the page."""
        if isinstance(self.source, RunsMachine):
            key = (
                f"Each row is one of the first {TRACED} steps. A column for a head gives the position that it looks at."
            )
            if len(self.parts) > DIAGRAMS_ON_A_PAGE:
                key += f" The first {DIAGRAMS_ON_A_PAGE} words have a diagram."
            return key
        if isinstance(self.source, HasSteps):
            return "Each row is the thought that a step reads, and the last what the model ends on."
        return "Each row is a named value and each column a position, counted from 0. The last row gives the result."

    def _rows(self) -> list[list[object]]:
        """A header, and then a row for each position or step of each word."""
        by_step = isinstance(self.source, HasSteps)
        fixed = ["word_number", "word", "result"] if by_step else ["word_number", "word", "result", "position", "token"]
        names = list(dict.fromkeys(name for part in self.parts for name in part.values))
        rows: list[list[object]] = [[*fixed, *(f"{n} (value)" if n in fixed else n for n in names), files.SEAL]]
        for number, part in enumerate(self.parts, 1):
            about_word = [number, part.title, part.result if isinstance(part.result, int) else part.result_text]
            columns = [part.values.get(name, [None] * part.length) for name in names]
            if not by_step:
                columns = [range(len(part.symbols)) or [None], part.symbols or [None], *columns]
            rows += [[*about_word, *values, None] for values in zip(*columns, strict=True)]
        return rows


def trace(source: Source, words: Sequence[Word]) -> Trace:
    batch = source.encode(words)
    by_step = isinstance(source, HasSteps)
    values = _by_step(source, words) if isinstance(source, HasSteps) else _by_position(source, batch)
    results = source.final_values(batch).tolist()
    parts = [
        WordTrace(list(source.domain.alphabet.split(word)), result, word_values, by_step)
        for word, result, word_values in zip(words, results, values, strict=True)
    ]
    return Trace(source, parts)


def _by_position(source: Source, batch: Words) -> list[Columns]:
    if not isinstance(source, HasNamedValues):
        raise AbacistError(f"{source.name} has no named values to trace.")
    names = source.named_values(Words.join([batch.ids[:0]]))  # on the empty word, just to count them
    _check_size(len(batch.ids) * len(names))
    named = source.named_values(batch)
    traces: list[Columns] = []
    for start, stop in zip(batch.starts[:-1].tolist(), batch.starts[1:].tolist(), strict=True):
        first = min(start + 1, stop - 1)  # BOS is left out, unless it is all there is
        traces.append({name: values[first:stop].tolist() for name, values in named.items()})
    return traces


def _by_step(source: HasSteps, words: Sequence[Word]) -> list[Columns]:
    traces: list[Columns] = []
    cells = 0
    for word in words:
        columns = source.step_values(word)
        cells += sum(len(values) for values in columns.values())
        _check_size(cells)
        traces.append({name: [_plain(value) for value in values] for name, values in columns.items()})
    return traces


def _check_size(cells: int) -> None:
    if cells > MAX_CELLS:
        raise AbacistError(
            f"the trace would have {cells:,} cells, and the limit is {MAX_CELLS:,}. Trace fewer or shorter words."
        )


def _plain(value: object) -> object:
    return value.item() if isinstance(value, np.generic) else value
