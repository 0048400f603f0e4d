"""From what a user types to a source."""

import os
import sys
from pathlib import Path

from abacist import files
from abacist.errors import AbacistError, shorten
from abacist.logic import Expr, Program, parse
from abacist.logic.builtins import DESCRIPTIONS, builtin
from abacist.logic.regular.automaton import Automaton
from abacist.model.model import Model
from abacist.sources.base import Source
from abacist.sources.machine_source import Generator, MachineSource
from abacist.sources.program_source import ProgramSource
from abacist.sources.solver import Solver
from abacist.sources.task_source import EXAMPLES, TaskSource, named_task
from abacist.sources.transformer import Recogniser, Transformer
from abacist.tasks import Task
from abacist.words import Alphabet

SourceLike = str | os.PathLike[str] | Source | Program | Expr | Automaton | Task | Model

_DFA = "transitions", "initial_state", "final_states", "input_symbols"
_INTERFACES: dict[str, type[Transformer]] = {"recogniser": Recogniser, "solver": Solver, "machine": Generator}


def load(source: SourceLike, alphabet: str | None = None) -> Source:
    """A file, a built-in name, `cr:`, `re:` or `tm:` text, a problem like `life:6`, a model folder, or an object.

    A built-in name wins over a file or folder of that name, which `./name` reaches.
    `alphabet` is that of a regex, or more symbols for the wildcards of a machine.
    """
    extra = Alphabet.parse(alphabet).symbols if alphabet else ()
    match source:
        case Source():
            return source
        case Program():
            return ProgramSource(source)
        case Expr():
            return ProgramSource(Program.of(source))
        case Automaton():
            return _regular(source, "the automaton")
        case _ if all(hasattr(source, name) for name in _DFA):  # as automata-lib has it
            transitions, start, accepting, symbols = (getattr(source, name) for name in _DFA)
            return load(Automaton.of(transitions, start, accepting, sorted(symbols)))
        case str() if source.startswith("re:"):
            from abacist.logic.regular.regex import from_regex

            return _regular(
                from_regex(source.removeprefix("re:"), Alphabet(extra) if extra else None), shorten(source, 60)
            )
        case Task():
            return TaskSource(source, repr(source))
        case Model():
            return _pair(source, "model")
        case str() if source.startswith("cr:"):
            text = source.removeprefix("cr:")
            return ProgramSource(parse(text, "cr"), "cr:" + shorten(" ".join(text.split()), 40))
        case str() if source.startswith("tm:"):
            return _machine(source.removeprefix("tm:"), "tm", shorten(" ".join(source.split()), 60), extra)
        case str() if source.startswith(tuple(f"{name}:" for name in EXAMPLES)):
            return named_task(source)
        case str() if found := builtin(source):
            if os.path.lexists(source):
                print(f"note: {source} is the built-in. For your file or folder, write ./{source}", file=sys.stderr)
            return ProgramSource(found[0], source, promise=found[1])
        case str() | os.PathLike():
            return _from_path(os.fspath(source), extra)
    raise AbacistError(f"a source is a name, a path, a program or a model, not {shorten(repr(source))}.")


def _regular(automaton: Automaton, name: str) -> Source:
    from abacist.sources.regular_source import Regular

    return Regular(automaton, name)


def _circuit(text: str, name: str) -> Source:
    from abacist.logic.circuits.circuit import read_circuit
    from abacist.sources.circuit_source import CircuitSource

    return CircuitSource(read_circuit(text, name), name)


def _machine(text: str, origin: str, name: str, extra: tuple[str, ...]) -> Source:
    from abacist.machines.formats import read_machine

    return MachineSource(read_machine(text, origin, extra), name)


def _from_path(name: str, extra: tuple[str, ...]) -> Source:
    from abacist.machines.formats import is_machine

    if os.path.isdir(name):  # noqa: PTH112 (Path.is_dir raises on text too long for a file name)
        return _from_folder(Path(name))
    if os.path.exists(name):  # noqa: PTH110
        if name.endswith((".safetensors", files.CONFIG)):
            raise AbacistError(f"{name} is part of a model. Name its folder: {Path(name).parent}")
        text = files.read_text(Path(name))
        if name.lower().endswith(".json") or text.lstrip().startswith("{"):
            return _circuit(text, name)
        return _machine(text, name, name, extra) if is_machine(text, name) else ProgramSource(parse(text, name), name)
    from difflib import get_close_matches

    close = get_close_matches(name[:100], DESCRIPTIONS, n=1)
    if "=" in name:
        hint = "To give a program as text, put cr: before it."
    elif is_machine(name, ""):
        hint = "To give a machine as text, put tm: before it."
    elif name in EXAMPLES:
        hint = f"Give it a size, as in {EXAMPLES[name]}."
    elif name.startswith("blocks-"):
        hint = "Write a number for K, as in blocks-3 or blocks-3-next."
    else:
        hint = f"Did you mean {close[0]}?" if close else "`abacist info` lists the built-ins."
    raise AbacistError(f"{shorten(name, 200)!r} is not a file, a model folder or a built-in. {hint}")


def _from_folder(path: Path) -> Transformer:
    from abacist.model import folder

    model = folder.load(path)
    try:
        return _pair(model, str(path))
    except AbacistError as error:
        raise folder.damaged(path, str(error)) from None


def _pair(model: Model, name: str) -> Transformer:
    kind = str(model.interface.get("kind"))
    if kind not in _INTERFACES:
        raise AbacistError(f"its interface is of the unknown kind {shorten(kind)!r}.")
    return _INTERFACES[kind](model, name)
