"""Traces as tables and as figures."""

import csv
from pathlib import Path

import pytest

import abacist
from abacist import AbacistError

BEAVER = "tm:1RB1LB_1LA1RZ"
AWKWARD = 'cr:#alphabet "=1+1" "a,b" "ü"\ntoken = #"ü" - #"=1+1"\nmore = token < 0'


def read(path, delimiter=","):
    with Path(path).open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file, delimiter=delimiter, strict=True)
    assert {len(row) for row in rows} == {len(header)}
    assert {row[-1] for row in rows} == {""}
    return [row[:-1] for row in (header, *rows)]


@pytest.mark.parametrize(("name", "delimiter"), [("t.csv", ","), ("t.TSV", "\t")])
def test_a_table_has_a_row_for_each_position(tmp_path, name, delimiter):
    abacist.trace(AWKWARD, ["=1+1 a,b ü", ""]).save(tmp_path / name)
    assert read(tmp_path / name, delimiter) == [
        ["word_number", "word", "result", "position", "token", "token (value)", "more"],
        ["1", "'=1+1 a,b ü", "false", "0", "'=1+1", "-1", "true"],
        ["1", "'=1+1 a,b ü", "false", "1", "a,b", "-1", "true"],
        ["1", "'=1+1 a,b ü", "false", "2", "ü", "0", "false"],
        ["2", "", "false", "", "", "0", "false"],
    ]


def test_a_table_is_replaced_unless_it_was_edited(cli):
    for word in ("ab", "aab"):
        assert cli("run", "majority", word, "--trace", "t.csv").status == 0
    assert len(read("t.csv")) == 1 + 3
    Path("t.csv").write_text(Path("t.csv").read_text() + "my note\n")
    assert "left alone" in cli("run", "majority", "a", "--trace", "t.csv").err


def test_a_table_has_a_row_for_each_step(tmp_path):
    abacist.trace(abacist.compile(BEAVER, check=False), "").save(tmp_path / "t.csv")
    header, *rows = read(tmp_path / "t.csv")
    assert [row[header.index("state")] for row in rows] == list("ABABABZ")


def test_a_run_that_is_cut_short_says_so(tmp_path, capsys):
    endless = abacist.load("tm:1RB1RB_1LA1LA")
    endless.max_steps = 1_000
    trace = abacist.trace(endless, "")
    trace.save(tmp_path / "t.csv")
    assert "first 200 steps" in capsys.readouterr().err
    assert "first 200 steps" in str(trace)
    assert "first 200 steps" not in str(abacist.trace(BEAVER, ""))


def test_a_plot_shows_each_value():
    (axes,) = abacist.trace('cr:x = #"a"', ["b", "aba"]).plot(1).axes
    assert [text.get_text() for text in axes.texts] == ["1", "1", "2"]
    assert axes.images[0].get_array().tolist() == [[0.5, 0.5, 1]]
    with pytest.raises(AbacistError, match="1 word, so none has the index 1"):
        abacist.trace("majority", "ab").plot(1)


def test_the_plot_of_a_machine_is_its_tape_and_names_every_symbol():
    letters = "abcdefghijklmnop"
    rules = "\n".join(f"0 {letter} {letter} r 0" for letter in letters)
    figure = abacist.trace(f"tm:{rules}\n0 _ _ * halt", letters).plot()
    (legend,) = figure.legends
    assert [text.get_text().strip() for text in legend.texts] == ["_", *letters, "head"]
    assert len({patch.get_facecolor() for patch in legend.get_patches()}) == 1 + len(letters)
    assert figure.axes[0].images[0].get_array()[0].tolist() == [*range(1, 17), 0]
