"""`study --model`."""

from pathlib import Path

import pytest

import abacist
from abacist.experiments import length_accuracy, prediction, study
from abacist.verification.pair import pair_up


@pytest.mark.parametrize(
    ("source", "layers", "said"),
    [
        ("re:a+b+a+", 2, "needs at least 3"),
        ("re:a+b+a+", 3, "that is enough"),
        ("re:(bc*ac)*", 2, "it is open"),
        ("re:[ab]*aa[ab]*", 9, "No number of layers"),
        ("dyck1", 1, "needs at least 2"),
        ("next:dyck1", 1, "that is enough"),
        ("next:re:(b|ab)*a?", 1, "depth 0"),  # no program recognises "no aa", but the last symbol says what may follow
        ("next:re:(aa)*", 9, "No number of layers"),
    ],
)
def test_what_theory_predicts(source, layers, said):
    assert said in prediction.predict(abacist.load(source), layers)


def test_theory_is_silent_where_only_illegal_prefixes_may_be_hard():
    with pytest.raises(abacist.AbacistError, match="cannot decide"):
        prediction.predict(abacist.load("next:re:(1|01|001)*0?0?"), 2)


def test_accuracy_by_length_falls_where_the_model_goes_wrong():
    model = abacist.compile('cr:#"a" > #"b" && #"a" + #"b" <= 16', alphabet="ab")
    bins = length_accuracy.measure(pair_up(abacist.load("majority"), model, max_length=40), 60)
    assert [each.name for each in bins] == ["1-8", "9-16", "17-32", "33-40"]
    assert [each.accuracy for each in bins[:2]] == [1, 1]
    assert all(0.2 < each.accuracy <= each.chance for each in bins[2:])  # it says false to all of those


def test_a_word_of_next_symbols_needs_every_prefix_right():
    def wrong_after_one_symbol(word):
        return {"a", "b"} if len(word) == 1 else {"a", "b", ""}

    everything = abacist.load("next:re:[ab]*")
    (whole_words,) = length_accuracy.measure(
        pair_up(everything, abacist.load(wrong_after_one_symbol), max_length=8), 30
    )
    (prefixes,) = length_accuracy.measure(pair_up(everything, abacist.load("next:re:([ab][ab]+)?"), max_length=8), 30)
    assert (whole_words.accuracy, prefixes.accuracy, prefixes.chance) == (1, 0, 1)


def test_the_page_has_the_models_wrong_word_and_its_probes(cli, monkeypatch):
    monkeypatch.setattr(study._Study, "training", lambda self: [])
    cli("compile", 'cr:#"a" > #"b" && #"a" < 7', "--alphabet", "ab", "--arithmetic", "float", "-o", "mine")
    outcome = cli("study", "majority", "--model", "mine", "--max-length", 20, "-o", "out")
    assert "is wrong on aaaaaaa, which has 7 symbols" in outcome.err
    page = Path("out/report.html").read_text()
    for title in ("what theory predicts", "accuracy by length", "its shortest wrong word", "probes"):
        assert f"Your model: {title}" in page
    assert "17-20" in page
    assert "does not apply" not in page


@pytest.mark.parametrize(
    ("args", "cause"), [(["--model", "dyck1"], "not a model"), (["--max-length", "9"], "need --model")]
)
def test_refusals_come_before_any_work(cli, tmp_path, args, cause):
    assert cause in cli("study", "majority", "-o", "out", *args).err
    assert not (tmp_path / "out").exists()
