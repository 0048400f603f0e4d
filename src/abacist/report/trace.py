"""Every named value by position, as text or as a page."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from abacist import files
from abacist.errors import AbacistError, shorten
from abacist.report import pages
from abacist.report.table import Table
from abacist.sources import ProgramSource, Source
from abacist.words import Array, Word, Words

MAX_CELLS = 2_000_000


@dataclass(frozen=True)
class _Table:
    word: str
    result: str
    positions: list[str]
    tokens: list[str]
    rows: list[tuple[str, list[str]]]


@dataclass(frozen=True, repr=False)
class Trace:
    """Prints as text, and shows as a table in a notebook."""

    name: str
    program: str | None
    tables: list[_Table]

    def html(self) -> str:
        return pages.render("trace.html", title=f"Trace of {self.name}", tables=self.tables, program=self.program)

    def save(self, path: str | Path) -> None:
        """A page if the name ends in .html or .htm, and otherwise text."""
        text = self.html() if Path(path).suffix.lower() in (".html", ".htm") else f"// {files.SEAL}\n{self}\n"
        files.write_sealed(Path(path), text.encode())

    def __repr__(self) -> str:
        return "\n\n".join([f"// Trace of {self.name}", *map(_text, self.tables)])

    def _repr_html_(self) -> str:
        return pages.framed(self.html())


def trace(source: Source, words: Sequence[Word]) -> Trace:
    batch = source.encode(words)
    cells = len(batch.ids) * len(source.named_values(Words.join([batch.ids[:0]])))
    if cells > MAX_CELLS:
        raise AbacistError(
            f"the trace would have {cells:,} cells, and the limit is {MAX_CELLS:,}. Trace fewer or shorter words."
        )
    rows = {name: _cells(values) for name, values in source.named_values(batch).items()} if cells else {}
    tables = []
    for index, (word, result) in enumerate(zip(words, source.final_values(batch).tolist(), strict=True)):
        tokens = list(source.domain.alphabet.split(word))
        span = slice(batch.starts[index] + bool(tokens), batch.starts[index + 1])
        tables.append(
            _Table(
                word=shorten(" ".join(tokens), 100),
                result=str(result).lower(),
                positions=list(map(str, range(len(tokens)))) or ["-"],
                tokens=tokens or ["(none)"],
                rows=[(name, values[span]) for name, values in rows.items()],
            )
        )
    return Trace(source.name, str(source.program) if isinstance(source, ProgramSource) else None, tables)


def _cells(values: Array) -> list[str]:
    if values.dtype == bool:
        return ["FT"[value] for value in values.tolist()]
    return [str(int(value)) if value == int(value) else f"{value:.3g}" for value in values.tolist()]


def _text(table: _Table) -> str:
    rows = [[name, *cells] for name, cells in [("token", table.tokens), *table.rows]]
    return f"{table.word or '(the empty word)'}: {table.result}\n{Table(['position', *table.positions], rows)}"
