"""`.cr` text to a checked program. `grammar` makes a tree of the text, and `typecheck` makes expressions of that."""

from abacist.errors import AbacistError, shorten
from abacist.logic.program import Program
from abacist.logic.program_text import ProgramText
from abacist.words import normalise

MAX_CHARACTERS = 5_000_000


def parse(text: str, origin: str = "<program>", *, bare: bool = False) -> Program:
    """Read `.cr` text. A mistake raises an `AbacistError` that gives its line and column.

    Args:
        text: The program, with one statement to a line.
        origin: What error messages call the text, such as the name of its file.
        bare: Whether the last statement may be only an expression, which then means `x = EXPRESSION`.

    >>> parse('majority = #"a" > #"b"')
    <Program majority: depth 1, size 5>
    >>> parse('#"a" > #"b"', bare=True)
    <Program x: depth 1, size 5>
    """
    # These two import lark, which takes time. The built-in programs do without it.
    from abacist.logic.grammar import parse_tree
    from abacist.logic.typecheck import to_program

    if not isinstance(text, str):
        raise AbacistError(f"a program is text, not {shorten(repr(text))}.")
    if len(text) > MAX_CHARACTERS:
        raise AbacistError(f"{origin} is longer than {MAX_CHARACTERS:,} characters, which is the limit.")
    source = ProgramText.of(normalise(text), origin, bare)
    return to_program(parse_tree(source), source)
