"""From what a user types to a source."""

import copy
import os
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from typing import Protocol

from abacist.errors import AbacistError, option, shorten
from abacist.logic import Expr, Program, parse
from abacist.logic.builtins import DESCRIPTIONS, builtin
from abacist.logic.regular.automaton import Automaton
from abacist.model.model import Model
from abacist.sources import source_files
from abacist.sources.checkpoints.card import Card
from abacist.sources.function_source import FunctionSource, WordFunction
from abacist.sources.machine_source import MachineSource
from abacist.sources.program_source import ProgramSource
from abacist.sources.source import Source
from abacist.sources.task_source import NAMED_TASKS, TaskSource, named_task
from abacist.tasks import Task
from abacist.words import Alphabet


class ForeignAutomaton(Protocol):
    """A DFA or an NFA of automata-lib."""

    @property
    def initial_state(self) -> object: ...


SourceLike = (
    str | os.PathLike[str] | Source | Program | Expr | Automaton | ForeignAutomaton | Task | Model | Card | WordFunction
)
AlphabetLike = str | Iterable[str]
States = str | Sequence[str]

_PYTHON_NAME = re.compile(r".+\.py:\w+")


def load(
    source: SourceLike,
    alphabet: AlphabetLike | None = None,
    *,
    accepting: States | None = None,
    rejecting: States | None = None,
) -> Source:
    """The source that a name, a text, a file or an object stands for.

    Args:
        source: A built-in name; `cr:`, `re:` or `tm:` text; a task such as `life:6`; a file or a model folder; or a
            program, automaton, task, model, function or `Card`. A built-in name wins over a file of that name, which
            `./name` reaches.
        alphabet: Declares the symbols of a program, a regex, an automaton's file, a function or a card without
            `symbols`, as in "abc", "a-z" or a list. For a machine, it adds symbols that only its wildcards speak of.
        accepting: For a machine, the states in which halting means true, as a list or with commas between.
        rejecting: The states in which it means false. By default that is all the others.

    >>> abacist.load("re:a+b+").accepts("aabc")
    False
    >>> abacist.load("tm:0 a a r qa", accepting="qa").accepts("a")
    True
    """
    declared = None if alphabet is None else Alphabet.parse(alphabet)
    loaded = _resolve(source, declared)
    if accepting is None and rejecting is None:
        return loaded
    if not isinstance(loaded, MachineSource):
        raise AbacistError(f"{option('accepting')} names states of a machine, and {loaded.name} is not one.")
    if accepting is None:
        raise AbacistError(f"{option('rejecting')} needs {option('accepting')} as well.")
    return loaded.with_verdicts(state_names(accepting), None if rejecting is None else state_names(rejecting))


def _resolve(source: object, declared: Alphabet | None) -> Source:
    if isinstance(source, str) and source.startswith("re:"):  # its automaton is built once, over the right symbols
        return _regex(source, declared)
    if isinstance(source, str) and source.startswith("next:"):
        return _next(source, declared)
    loaded = _from_text(source) if isinstance(source, str) else _from_object(source)
    return loaded.with_alphabet(declared) if declared else loaded


def state_names(states: States) -> list[str]:
    return [name.strip() for name in states.split(",")] if isinstance(states, str) else list(states)


def names_a_source(text: str) -> bool:
    """Whether text is a SOURCE, or a slip for one, and so must not be taken for a regex."""
    if not text.strip("."):  # these name folders too
        return False
    if _prefix_of(text) or _PYTHON_NAME.fullmatch(text) or os.path.lexists(text) or source_files.looks_like_path(text):
        return True
    return text.startswith("blocks-") or text in NAMED_TASKS or bool(_close_name(text))


def _regex(text: str, declared: Alphabet | None = None) -> Source:
    from abacist.logic.regular.regex import Regex
    from abacist.sources.regular_source import RegularSource

    regex = Regex(text.removeprefix("re:"))
    if declared:
        regex.check_fits(declared)
    return RegularSource(regex, shorten(text, 60), declared)


def _next(text: str, declared: Alphabet | None = None) -> Source:
    from abacist.sources.next_symbols import next_symbols

    return next_symbols(_resolve(text.removeprefix("next:"), declared), shorten(text, 60))


