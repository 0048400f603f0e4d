import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import reference

import abacist
from abacist.analysis.sampler import members_and_misses
from abacist.problems import Life, Parity, Pointers
from abacist.problems.blocks import sample_blocks
from abacist.training import splits
from abacist.training.corpora import Blocks, Data, Language
from abacist.words import Words


@pytest.mark.parametrize("edge", ["dead", "torus"])
@pytest.mark.parametrize("size", [1, 2, 3, 7])
def test_life_matches_the_rules(size, edge):
    task = Life(size, steps=4, edge=edge)
    words = task.sample(np.random.default_rng(size), 10)
    expected = np.array([reference.life(word.reshape(size, size).tolist(), 4, edge == "torus") for word in words])
    np.testing.assert_array_equal(task.solve(words).states, expected)
    np.testing.assert_array_equal(task.answers(words), expected[:, -1].sum(axis=1))


@pytest.mark.parametrize(("length", "groups", "steps"), [(32, 8, 7), (10, 3, 6), (5, 1, 5), (3, 8, 4)])
def test_parity_thoughts_end_in_the_answer(length, groups, steps):
    words = np.random.default_rng(0).integers(2, size=(50, length))
    solution = Parity(length, groups).solve(words)
    assert solution.states.shape == (50, steps, groups)
    for found in (solution.answers, solution.states[:, -1, 0], solution.tokens[:, -1]):
        np.testing.assert_array_equal(found, words.sum(axis=1) % 2)


@pytest.mark.parametrize("parallel", [None, 2])
def test_pointers_follow_the_tables(parallel):
    task = Pointers(3, 5, 2, parallel)
    words = task.sample(np.random.default_rng(0), 20)
    solution = task.solve(words)
    for row, (alice, bob) in enumerate(words.reshape(20, 2, 3, 5)):
        ends = [b[a[b[a[0]]]] for a, b in zip(alice, bob, strict=True)]
        assert solution.answers[row] == (sum(ends) + 3) % 2 == solution.tokens[row, -1] % 2
        assert solution.states[row, 3, :2].tolist() == ends[:2]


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


def test_splits_are_disjoint():
    rng = np.random.default_rng(0)
    drawn = [splits.draw(lambda n: rng.integers(2, size=(n, 8)), split, 3000) for split in splits.SPLITS]
    sets = [set(map(bytes, rows)) for rows in drawn]
    assert sum(map(len, sets)) == len(set.union(*sets)) == 256


def test_blocks_have_a_uniform_length_and_uniform_cuts():
    counts = Counter(map(bytes, sample_blocks(np.random.default_rng(0), 3, range(4, 6), 18_000).astype(np.uint8)))
    assert sorted(counts.values()) == pytest.approx([1500] * 6 + [3000] * 3, rel=0.1)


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
