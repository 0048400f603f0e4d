"""One page on one language: whether a transformer can recognise it, with what, and what training finds."""

import hashlib
import sys
from dataclasses import fields
from functools import cached_property
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from abacist import files
from abacist.api.analysing import spectrum
from abacist.api.compiling import compile
from abacist.api.deciding import save_certificate
from abacist.api.training import train
from abacist.api.translating import circuit, save_program
from abacist.api.verifying import verify
from abacist.errors import AbacistError, plural, shorten
from abacist.experiments.depth import generalisation
from abacist.logic import Program
from abacist.report import pages
from abacist.report.sections import Section
from abacist.report.spectrum_plot import spectrum_section
from abacist.report.summary import BIN, SweepResults, bins, chosen, grouped, summarise
from abacist.report.table import Table
from abacist.sources import Source, SourceLike, load
from abacist.sources.abilities import HasAutomaton, HasModel, HasProgram, IsProgram, guide_of, reads_prefixes
from abacist.training.objective import prepare
from abacist.training.sweep.grid import read_grid
from abacist.training.sweep.index import Sweep

MAX_TRAINED_DEPTH = 12
_THOROUGH = {"seed": [0, 1, 2], "model.width": 32, "model.hidden": 64, "train.steps": 2_000, "test.words": 500}


def study(
    source: SourceLike, output: str | PathLike[str], *, thorough: bool = False, alphabet: str | None = None
) -> Path:
    """Write report.html on a language, with its program, model and training runs beside it. A second call resumes."""
    work = _Study(source, Path(output), thorough, alphabet)
    work.claim()
    parts = {
        "Verdict and depth": work.verdict,
        "The program": work.listing,
        "The compiled model": work.model,
        "Circuits": work.circuits,
        "Spectrum": work.spectrum,
    }
    sections = []
    for title, part in parts.items():
        try:
            sections.append(part(title))
        except files.NotOurs:
            raise
        except AbacistError as error:
            sections.append(_inapplicable(title, error))
    print(work.lead[0], file=sys.stderr)
    title, waiting = (
        f"Can a transformer recognise {work.source.name}?",
        Section("Training", ["Not finished. Run the study again."]),
    )
    pages.write(work.folder, title, [*sections, waiting], work.lead)
    sections += work.training()
    return pages.write(work.folder, title, sections, work.lead)


def _inapplicable(title: str, cause: object) -> Section:
    return Section(title, [f"This does not apply: {cause}"])


