"""Both papers, computed live. The page is written again after each part, and training resumes."""

import time
from collections.abc import Callable
from os import PathLike
from pathlib import Path

from abacist.api.compiling import compile
from abacist.api.training import train
from abacist.api.translating import decompile
from abacist.api.verifying import verify
from abacist.errors import shorten
from abacist.experiments.depth import generalisation
from abacist.experiments.depth import hierarchy as depth
from abacist.experiments.life import bottleneck, predicted_boards
from abacist.experiments.steps.measure import parity_sections
from abacist.report import pages
from abacist.report.sections import Section
from abacist.report.spacetime import diagram
from abacist.report.summary import BIN, SweepResults, chosen
from abacist.report.trace import trace
from abacist.sources import load
from abacist.sources.abilities import RunsMachine, guide_of
from abacist.training.sweep.index import RUNS, Sweep
from abacist.training.sweep.run_folder import MODEL

BEAVER = "tm:1RB1LB_1LA0LC_1RZ1LD_1RD0RA"


def demo(output: str | PathLike[str], say: Callable[[str], None] = print) -> Path:
    """Write report.html with six results, in a few minutes. `say` hears each as it comes."""
    folder, sections, began = Path(output), list[Section](), time.monotonic()
    for part in (_dyck, _beaver, _parity, _depth, _life, _decompiled):
        sections += (found := part(folder))
        page = pages.write(
            folder, "What can transformers compute?", sections, ["Everything here was computed for this page."]
        )
        say(f"\n== {found[0].title} ({time.monotonic() - began:.0f} s)\n{found[0].paragraphs[0]}")
        if part in (_dyck, _decompiled):
            say("\n".join(["", str(found[0].code).rstrip(), *(f"\n{table}" for table in found[0].tables)]))
    return page


def _dyck(folder: Path) -> list[Section]:
    model, words = compile("dyck1", folder / "dyck1"), ["(())", "()()", "(()", "())("]
    answers = ", ".join(f"{word} is {str(model.accepts(word)).lower()}" for word in words)
    check = verify(model, "dyck1")
    text = (
        f"Dyck-1 compiles to {model.model.layers} layers and {model.model.parameters} parameters. That they compute "
        f"it is {check.verdict}: {check.evidence}. From the weights: {answers}. The table shows each residual "
        "direction on ())(."
    )
    return [
        Section(
            "A program becomes a transformer",
            [text],
            code=str(guide_of(load("dyck1"))),
            tables=[trace(model, words[-1:]).parts[0].table],
        )
    ]


def _beaver(folder: Path) -> list[Section]:
    model = compile(BEAVER, folder / "beaver")
    assert isinstance(model, RunsMachine)
    outcome = model.run()
    text = (
        f"Three layers run the four-state busy beaver, one token for each step. It halts after {outcome.steps} steps "
        f"with {outcome.tape.count('1')} ones on the tape."
    )
    return [Section("A transformer that thinks runs a Turing machine", [text], [diagram(model, "", "svg", "pdf")])]


def _parity(folder: Path) -> list[Section]:
    section = parity_sections()[0]
    return [Section("Latent thought computes parity in fewer steps", section.paragraphs, section.plots)]


def _depth(folder: Path) -> list[Section]:
    grid = {
        "model.layers": [1, 2, 3],
        "task.blocks": [3, 4, 5, 6],
        "task.bins": "201-250 351-400 951-1000",
        "test.words": 100,
    }
    sweep = SweepResults.read(train("depth", folder / "depth", grid | {"train.steps": 500}).folder)
    section, done = depth.sections([sweep])[0], sweep.done
    can, cannot = (
        [
            run.metrics[f"{BIN}951-1000"]
            for run in done
            if (run.config[depth.BLOCKS] <= run.config[depth.LAYERS] + 2) == side
        ]
        for side in (True, False)
    )
    text = (
        "On words four times as long as those in training, models that are deep enough in theory get at least "
        f"{min(can):.0%} right, and the others {min(cannot):.0%} to {max(cannot):.0%}."
    )
    return [Section("Depth decides what training can find", [text, *section.paragraphs], section.plots)]


def _life(folder: Path) -> list[Section]:
    sweep = SweepResults.read(
        train("life-6", folder / "life", {"seed": 0, bottleneck.WIDTH: [0, 4, 18, 27, 36, 64]}).folder
    )
    (section,) = bottleneck.sections([sweep])
    scores = ", ".join(f"{run.metrics['accuracy']:.1%} at {run.config[bottleneck.WIDTH]}" for run in sweep.done)
    text = f"Counting live cells after ten steps of Life on 36 cells, by the width of the bottleneck: {scores}."
    found = Section("A narrow thought cannot carry a board", [text, *section.paragraphs], section.plots, section.tables)
    return [found, *predicted_boards.sections([sweep])]


def _decompiled(folder: Path) -> list[Section]:
    trained = train("decompile-demo", folder / "rounded", {"task.source": "majority"})
    run = chosen(record for record in Sweep(trained.folder).records() if record.result)
    program = decompile(trained.folder / RUNS / run.name / MODEL, folder / "trained.cr").program
    word = generalisation.wrong_word(run)
    flaw = (
        f"It is not quite majority: it is wrong on {generalisation.as_powers(word)}."
        if word is not None
        else "No wrong word was found."
    )
    text = (
        f"A 2-layer model trained on majority gets {run.metrics['accuracy']:.1%} of test words right. Its exact "
        f"program has {program.size:,} nodes. {flaw}"
    )
    return [Section("A trained transformer becomes a program", [text], code=shorten(str(program), 1_500))]
