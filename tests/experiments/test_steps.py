"""The report on steps."""

from pathlib import Path

import pytest


@pytest.mark.parametrize("problem", ["parity", "pointers"])
def test_the_report_on_steps(cli, problem):
    page = Path(cli("steps", problem, "-o", "out").out.strip()).read_text()
    assert "asymptotic" in page
    assert problem != "parity" or "latent thought takes 20 steps and token thought 42" in page
