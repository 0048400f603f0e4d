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
from abacist.sources import Source as Source
from abacist.sources import load as load
from abacist.tasks import Shape as Shape
from abacist.tasks import Solution as Solution
from abacist.tasks import Task as Task

if TYPE_CHECKING:
    from abacist.api.analysing import guess_transcript as guess_transcript
    from abacist.api.analysing import protocol as protocol
    from abacist.api.analysing import spectrum as spectrum
    from abacist.api.analysing import transcripts as transcripts
    from abacist.api.compiling import Compiled as Compiled
    from abacist.api.compiling import compile as compile
    from abacist.api.inspecting import trace as trace
    from abacist.api.inspecting import verify as verify
    from abacist.api.training import train as train
    from abacist.api.translating import circuit as circuit
    from abacist.api.translating import decide as decide
    from abacist.api.translating import decompile as decompile
    from abacist.experiments.demo import demo as demo
    from abacist.experiments.steps.measure import steps_report as steps_report
    from abacist.experiments.study import study as study
    from abacist.experiments.sweep_report import write_report as write_report
    from abacist.logic.regular.automaton import Automaton as Automaton
    from abacist.model.backends.number_set import NumberSet as NumberSet
    from abacist.report.trace import Trace as Trace
    from abacist.verification.compare import Comparison as Comparison

__version__ = "0.1.0"

_MODULES = {
    "verification.compare": "Comparison",
    "logic.regular.automaton": "Automaton",
    "model.backends.number_set": "NumberSet",
    "experiments.sweep_report": "write_report",
    "report.trace": "Trace",
    "api.analysing": "guess_transcript protocol spectrum transcripts",
    "api.compiling": "Compiled compile",
    "experiments.demo": "demo",
    "api.inspecting": "trace verify",
    "experiments.steps.measure": "steps_report",
    "experiments.study": "study",
    "api.training": "train",
    "api.translating": "circuit decide decompile",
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
