"""Life patterns in the RLE and plain-text (.cells) formats, placed in the middle of a board."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from abacist.errors import AbacistError, shorten

SUFFIXES = (".rle", ".cells")

Edge = Literal["dead", "torus"]

_SPELLINGS_OF_LIFE = ("b3/s23", "s23/b3", "23/3", "b3s23", "life", "conway")
_EDGES: dict[str, Edge] = {"p": "dead", "t": "torus"}
"""The letters for a plane and a torus, in a rule such as B3/S23:T6,6."""
_NUMBER = "[0-9]{1,9}"


class _Line(NamedTuple):
    number: int
    text: str
    """Without any spaces."""


class _Run(NamedTuple):
    """Live cells side by side. Rows and columns count from the pattern's top left corner."""

    row: int
    column: int
    length: int


@dataclass(frozen=True)
class _Pattern:
    runs: list[_Run]
    width: int
    height: int
    corner: tuple[int, int] | None = None
    """The row and column of the top left corner, counted from the middle of the board, if the file fixes them."""


def read_board(text: str, origin: str, size: int, edge: Edge | None = None) -> str:
    """A word of size * size digits, with the pattern in the middle of the board.

    As in Golly, the middle of n cells is cell n // 2, counting from 0. A file that asks for a grid of its own is read
    only if that grid has this `size` and `edge`. `origin` names the text in messages, and its suffix gives the format.
    """
    lines = [_Line(number, "".join(line.split())) for number, line in enumerate(text.split("\n"), 1)]
    pattern = _read_rle(lines, origin, size, edge) if origin.lower().endswith(".rle") else _read_cells(lines, origin)
    row, column = pattern.corner or (-(pattern.height // 2), -(pattern.width // 2))
    top = size // 2 + row
    left = size // 2 + column
    if min(top, left) < 0 or max(top + pattern.height, left + pattern.width) > size:
        raise AbacistError(
            f"{origin}: the pattern is {pattern.width} x {pattern.height}, and runs off the {size} x {size} board."
        )
    board = bytearray(b"0" * size**2)
    for run in pattern.runs:
        start = (top + run.row) * size + left + run.column
        board[start : start + run.length] = b"1" * run.length
    return board.decode()


def _read_cells(lines: list[_Line], origin: str) -> _Pattern:
    """An empty line inside the pattern is a row of dead cells."""
    rows = [line for line in lines if not line.text.startswith("!")]
    drawn = [index for index, line in enumerate(rows) if line.text]
    if not drawn:
        raise AbacistError(f"{origin}: there is no pattern in it. Write rows of . for dead and O for alive.")
    rows = rows[drawn[0] : drawn[-1] + 1]
    runs = []
    for row, line in enumerate(rows):
        if stray := re.search(r"[^.Oo*]", line.text):
            raise AbacistError(f"{origin}:{line.number}: {stray[0]!r} is not a cell. Write . for dead and O for alive.")
        runs += [_Run(row, alive.start(), len(alive[0])) for alive in re.finditer(r"[^.]+", line.text)]
    return _Pattern(runs, width=max(len(line.text) for line in rows), height=len(rows))


def _read_rle(lines: list[_Line], origin: str, size: int, edge: Edge | None) -> _Pattern:
    width = height = 0
    corner = None
    bounded = False
    body = []
    for line in lines:
        text = line.text.lower()
        if not text.startswith(("x=", "#")):
            body.append(line)
        elif box := re.match(f"x=({_NUMBER}),y=({_NUMBER})", text):
            width, height = int(box[1]), int(box[2])
        elif position := re.match(f"#cxrle.*pos=(-?{_NUMBER}),(-?{_NUMBER})", text):
            corner = (int(position[2]), int(position[1]))
        if rule := re.match(r"(?:x=.*?rule=|#r(?=[bs]?\d*/))([^:]*):?(.*)", text):
            place = f"{origin}:{line.number}"
            if rule[1] not in _SPELLINGS_OF_LIFE:
                raise AbacistError(f"{place}: the rule is {shorten(rule[1].upper())}, not Life's B3/S23.")
            if rule[2]:
                _check_grid(rule[2], place, size, edge)
                bounded = True
        if body and "!" in body[-1].text:  # the rest is a comment
            break
    runs = list(_runs(body, origin))
    width = max([width, *(run.column + run.length for run in runs)])
    height = max([height, *(run.row + 1 for run in runs)])
    return _Pattern(runs, width, height, corner if bounded else None)  # a position on an endless plane means nothing


def _check_grid(grid: str, place: str, size: int, edge: Edge | None) -> None:
    """Refuse the part of a rule after its colon, such as t6,6, unless it describes this board."""
    found = re.fullmatch(f"([pt])({_NUMBER})(?:,\\2)?", grid)
    if not found or int(found[2]) == 0:
        raise AbacistError(
            f"{place}: the grid :{shorten(grid.upper())} is not supported. A board is square, and its edge is dead "
            f"(:P{size},{size} for life:{size}) or a torus (:T{size},{size} for life:{size},edge=torus)."
        )
    wanted_edge = _EDGES[found[1]]
    wanted_size = int(found[2])
    if (wanted_size, wanted_edge) != (size, edge):
        shape = "torus" if wanted_edge == "torus" else "board with a dead edge"
        raise AbacistError(
            f"{place}: the pattern is meant for a {wanted_size} x {wanted_size} {shape} (:{grid.upper()}). "
            f"Run it with life:{wanted_size},edge={wanted_edge}."
        )


def _runs(body: list[_Line], origin: str) -> Iterator[_Run]:
    """b is a dead cell, o a live one, $ the end of a row and ! the end. A count before one repeats it."""
    row = column = 0
    digits = ""
    for line in body:
        for mark in line.text:
            if mark in "0123456789" and len(digits) < 9:
                digits += mark
                continue
            count = int(digits or 1)
            digits = ""
            if mark == "!":
                return
            if mark == "$":
                row += count
                column = 0
            elif mark in "oO":
                yield _Run(row, column, count)
                column += count
            elif mark in "bB.":
                column += count
            else:
                raise AbacistError(
                    f"{origin}:{line.number}: {mark!r} does not belong here. RLE has counts, b, o, $ and !."
                )
    raise AbacistError(f"{origin}: the pattern does not end in !, so the file may be cut short.")
