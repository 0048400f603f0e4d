"""The parts of a page."""

from dataclasses import dataclass, field
from typing import Any

from abacist.report.figures import Plot
from abacist.report.table import Table


@dataclass
class Section:
    title: str
    paragraphs: list[str] = field(default_factory=list)
    plots: list[Plot] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    code: str | None = None
    boards: list[dict[str, Any]] = field(default_factory=list)
    folded: bool = False
    """Whether it opens only on request."""