class _Study:
    def __init__(self, source: SourceLike, folder: Path, thorough: bool, alphabet: str | None) -> None:
        self.given, self.folder, self.thorough, self.alphabet = source, folder, thorough, alphabet
        self.source: Source = load(source, alphabet)
        if isinstance(self.source, HasAutomaton):
            self.source = self.source.narrowed()
        self.lead = ["Abacist cannot say. The parts below give the reason, and what can be found out."]

    def claim(self) -> None:
        """A folder holds one study. Rewriting a program or a regex without changing it is no change."""
        source, path = self.source, self.folder / pages.STUDY
        meaning: Any = (
            source.program
            if isinstance(source, IsProgram)
            else {field.name: getattr(source.automaton, field.name) for field in fields(source.automaton)}
            if isinstance(source, HasAutomaton)
            else source.info()
        )
        data = f"{files.SEAL}\nThe study of {hashlib.sha256(str(meaning).encode()).hexdigest()}\n".encode()
        if path.is_file() and path.read_bytes() != files.seal(data):
            raise AbacistError(f"{self.folder} holds the study of another source. Use another folder.")
        files.write_sealed(path, data)

    @cached_property
    def program(self) -> Program:
        if isinstance(self.source, HasAutomaton) and not self.source.decide():
            raise AbacistError("the language has no program.")
        if not isinstance(self.source, HasProgram):
            raise AbacistError(f"{self.source.name} is not a program, a regex or a model.")
        return self.source.exact_program()

    def verdict(self, title: str) -> Section:
        if not isinstance(self.source, HasAutomaton):
            bound = f"Its program has depth {self.program.depth}. No method can find the least depth of every program."
            return Section(
                title, [bound, *(f"It speaks only of {self.source.domain}." for _ in self.source.domain.promises[:1])]
            )
        decision = self.source.decide()
        if not decision:
            self.lead = [
                "No. Without position encoding, no transformer of fixed precision recognises this language at every "
                "length, however deep it is. One may still fit short words."
            ]
            save_certificate(decision, self.folder / "certificate.json")
            checked = "An independent checker accepted the certificate, which is saved as certificate.json."
            return Section(title, [str(decision.explanation), checked])
        proved = (
            f"The program below, of depth {decision.program.depth}, is proved equal to the automaton at all lengths."
        )
        eos = "" if decision.under("eos") else " If the answer had to come after an end token, the verdict would be no."
        return Section(title, [f"{proved} No program of depth below {decision.depth_lower} can do it.{eos}"])

    def listing(self, title: str) -> Section:
        save_program(self.program, self.folder / "program.cr")
        return Section(
            title,
            [f"It has {plural(self.program.size, 'node')}, and is saved as program.cr."],
            code=shorten(str(self.program), 5_000),
        )

    def model(self, title: str) -> Section:
        program = self.program
        built = compile(self.source if not isinstance(self.source, HasModel) else program, self.folder / "model")
        facts, given = built.info(), ", given its positions" * program.uses_positions
        self.lead = [
            f"Yes. A transformer with {plural(built.model.layers, 'layer')} and "
            f"{plural(built.model.parameters, 'parameter')} recognises this language exactly, at every length{given}."
        ]
        check = verify(built, self.source)
        text = (
            f"It has width {facts['width']}, computes in the arithmetic {facts['arithmetic']}, and is saved in model/."
        )
        return Section(title, [text, f"Compared with the source, it is {check.verdict}: {check.evidence}"])

    def circuits(self, title: str) -> Section:
        facts = [circuit(self.program, length).circuit.facts() for length in (16, 64, 256)]
        table = Table(list(facts[0]), [[f"{value:,}" for value in row.values()] for row in facts])
        return Section(title, ["Threshold circuits for three lengths."], tables=[table])

    def spectrum(self, title: str) -> Section:
        domain = self.source.domain
        length = domain.min_length if domain.min_length == domain.max_length else 20 if self.thorough else 14
        if length > 20:
            raise AbacistError(
                f"its words are long. `abacist spectrum` can go through, or sample, those of length {length}."
            )
        return spectrum_section(spectrum(self.source, length))

    def training(self) -> list[Section]:
        try:
            settings = self.settings()
            prepare(read_grid("language", settings).configs[0])
        except AbacistError as error:
            return [_inapplicable("Training", error)]
        sweep = Sweep(
            train("language", self.folder / ("training-thorough" if self.thorough else "training"), settings).folder
        )
        done = [record for record in sweep.records() if record.result]
        best = {layers: chosen(runs) for layers, runs in grouped(done, lambda r: r.config["model.layers"]).items()}
        longest = bins(done)[-1]
        scores = (
            f"with {plural(layers, 'layer')}, {run.metrics['accuracy']:.1%} and {run.metrics[BIN + longest]:.1%}"
            for layers, run in best.items()
        )
        self.lead.append(
            f"Training gets this share of words right, at its own lengths and at {longest}: {'; '.join(scores)}."
        )
        lengths = done[0].config["task.lengths"]
        text = f"Members and near misses of lengths {lengths}, with a label at each position and no position encoding."
        return [
            Section("Training", [text], tables=[summarise(sweep.axes, done)]),
            *generalisation.sections([SweepResults.read(sweep.path)]),
        ]

    def settings(self) -> dict[str, Any]:
        if not reads_prefixes(self.source):
            raise AbacistError("training here needs an answer for each prefix, from that prefix alone.")
        predicted = guide.depth if (guide := guide_of(self.source)) else 2
        if predicted > MAX_TRAINED_DEPTH:
            raise AbacistError(f"the program is deeper than {MAX_TRAINED_DEPTH}, which would take too long to train.")
        named = fspath(self.given) if isinstance(self.given, str | PathLike) else f"cr:{self.program}"
        layers = sorted({max(1, predicted + change) for change in (-1, 0, 1)})
        return {
            "task.source": named,
            "task.alphabet": self.alphabet,
            "model.layers": layers,
            **(_THOROUGH if self.thorough else {}),
        }
