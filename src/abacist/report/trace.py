"""Every named value by position, or by step for a source that works in steps, as text or as a page."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from abacist import files
from abacist.errors import AbacistError, shorten
from abacist.report import pages
from abacist.report.table import Table
from abacist.results import show
from abacist.sources import Source
from abacist.sources.abilities import HasNamedValues, HasSteps, IsProgram, RunsMachine, Thinks
from abacist.sources.machine_runs import TRACED
from abacist.words import Word, Words

MAX_CELLS = 2_000_000


@dataclass(frozen=True)
class _Part:
    """The trace of one word."""

    word: Word
    title: str
    result: str
    table: Table


@dataclass(frozen=True, repr=False)
class Trace:
    """Prints as text, and shows as a table in a notebook."""

    source: Source
    parts: list[_Part]

    def html(self) -> str:
        source, plots = self.source, []
        note = "Each row is a named value and each column a position, counted from 0. The last row gives the result."
        if isinstance(source, RunsMachine):
            from abacist.report.spacetime import diagram

            plots = [diagram(source, part.word, "svg") for part in self.parts[:5]]
            note = (
                f"Each row is one of the first {TRACED} steps. A column for a head gives the position that it looks at."
            )
        elif isinstance(source, Thinks):
            note = "Each row is the thought that a step reads, and the last what the model ends on."
        program = str(source.program) if isinstance(source, IsProgram) else None
        values = {"parts": self.parts, "program": program, "note": note, "plots": plots}
        return pages.render("trace.html", title=f"Trace of {source.name}", **values)

    def save(self, path: str | Path) -> None:
        """A page if the name ends in .html or .htm, and otherwise text."""
        text = self.html() if Path(path).suffix.lower() in (".html", ".htm") else f"// {files.SEAL}\n{self}\n"
        files.write_sealed(Path(path), text.encode())

    def __repr__(self) -> str:
        parts = (f"{part.title or '(the empty word)'}: {part.result}\n{part.table}" for part in self.parts)
        return "\n\n".join([f"// Trace of {self.source.name}", *parts])

    def _repr_html_(self) -> str:
        return pages.framed(self.html())


def trace(source: Source, words: Sequence[Word]) -> Trace:
    batch, split = source.encode(words), source.domain.alphabet.split
    tables = _by_step(source, words) if isinstance(source, HasSteps) else _by_position(source, words, batch)
    found = zip(words, source.final_values(batch).tolist(), tables, strict=True)
    return Trace(source, [_Part(w, shorten(" ".join(split(w)), 100), show(result), t) for w, result, t in found])


def _by_position(source: Source, words: Sequence[Word], batch: Words) -> list[Table]:
    if not isinstance(source, HasNamedValues):
        raise AbacistError(f"{source.name} has no named values to trace.")
    _check_size(cells := len(batch.ids) * len(source.named_values(Words.join([batch.ids[:0]]))))
    named = source.named_values(batch) if cells else {}
    rows, tables = {name: list(map(_cell, values.tolist())) for name, values in named.items()}, []
    for index, word in enumerate(words):
        tokens = list(source.domain.alphabet.split(word))
        span = slice(batch.starts[index] + bool(tokens), batch.starts[index + 1])
        body = [["token", *(tokens or ["(none)"])], *([name, *values[span]] for name, values in rows.items())]
        tables.append(Table(["position", *(list(map(str, range(len(tokens)))) or ["-"])], body))
    return tables


def _by_step(source: HasSteps, words: Sequence[Word]) -> list[Table]:
    tables, cells = [], 0
    for values in map(source.step_values, words):
        _check_size(cells := cells + sum(map(len, values.values())))
        tables.append(Table(list(values), [list(map(_cell, row)) for row in zip(*values.values(), strict=True)]))
    return tables


def _check_size(cells: int) -> None:
    if cells > MAX_CELLS:
        raise AbacistError(
            f"the trace would have {cells:,} cells, and the limit is {MAX_CELLS:,}. Trace fewer or shorter words."
        )


def _cell(value: object) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.3g}"
    return "FT"[value] if isinstance(value, bool) else str(value)
