"""Program text to a parse tree, by the rules in grammar.lark, with a hint for each error of syntax."""

from functools import cache
from importlib.resources import files

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from abacist.errors import shorten
from abacist.logic.program import KEYWORDS
from abacist.logic.program_text import ProgramText
from abacist.logic.syntax import COMPARISONS

_HINTS = {
    '"': 'A symbol needs a closing " on the same line.',
    **dict.fromkeys("'\u2018\u2019\u201c\u201d", 'Symbols go in straight double quotes: "a".'),
    **dict.fromkeys(("&", "and"), "Write && for and."),
    **dict.fromkeys(("|", "or"), "Write || for or."),
    "=": "Write == to compare, and give each statement a line of its own.",
    "%": "The only use of % is a position test: pos % 3 == 1.",
    **dict.fromkeys("./", "Counts are whole numbers. Multiply the other side in place of dividing."),
}
"""By the text that was found."""

_TERMINALS = {
    "_ELSE": "else",
    "RPAR": ")",
    "RSQB": "]",
    "STRING": "a symbol in double quotes",
    "COMMA": "a comma",
    "INT": "a number",
    "NAME": "a name",
    "OPEN": "(",
    "_NEWLINE": "an operator or the end of the line",
}
"""What a message calls each terminal of the grammar. Of those that could come next, it names the first."""


def parse_tree(text: ProgramText) -> Tree[Token]:
    """A tree with one child for each statement."""
    try:
        return _lark().parse(text.for_grammar())
    except UnexpectedCharacters as error:
        raise text.error(error.line, error.column, _explain(error.char, error.allowed)) from None
    except UnexpectedToken as error:
        raise text.error(error.line, error.column, _explain(error.token, error.accepts)) from None


@cache
def _lark() -> Lark:
    return Lark(files(__package__).joinpath("grammar.lark").read_text("utf-8"), parser="lalr")


def _explain(found: str, expected: set[str]) -> str:
    what = "end of line" if found == "\n" else repr(shorten(str(found)))
    return f"unexpected {what}. {_hint(found, expected)}"


def _hint(found: str, expected: set[str]) -> str:
    """`expected` has the terminals that could have come instead, which tell where in a statement we are."""
    if found in _HINTS:
        return _HINTS[found]
    starts_statement = "ALPHABET" in expected
    if starts_statement and found == "#":
        return "A comment starts with //."
    if starts_statement and found in KEYWORDS:
        return "That is a keyword."
    if starts_statement or "EQUAL" in expected:
        return "A statement looks like: NAME = expression"
    if "BOOL" in expected:
        return "A value should come here."
    if found in COMPARISONS and "RELATION" not in expected:
        return "Comparisons do not chain: join them with &&."
    for terminal, description in _TERMINALS.items():
        if terminal in expected:
            return f"Expected {description}."
    return "Expected a comparison."
