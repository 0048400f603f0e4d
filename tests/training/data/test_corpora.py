"""Blocks, languages and users' data."""

import numpy as np
import pytest
from runs import CASES, metrics, trained

import abacist
from abacist import AbacistError
from abacist.training.config import Config
from abacist.training.data import splits
from abacist.training.data.corpora import Blocks, Data, Language
from abacist.training.objective import prepare
from abacist.words import Words

WORDS, LABELS = "ab\naab\nba\nabb\nb\nbba\n", "01\n001\n00\n011\n0\n000\n"


def read(tmp_path, words, labels, **keys):
    (tmp_path / "L_src.txt").write_text(words, newline="")
    (tmp_path / "L_tgt.txt").write_text(labels, newline="")
    return {
        split: (p.tokens.tolist(), p.labels.tolist())
        for split, p in Data(str(tmp_path / "L_src.txt"), **keys).pools.items()
    }


@pytest.mark.parametrize("blocks", [3, 6])
def test_block_labels_say_whether_the_prefix_is_in_the_language(blocks):
    examples = Blocks(blocks).held_out("test", 20)
    expected = abacist.load(f"blocks-{blocks}").values(Words.from_padded(examples.tokens[:, 1:]))
    np.testing.assert_array_equal(examples.labels[examples.labels >= 0], expected)
    assert 201 <= examples.lengths.min() <= examples.lengths.max() <= 250


def test_a_language_keeps_its_splits_apart_and_balanced():
    pools = Language("dyck1", "word", "1-16").pools.values()
    sets = [set(splits.hashes(pool.tokens).tolist()) for pool in pools]
    assert sum(map(len, sets)) == len(set.union(*sets))
    assert [pool.final.mean() for pool in pools] == [0.5] * 3
    assert all(((pool.labels >= 0).sum(axis=1) == 1).all() for pool in pools)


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
    for name in ("train.txt", "test.txt", "labels.txt"):
        (tmp_path / name).write_text("0\n1\n")
    with pytest.raises(abacist.AbacistError, match="test_labels needs a value of its own"):
        Data(str(tmp_path / "train.txt"), test_words=str(tmp_path / "test.txt")).check()
    with pytest.raises(abacist.AbacistError, match="put spaces between"):
        read(tmp_path, "a,b\nb,a\n", "0\n1\n")


def table(path, lengths):
    """Words of (01)*, and as many that start with 1 and so are not in it. Those depend on the name of the file."""
    rng = np.random.default_rng(len(path.name))
    members = [f"{'01' * length},1" for length in lengths]
    others = [f"1{rng.integers(2**20):b},0" for _ in lengths]
    path.write_text("\n".join(["word,label", *members, *others]))
    return str(path)


def test_given_splits_are_used_as_given_and_their_overlap_is_reported(tmp_path):
    values = {
        "task.name": "data",
        "task.words": table(tmp_path / "train.csv", range(1, 11)),
        "task.test_words": table(tmp_path / "test.csv", range(1, 21)),
        "task.validation_words": table(tmp_path / "validation.csv", range(1, 4)),
    }
    trainer, model, result = trained(values | {"model.width": 8, "train.steps": 20, "test.words": 2})
    pools = trainer.config.task.pools
    assert {split: len(pool) for split, pool in pools.items()} == {"train": 20, "test": 40, "validation": 6}
    batch = trainer.objective.data.training(np.random.default_rng(0), 0)
    assert batch.mask.sum(axis=(1, 2)).tolist() == [1] * 64
    rows = [line.split(",") for line in (tmp_path / "test.csv").read_text().split()[11:]]
    unseen = np.mean([abacist.load(model).accepts(word) == (label == "1") for word, label in rows])
    scores = result["metrics"]
    assert (scores["words"], scores["overlap"], scores["unseen_accuracy"]) == (40, 0.25, unseen)


def test_a_test_may_have_one_class_and_training_may_not():
    both, negatives = str(CASES / "one_class/main.tok"), str(CASES / "one_class/negatives/main.tok")
    scores = metrics({"task.name": "data", "task.words": both, "task.test_words": negatives, "train.steps": 5})
    assert (scores["words"], scores["chance"], scores["non_member_accuracy"]) == (2, 1, scores["accuracy"])
    assert "member_accuracy" not in scores
    with pytest.raises(AbacistError, match="no training label is 1"):
        prepare(Config.of({"task.name": "data", "task.words": negatives, "task.test_words": both}))
