"""Builds token and latent models over a range of sizes, runs them, and counts their steps."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from abacist.api.compiling import compile
from abacist.errors import AbacistError
from abacist.experiments.steps.plots import LATENT, TOKEN, LowerBound, Measure, steps_section
from abacist.report import pages
from abacist.report.sections import Section
from abacist.sources import load
from abacist.sources.abilities import HasTask, Thinks
from abacist.words import Array

WORDS = 24
"""How many random words each model is tried on."""
FIXED_LENGTH = 256
"""The length of a word where something else varies."""
TABLE_SIZE = 4
"""In pointer chasing. A chase goes through two tables, so it adds twice this many tokens to a word."""
PRECISE_TOKEN = "token, s = 6"
SCALAR_LATENT = "latent, scalar pointers"


def steps_report(problem: str, output: str | PathLike[str]) -> Path:
    """Write report.html on the steps that our token and latent constructions take. Returns the path of the page.

    Args:
        problem: "parity" or "pointers".
        output: The folder for the page and its figures.

    >>> abacist.steps_report("pointers", "out").name
    'report.html'
    """
    if problem == "parity":
        sections = [parity_by_length(), _parity_by_width()]
    elif problem == "pointers":
        sections = [_pointers_by_length(), _pointers_by_heads()]
    else:
        raise AbacistError(f"the problem must be parity or pointers, not {problem!r}.")
    lead = (
        f"Each point is a model that was built, not trained, and was right on {WORDS} random words. "
        "Its steps are those of one construction, and another might take fewer."
    )
    return pages.write(Path(output), f"Steps of thought: {problem}", sections, [lead])


def parity_by_length() -> Section:
    lengths = (32, 64, 128, 256, 512, 1024, 2048)
    measures = [measure for n in lengths for measure in _parity_models(size=n, length=n, width=16)]
    steps = {measure.series: measure.steps for measure in measures if measure.size == FIXED_LENGTH}
    findings = [
        f"At n = {FIXED_LENGTH}, with precision s = 2 and the same feed-forward width, latent thought takes "
        f"{steps[LATENT]} steps and token thought {steps[TOKEN]}. With s = 6, token thought takes "
        f"{steps[PRECISE_TOKEN]}.",
        "Parity needs one bit of state, and a finer number can count a longer block. So the separation holds only "
        "at constant precision.",
    ]
    return steps_section(
        title="Against length, at d = 16",
        name="steps-by-length",
        axis="bits, n",
        measures=measures,
        findings=findings,
        bound=LowerBound("n / log n", _n_over_log_n),
    )


def _parity_by_width() -> Section:
    widths = (2, 4, 8, 16, 32, 64, 128)
    return steps_section(
        title=f"Against the width of a thought, at n = {FIXED_LENGTH}",
        name="steps-by-width",
        axis="bits in a thought, d",
        measures=[measure for d in widths for measure in _parity_models(size=d, length=FIXED_LENGTH, width=d)],
    )


def _pointers_by_length() -> Section:
    lengths = (64, 128, 256, 512, 1024)
    finding = (
        "In these constructions a token holds one pointer, so further heads and width are of no use to it. A latent "
        "thought holds one for each head. Binary and scalar pointers take the same steps, and trade width against "
        "precision."
    )
    return steps_section(
        title="Against length, with 8 heads",
        name="steps-by-length",
        axis="tokens, n",
        measures=[measure for n in lengths for measure in _pointer_models(size=n, length=n, heads=8)],
        findings=[finding],
        bound=LowerBound("n / (d log n)", _n_over_log_n),
    )


def _pointers_by_heads() -> Section:
    heads = (1, 2, 4, 8, 16)
    return steps_section(
        title=f"Against heads, at n = {FIXED_LENGTH}",
        name="steps-by-heads",
        axis="heads, H",
        measures=[measure for h in heads for measure in _pointer_models(size=h, length=FIXED_LENGTH, heads=h)],
        bound=LowerBound("n / (d log n)", lambda heads: 1 / heads),  # d grows in proportion to the heads
    )


def _parity_models(size: int, length: int, width: int) -> list[Measure]:
    problem = f"parity:{length}"
    latent = _measure(LATENT, size, problem, width=width)
    token = _measure(TOKEN, size, problem, thinking="token", hidden=latent.hidden, precision=2)
    precise = _measure(PRECISE_TOKEN, size, problem, thinking="token", hidden=latent.hidden, precision=6)
    return [latent, token, precise]


def _pointer_models(size: int, length: int, heads: int) -> list[Measure]:
    problem = f"pointers:{length // (2 * TABLE_SIZE)}x{TABLE_SIZE}"
    latent = _measure(LATENT, size, problem, heads=heads, code="binary", precision=6)
    token = _measure(TOKEN, size, problem, thinking="token", hidden=latent.hidden + 8, precision=6)
    scalar = _measure(SCALAR_LATENT, size, problem, heads=heads)
    return [latent, token, scalar]


def _measure(series: str, size: int, problem: str, **options: Any) -> Measure:
    """Compile `problem` with these options, and check the model's answers."""
    reference = load(problem)
    built = compile(problem, check=False, **options)
    assert isinstance(reference, HasTask)
    assert isinstance(built, Thinks)
    rows = reference.task.sample(np.random.default_rng(size), WORDS)
    if not np.array_equal(built.answers(rows), reference.task.answers(rows)):
        raise AbacistError(f"the model of {problem} gave a wrong answer. This is a fault in Abacist; please report it.")
    model = built.model
    hidden = sum(affine.bias.size for affine in model.network.blocks[0].feedforward[:-1])
    return Measure(series, size, built.steps or 0, model.width, hidden, str(model.arithmetic))


def _n_over_log_n(n: Array) -> Array:
    ratio: Array = n / np.log2(n)
    return ratio
