"""Ways to try a machine's file."""

from pathlib import Path

import numpy as np
import pytest

from abacist.machines.formats import is_machine, read_machine
from abacist.machines.machine import Tape


@pytest.fixture
def case():
    """The text of a file in tests/cases."""
    return lambda name: (Path(__file__).parents[2] / "cases" / name).read_text()


@pytest.fixture
def outcome():
    """The verdict, state, steps and tape at the halt. The format must be recognised from the text alone."""

    def run(text, word=None):
        assert is_machine(text, "m.txt")
        machine = read_machine(text, "m.txt", word or ())
        legend = machine.legend
        places = np.array([legend.symbols.index(symbol) for symbol in (legend.tape if word is None else word)], int)
        tape = Tape(legend, places)
        for chunk in machine.tokens(places, 1000):
            tape.play(chunk)
        assert tape.halted
        return legend.verdict(tape.state), tape.state, tape.steps, str(tape)

    return run
