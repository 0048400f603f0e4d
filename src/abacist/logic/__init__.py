"""Programs in counting logic. These names build them from Python."""

from abacist.logic.program import Program
from abacist.logic.syntax import (
    FALSE,
    TRUE,
    Expr,
    Formula,
    Term,
    constant,
    count,
    eq,
    guarded,
    letter,
    maximum,
    minimum,
    ne,
    position_mod,
    where,
)

__all__ = [
    "FALSE",
    "TRUE",
    "Expr",
    "Formula",
    "Program",
    "Term",
    "constant",
    "count",
    "eq",
    "guarded",
    "letter",
    "maximum",
    "minimum",
    "ne",
    "parse",
    "position_mod",
    "where",
]


def parse(text: str, origin: str = "<program>") -> Program:
    """Read `.cr` text. `origin` is what error messages call it."""
    from abacist.logic import parser  # lark takes time to import, and built-ins do without it

    return parser.parse(text, origin)
