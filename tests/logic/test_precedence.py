"""How expressions without brackets are read."""

import re
from pathlib import Path

import pytest

from abacist import AbacistError, parse

PRELUDE = '#import pred\np = "p"\nq = "q"\nr = "r"\na = #p\nb = #q\nc = #r\nx = '


def read(expression):
    return parse(PRELUDE + expression).result


def differences_in_the_docs():
    """The rows of the table that compares our readings with the C-RASP interpreter's: the text, ours and theirs."""
    page = (Path(__file__).parents[2] / "docs" / "language.md").read_text("utf-8")
    section = page.split("## Differences from the C-RASP interpreter")[1].split("\n## ")[0]
    rows = re.findall(r"^\| `(.+?)` \| (?:`(.+?)`|Refused) \| `(.+?)` \|", section, re.MULTILINE)
    return [[cell.replace("\\|", "|") for cell in row] for row in rows]


DIFFERENCES = differences_in_the_docs()
READ_OTHERWISE = [row for row in DIFFERENCES if row[1]]
REFUSED = [(text, theirs) for text, ours, theirs in DIFFERENCES if not ours]


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("!p && q", "(!p) && q"),
        ("p || q && r", "p || (q && r)"),
        ("a - b + c", "(a - b) + c"),
        ("2*a + b", "(2*a) + b"),
        ("a * 2", "2 * a"),
        ("(1 + 2) * a", "3 * a"),
        ("-a + b", "(-a) + b"),
        ("#p < #q && r", "((#p) < (#q)) && r"),
        ("# !p + 1", "(#(!p)) + 1"),
        ("#[pred] p == 1", "(#[pred] p) == 1"),
        ("a + 1 if p || q else b if r else c + 1", "(a + 1) if (p || q) else (b if r else (c + 1))"),
        ("#<=p", "#p"),
        ("a<#<p", "a < (#< p)"),
        ("pos % 2 != 1 && p", "!(pos % 2 == 1) && p"),
        ('1if"p"else 0', "1 if p else 0"),
    ],
)
def test_precedence(text, meaning):
    assert read(text) is read(meaning)


def test_every_row_of_the_table_is_found():
    assert (len(READ_OTHERWISE), len(REFUSED)) == (6, 5)


@pytest.mark.parametrize(("text", "ours", "theirs"), READ_OTHERWISE)
def test_what_the_interpreter_reads_otherwise(text, ours, theirs):
    assert read(text) is read(ours)
    if theirs == "#(p < a && b) < c":  # the interpreter does not check types
        with pytest.raises(AbacistError, match="must be a count"):
            read(theirs)
    else:
        assert read(text) is not read(theirs)


@pytest.mark.parametrize(("text", "theirs"), REFUSED)
def test_what_only_the_interpreter_reads(text, theirs):
    with pytest.raises(AbacistError, match=r"must be (a count|true or false)"):
        read(text)
    assert read(theirs).args
