"""What a source would answer if one of its values were other than it is."""

from dataclasses import dataclass, replace

import numpy as np

from abacist.analysis.probes.targets import Form, Target, compared_quantity
from abacist.logic import Expr, Formula, Program, Term, letter, where
from abacist.logic.evaluator import Evaluator
from abacist.logic.simplify import join
from abacist.logic.syntax import COMPARISONS, compare
from abacist.words import BOS, Alphabet, Array, Words

_SHIFTS = (-8, -4, -2, -1, 1, 2, 4, 8)
"""What an override may add to a count."""


@dataclass(frozen=True, eq=False)
class Overrides:
    """One override for each word."""

    values: Array
    """The value at each position, which is the old one outside the override."""
    results: Array
    """What the source then answers."""


def override_in_program(
    program: Program, target: Target, words: Words, old: Array, rng: np.random.Generator
) -> Overrides:
    """Over a random span of each word, a Boolean is held at the opposite of its first value, and a count is shifted.

    `words` are in the program's ids, and `old` has the target's value at each of their positions.
    """
    assert target.node is not None
    sizes = np.diff(words.starts)
    first, last = _random_spans(words, rng)
    places = np.arange(len(words.ids))
    in_span = (places >= np.repeat(first, sizes)) & (places <= np.repeat(last, sizes))
    if target.form is Form.BOOLEAN:
        flipped = in_span & (old == np.repeat(old[first], sizes))
        return Overrides(old ^ flipped, overridden_results(program, target.node, words, flipped))
    shifts = rng.choice(_SHIFTS, len(words))
    by_shift = [overridden_results(program, target.node, words, in_span, shift) for shift in _SHIFTS]
    results = np.choose(np.searchsorted(_SHIFTS, shifts), by_shift)
    return Overrides(np.where(in_span, old + np.repeat(shifts, sizes), old), results)


def override_at_end(words: Words, old: Array, results: Array, rng: np.random.Generator) -> Overrides:
    """For a value that decides the result, as a state does. Each word ends in the value of a random other."""
    donors = rng.permutation(len(words))
    values = old.copy()
    values[words.ends] = old[words.ends[donors]]
    return Overrides(values, results[donors])


def overridden_results(program: Program, node: Expr, words: Words, marked: Array, shift: int = 0) -> Array:
    """The result for each word if, at the marked positions, a formula is negated or a term has `shift` added.

    Each symbol gets a marked twin. The program is rewritten to read both alike, except at `node`.
    """
    symbols = len(program.alphabet.tokens) - 1
    twins = Alphabet(tuple(str(number) for number in range(1, 2 * symbols + 1)))
    is_marked = join("or", map(letter, twins.symbols[symbols:]))

    def overridden(value: Expr) -> Expr:
        if isinstance(value, Formula):
            return (value & ~is_marked) | (~value & is_marked)
        assert isinstance(value, Term)
        return value + where(is_marked, shift, 0)

    rewritten: dict[Expr, Expr] = {}
    for each in program.nodes:
        args = tuple(rewritten[arg] for arg in each.args)
        if each.op == "letter":
            number = program.alphabet.ids[each.data]
            new: Expr = letter(str(number)) | letter(str(number + symbols))
        elif each.op in COMPARISONS and node not in each.args and compared_quantity(each) is node:
            new = compare(each.op, overridden(args[0]), args[1])  # shifting the left side shifts the difference
        else:
            new = replace(each, args=args) if args else each
        rewritten[each] = overridden(new) if each is node else new
    ids = words.ids.astype(np.int64)
    ids[marked & (ids != BOS)] += symbols
    (values,) = Evaluator([rewritten[program.result]], twins)(Words(ids, words.starts))
    results: Array = values[words.ends]
    return results


def _random_spans(words: Words, rng: np.random.Generator) -> tuple[Array, Array]:
    """The first and last flat position of a span in each word: its last symbol, any one symbol, or any suffix."""
    anywhere = rng.integers(words.starts[:-1] + 1, words.ends + 1)
    kind = rng.choice(["last", "one", "suffix"], len(words))
    return np.where(kind == "last", words.ends, anywhere), np.where(kind == "one", anywhere, words.ends)
