"""Life patterns."""

import json
from pathlib import Path

import pytest

from abacist import AbacistError
from abacist.tasks.boards import read_board

CASES = Path(__file__).parents[1] / "cases"
GLIDER = "x = 3, y = 3, rule = B3/S23{}\nbo$2bo$3o!"
GLIDER_ON_6 = "".join(["000000", "000000", "000100", "000010", "001110", "000000"])


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("g.rle", b"#N Glider\nx = 3, y = 3, rule = B3/S23\nbob$2bo$3o!\n"),
        ("g.RLE", b"\xef\xbb\xbfx=3,y=3\r\nbo$2\r\nbo$ 3o! the end"),
        ("g.rle", b"#CXRLE Pos=-90,17\nbo$2bo$3o!\nx = 9, y = 9"),
        ("g.cells", b"!Name: Glider\r\n.O\r\n..O \r\nOOO"),
        ("g.cells", b"\n\n!Name: Glider\n.O.\n..O\nOOO\n\n\n"),
    ],
)
def test_life_patterns(cli, name, data):
    Path(name).write_bytes(data)
    assert json.loads(cli("run", "life:6,steps=4", "--input", name, "--json").out) == {"result": 5, "word": GLIDER_ON_6}
    assert "off the 2 x 2 board" in cli("run", "life:2", "--input", name).err


def test_a_blinker_has_room_to_blink(cli):
    assert json.loads(cli("run", "life:8", "--input", CASES / "blinker.rle", "--json").out)["result"] == 3


@pytest.mark.parametrize(("text", "name"), [("x = 3, y = 3\no!", "b.rle"), ("O..\n\n...", "b.cells")])
def test_a_whole_board_keeps_its_dead_margins(text, name):
    assert read_board(text, name, 3) == "100000000"


@pytest.mark.parametrize(("grid", "edge"), [(":T6,6", "torus"), (":t6", "torus"), (":P6,6", "dead"), ("", "torus")])
def test_a_grid_that_matches_is_honoured(grid, edge):
    assert read_board(GLIDER.format(grid), "g.rle", 6, edge) == GLIDER_ON_6


def test_a_position_on_a_grid_is_honoured():
    assert read_board("#CXRLE Pos=-2,-1\n" + GLIDER.format(":P4,4"), "g.rle", 4, "dead") == "0000010000101110"
    with pytest.raises(AbacistError, match="off the 4 x 4 board"):
        read_board("#CXRLE Pos=0,0\n" + GLIDER.format(":P4,4"), "g.rle", 4, "dead")


@pytest.mark.parametrize(
    ("grid", "edge", "cause"),
    [
        (":T6,6", "dead", "torus .* life:6,edge=torus"),
        (":T6,6", None, "life:6,edge=torus"),
        (":T8,8", "torus", "life:8,edge=torus"),
        (":P6,6", "torus", "dead edge .* life:6,edge=dead"),
        *((grid, "torus", "not supported") for grid in (":T6,60", ":T6+1,6", ":K6*,6", ":T0,0", ":S6")),
        ("4:T6,6", "torus", "not Life's"),
    ],
)
def test_any_other_grid_is_refused(grid, edge, cause):
    with pytest.raises(AbacistError, match=f"g.rle:1: .*{cause}"):
        read_board(GLIDER.format(grid), "g.rle", 6, edge)
