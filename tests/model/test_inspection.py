"""How an inspection shows itself."""

import io
from dataclasses import replace

import numpy as np
import pytest

import abacist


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
