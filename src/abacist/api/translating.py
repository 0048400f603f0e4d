"""From models to programs, from either to circuits, and from regexes to verdicts. Results are checked before saving."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

from abacist import files
from abacist.api.programs import program_of
from abacist.errors import AbacistError
from abacist.logic import Program
from abacist.logic.circuits.unroll import to_majority, unroll
from abacist.logic.parser import MAX_CHARACTERS
from abacist.logic.regular.decision import Decision
from abacist.logic.regular.refinement import Convention
from abacist.sources import ProgramSource, Source, SourceLike, load
from abacist.sources.circuit_source import CircuitSource
from abacist.sources.regular_source import Regular
from abacist.verification.compare import Comparison, compare


class Decompiled(ProgramSource):
    """A model's program. It is a source like any other."""

    check: Comparison | None = None

    def save(self, path: str | PathLike[str]) -> None:
        save_program(self.program, Path(path))

    def info(self) -> dict[str, Any]:
        return {**super().info(), "check": self.check and f"{self.check.verdict}: {self.check.evidence}"}

    def _repr_latex_(self) -> str | None:
        return f"$${self.program.latex()}$$" if self.program.size <= 200 else None


class Unrolled(CircuitSource):
    """A circuit for one length. It is a source like any other."""

    def save(self, path: str | PathLike[str]) -> None:
        """DOT for .dot or .gv, a drawing for .svg, .png or .pdf, and otherwise JSON."""
        suffix = Path(path).suffix.lower()[1:]
        if suffix in ("svg", "png", "pdf"):
            from abacist.report.circuit_drawing import draw

            data = draw(self.circuit, suffix).formats[suffix]
        else:
            data = (self.circuit.dot() if suffix in ("dot", "gv") else self.circuit.json()).encode()
        files.write_sealed(Path(path), data)


def decompile(model: SourceLike, output: str | PathLike[str] | None = None, *, check: bool = True) -> Decompiled:
    """The exact program of a model in the rounded arithmetic, saved as `output` if that is given."""
    origin = load(model)
    if output is not None:
        files.check_replaceable(Path(output))
    found = Decompiled(program_of(origin), f"the program of {origin.name}")
    found.check = _checked(origin, found) if check else None
    if output is not None:
        found.save(output)
    return found


def circuit(
    source: SourceLike,
    length: int,
    output: str | PathLike[str] | None = None,
    *,
    gates: str = "threshold",
    alphabet: str | None = None,
) -> Unrolled:
    """A circuit for the words of one length. With `gates="majority"` it has only AND, OR, NOT and MAJ."""
    if gates not in ("threshold", "majority"):
        raise AbacistError(f"--gates must be threshold or majority, not {gates!r}.")
    origin = load(source, alphabet)
    built = unroll(program_of(origin), length)
    found = Unrolled(to_majority(built) if gates == "majority" else built, f"the circuit of {origin.name}")
    if output is not None:
        _checked(origin, found)
        found.save(output)
    return found


def decide(regex: Any, accept: Convention = "last", *, alphabet: str | None = None) -> Decision:
    """Whether a regex, or an automaton, is in the logic. The result has the program, or the certificate."""
    source = load("re:" + regex.removeprefix("re:") if isinstance(regex, str) else regex, alphabet)
    if not isinstance(source, Regular):
        raise AbacistError(f"{source.name} is not a regex or an automaton.")
    return Decision(source.automaton, regex if isinstance(regex, str) else source.name, accept)


def save_program(program: Program, path: Path) -> None:
    if len(text := f"// {files.SEAL}\n{program}") > MAX_CHARACTERS:
        raise AbacistError(f"the program has more than {MAX_CHARACTERS:,} characters, the most that can be read back.")
    files.write_sealed(path, text.encode())


def save_certificate(decision: Decision, path: Path) -> None:
    automaton = {"moves": decision.automaton.moves, "accepting": decision.automaton.accepting}
    data = {"abacist_seal": files.SEAL, "regex": decision.name, **automaton, "certificate": decision.certificate}
    files.write_sealed(path, json.dumps(data).encode())


def _checked(origin: Source, result: Source) -> Comparison:
    if not (comparison := compare(origin, result, effort=0.2)):
        raise AbacistError(
            f"nothing was saved, since {comparison.evidence}. This is a fault in Abacist; please report it."
        )
    return comparison
