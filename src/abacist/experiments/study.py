"""One page on one language: whether a transformer can recognise it, with what, and what training finds."""

import hashlib
import sys
from dataclasses import fields
from functools import cached_property
from os import PathLike, fspath
from pathlib import Path

from abacist import files
from abacist.api.analysing import spectrum
from abacist.api.compiling import compile
from abacist.api.deciding import save_certificate
from abacist.api.training import train
from abacist.api.translating import circuit, save_program
from abacist.api.verifying import verify
from abacist.errors import AbacistError, option, plural, shorten
from abacist.experiments.depth import generalisation
from abacist.experiments.users_model import UsersModel
from abacist.logic import Program
from abacist.report import pages
from abacist.report.sections import Section, inapplicable
from abacist.report.spectrum_plot import spectrum_section
from abacist.report.summary import BIN, SweepResults, bins, chosen, grouped, summarise, summary_notes
from abacist.report.table import Table
from abacist.sources import Source, SourceLike, load
from abacist.sources.abilities import HasAutomaton, HasProgram, IsProgram, guide_of, reads_prefixes
from abacist.sources.next_symbols import KnowsNextSymbols
from abacist.training.objective import prepare
from abacist.training.sweep.grid import Settings, read_grid

STUDY_MARKER = "study.txt"
"""The file that says which source a folder's study is of."""
MAX_TRAINED_DEPTH = 12
DEPTH_WITHOUT_A_PROGRAM = 2
CIRCUIT_LENGTHS = (16, 64, 256)
QUICK_SPECTRUM_LENGTH = 14
MAX_SPECTRUM_LENGTH = 20
SHOWN_CHARACTERS = 5_000
_THOROUGH = {"seed": [0, 1, 2], "model.width": 32, "model.hidden": 64, "train.steps": 2_000, "test.words": 500}


def study(
    source: SourceLike,
    output: str | PathLike[str],
    *,
    model: SourceLike | None = None,
    where: SourceLike | None = None,
    max_length: int | None = None,
    thorough: bool = False,
    alphabet: str | None = None,
) -> Path:
    """Write report.html on a language, with its program, model and training runs beside it. A second call resumes.

    Args:
        source: The language: a program, a regex, or anything else that `load` takes.
        output: The folder. It holds the study of one source.
        model: A model of your own, such as a card. The page adds what theory predicts for it, its accuracy by length,
            its shortest wrong word and its probes.
        where: Hold that model only to the words that this source accepts.
        max_length: Hold it only to words up to this length.
        thorough: Whether to train larger models for longer, with three seeds. Otherwise it takes under a minute.
        alphabet: Declares the symbols, as for `load`.

    >>> abacist.study("parity:8", "out").name
    'report.html'
    """
    work = _Study(source, Path(output), thorough, alphabet)
    if model is not None:
        narrowing = None if where is None else load(where)
        work.users_model = UsersModel(work.specification, load(model), narrowing, max_length, thorough)
    elif where is not None or max_length is not None:
        raise AbacistError(
            f"{option('where')} and {option('max_length')} narrow a model's check, and need {option('model')}."
        )
    work.claim()
    sections = work.theory()
    if work.users_model:
        sections = work.users_model.sections() + sections
    print(" ".join(work.lead), file=sys.stderr)
    work.write([*sections, Section("Training", ["Not finished. Run the study again."])])
    return work.write([*sections, *work.training()])


