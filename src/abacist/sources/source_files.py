"""Which kind of source a file or a folder holds."""

import re
from collections.abc import Callable
from pathlib import Path, PurePath

from abacist import files
from abacist.errors import AbacistError, option, shorten
from abacist.logic import parse
from abacist.sources.machine_source import MachineSource
from abacist.sources.program_source import ProgramSource
from abacist.sources.source import Source

FileReader = Callable[[str, str], Source]
"""From the text of a file and its name."""

_READABLE = (
    "programs (.cr), automata (.att, .jff), Turing machines (.tm, .yaml, .jff), circuits (.json), "
    "cards for checkpoints (.toml)"
)
_FOREIGN_BY_SUFFIX = {
    ".csv .tsv .jsonl .ndjson .tok": "a list of words",
    ".rle .cells": "a Life pattern",
    ".dot .gv": "a Graphviz drawing",
    ".fst": "a binary OpenFst file (fstprint turns it into AT&T text)",
    ".hoa": "an automaton on infinite words, in the HOA format",
    ".mata": "an automaton in the Mata format",
    ".ba": "an automaton in the BA format",
    ".fa .grail": "an automaton in FAdo's or Grail's format",
    ".rasp": "a RASP program",
    ".py": "Python code. Name a function or a task in it, as in FILE.py:NAME",
    ".ipynb": "a notebook",
    ".pt .pth .bin .ckpt .pkl .pickle": "a pickle, which could run code",
    ".npy .npz .onnx .gguf .h5": "a file of weights in another tool's format",
    ".xlsx .xls .ods .docx .pdf .html .md .tex": "a document",
    ".png .jpg .jpeg .svg": "a picture",
    ".zip .gz .tar": "an archive",
}
_FOREIGN_BY_START = {
    r"(strict\s+)?(di)?graph\b[^=\n]*\{": "a Graphviz drawing",
    r"HOA:": "an automaton on infinite words, in the HOA format",
    r"@[DN]FA": "an automaton in FAdo's or Mata's format",
    r"<": "XML, and not JFLAP's",
    r"(import|from)\s+[\w.]+(\s+import\b|\s+as\b|\s*\n)": "Python code",
    r"x\s*=\s*\d+\s*,\s*y\s*=|#[NC] ": "a Life pattern",
}


def open_path(name: str) -> Source:
    path = Path(name)
    if path.is_dir():
        from abacist.sources.checkpoints.opening import holds_checkpoint, open_checkpoint_folder
        from abacist.sources.models.pairing import open_folder

        return open_checkpoint_folder(path) if holds_checkpoint(path) else open_folder(path)
    if path.suffix == ".safetensors" or path.name == files.CONFIG:
        raise AbacistError(f"{name} is part of a model. Name its folder: {path.parent}")
    suffix = path.suffix.lower()
    if suffix in _foreign_suffixes():
        raise _unreadable(name, _foreign_suffixes()[suffix])
    text = files.read_text(path)
    reader = _BY_SUFFIX.get(suffix) or _by_contents(text, name)
    return reader(text, name)


def looks_like_path(text: str) -> bool:
    """Whether text is a plain file name with an ending that we know, or a name inside a folder that exists."""
    if not re.fullmatch(r"[\w ./~-]{1,250}", text):
        return False
    path = PurePath(text)
    if path.suffix.lower() in (*_BY_SUFFIX, *_foreign_suffixes(), ".txt"):
        return True
    return "/" in text and bool(re.search(r"\w", path.name)) and Path(path.parts[0]).is_dir()


def _program(text: str, name: str) -> Source:
    return ProgramSource(parse(text, name), name)


def _machine(text: str, name: str) -> Source:
    from abacist.machines.formats import read_machine

    return MachineSource(read_machine(text, name), name)


def _circuit(text: str, name: str) -> Source:
    from abacist.logic.circuits.circuit import read_circuit
    from abacist.sources.circuit_source import CircuitSource

    return CircuitSource(read_circuit(text, name), name)


def _att(text: str, name: str) -> Source:
    from abacist.logic.regular.automaton_files import read_att
    from abacist.sources.regular_source import RegularSource, Undeclared

    return RegularSource(Undeclared(read_att(text, name)), name)


def _jflap(text: str, name: str) -> Source:
    from abacist.logic.regular.automaton_files import read_jflap
    from abacist.machines.formats import is_machine
    from abacist.sources.regular_source import RegularSource, Undeclared

    if is_machine(text, name):
        return _machine(text, name)
    return RegularSource(Undeclared(read_jflap(text, name)), name)


def _card(text: str, name: str) -> Source:
    from abacist.sources.checkpoints.opening import open_card_file

    return open_card_file(text, name)


_BY_SUFFIX: dict[str, FileReader] = {
    ".cr": _program,
    ".tm": _machine,
    ".yaml": _machine,
    ".yml": _machine,
    ".json": _circuit,
    ".att": _att,
    ".jff": _jflap,
    ".toml": _card,
}


def _by_contents(text: str, name: str) -> FileReader:
    from abacist.machines.formats import is_machine

    start = text.lstrip()
    if start.startswith("{"):
        return _circuit
    if start.startswith("<") and "<structure" in start:
        return _jflap
    if re.match(r"\d+\s+\d+(\s+\S+){1,3}[^\S\n]*\n", start) and re.search(r"(?m)^\s*\d+\s*$", start):
        return _att  # an edge between numbered states, and somewhere a final state
    if is_machine(text, name):
        return _machine
    for pattern, what in _FOREIGN_BY_START.items():
        if re.match(pattern, start):
            raise _unreadable(name, what)
    if re.search(r"(?m)^\s*([^\W\d]\w*\s*=|#import|#alphabet)", text):
        return _program
    first_line = shorten(start.partition("\n")[0])
    raise _unreadable(name, f"in an unknown format, and starts with {first_line!r}" if start else "empty")


def _foreign_suffixes() -> dict[str, str]:
    return {suffix: what for suffixes, what in _FOREIGN_BY_SUFFIX.items() for suffix in suffixes.split()}


def _unreadable(name: str, what: str) -> AbacistError:
    return AbacistError(
        f"{name} is {what}. As sources, Abacist reads {_READABLE}, and model folders. "
        f"Files of words go after {option('input')}."
    )
