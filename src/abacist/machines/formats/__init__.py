"""Reads a Turing machine from the file of any simulator that we know. There is one module for each format."""

import re
from collections.abc import Callable, Sequence
from pathlib import PurePath

from abacist.errors import AbacistError
from abacist.machines.formats import bbchallenge, jflap, morphett, simulator_com, tursi
from abacist.machines.formats.rule_table import RuleTable
from abacist.machines.machine import Machine
from abacist.words import normalise

MAX_CHARACTERS = 1_000_000
SUFFIXES = (".tm", ".yaml", ".yml")

_Reader = Callable[[str, RuleTable], Machine]
_YAML_KEY = re.compile(r"""^\W*(table|source code|start state)["']?\s*:""")
_ASSIGNMENT = re.compile(r"[^\W\d]\w*\s*=\s*\S+\s+[*sn]")
"""A line of a program that has the shape of a rule, such as x = y * 2."""


def is_machine(text: str, origin: str) -> bool:
    """Whether a file is meant as a Turing machine, and not as a program or a finite automaton."""
    suffix = PurePath(origin).suffix.lower()
    if suffix in SUFFIXES:
        return True
    if suffix in (".cr", ".att"):
        return False
    if jflap.is_xml(text):
        return jflap.holds_machine(text)
    return _reader_by_content(text) is not None


def read_machine(text: str, origin: str, extra_symbols: Sequence[str] = ()) -> Machine:
    """`origin` names the text in messages. `extra_symbols` may be on the tape, though no rule names them."""
    if len(text) > MAX_CHARACTERS:
        raise AbacistError(f"{origin} is longer than {MAX_CHARACTERS:,} characters, which is the limit.")
    text = normalise(text)
    return _reader(text, origin)(text, RuleTable(origin)).with_symbols(extra_symbols)


def _read_yaml(text: str, table: RuleTable) -> Machine:
    from abacist.machines.formats import turingmachine_io  # PyYAML is slow to load

    return turingmachine_io.read(text, table)


def _reader(text: str, origin: str) -> _Reader:
    if origin.lower().endswith((".yaml", ".yml")):
        return _read_yaml
    if origin.lower().endswith(".jff") or jflap.is_xml(text):
        return jflap.read
    if reader := _reader_by_content(text):
        return reader
    # The text has a mistake. The reader of the format that it is nearest to will say which.
    lines = morphett.rule_lines(text)
    return bbchallenge.read if not lines or len(lines[0].text.split()) == 1 else morphett.read


def _reader_by_content(text: str) -> _Reader | None:
    lines = morphett.rule_lines(text)
    others = [line.text for line in lines if not morphett.is_rule(line.text)]  # a state may be named table or init
    if any(_YAML_KEY.search(line) for line in others):
        return _read_yaml
    if any(simulator_com.KEY.match(line) for line in others):
        return simulator_com.read
    if tursi.recognises(text):
        return tursi.read
    first = lines[0].text if lines else ""
    if morphett.is_rule(" ".join(first.split()[:5])) and not _ASSIGNMENT.match(first):
        return morphett.read
    if bbchallenge.START.match(first):
        return bbchallenge.read
    if re.match(r"\s*;", text) and len(first.split()) > 1:
        return morphett.read
    return None
