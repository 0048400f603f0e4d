"""Everything that reads words, behind one interface, and the one function that resolves a SOURCE."""

from abacist.sources.base import Domain, Source
from abacist.sources.program_source import ProgramSource
from abacist.sources.resolve import SourceLike, load
from abacist.sources.solver import Solver
from abacist.sources.transformer import Recogniser, Transformer

__all__ = ["Domain", "ProgramSource", "Recogniser", "Solver", "Source", "SourceLike", "Transformer", "load"]
