"""Makes programs smaller and easier to read, without changing their value at any position.

rewriter      The method: one pass that gives each node a simpler form.
ranges        Linear sums, and the values that they can take.
phrasing      Writes sums, comparisons and lists as a person would.
empty_word    Sets a formula's value on the empty word.
"""

from abacist.logic.simplify.empty_word import on_empty
from abacist.logic.simplify.phrasing import join, weighted
from abacist.logic.simplify.rewriter import alike, simplify

__all__ = ["alike", "join", "on_empty", "simplify", "weighted"]
