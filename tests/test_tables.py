import pytest

from abacist import AbacistError
from abacist.tables import is_table, read_table


def cells(text, origin):
    return [(row.cells["word"], row.cells["label"]) for row in read_table(text, origin, ["word"], ["label"])]


@pytest.mark.parametrize(
    ("origin", "text"),
    [
        ("t.csv", "word,label\na b,1\n,0\n"),
        ("t.csv", '\n"Label" ;id; WORD\n1;7;"a b"\n;;\n0;8\n'.replace('"Label" ', '"Label"')),
        ("t.tsv", "id\tword\tlabel\n\ta b\t1\n\n2\t\t0"),
        ("t.txt", "word\tlabel\na b\t1\n\t0\n"),
        ("t.jsonl", '{"Word": "a b", "label": 1}\n\n{"label": "0", "word": "", "more": {}}\n'),
        ("standard input", '{"word": "a b", "label": 1}\n{"word": "", "label": 0}'),
    ],
)
def test_one_table_in_many_forms(origin, text):
    assert is_table(text, origin)
    assert cells(text, origin) == [("a b", "1"), ("", "0")]


def test_json_can_list_symbols():
    assert cells('{"word": ["up", 10], "label": [true, false]}', "t.jsonl") == [(["up", "10"], ["true", "false"])]


def test_a_list_of_words_is_no_table():
    assert not is_table("word\nother\n", "words.txt")


@pytest.mark.parametrize(
    ("origin", "text", "cause"),
    [
        ("t.csv", "ab,1\n", "t.csv:1: the first line must name the columns"),
        ("t.csv", "word,label\na,b,1\n", "t.csv:2: this row has 3 cells"),
        ("t.csv", 'word,label\n"ab,1\n', "double quotes"),
        ("t.csv", "word,Word\n", "two columns"),
        ("t.jsonl", '{"word": "a"}\n{"text": "a"}', "t.jsonl:2: there is no column word"),
        ("t.jsonl", '{"word": "a"\n', "t.jsonl:1: this is not JSON"),
        ("t.jsonl", '{"word": null}', "word is null"),
    ],
)
def test_mistakes_get_their_line(origin, text, cause):
    with pytest.raises(AbacistError, match=cause):
        cells(text, origin)
