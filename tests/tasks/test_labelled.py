"""Files of labelled words."""

import pytest
from runs import CASES

from abacist import AbacistError
from abacist.tasks.labelled import read_labelled
from abacist.words import Alphabet


def read(tmp_path, name, words, labels=None, alphabet=None):
    (tmp_path / name).write_text(words, newline="")
    (tmp_path / "labels").write_text(labels or "")
    found, examples = read_labelled(tmp_path / name, labels and tmp_path / "labels", alphabet)
    rows = zip(examples.tokens, examples.lengths, strict=True)
    return [found.decode(row[1 : length + 1]) for row, length in rows], examples.final.tolist()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("w.csv", "word,label\nab,1\n,0\nbba,0\n"),
        ("w.csv", '\ufeffid;Label;WORD\r\n7;TRUE;"a b"\r\n8;false;\r\n9;0;b b a\r\n'),
        ("w.tsv", "word\tlabel\nab\t1.0\n\t0.0\nbba\t0"),
        ("w.jsonl", '{"word": "ab", "label": true}\n{"word": "", "label": 0}\n{"word": "bba", "label": "0"}'),
        ("w.jsonl", '{"word":["a","b"], "label":1}\n{"word":[], "label":0}\n{"word":["b","b","a"], "label":0}'),
    ],
)
def test_tables(tmp_path, name, text):
    assert read(tmp_path, name, text) == ([["a", "b"], [], ["b", "b", "a"]], [1, 0, 0])


def test_an_empty_label_is_refused_with_its_line(tmp_path):
    with pytest.raises(AbacistError, match=r"w\.csv:3: this line has 0 labels"):
        read(tmp_path, "w.csv", "word,label\nab,1\nba,\n")


def test_one_stray_space_is_refused_with_its_line():
    with pytest.raises(AbacistError, match=r"one_space\.txt:701: this word has a space"):
        read_labelled(CASES / "stray_space/one_space.txt", CASES / "stray_space/labels.txt", None)


def test_one_missing_space_is_refused_with_its_line(tmp_path):
    with pytest.raises(AbacistError, match="w:3: it is unclear whether 'ba' is one symbol"):
        read(tmp_path, "w", "a b\nb b a\na ba\nb a\n", "0\n1\n0\n1\n")


@pytest.mark.parametrize("words", ["up\ndown\nup\nup down", "1 0 10\n10 1\n10\n0"])
def test_longer_symbols_are_no_slip(tmp_path, words):
    assert read(tmp_path, "w", words, "0\n1\n0\n1")[0] == [line.split() for line in words.split("\n")]


def test_a_line_is_a_comment_only_if_the_slash_is_no_symbol(tmp_path):
    assert read(tmp_path, "w", "//a\na/\n", "1\n0\n")[0] == [["/", "/", "a"], ["a", "/"]]
    assert read(tmp_path, "w", "//a\na\n", "1\n0\n", Alphabet(("a", "/")))[0] == [["/", "/", "a"], ["a"]]
    assert read(tmp_path, "w", "// two words\nab\na\n", "1\n0\n")[0] == [["a", "b"], ["a"]]
