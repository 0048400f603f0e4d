"""Languages: words of varying length, with labels."""

import numpy as np
from runs import BLOCKS, metrics, trained

import abacist


def test_one_layer_learns_three_blocks_and_not_five():
    small = BLOCKS | {"model.width": 16, "model.norm": "none", "train.steps": 120, "train.batch": 16, "test.words": 100}
    (_, model, easy), (_, weak, hard) = (trained(small | {"task.blocks": k}) for k in (3, 5))
    assert easy["metrics"]["accuracy_31-40"] == 1 > 0.8 > hard["metrics"]["accuracy_31-40"]
    assert abacist.load(model).prefixes("aabbba").tolist() == [0, 0, 0, 0, 0, 1]
    teacher, word = abacist.load("blocks-5-next"), hard["wrong_word"]
    assert abacist.load(weak).accepts(word) != teacher.accepts(word)
    assert teacher.domain.promises[0].accepts(word)


def test_compiled_weights_start_exact():
    _, model, result = trained(
        BLOCKS | {"task.blocks": 5, "model.layers": 3, "model.init": "compiled", "train.steps": 0, "test.words": 50}
    )
    assert (model.layers, result["metrics"]["accuracy_31-40"], result["wrong_word"]) == (3, 1, None)


def test_a_users_files_are_learnt(tmp_path):
    rows = np.random.default_rng(0).integers(2, size=(400, 15))
    (tmp_path / "main.tok").write_text("\n".join(" ".join(("up", "down")[bit] for bit in row) for row in rows))
    (tmp_path / "labels.txt").write_text("\n".join(str(int(row.sum() > 7)) for row in rows))
    values = {"task.name": "data", "task.words": str(tmp_path / "main.tok"), "model.width": 16, "train.steps": 100}
    _, model, result = trained(values)
    assert result["metrics"]["accuracy"] > 0.95
    assert abacist.load(model).accepts(["down"] * 12 + ["up"] * 3)


def test_a_bin_of_long_words_says_how_many_it_has():
    values = BLOCKS | {"task.bins": "31-40 71-80", "model.width": 8, "train.steps": 0, "test.words": 40}
    assert metrics(values)["words_71-80"] == 40
    fewer = metrics(values | {"test.full_length": 40})
    assert (fewer["words_31-40"], fewer["words_71-80"]) == (40, 20)


NEXT = {"task.name": "language", "task.lengths": "1-12", "task.bins": "13-16", "model.width": 16, "test.words": 50}


def test_next_symbols_are_learnt():
    _, model, result = trained(NEXT | {"task.source": "next:re:a*b+c*", "model.norm": "none", "train.steps": 150})
    assert result["metrics"]["accuracy"] == 1
    assert "member_accuracy" not in result["metrics"]
    assert list(map(str, abacist.load(model).prefixes("abc"))) == ["{a b}", "{b c <end>}", "{c <end>}"]


def test_an_untrained_model_of_next_symbols_has_a_wrong_word_that_is_a_legal_prefix():
    _, model, result = trained(NEXT | {"task.source": "next:dyck1", "train.steps": 0})
    teacher, word = abacist.load("next:dyck1"), result["wrong_word"]
    assert abacist.load(model).result(word) != teacher.result(word)
    assert teacher.domain.promises[0].accepts(word)
    assert result["metrics"]["chance"] == 0


def test_chance_is_certain_where_the_next_symbols_never_change():
    assert metrics(NEXT | {"task.source": "next:re:a[ab]*", "train.steps": 0})["chance"] == 1
