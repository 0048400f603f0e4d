"""The program that a source is, has or decompiles to."""

from abacist.errors import AbacistError
from abacist.logic import Program
from abacist.sources import ProgramSource, Source, Transformer
from abacist.sources.regular import Regular


def program_of(source: Source) -> Program:
    if isinstance(source, ProgramSource):
        return source.program
    if isinstance(source, Regular):
        return source.decision.program
    if not isinstance(source, Transformer):
        raise AbacistError(f"{source.name} is not a program, a regex or a model.")
    from abacist.analysis.decompile import decompile

    return decompile(source)
