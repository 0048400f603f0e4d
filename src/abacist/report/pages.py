"""Self-contained HTML pages. Everything that a template is given is escaped."""

import html
from typing import Any

from abacist.files import SEAL


def render(template: str, **values: Any) -> str:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("abacist.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return f"<!DOCTYPE html>\n<!-- {SEAL} -->\n{environment.get_template(template).render(**values)}\n"


def framed(page: str) -> str:
    """A page for a notebook cell, in a frame so that its styles stay inside."""
    return f'<iframe srcdoc="{html.escape(page)}" style="width:100%;height:28rem;border:0"></iframe>'
