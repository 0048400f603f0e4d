"""How an inspection shows itself."""

import io
from dataclasses import replace

import numpy as np
import pytest
from networks import varied_network

import abacist
from abacist.model.engine import Engine
from abacist.model.model import Floating
from abacist.words import Words


def test_the_plots_hold_the_activations_and_the_attention():
    seen = abacist.compile("dyck1", check=False).inspect("())(", attention=True)
    assert repr(seen).startswith("<Inspection: 5 positions, 2 layers, width")
    drawn = [panel.images[0].get_array().T for panel in seen.plot().axes if panel.images]
    np.testing.assert_array_equal(drawn, seen.activations)
    drawn = [panel.images[0].get_array() for panel in seen.plot_attention().axes if panel.images]
    np.testing.assert_array_equal(drawn, np.concatenate(seen.attention))


def test_names_stay_text_and_attention_must_be_asked_for():
    seen = abacist.compile("dyck1", check=False).inspect("()")
    figure = replace(seen, directions=(r"$\oops$", *seen.directions[1:])).plot()
    figure.savefig(io.BytesIO())
    assert figure.axes[0].get_yticklabels()[0].get_text() == r"$\oops$"
    with pytest.raises(abacist.AbacistError, match="attention=True"):
        seen.plot_attention()


def test_a_list_of_words_is_a_batch_and_a_list_of_symbols_is_a_word():
    model = abacist.compile("dyck1", check=False)
    words = ["(()", "", ")", "())", ["(", ")"]]
    for seen, word in zip(model.inspect(words, attention=True), words, strict=True):
        alone = model.inspect(word, attention=True)
        np.testing.assert_array_equal(seen.activations, alone.activations)
        np.testing.assert_array_equal(seen.attention, alone.attention)
    assert len(model.inspect_batch(["(", ")"])) == 2


@pytest.mark.parametrize("seed", range(6))
def test_an_edit_of_the_embedding_is_another_token(seed):
    rng = np.random.default_rng(seed)
    network = varied_network(rng, rng.standard_normal)
    engine = Engine(abacist.Model(network, Floating("float64")))
    words = Words.join(rng.integers(1, len(network.embedding), length) for length in rng.integers(0, 9, 12))
    others = Words(np.where(words.ids > 0, rng.integers(1, len(network.embedding), len(words.ids)), 0), words.starts)
    change = network.embedding[others.ids] - network.embedding[words.ids]
    np.testing.assert_allclose(engine.flat_activations(words)[0] + change, engine.flat_activations(others)[0])
    expected = engine.flat_outputs(others)[others.ends]
    np.testing.assert_allclose(engine.edited_outputs(words, 0, change), expected, rtol=1e-6, atol=1e-9)
