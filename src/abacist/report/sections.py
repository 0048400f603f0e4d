"""The parts of a page."""

from dataclasses import dataclass, field

from abacist.errors import AbacistError
from abacist.report.figures import Plot
from abacist.report.table import Table


@dataclass
class Section:
    """A page shows the title, then paragraphs, code, plots, tables and fragments. Text is escaped."""

    title: str
    paragraphs: list[str] = field(default_factory=list)
    plots: list[Plot] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    code: str | None = None
    fragments: list[str] = field(default_factory=list)
    """HTML of the section's own, which goes into the page as it is. Make it with `pages.fragment`, which escapes."""
    folded: bool = False
    """Whether it opens only on request."""


def inapplicable(title: str, cause: AbacistError) -> Section:
    return Section(title, [f"This does not apply: {cause}"])
