"""Splits, samplers and users' data."""

import numpy as np
import pytest

import abacist
from abacist.training.data import splits
from abacist.training.data.corpora import Blocks, Data, Language
from abacist.training.data.sampler import members_and_misses
from abacist.words import Words


def test_splits_are_disjoint():
    rng = np.random.default_rng(0)
    drawn = [splits.draw(lambda n: rng.integers(2, size=(n, 8)), split, 3000) for split in splits.SPLITS]
    sets = [set(map(bytes, rows)) for rows in drawn]
    assert sum(map(len, sets)) == len(set.union(*sets)) == 256


@pytest.mark.parametrize("blocks", [3, 6])
def test_block_labels_say_whether_the_prefix_is_in_the_language(blocks):
    examples = Blocks(blocks).held_out("test", 20)
    expected = abacist.load(f"blocks-{blocks}").values(Words.from_padded(examples.tokens[:, 1:]))
    np.testing.assert_array_equal(examples.labels[examples.labels >= 0], expected)
    assert 201 <= examples.lengths.min() <= examples.lengths.max() <= 250


@pytest.mark.parametrize(
    ("name", "distinct"), [("dyck1", 60), ("anbncn", 8), ("majority", 60), ("blocks-7", 60), ("blocks-4-next", 60)]
)
def test_the_sampler_balances_members_and_near_misses(name, distinct):
    source = abacist.load(name)
    words = Words.from_padded(members_and_misses(source, range(100, 131), 100, np.random.default_rng(0)))
    assert source.final_values(words).tolist() == [True] * 100 + [False] * 100
    assert source.domain.keeps_promises(words).all()
    np.testing.assert_array_equal(words.lengths[:100], words.lengths[100:])
    assert 100 <= words.lengths.min() < words.lengths.max() <= 130
    assert len({bytes(words[i]) for i in range(100)}) >= distinct


@pytest.mark.parametrize(("name", "lacking"), [("only-a", "no member"), ('cr:x = "a" || !"a"', "no near miss")])
def test_the_sampler_says_when_it_cannot(name, lacking):
    with pytest.raises(abacist.AbacistError, match=lacking):
        members_and_misses(abacist.load(name), range(5, 9), 10, np.random.default_rng(0))


def test_a_language_keeps_its_splits_apart_and_balanced():
    pools = Language("dyck1", "word", "1-16").pools.values()
    sets = [set(splits.hashes(pool.tokens).tolist()) for pool in pools]
    assert sum(map(len, sets)) == len(set.union(*sets))
    assert [pool.final.mean() for pool in pools] == [0.5] * 3
    assert all(((pool.labels >= 0).sum(axis=1) == 1).all() for pool in pools)


WORDS, LABELS = "ab\naab\nba\nabb\nb\nbba\n", "01\n001\n00\n011\n0\n000\n"


def read(tmp_path, words, labels, **keys):
    (tmp_path / "L_src.txt").write_text(words, newline="")
    (tmp_path / "L_tgt.txt").write_text(labels, newline="")
    return {
        split: (p.tokens.tolist(), p.labels.tolist())
        for split, p in Data(str(tmp_path / "L_src.txt"), **keys).pools.items()
    }


def test_data_as_people_save_it(tmp_path):
    untidy = ["\ufeff" + "".join(" ".join(line) + " \r\n" for line in text.split()) for text in (WORDS, LABELS)]
    assert read(tmp_path, untidy[0] + "\r\n", untidy[1]) == read(tmp_path, WORDS, LABELS)
    assert read(tmp_path, WORDS, "True\n1\n0\ntrue\nFALSE\n0") == read(tmp_path, WORDS, "1\n1\n0\n1\n0\n0\n")


@pytest.mark.parametrize(
    ("words", "labels", "cause"),
    [
        (WORDS + "a\n", LABELS, "L_src.txt:7: this line has no partner"),
        (WORDS, LABELS + "0\n", "L_tgt.txt:7: this line has no partner"),
        (WORDS, LABELS.replace("011", "01"), "L_tgt.txt:4: this line has 2 labels, and its word has 3"),
        (WORDS, LABELS.replace("011", "021"), "L_tgt.txt:4: '2' is not a label"),
        (WORDS.replace("abb", "acb"), LABELS, "L_src.txt:4: symbol 2, 'c'"),
        (WORDS, LABELS.replace("1", "0"), "L_tgt.txt:1-6: every label is 0"),
    ],
)
def test_bad_data_is_refused_with_file_and_line(tmp_path, words, labels, cause):
    with pytest.raises(abacist.AbacistError, match=cause):
        read(tmp_path, words, labels, alphabet="ab")


def test_no_held_out_word_is_taught_as_a_prefix():
    corpus = Language("re:(ab)*", lengths="1-20")
    taught = corpus.train(np.random.default_rng(0), 500, 20)
    seen = {
        bytes(row[: i + 1])
        for row, labels in zip(taught.tokens, taught.labels, strict=True)
        for i in np.flatnonzero(labels >= 0)
    }
    assert len(seen) > 100
    assert not seen & {bytes(row).rstrip(b"\0") for row in corpus.held_out("test", 500).tokens}


def test_ambiguous_data_is_refused(tmp_path):
    with pytest.raises(abacist.AbacistError, match="the training labels"):
        Data("train.txt", test_words="test.txt")
    with pytest.raises(abacist.AbacistError, match="put spaces between"):
        read(tmp_path, "a,b\nb,a\n", "0\n1\n")
