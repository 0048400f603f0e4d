"""Self-contained HTML pages. Everything that a template is given is escaped."""

import html
from collections.abc import Sequence
from pathlib import Path

from abacist import files
from abacist.report.sections import Section

REPORT = "report.html"


def write(folder: Path, title: str, sections: Sequence[Section], lead: Sequence[str] = ()) -> Path:
    """Write the report of a folder, and its figures. The paragraphs of `lead` come first, in larger type."""
    files.check_replaceable(folder / REPORT)
    for section in sections:
        for plot in section.plots:
            plot.save(folder / "figures")
    files.write_sealed(folder / REPORT, render("report.html", title=title, sections=sections, lead=lead).encode())
    return folder / REPORT


def render(template: str, **values: object) -> str:
    """A whole page, ready for `files.write_sealed`."""
    page = fragment(template, "abacist.report", **values)
    return f"<!DOCTYPE html>\n<!-- {files.SEAL} -->\n{page}\n"


def fragment(template: str, package: str = "abacist.report", /, **values: object) -> str:
    """HTML from a file in the folder templates/ of `package`."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader(package), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.get_template(template).render(**values)


def framed(page: str) -> str:
    """A page for a notebook cell, in a frame so that its styles stay inside."""
    return f'<iframe srcdoc="{html.escape(page)}" style="width:100%;height:28rem;border:0"></iframe>'
