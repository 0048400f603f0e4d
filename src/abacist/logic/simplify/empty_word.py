"""The smallest change that gives a formula the wanted value on the empty word."""

import numpy as np

from abacist.logic.evaluator import Evaluator
from abacist.logic.simplify.phrasing import join
from abacist.logic.syntax import TRUE, Expr, count, letter
from abacist.words import BOS, Alphabet, Words


def on_empty(formula: Expr, alphabet: Alphabet, value: bool) -> Expr:
    """The formula, changed if need be to have this value on the empty word. Other words keep theirs."""
    [values] = Evaluator([formula], alphabet)(Words.from_flat(np.array([BOS], np.uint8)))
    if values[0] == value:
        return formula
    # A count would raise a depth of 0. There we list the letters instead, if they are all known.
    may_count = formula.depth > 0 or alphabet.open
    nonempty = count(TRUE) > 0 if may_count else join("or", map(letter, alphabet.symbols))
    return join("or", (formula, ~nonempty)) if value else join("and", (formula, nonempty))