class _Study:
    def __init__(self, source: SourceLike, folder: Path, thorough: bool, alphabet: str | None) -> None:
        self.given = source
        self.folder = folder
        self.thorough = thorough
        self.alphabet = alphabet
        self.specification = load(source, alphabet)
        """What models are trained on and held to. For next:SOURCE, the rest of the page is about SOURCE."""
        loaded = self.specification.language if isinstance(self.specification, KnowsNextSymbols) else self.specification
        # Symbols that a regular language only ever rejects change no verdict, and are left out.
        self.source: Source = loaded.narrowed() if isinstance(loaded, HasAutomaton) else loaded
        self.scope = f"This page is about {self.source.domain}."
        if self.source.domain.alphabet != loaded.domain.alphabet:
            self.scope += " The language has no word with any other symbol."
        self.answer = "Abacist cannot say. The parts below give the reason, and what can be found out."
        self.users_model: UsersModel | None = None
        self.training_outcome: str | None = None

    @property
    def lead(self) -> list[str]:
        model_outcome = self.users_model.outcome if self.users_model else None
        return [paragraph for paragraph in (self.answer, self.scope, model_outcome, self.training_outcome) if paragraph]

    def write(self, sections: list[Section]) -> Path:
        return pages.write(self.folder, f"Can a transformer recognise {self.source.name}?", sections, self.lead)

    def claim(self) -> None:
        """A folder holds one study. Rewriting a program or a regex without changing it is no change."""
        files.check_holds_no_training(self.folder / "model")
        checksum = hashlib.sha256(self._meaning().encode()).hexdigest()
        data = f"{files.SEAL}\nThe study of {checksum}\n".encode()
        path = self.folder / STUDY_MARKER
        if path.is_file() and path.read_bytes() != files.seal(data):
            raise AbacistError(f"{self.folder} holds the study of another source. Use another folder.")
        files.write_sealed(path, data)

    def theory(self) -> list[Section]:
        """Every part but training. One that does not apply to the source says why."""
        parts = {
            "Verdict and depth": self._verdict,
            "The program": self._listing,
            "The compiled model": self._model,
            "Circuits": self._circuits,
            "Spectrum": self._spectrum,
        }
        sections = []
        for title, part in parts.items():
            try:
                sections.append(part(title))
            except files.NotOurs:
                raise
            except AbacistError as error:
                sections.append(inapplicable(title, error))
        return sections

    def training(self) -> list[Section]:
        try:
            settings = self._training_settings()
            prepare(read_grid("language", settings).configs[0])
        except AbacistError as error:
            return [inapplicable("Training", error)]
        name = "training-next" if isinstance(self.specification, KnowsNextSymbols) else "training"
        folder = self.folder / (f"{name}-thorough" if self.thorough else name)
        sweep = SweepResults.read(train("language", folder, settings).folder)
        self.training_outcome = _training_outcome(sweep)
        lengths = sweep.done[0].config["task.lengths"]
        text = f"Members and near misses of lengths {lengths}, with a label at each position and no position encoding."
        if isinstance(self.specification, KnowsNextSymbols):
            text = f"Members of lengths {lengths}, with the next symbols at each position and no position encoding."
        failures = [f"The run {run.name} failed because {run.error}" for run in sweep.records if run.error]
        paragraphs = [text, *summary_notes(sweep.done), *failures]
        summary = Section("Training", paragraphs, tables=[summarise(sweep.axes, sweep.done)])
        return [summary, *generalisation.sections([sweep])]

    def _meaning(self) -> str:
        if isinstance(self.source, IsProgram):
            return str(self.source.program)
        if isinstance(self.source, HasAutomaton):
            automaton = self.source.automaton
            return str({field.name: getattr(automaton, field.name) for field in fields(automaton)})
        return str(self.source.info())

    @cached_property
    def _program(self) -> Program:
        if isinstance(self.source, HasAutomaton) and not self.source.decide():
            raise AbacistError("the language has no program.")
        if not isinstance(self.source, HasProgram):
            raise AbacistError(f"{self.source.name} is not a program, a regular language or a model of one.")
        return self.source.exact_program()

    def _verdict(self, title: str) -> Section:
        if not isinstance(self.source, HasAutomaton):
            text = f"Its program has depth {self._program.depth}. No method can find the least depth of every program."
            return Section(title, [text])
        decision = self.source.decide()
        if not decision:
            save_certificate(decision, self.folder / "certificate.json")
            self.answer = (
                "No. Without position encoding, no transformer of fixed precision recognises this language at every "
                "length, however deep it is. One may still fit short words."
            )
            checked = "An independent checker accepted the certificate, which is saved as certificate.json."
            return Section(title, [str(decision.explanation), checked])
        text = (
            f"The program below, of depth {self._program.depth}, is proved equal to the automaton at all lengths. "
            f"No program of depth below {decision.depth_lower} can do it."
        )
        if not decision.under("eos"):
            text += " If the answer had to come after an end token, the verdict would be no."
        return Section(title, [text])

    def _listing(self, title: str) -> Section:
        save_program(self._program, self.folder / "program.cr")
        text = f"It has {plural(self._program.size, 'node')}, and is saved in full as program.cr."
        return Section(title, [text], code=shorten(str(self._program), SHOWN_CHARACTERS))

    def _model(self, title: str) -> Section:
        program = self._program
        compiles_itself = isinstance(self.source, IsProgram | HasAutomaton)  # and so keeps its promises
        built = compile(self.source if compiles_itself else program, self.folder / "model")
        model = built.model
        check = verify(built, self.source)
        given = ", given its positions" if program.uses_positions else ""
        self.answer = (
            f"Yes. A transformer with {plural(model.layers, 'layer')} and {plural(model.parameters, 'parameter')} "
            f"recognises this language exactly, at every length{given}."
        )
        facts = f"It has width {model.width}, computes in the arithmetic {model.arithmetic}, and is saved in model/."
        return Section(title, [facts, f"Compared with the source, it is {check.verdict}: {check.evidence}"])

    def _circuits(self, title: str) -> Section:
        facts = [circuit(self._program, length).circuit.facts() for length in CIRCUIT_LENGTHS]
        table = Table(list(facts[0]), [[f"{value:,}" for value in row.values()] for row in facts])
        return Section(title, ["Threshold circuits for three lengths."], tables=[table])

    def _spectrum(self, title: str) -> Section:
        length = MAX_SPECTRUM_LENGTH if self.thorough else QUICK_SPECTRUM_LENGTH
        if self.source.domain.has_one_length:
            length = self.source.domain.min_length
        if length > MAX_SPECTRUM_LENGTH:
            raise AbacistError(f"its words have {length:,} symbols, and a study goes up to {MAX_SPECTRUM_LENGTH}.")
        return spectrum_section(spectrum(self.source, length))

    def _training_settings(self) -> Settings:
        """Models of the program's depth, and of one layer fewer and one more."""
        if not reads_prefixes(self.source):
            raise AbacistError("training here needs an answer for each prefix, from that prefix alone.")
        guide = guide_of(self.source)
        depth = DEPTH_WITHOUT_A_PROGRAM if guide is None else guide.depth
        if depth > MAX_TRAINED_DEPTH:
            raise AbacistError(f"the program is deeper than {MAX_TRAINED_DEPTH}, which would take too long to train.")
        settings: Settings = {
            "task.source": fspath(self.given) if isinstance(self.given, str | PathLike) else f"cr:{self._program}",
            "task.alphabet": self.alphabet,
            "model.layers": sorted({max(1, depth + change) for change in (-1, 0, 1)}),
        }
        return settings | _THOROUGH if self.thorough else settings


def _training_outcome(sweep: SweepResults) -> str:
    by_layers = grouped(sweep.done, lambda record: record.config["model.layers"])
    longest = bins(sweep.done)[-1]
    outcomes = []
    for layers, runs in by_layers.items():
        metrics = chosen(runs).metrics
        outcomes.append(f"with {plural(layers, 'layer')}, {metrics['accuracy']:.1%} and {metrics[BIN + longest]:.1%}")
    seeds = max(len(runs) for runs in by_layers.values())
    origin = "with one seed" if seeds == 1 else f"at the best of {seeds} seeds"
    return (
        f"Training, {origin}, gets this share of words right at its own lengths and at {longest}: "
        f"{'; '.join(outcomes)}."
    )
