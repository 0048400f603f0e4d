"""The program that a source is, has or decompiles to."""

from abacist.errors import AbacistError
from abacist.logic import Program
from abacist.sources import ProgramSource, Recogniser, Source
from abacist.sources.regular_source import Regular


def program_of(source: Source) -> Program:
    if isinstance(source, ProgramSource):
        return source.program
    if isinstance(source, Regular):
        return source.decision.program
    if not isinstance(source, Recogniser):
        raise AbacistError(f"{source.name} is not a program, a regex or a model that answers at each position.")
    from abacist.decompiler.symbolic import decompile

    return decompile(source.model, source.domain.alphabet, source.name)
