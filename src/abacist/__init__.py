"""A workbench for what transformers can compute.

>>> import abacist
>>> model = abacist.compile("dyck1")
>>> model.accepts("(())")
True
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from abacist.errors import AbacistError as AbacistError
from abacist.logic import Program as Program
from abacist.logic import parse as parse
from abacist.problems import Shape as Shape
from abacist.problems import Solution as Solution
from abacist.problems import Task as Task
from abacist.sources import Source as Source
from abacist.sources import load as load

if TYPE_CHECKING:
    from abacist.analysis.compare import Comparison as Comparison
    from abacist.logic.automaton import Automaton as Automaton
    from abacist.model.numbers import NumberSet as NumberSet
    from abacist.report.sweeps import write_report as write_report
    from abacist.report.trace import Trace as Trace
    from abacist.workflows.analysing import guess_transcript as guess_transcript
    from abacist.workflows.analysing import protocol as protocol
    from abacist.workflows.analysing import spectrum as spectrum
    from abacist.workflows.analysing import transcripts as transcripts
    from abacist.workflows.compiling import Compiled as Compiled
    from abacist.workflows.compiling import compile as compile
    from abacist.workflows.demo import demo as demo
    from abacist.workflows.inspecting import trace as trace
    from abacist.workflows.inspecting import verify as verify
    from abacist.workflows.steps import steps_report as steps_report
    from abacist.workflows.study import study as study
    from abacist.workflows.training import train as train
    from abacist.workflows.translating import circuit as circuit
    from abacist.workflows.translating import decide as decide
    from abacist.workflows.translating import decompile as decompile

__version__ = "0.1.0"

_MODULES = {
    "analysis.compare": "Comparison",
    "logic.automaton": "Automaton",
    "model.numbers": "NumberSet",
    "report.sweeps": "write_report",
    "report.trace": "Trace",
    "workflows.analysing": "guess_transcript protocol spectrum transcripts",
    "workflows.compiling": "Compiled compile",
    "workflows.demo": "demo",
    "workflows.inspecting": "trace verify",
    "workflows.steps": "steps_report",
    "workflows.study": "study",
    "workflows.training": "train",
    "workflows.translating": "circuit decide decompile",
}
_LATE = {name: module for module, names in _MODULES.items() for name in names.split()}
"""These are loaded on first use, so that a command imports only what it needs."""

__all__ = ["AbacistError", "Program", "Shape", "Solution", "Source", "Task", "load", "parse"]
__all__ += list(_LATE)


def __getattr__(name: str) -> Any:
    if name not in _LATE:
        raise AttributeError(f"module 'abacist' has no attribute {name!r}")
    return getattr(import_module(f"abacist.{_LATE[name]}"), name)


def __dir__() -> list[str]:
    return __all__
