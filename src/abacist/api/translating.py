"""From models to programs, and from either to circuits. Results are checked before they are saved."""

from os import PathLike
from pathlib import Path

from abacist import files
from abacist.comparison import Comparison
from abacist.errors import AbacistError, option
from abacist.logic import Program
from abacist.logic.circuits.majority import to_majority
from abacist.logic.circuits.unroll import unroll
from abacist.logic.parser import MAX_CHARACTERS
from abacist.sources import SourceLike, load
from abacist.sources.abilities import HasModel, HasProgram
from abacist.sources.circuit_source import CircuitSource
from abacist.sources.program_source import ProgramSource
from abacist.sources.resolve import AlphabetLike
from abacist.sources.source import Facts
from abacist.verification.compare import checked
from abacist.verification.trial import Effort

_SHOWN_AS_LATEX = 200
"""The most nodes in a program that a notebook typesets."""


class Decompiled(ProgramSource):
    """A model's program, in `.program`. It is a source like any other."""

    check: Comparison | None = None
    """How it compared with the model."""

    def save(self, path: str | PathLike[str]) -> None:
        """Write the program to the .cr file `path`."""
        save_program(self.program, Path(path))

    def info(self) -> Facts:
        return {**super().info(), "check": None if self.check is None else self.check.summary}

    def _repr_latex_(self) -> str | None:
        return f"$${self.program.latex()}$$" if self.program.size <= _SHOWN_AS_LATEX else None


class Unrolled(CircuitSource):
    """A circuit for one length, in `.circuit`. It is a source like any other."""

    def save(self, path: str | PathLike[str]) -> None:
        """Write `path` as DOT for .dot or .gv, as a drawing for .svg, .png or .pdf, and otherwise as JSON."""
        suffix = Path(path).suffix.lower().removeprefix(".")
        if suffix in ("svg", "png", "pdf"):
            from abacist.report.circuit_drawing import draw

            data = draw(self.circuit, suffix).formats[suffix]
        elif suffix in ("dot", "gv"):
            data = self.circuit.dot().encode()
        else:
            data = self.circuit.json().encode()
        files.write_sealed(Path(path), data)


def decompile(model: SourceLike, output: str | PathLike[str] | None = None, *, check: bool = True) -> Decompiled:
    """The exact program of a model in the rounded arithmetic.

    Args:
        model: The model, or its folder.
        output: A .cr file to write.
        check: Whether to compare the program with the model first.

    >>> print(abacist.decompile(abacist.compile("majority")).program)
    #alphabet "a" "b"
    result = #"a" > #"b"
    <BLANKLINE>
    """
    origin = load(model)
    if not (isinstance(origin, HasModel) and isinstance(origin, HasProgram)):
        raise AbacistError(
            f"{origin.name} cannot be decompiled. That takes a model in Abacist's own format that answers at each "
            "position."
        )
    if output is not None:
        files.check_replaceable(Path(output))
    found = Decompiled(origin.exact_program(), f"the program of {origin.name}")
    if check:
        found.check = checked(origin, found, Effort(0.2))
    if output is not None:
        found.save(output)
    return found


def circuit(
    source: SourceLike,
    length: int,
    output: str | PathLike[str] | None = None,
    *,
    gates: str = "threshold",
    alphabet: AlphabetLike | None = None,
) -> Unrolled:
    """A circuit for the words of one length.

    Args:
        source: A program, a regex that has one, or a model in the rounded arithmetic.
        length: The length of the words.
        output: A file to write, as JSON, DOT or a drawing.
        gates: `"threshold"`, or `"majority"` for only AND, OR, NOT and MAJ.
        alphabet: As for `load`.

    >>> abacist.circuit("dyck1", 16).info()["gates"]
    20
    """
    if gates not in ("threshold", "majority"):
        raise AbacistError(f"{option('gates')} must be threshold or majority, not {gates!r}.")
    origin = load(source, alphabet)
    if not isinstance(origin, HasProgram):
        raise AbacistError(f"{origin.name} is not a program, a regex or a model that answers at each position.")
    built = unroll(origin.exact_program(), length)
    found = Unrolled(to_majority(built) if gates == "majority" else built, f"the circuit of {origin.name}")
    if output is not None:
        checked(origin, found, Effort(0.2))
        found.save(output)
    return found


def save_program(program: Program, path: Path) -> None:
    text = f"// {files.SEAL}\n{program}"
    if len(text) > MAX_CHARACTERS:
        raise AbacistError(f"the program has more than {MAX_CHARACTERS:,} characters, the most that can be read back.")
    files.write_sealed(path, text.encode())
