"""Everything that reads words, behind one interface, and the one function that resolves a SOURCE.

Code outside this package never asks what class a source has. It asks for one of the abilities in `abilities.py`.
"""

from abacist.sources.domain import Domain
from abacist.sources.resolve import SourceLike, load
from abacist.sources.source import Source

__all__ = ["Domain", "Source", "SourceLike", "load"]
