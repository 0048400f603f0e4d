"""Six results of the two papers, computed live. The page is written again after each, and training resumes."""

import time
from collections.abc import Callable
from os import PathLike
from pathlib import Path

from abacist.api.compiling import compile
from abacist.api.tracing import trace
from abacist.api.training import train
from abacist.api.verifying import verify
from abacist.experiments.decompiling.trained_program import majority_section
from abacist.experiments.depth import hierarchy
from abacist.experiments.life import bottleneck, predicted_boards
from abacist.experiments.steps.measure import parity_by_length
from abacist.report import pages
from abacist.report.figures import PAGE_FORMATS
from abacist.report.sections import Section
from abacist.report.spacetime import diagram
from abacist.report.summary import BIN, SweepResults, scores
from abacist.sources import load
from abacist.sources.abilities import RunsMachine, guide_of

TITLE = "What can transformers compute?"
LEAD = "Every number here was computed for this page. Training is kept small, so that it all takes a few minutes."
BEAVER = "tm:1RB1LB_1LA0LC_1RZ1LD_1RD0RA"


def demo(output: str | PathLike[str], on_progress: Callable[[str], None] = print) -> Path:
    """Write report.html with six results, in a few minutes. Returns the path of the page.

    Args:
        output: The folder for the page, the models and the training runs.
        on_progress: Is called with the text of each result as it comes.

    >>> abacist.demo("out", on_progress=lambda text: None).name  # doctest: +SKIP
    'report.html'
    """
    folder = Path(output)
    began = time.monotonic()
    sections: list[Section] = []
    for part in (_dyck, _beaver, _parity, _depth, _life, _decompiled):
        headline, *more = part(folder)
        sections += [headline, *more]
        page = pages.write(folder, TITLE, sections, [LEAD])
        on_progress(_as_text(headline, time.monotonic() - began))
    return page


def _as_text(section: Section, seconds: float) -> str:
    """The title and the first paragraph, and any program with its tables."""
    blocks = [f"\n== {section.title} ({seconds:.0f} s)\n{section.paragraphs[0]}"]
    if section.code:
        blocks += [section.code.rstrip(), *map(str, section.tables)]
    return "\n\n".join(blocks)


def _dyck(folder: Path) -> list[Section]:
    built = compile("dyck1", folder / "dyck1")
    words = ["(())", "()()", "(()", "())("]
    answers = ", ".join(f"{word} is {'true' if built.accepts(word) else 'false'}" for word in words)
    check = verify(built, "dyck1")
    text = (
        f"Dyck-1 compiles to {built.model.layers} layers and {built.model.parameters} parameters. That they compute "
        f"it is {check.verdict}: {check.evidence}. From the weights: {answers}. The table shows each residual "
        f"direction on {words[-1]}."
    )
    table = trace(built, words[-1]).parts[0].table
    return [Section("A program becomes a transformer", [text], code=str(guide_of(load("dyck1"))), tables=[table])]


def _beaver(folder: Path) -> list[Section]:
    built = compile(BEAVER, folder / "beaver")
    assert isinstance(built, RunsMachine)
    outcome = built.run()
    text = (
        f"A model of {built.model.layers} layers runs the four-state busy beaver, one token for each step. "
        f"It halts after {outcome.steps} steps with {outcome.tape.count('1')} ones on the tape."
    )
    return [Section("A transformer that thinks runs a Turing machine", [text], [diagram(built, "", *PAGE_FORMATS)])]


def _parity(folder: Path) -> list[Section]:
    section = parity_by_length()
    title = "On long words at low precision, our latent construction for parity takes fewer steps"
    return [Section(title, section.paragraphs, section.plots)]


def _depth(folder: Path) -> list[Section]:
    longest = "951-1000"
    overrides = {
        "model.layers": [1, 2, 3],
        "task.blocks": [3, 4, 5, 6],
        "task.bins": f"201-250 351-400 {longest}",
        "train.steps": 500,
        "test.words": 100,
    }
    sweep = SweepResults.read(train("depth", folder / "depth", overrides).folder)
    deep = scores((run for run in sweep.done if hierarchy.GridPoint.of(run).is_deep_enough), BIN + longest)
    shallow = scores((run for run in sweep.done if not hierarchy.GridPoint.of(run).is_deep_enough), BIN + longest)
    text = (
        "On words four times as long as those in training, with one seed for each model, those that are deep enough "
        f"in theory get {_spread(deep)} right. Those that are too shallow get {_spread(shallow)}."
    )
    (section,) = hierarchy.sections([sweep])
    return [Section("Training on both sides of the depth hierarchy", [text, *section.paragraphs], section.plots)]


def _spread(shares: list[float]) -> str:
    return f"{shares[0]:.0%}" if min(shares) == max(shares) else f"{min(shares):.1%} to {max(shares):.1%}"


def _life(folder: Path) -> list[Section]:
    overrides = {"seed": 0, bottleneck.WIDTH: [0, 4, 18, 27, 36, 64]}
    sweep = SweepResults.read(train("life-6", folder / "life", overrides).folder)
    accuracies = ", ".join(f"{run.metrics['accuracy']:.1%} at {run.config[bottleneck.WIDTH]}" for run in sweep.done)
    text = (
        "A one-layer model is taught every board of ten steps of Life on 36 cells, and then runs freely and counts the "
        f"live cells. Its accuracy, from one seed, by the width of the bottleneck: {accuracies}."
    )
    (section,) = bottleneck.sections([sweep])
    title = "Life, taught board by board, is learnt better through a wide thought"
    headline = Section(title, [text, bottleneck.THRESHOLD], section.plots, section.tables)
    return [headline, *predicted_boards.sections([sweep])]


def _decompiled(folder: Path) -> list[Section]:
    return [majority_section(folder / "rounded", folder / "trained.cr")]