def _from_python_file(text: str) -> Source:
    """FILE.py:NAME"""
    from abacist import user_code

    path, _, name = text.rpartition(":")
    module = user_code.load_module(path)
    if not hasattr(module, name):
        raise AbacistError(f"{path} defines no {shorten(name)!r}.")
    value = getattr(module, name)
    if isinstance(value, type) and issubclass(value, Task):
        try:
            value = value()
        except TypeError as error:
            raise AbacistError(f"{text} cannot be made with its defaults: {error}. Name an instance of it.") from None
    source = copy.copy(_resolve(value, None))
    source.name = text
    return source


def _program(text: str) -> Source:
    code = text.removeprefix("cr:")
    return ProgramSource(parse(code, "cr", bare=True), "cr:" + shorten(" ".join(code.split()), 40))


def _machine(text: str) -> Source:
    from abacist.machines.formats import read_machine

    return MachineSource(read_machine(text.removeprefix("tm:"), "tm"), shorten(" ".join(text.split()), 60))


_BY_PREFIX: dict[str, Callable[[str], Source]] = {
    "re": _regex,
    "next": _next,
    "cr": _program,
    "tm": _machine,
    **dict.fromkeys(NAMED_TASKS, named_task),
}


def _prefix_of(text: str) -> str | None:
    prefix, colon, _ = text.partition(":")
    return prefix if colon and prefix in _BY_PREFIX else None


def _from_text(text: str) -> Source:
    if prefix := _prefix_of(text):
        return _BY_PREFIX[prefix](text)
    if _PYTHON_NAME.fullmatch(text):
        return _from_python_file(text)
    if found := builtin(text):
        if os.path.lexists(text):
            print(f"note: {text} is the built-in. For your file or folder, write ./{text}", file=sys.stderr)
        program, promise = found
        return ProgramSource(program, text, promise)
    return _from_path(text)


def _from_path(name: str) -> Source:
    if not os.path.exists(name):  # noqa: PTH110 (Path.exists raises on text too long for a file name)
        raise AbacistError(f"{shorten(name, 200)!r} is not a file, a model folder or a built-in. {_hint(name)}")
    return source_files.open_path(name)


def _from_object(source: object) -> Source:
    match source:
        case Source():
            return source
        case os.PathLike():
            return _from_path(os.fspath(source))
        case Program():
            return ProgramSource(source)
        case Expr():
            return ProgramSource(Program.of(source))
        case Task():
            return TaskSource(source, repr(source))
        case Model():
            from abacist.sources.models.pairing import pair

            return pair(source, "model")
        case Card():
            from abacist.sources.checkpoints.opening import open_card

            return open_card(source)
    from abacist.logic.regular.foreign import from_foreign, is_foreign_automaton
    from abacist.sources.regular_source import RegularSource

    if is_foreign_automaton(source):
        source = from_foreign(source)
    if isinstance(source, Automaton):
        return RegularSource.of(source, "the automaton")
    if _is_torch_module(source):
        raise AbacistError(
            f"a {type(source).__name__} reads tokens, so it needs a card that says how it reads a word and answers, as "
            'in abacist.Card(model=module, symbols={"0": 0, "1": 1}, before=[2], after=[3], accept=1, reject=0). '
            "A module that is not from transformers can be wrapped in a function from a word to its result."
        )
    if callable(source):
        return FunctionSource(source, getattr(source, "__name__", "the function"))
    raise AbacistError(f"a source is a name, a path, a program, a model or a function, not {shorten(repr(source))}.")


def _is_torch_module(source: object) -> bool:
    torch = sys.modules.get("torch")  # whoever has a module has imported this already
    return torch is not None and isinstance(source, torch.nn.Module)


def _close_name(text: str) -> str | None:
    """The built-in that a plain word is likely to be a slip for."""
    is_plain = len(text) >= 4 and text.replace("-", "").replace("_", "").isalnum()
    close = get_close_matches(text[:100].lower(), DESCRIPTIONS, n=1, cutoff=0.75) if is_plain else []
    return close[0] if close else None


def _hint(name: str) -> str:
    from abacist.machines.formats import is_machine

    if "=" in name or name.startswith(("#", '"')):
        return "To give a program as text, put cr: before it."
    if is_machine(name, ""):
        return "To give a machine as text, put tm: before it."
    if name in NAMED_TASKS:
        return f"Give it a size, as in {NAMED_TASKS[name].example}."
    if name.startswith("blocks-"):
        return "Write a number for K, as in blocks-3 or blocks-3-next."
    if re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name) and not source_files.looks_like_path(name):
        return "A model on the Hugging Face hub is named in a card, which is a .toml file."
    if close := _close_name(name):
        return f"Did you mean {close}? For a regex, put re: before it."
    return "`abacist info` lists the built-ins. For a regex, put re: before it."
