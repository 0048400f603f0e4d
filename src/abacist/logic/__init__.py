"""Programs in counting logic. These names build them from Python."""

from abacist.logic.parser import parse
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
