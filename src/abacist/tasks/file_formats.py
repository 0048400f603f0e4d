"""Formats in which the words of a task are kept in files. A model saves the format of the task that it learnt."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from abacist.tasks.boards import SUFFIXES, read_board


@dataclass(frozen=True)
class LifePatterns:
    """A pattern file is one board."""

    suffixes: ClassVar[tuple[str, ...]] = SUFFIXES
    description: ClassVar[str] = "a Life pattern"

    size: int
    edge: Literal["dead", "torus"] | None = None
    """Older models did not record it."""
    kind: Literal["life"] = "life"

    @property
    def length(self) -> int:
        """Of the words that it gives."""
        return self.size**2

    def read(self, text: str, origin: str) -> list[str]:
        return [read_board(text, origin, self.size, self.edge)]


FileFormat = LifePatterns
FILE_FORMATS = (LifePatterns,)
