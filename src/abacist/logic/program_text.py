"""The text of a program, and errors that point into it with a line, a column and a caret."""

import re
from dataclasses import dataclass

from abacist.errors import AbacistError

_IMPLIED_NAME = "x = "
_NO_VALUE = re.compile(r"\s*($|//|#import\b|#alphabet\b)")
"""The start of a blank line, a comment or a directive."""
_ASSIGNMENT = re.compile(r"\s*\w+\s*=(?!=)")

_EXCERPT_WIDTH = 100
_EXCERPT_BEFORE_CARET = 60


class ParseError(AbacistError):
    """A mistake in `.cr` text. Lines and columns count from 1."""

    def __init__(self, message: str, line: int, column: int) -> None:
        super().__init__(message)
        self.line = line
        self.column = column


@dataclass(frozen=True)
class ProgramText:
    lines: list[str]
    """As the user wrote them."""
    origin: str
    """What error messages call the text, such as the name of its file."""
    bare_line: int | None = None
    """The number of a line that is only an expression, and that stands for `x = EXPRESSION`."""

    @classmethod
    def of(cls, text: str, origin: str, bare: bool) -> "ProgramText":
        lines = text.split("\n")
        return cls(lines, origin, _bare_line(lines) if bare else None)

    def for_grammar(self) -> str:
        """The text with a name for its bare expression, and with its last line ended."""
        lines = list(self.lines)
        if self.bare_line is not None:
            lines[self.bare_line - 1] = _IMPLIED_NAME + lines[self.bare_line - 1]
        return "\n".join(lines) + "\n"

    def error(self, line: int, column: int, cause: str) -> ParseError:
        """The error for a place in `for_grammar()`. It shows that place in the user's own text."""
        if line == self.bare_line:
            column = max(1, column - len(_IMPLIED_NAME))
        source = re.sub(r"\s", " ", self.lines[line - 1])  # a tab would move the caret
        start = max(0, column - 1 - _EXCERPT_BEFORE_CARET)
        excerpt = source[start : start + _EXCERPT_WIDTH]
        caret = " " * (column - 1 - start) + "^"
        return ParseError(f"{self.origin}:{line}:{column}: {cause}\n    {excerpt}\n    {caret}", line, column)


def _bare_line(lines: list[str]) -> int | None:
    """The number of the last line that gives a value, unless that line has a name for it."""
    for number in range(len(lines), 0, -1):
        line = lines[number - 1]
        if not _NO_VALUE.match(line):
            return None if _ASSIGNMENT.match(line) else number
    return None
