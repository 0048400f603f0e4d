"""Builds token and latent models over a range of sizes, runs them, and counts their steps."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from abacist.api.compiling import compile
from abacist.errors import AbacistError
from abacist.experiments.steps.plots import Measure, steps_section
from abacist.model.thinking import read_and_think
from abacist.report import pages
from abacist.report.sections import Section
from abacist.sources import load
from abacist.sources.abilities import Samples, Thinks

WORDS = 24
LATENT, TOKEN, PRECISE = "latent", "token, equal precision and width", "token, s = 6"


def steps_report(problem: str, output: str | PathLike[str]) -> Path:
    """Write report.html on the steps that token and latent thought take, for `parity` or `pointers`."""
    if problem not in ("parity", "pointers"):
        raise AbacistError(f"the problem must be parity or pointers, not {problem!r}.")
    sections = parity_sections() if problem == "parity" else _pointer_sections()
    lead = f"Each point is a model that was right on {WORDS} random words, and whose thoughts were counted."
    return pages.write(Path(output), f"Steps of thought: {problem}", sections, [lead])


def parity_sections() -> list[Section]:
    def trio(x: int, length: int, width: int) -> list[Measure]:
        latent = _measure(LATENT, x, f"parity:{length}", width=width)
        token = {"thinking": "token", "hidden": latent.hidden}
        return [
            latent,
            *(_measure(name, x, f"parity:{length}", precision=s, **token) for name, s in ((TOKEN, 2), (PRECISE, 6))),
        ]

    by_length = [measure for n in (32, 64, 128, 256, 512, 1024, 2048) for measure in trio(n, n, 16)]
    by_width = [measure for d in (2, 4, 8, 16, 32, 64, 128) for measure in trio(d, 256, d)]
    latent, token, precise = (measure.steps for measure in by_length if measure.x == 256)
    findings = [
        f"At n = 256, with s = 2 and the same feed-forward width, latent thought takes {latent} steps and token "
        f"thought {token}.",
        f"With s = 6, token thought takes {precise}. Parity needs one bit of state, and a finer number can count a "
        "longer block. So the separation holds only at constant precision.",
    ]
    bound: Callable[[Any], Any] = lambda n: n / np.log2(n)  # noqa: E731
    return [
        steps_section(
            "Against length, at d = 16", "steps-by-length", "bits, n", by_length, findings, ("n / log n", bound)
        ),
        steps_section("Against the width of a thought, at n = 256", "steps-by-width", "bits in a thought, d", by_width),
    ]


def _pointer_sections() -> list[Section]:
    def trio(x: int, chases: int, heads: int) -> list[Measure]:
        name = f"pointers:{chases}x4"
        latent = _measure(LATENT, x, name, heads=heads, code="binary", precision=6)
        token = _measure(TOKEN, x, name, thinking="token", hidden=latent.hidden + 8, precision=6)
        return [latent, token, _measure("latent, scalar pointers", x, name, heads=heads)]

    by_length = [measure for chases in (8, 16, 32, 64, 128) for measure in trio(8 * chases, chases, 8)]
    by_heads = [measure for heads in (1, 2, 4, 8, 16) for measure in trio(heads, 32, heads)]
    findings = [
        "A token holds one pointer, so further heads and width are of no use to it. A latent thought holds one for "
        "each head. Binary and scalar pointers take the same steps, and trade width against precision."
    ]
    return [
        steps_section(
            "Against length, with 8 heads",
            "steps-by-length",
            "tokens, n",
            by_length,
            findings,
            ("n / (d log n)", lambda n: n / np.log2(n)),
        ),
        steps_section(
            "Against heads, at n = 256",
            "steps-by-heads",
            "heads, H",
            by_heads,
            (),
            ("n / (d log n)", lambda heads: 1 / heads),
        ),
    ]


def _measure(series: str, x: int, name: str, **options: Any) -> Measure:
    problem, model, thoughts = load(name), compile(name, check=False, **options), list[Any]()
    assert isinstance(problem, Samples)
    rows = problem.sample(np.random.default_rng(x), WORDS)
    assert isinstance(model, Thinks)
    answers = model.codec.answer(
        *read_and_think(model.engine.ops, model.model.network, model.codec.tokens(rows), thoughts.append)
    )
    if answers.tolist() != problem.results(np.array(model.codec.symbols)[rows].tolist()).tolist():
        raise AbacistError(f"the model of {name} gave a wrong answer. This is a fault in Abacist; please report it.")
    return Measure(
        series,
        x,
        len(thoughts),
        model.model.width,
        model.model.network.blocks[0].feedforward[0].bias.size,
        str(model.model.arithmetic),
    )
