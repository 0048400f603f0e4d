"""How a program tests for each letter of an automaton, when a letter may stand for a whole class of tokens.

A *token* is what a program reads, and a *letter* is the number of one of the automaton's symbols. Often they are the
same. But the automaton of `.*a` has two letters: one for the token a, with the test `"a"`, and one for every other
token, with the test `!"a"`. Such an alphabet of tokens is *open*: it allows tokens that it does not list.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from abacist.errors import AbacistError
from abacist.logic.evaluator import Evaluator
from abacist.logic.regular.automaton import Automaton
from abacist.logic.simplify import join
from abacist.logic.syntax import TRUE, Formula, letter, walk
from abacist.words import Alphabet, Words


@dataclass(frozen=True)
class LetterTests:
    formulas: Sequence[Formula]
    """By letter. On each token exactly one is true."""
    tokens: Alphabet
    """What the program reads. If it is open, the program declares no alphabet."""
    letter_of: Sequence[int]
    """The letter of each symbol of `tokens`, and then, if that is open, of every other token."""

    @classmethod
    def of(cls, alphabet: Alphabet, classes: Mapping[str, Formula] | None) -> "LetterTests":
        """`classes` has the test for each symbol of the automaton. Without it, each symbol stands for itself."""
        if classes is None:
            symbols = alphabet.symbols
            return cls(list(map(letter, symbols)), Alphabet(symbols), range(len(symbols)))
        if classes.keys() != set(alphabet.symbols):
            raise AbacistError(f"letters needs a formula for each symbol of the automaton, and no other: {alphabet}")
        formulas = [classes[symbol] for symbol in alphabet.symbols]
        nodes = walk(formulas)
        if any(node.depth or node.op == "mod" for node in nodes):
            raise AbacistError("the formula for a class of symbols may test only the current symbol.")
        mentioned = Alphabet(tuple(node.data for node in nodes if node.op == "letter"), open=True)

        # Try each formula on each token, as a word of its own. The last token is one that no formula mentions.
        words = Words.from_rows(np.arange(1, mentioned.other + 1)[:, None])
        holds = np.array([values[words.ends] for values in Evaluator(formulas, mentioned)(words)], bool)
        covers_others = bool(holds[:, -1].any())
        if not covers_others:
            holds = holds[:, :-1]
        each_token_has_one_class = (holds.sum(axis=0) == 1).all()
        each_class_has_a_token = holds.any(axis=1).all()
        if not (each_token_has_one_class and each_class_has_a_token):
            raise AbacistError("the classes in letters must not be empty or overlap, and must cover what they mention.")
        return cls(formulas, Alphabet(mentioned.symbols, covers_others), holds.argmax(axis=0).tolist())

    @property
    def other_letter(self) -> int | None:
        """The letter of the tokens that no formula mentions, if such tokens are read."""
        return self.letter_of[-1] if self.tokens.open else None

    def any_of(self, chosen: Sequence[int]) -> Formula:
        """True on the tokens of these letters."""
        if len(chosen) == len(self.formulas):
            return TRUE
        if self.other_letter in chosen:  # its own formula names every token that it excludes, so this is shorter
            return ~join("or", (formula for index, formula in enumerate(self.formulas) if index not in chosen))
        return join("or", (self.formulas[index] for index in chosen))

    def grouped(self, groups: Sequence[Sequence[int]]) -> "LetterTests":
        """With one letter for each group of letters."""
        group_of = {member: index for index, group in enumerate(groups) for member in group}
        formulas = [self.any_of(group) for group in groups]
        return LetterTests(formulas, self.tokens, [group_of[member] for member in self.letter_of])

    def over_tokens(self, automaton: Automaton) -> Automaton:
        """The automaton that reads what the program reads. One new symbol stands for all unmentioned tokens."""
        symbols = self.tokens.symbols
        if self.tokens.open:
            longest = max(map(len, symbols), default=0)
            symbols = (*symbols, "?" * (longest + 1))
        moves = [[row[index] for index in self.letter_of] for row in automaton.moves]
        return Automaton(Alphabet(symbols), moves, automaton.accepting)
