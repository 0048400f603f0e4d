"""Life patterns in the RLE and plain-text (.cells) formats."""

import re
from collections.abc import Iterator

from abacist.errors import AbacistError, shorten

SUFFIXES = (".rle", ".cells")
_CONWAY = ("b3/s23", "s23/b3", "23/3", "b3s23", "life", "conway")


def read_board(text: str, origin: str, size: int) -> str:
    """A word of size * size digits, with the pattern's corner at the top left of the board."""
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1)]
    board = bytearray(b"0" * size**2)
    for number, row, column, run in (_rle if origin.lower().endswith(".rle") else _cells)(lines, origin):
        if row >= size or column + run > size:
            raise AbacistError(
                f"{origin}:{number}: a live cell in row {row + 1}, column {column + run} "
                f"is off the {size} x {size} board."
            )
        board[row * size + column : row * size + column + run] = b"1" * run
    return board.decode()


def _cells(lines: list[tuple[int, str]], origin: str) -> Iterator[tuple[int, int, int, int]]:
    """The line number, row, column and length of each run of live cells. A blank line is a dead row."""
    rows = [(number, "".join(line.split())) for number, line in lines if not line.startswith("!")]
    if not any(line for _, line in rows):
        raise AbacistError(f"{origin}: there is no pattern in it. Write rows of . for dead and O for alive.")
    for row, (number, line) in enumerate(rows):
        if stray := re.search(r"[^.Oo*]", line):
            raise AbacistError(f"{origin}:{number}: {stray[0]!r} is not a cell. Write . for dead and O for alive.")
        yield from ((number, row, run.start(), len(run[0])) for run in re.finditer(r"[^.]+", line))


def _rle(lines: list[tuple[int, str]], origin: str) -> Iterator[tuple[int, int, int, int]]:
    row = column = 0
    digits = ""
    for number, spaced in lines:
        line = "".join(spaced.split())
        if line.lower().startswith(("x=", "#r")):
            rule = re.search(r"(?:rule=|^#r(?=[bs]?\d*/))([^:]*)", line.lower())
            if rule and rule[1] not in _CONWAY:
                raise AbacistError(f"{origin}:{number}: the rule is {shorten(rule[1].upper())}, not Life's B3/S23.")
        for mark in "" if line.lower().startswith(("x=", "#")) else line:
            if mark in "0123456789" and len(digits) < 9:
                digits += mark
                continue
            run, digits = int(digits or 1), ""
            if mark == "!":
                return
            if mark not in "$bB.oO":
                raise AbacistError(f"{origin}:{number}: {mark!r} does not belong here. RLE has counts, b, o, $ and !.")
            if mark in "oO":
                yield number, row, column, run
            row, column = (row + run, 0) if mark == "$" else (row, column + run)
    raise AbacistError(f"{origin}: the pattern does not end in !, so the file may be cut short.")
