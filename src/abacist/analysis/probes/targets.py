"""What the probes try to read: each named value of a source, in the forms that a stream might hold it in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from abacist.errors import AbacistError, option, shorten
from abacist.logic import Expr, Program, Term
from abacist.logic.evaluator import Evaluator
from abacist.logic.printer import unique_names
from abacist.logic.syntax import COMPARISONS, short_texts, walk
from abacist.sources import Source
from abacist.sources.abilities import HasNamedValues, IsProgram
from abacist.words import Array, Words

MAX_VALUES = 64
MAX_CLASSES = 256
_STATE = "state"
"""The name under which an automaton numbers its states. Those numbers are labels, and count nothing."""


class Form(StrEnum):
    BOOLEAN = "boolean"
    CATEGORY = "category"
    COUNT = "count"
    PER_POSITION = "count / position"
    """What uniform attention gives: the count over the number of positions so far, BOS included."""
    NUMBER = "number"

    @property
    def has_classes(self) -> bool:
        return self in (Form.BOOLEAN, Form.CATEGORY)


@dataclass(frozen=True, eq=False)
class Target:
    name: str
    form: Form
    values: Array
    """Aligned with the ids of the words. The classes of a category are numbered from 0."""
    node: Expr | None = None
    """Its expression, if the source is a program."""

    def columns(self, values: Array, lengths: Array) -> Array:
        """Values at the ends of prefixes of these lengths, as the row of numbers that stands for each."""
        if self.form is Form.CATEGORY:
            return np.asarray(values[:, None] == np.arange(self.values.max() + 1), float)
        if self.form is Form.PER_POSITION:
            return np.asarray(values / (lengths + 1))[:, None]
        return values.astype(float)[:, None]


def find_targets(source: Source, words: Words, names: Sequence[str] | None, compared: bool) -> list[Target]:
    """On words in the source's own ids. `names` chooses among the values, and `compared` is for `program_values`."""
    if isinstance(source, IsProgram):
        nodes = program_values(source.program, compared)
        chosen = _choose(list(nodes), names, source.name)
        arrays = Evaluator([nodes[name] for name in chosen], source.program.alphabet)(words)
        values = dict(zip(chosen, arrays, strict=True))
    else:
        assert isinstance(source, HasNamedValues)
        if compared:
            raise AbacistError(f"{option('compared')} is for programs, and {source.name} is not one.")
        nodes = {}
        named = source.named_values(words)
        values = {name: named[name] for name in _choose(list(named), names, source.name)}
    return [target for name, array in values.items() for target in _in_each_form(name, array, nodes.get(name))]


def program_values(program: Program, compared: bool) -> dict[str, Expr]:
    """The named expressions, each after the quantities that it compares with 0.

    To compare two counts a model needs only their difference, so it may hold that and neither count. The difference of
    two named counts is always listed. With `compared`, so is the quantity of every other comparison.
    """
    definitions = unique_names(program.definitions)
    names = {node: name for name, node in reversed(definitions)}
    values: dict[str, Expr] = {}
    for node in walk(node for _, node in definitions):
        if node.op in COMPARISONS and (compared or all(side in names for side in node.args)):
            quantity = compared_quantity(node)
            if quantity not in names and quantity.op != "int" and quantity not in values.values():
                values[_unused(short_texts([quantity], names)[quantity], values)] = quantity
        if node in names:
            values.update({name: node for name, defined in definitions if defined is node})
    return values


def compared_quantity(comparison: Expr) -> Term:
    """The difference of its sides, or the one side that is not a constant."""
    left, right = comparison.args
    assert isinstance(left, Term)
    assert isinstance(right, Term)
    if left.op == "int":
        return right
    return left if right.op == "int" else left - right


def _unused(label: str, taken: Mapping[str, Expr]) -> str:
    """Long expressions are cut short, and so can get the same label."""
    return f"{label} ({len(taken)})" if label in taken else label


def _choose(available: list[str], names: Sequence[str] | None, source: str) -> list[str]:
    for name in names or ():
        if name not in available:
            raise AbacistError(f"{source} has no value {name!r}. It has {shorten(', '.join(available), 200)}.")
    chosen = available if names is None else list(dict.fromkeys(names))
    if not 1 <= len(chosen) <= MAX_VALUES:
        raise AbacistError(
            f"that is {len(chosen):,} values to probe, and there must be 1 to {MAX_VALUES}. "
            f"Choose some with {option('names')}."
        )
    return chosen


def _in_each_form(name: str, values: Array, node: Expr | None) -> list[Target]:
    if values.dtype == bool:
        return [Target(name, Form.BOOLEAN, values, node)]
    if values.dtype.kind == "f":
        return [Target(name, Form.NUMBER, values, node)]
    if node is None and (values.dtype == object or name == _STATE):
        return [Target(name, Form.CATEGORY, _class_numbers(name, values))]
    if values.dtype == object:
        raise AbacistError(f"this program's counts can pass 2^63, so no float can hold {name} exactly.")
    return [Target(name, form, values.astype(np.int64), node) for form in (Form.COUNT, Form.PER_POSITION)]


def _class_numbers(name: str, values: Array) -> Array:
    classes: dict[object, int] = {}
    numbers = np.array([classes.setdefault(value, len(classes)) for value in values.tolist()])
    if len(classes) > MAX_CLASSES:
        raise AbacistError(
            f"{name} takes {len(classes):,} values, and a probe tells at most {MAX_CLASSES} apart. "
            f"Choose others with {option('names')}."
        )
    return numbers
