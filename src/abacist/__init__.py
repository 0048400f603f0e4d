"""A workbench for what transformers can compute.

>>> import abacist
>>> model = abacist.compile("dyck1")
>>> model.accepts("(())")
True
"""

from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING, Any

from abacist.analysis.compare import MACHINE_STEPS, SOLVER_LENGTH, Comparison
from abacist.errors import AbacistError
from abacist.logic import Program, parse
from abacist.logic.automaton import Automaton
from abacist.problems import Shape, Solution, Task
from abacist.report.trace import Trace
from abacist.report.trace import trace as _trace
from abacist.sources import Source, SourceLike, load
from abacist.words import Word
from abacist.workflows.compiling import Compiled, compile

if TYPE_CHECKING:
    from abacist.model.numbers import NumberSet as NumberSet
    from abacist.report.sweeps import write_report as write_report
    from abacist.workflows.analysing import guess_transcript as guess_transcript
    from abacist.workflows.analysing import protocol as protocol
    from abacist.workflows.analysing import spectrum as spectrum
    from abacist.workflows.analysing import transcripts as transcripts
    from abacist.workflows.demo import demo as demo
    from abacist.workflows.steps import steps_report as steps_report
    from abacist.workflows.study import study as study
    from abacist.workflows.training import train as train
    from abacist.workflows.translating import circuit as circuit
    from abacist.workflows.translating import decide as decide
    from abacist.workflows.translating import decompile as decompile

__version__ = "0.1.0"

_LATE = {
    "NumberSet": "model.numbers",
    "write_report": "report.sweeps",
    "steps_report": "workflows.steps",
    "train": "workflows.training",
    "study": "workflows.study",
    "demo": "workflows.demo",
    **dict.fromkeys(("circuit", "decide", "decompile"), "workflows.translating"),
    **dict.fromkeys(("guess_transcript", "protocol", "spectrum", "transcripts"), "workflows.analysing"),
}
"""Names whose modules take time to import, and are loaded on first use."""

__all__ = [
    "AbacistError",
    "Automaton",
    "Comparison",
    "Compiled",
    "Program",
    "Shape",
    "Solution",
    "Source",
    "Task",
    "Trace",
]
__all__ += ["compile", "load", "parse", "trace", "verify", *_LATE]


def __getattr__(name: str) -> Any:
    if name not in _LATE:
        raise AttributeError(f"module 'abacist' has no attribute {name!r}")
    return getattr(import_module(f"abacist.{_LATE[name]}"), name)


def __dir__() -> list[str]:
    return __all__


def verify(
    a: SourceLike,
    b: SourceLike,
    *,
    seed: int = 0,
    effort: float = 1.0,
    max_steps: int = MACHINE_STEPS,
    length: int = SOLVER_LENGTH,
    alphabet: str | None = None,
) -> Comparison:
    """Compare two sources on their common domain. `effort` scales the number and length of words tried."""
    from abacist.analysis import proofs

    return proofs.verify(load(a, alphabet), load(b, alphabet), seed, effort, max_steps, length)


def trace(source: SourceLike, words: str | Iterable[Word]) -> Trace:
    """Every named value of `source` by position or by step, on one word or a list of them."""
    return _trace(load(source), [words] if isinstance(words, str) else list(words))
