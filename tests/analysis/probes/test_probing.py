"""Probes find what a compiled model holds, and nothing that an untrained one lacks."""

import json

import numpy as np
import pytest

import abacist
from abacist.api.probe_inputs import untrained_like
from abacist.words import Alphabet


def probe_compiled(name, program=None, arithmetic=None, **options):
    model = abacist.compile(name, arithmetic=arithmetic, check=False)
    return abacist.probe(model, program or name, **{"words": 300, "length": 16} | options)


@pytest.fixture(scope="module")
def dyck():
    return probe_compiled("dyck1")


def row(found, label, layer):
    (match,) = (each for each in found.rows if (each.label, each.layer) == (label, layer))
    return match


@pytest.mark.parametrize("name", ["dyck1", "blocks-3", "anbncn", "blocks-4-next"])
def test_each_named_value_of_a_compiled_model_is_exact_from_its_depth_on(name):
    found = probe_compiled(name, arithmetic="float", edits=False, length=32)
    for value, expression in abacist.load(name).program.definitions:
        best = found.best(value)
        assert (best.layer, best.score, best.exact) == (expression.depth, 1, True)
    assert best.longer > 0.9 > best.control  # the last value is the result


def test_a_rounded_model_has_the_booleans_and_is_said_to_lack_the_counts(dyck):
    exact = {each.name for each in dyck.rows if each.exact}
    assert exact == {"underflow", "balanced", "dyck1"}
    assert dyck.best("opened").score < 0.9
    assert "arithmetic='float'" in str(dyck)


def test_an_untrained_model_lacks_the_values_that_need_depth():
    untrained = untrained_like(abacist.load("majority"), Alphabet(("a", "b")), 4, 16, np.random.default_rng(1))
    found = abacist.probe(untrained, "blocks-4", names=["A1", "A4", "B4", "blocks_4"], words=400, edits=False)
    assert found.best("A1").score > 0.9  # one mean over the prefix gives this, trained or not
    for name in ("A4", "B4", "blocks_4"):
        best = found.best(name)
        assert best.score < 0.8
        assert best.score < best.control + 0.15


def test_an_edit_works_between_writing_a_value_and_reading_it(dyck):
    for name, layer in [("underflow", 1), ("balanced", 1), ("dyck1", 2)]:
        edited = row(dyck, name, layer)
        assert (edited.edit, edited.edit_keeps) == (1, 1)
        assert edited.edit_control < 0.7
    assert row(dyck, "underflow", 0).edit == row(dyck, "underflow", 2).edit == 0


def test_a_state_is_a_category_and_can_be_edited():
    best = probe_compiled("re:(ab)*").best("state")
    assert (best.form, best.layer, best.exact, best.edit) == ("category", 2, True, 1)


def test_results_of_another_kind_are_probed_but_not_edited():
    found = probe_compiled("dyck1", "next:dyck1", "float")
    assert (found.best("height").label, found.best("height").exact) == ("height / position", True)
    assert "No edits were made: dyck1 gives true or false, and next:dyck1" in str(found)
    assert [head.from_compiled for head in found.attention.heads] == pytest.approx([0, 0], abs=1e-6)


def test_words_fit_the_model_and_where():
    model = abacist.compile("majority", arithmetic="float", max_length=12, check=False)
    found = abacist.probe(model, "majority", words=100, where="majority")
    assert (found.sample.length, found.sample.longer) == (12, 0)
    assert [each.score for each in found.rows] == [None, None]


def test_attention_is_measured_against_the_compiled_model(dyck):
    assert [(head.layer, head.from_compiled) for head in dyck.attention.heads] == [(1, 0), (2, 0)]
    (head,) = probe_compiled('cr:#import pred1\nx = #[pred1]"a" == 1', "majority", edits=False).attention.heads
    assert head.from_compiled == pytest.approx(head.from_uniform)
    assert head.from_compiled > 0.7


def test_the_figure_holds_the_scores(dyck):
    held_out, control, *_ = dyck.plot().axes
    assert held_out.images[0].get_array().ravel().tolist() == [each.score for each in dyck.rows]
    assert control.images[0].get_array().ravel().tolist() == [each.control for each in dyck.rows]


def test_the_command_writes_a_page_and_prints_json(cli, tmp_path):
    program = 'cr:x = #"<b>" > #"$"'
    cli("compile", program, "-o", "model")
    outcome = cli("probe", "model", program, "-o", "out", "--json", "--words", 100, "--length", 8)
    rows = [json.loads(line) for line in outcome.out.splitlines()]
    assert [(each["name"], each["layer"], each["score"] == 1) for each in rows] == [("x", 0, False), ("x", 1, True)]
    assert rows[1]["control"] == max(rows[1]["untrained"], rows[1]["token_and_position"])
    page = (tmp_path / "out/report.html").read_text()
    assert "&lt;b&gt;" in page
    assert "<b>" not in page
    assert len(list((tmp_path / "out/figures").iterdir())) == 6


@pytest.mark.parametrize(
    ("program", "options", "cause"),
    [
        ("majority", {}, r"reads \( \), and majority reads a b"),
        ("parity:4", {}, "names no values"),
        ("dyck1", {"names": "height"}, "no value 'height'. It has opened"),
        ("dyck1", {"length": 1}, "length must be from 2"),
        ("dyck1", {"longer": 8}, "longer must be from 32"),
        ("dyck1", {"words": 10**9}, "words must be from 50"),
        ("dyck1", {"where": "cr:false", "words": 50}, "too few to fit"),
    ],
)
def test_refusals(program, options, cause):
    with pytest.raises(abacist.AbacistError, match=cause):
        abacist.probe(abacist.compile("dyck1", check=False), program, **options)


def test_the_model_comes_first():
    with pytest.raises(abacist.AbacistError, match="no residual stream"):
        abacist.probe("dyck1", abacist.compile("dyck1", check=False))


def test_a_checkpoint_is_probed_within_its_positions():
    transformers = pytest.importorskip("transformers")
    transformers.set_seed(0)
    config = transformers.GPT2Config(
        vocab_size=3, n_positions=21, n_embd=16, n_layer=1, n_head=2, bos_token_id=2, eos_token_id=2
    )
    module = transformers.GPT2LMHeadModel(config)
    card = abacist.Card(model=module, symbols={"a": 0, "b": 1}, before=[2], answer="choice", accept=0, reject=1)
    found = abacist.probe(card, "last-a", words=100, length=12)
    assert (found.sample.longer_length, len(found.attention.heads)) == (20, 2)
    best = found.best("last_a")
    assert (best.layer, best.exact, best.control) == (0, True, 1)
    assert best.edit > best.edit_control  # to edit the last letter is to read the other one
