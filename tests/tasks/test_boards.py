"""Life patterns."""

import json
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("g.rle", b"#N Glider\nx = 3, y = 3, rule = B3/S23\nbob$2bo$3o!\n"),
        ("g.RLE", b"\xef\xbb\xbfx=3,y=3\r\nbo$2\r\nbo$ 3o! the end"),
        ("g.cells", b"!Name: Glider\r\n.O\r\n..O \r\nOOO"),
    ],
)
def test_life_patterns(cli, name, data):
    Path(name).write_bytes(data)
    assert json.loads(cli("run", "life:4,steps=4", "--input", name, "--json").out) == {
        "result": 5,
        "word": "0100001011100000",
    }
    assert "off the 2 x 2 board" in cli("run", "life:2", "--input", name).err
