"""The verdict on a regular language, with its evidence.

Each part is worked out, and the code for it loaded, when it is first asked for.
"""

from collections.abc import Mapping
from functools import cached_property
from html import escape

from abacist.errors import AbacistError, option
from abacist.logic import checker
from abacist.logic.program import Program
from abacist.logic.regular.automaton import Automaton
from abacist.logic.regular.letter_tests import LetterTests
from abacist.logic.regular.lower_bound import least_depth
from abacist.logic.regular.mealy import Convention, Mealy
from abacist.logic.regular.refinement import refine
from abacist.logic.syntax import Formula
from abacist.words import Alphabet

QUICK_PATIENCE, FULL_PATIENCE = 12_000, 1_200_000
"""How long the extractor goes on: for a depth to print, and for a program that has been asked for."""
QUICK_PROOF, FULL_PROOF = 40_000_000, 200_000_000
"""How many gates the prover may evaluate, in the same two cases."""
MAX_SHOWN = 300
"""The most nodes in a program that a notebook shows."""


class Decision:
    """Whether a regular language is in the counting logic. `abacist.decide` makes one, and it is true for a yes.

    `definable` is the bare verdict, and is quick. Whatever else gives a no has had its certificate checked, and
    whatever gives an upper bound on the depth has had its program proved.

    Args:
        automaton: The language.
        name: What to call it.
        accept: Whether the verdict on a word is read at its `"last"` symbol, or at an `"eos"` token after it.
        letters: For an automaton whose symbols stand for classes of tokens, the formula for each symbol's class.
            If one of them holds of the tokens that none mentions, the program declares no alphabet.
        unwritable: Why no program can be written for the real symbols, if the automaton's only stand in for them.

    >>> decision = abacist.decide("(ab)*", alphabet="ab")
    >>> decision
    (ab)*: yes, at depth 2
    >>> decision.definable
    True
    """

    def __init__(
        self,
        automaton: Automaton,
        name: str,
        accept: Convention = "last",
        letters: Mapping[str, Formula] | None = None,
        unwritable: str | None = None,
    ) -> None:
        self.automaton = automaton
        self.name = name
        self.accept = accept
        self.letters = letters
        self.unwritable = unwritable
        self._machine = Mealy.of(automaton, accept)
        self.rounds, self._stuck = refine(self._machine)
        self.definable = self._stuck is None
        self._other: Decision | None = None
        self._proved: Program | None = None
        self._quick_proof_tried = False

    def __bool__(self) -> bool:
        return self.definable

    def under(self, accept: Convention) -> "Decision":
        """The decision on the same language under the convention `accept`: `"last"` or `"eos"`.

        >>> abacist.decide("(a|b)*b").under("eos").definable
        False
        """
        if accept == self.accept:
            return self
        if self._other is None or self._other.accept != accept:
            self._other = Decision(self.automaton, self.name, accept, self.letters, self.unwritable)
            self._other._other = self
        return self._other

    @cached_property
    def draft(self) -> Program | None:
        """The program under `last` if it is quick to find, *not proved*. It serves to guide searches for words.

        >>> abacist.decide("(aa)*").draft is None
        True
        """
        if self.accept != "last":
            return self.under("last").draft
        return self._extract(QUICK_PATIENCE) if self.definable else None

    @property
    def program(self) -> Program:
        """The program under `last`, proved equal to the automaton at all lengths. It is an error if there is none.

        >>> abacist.load(abacist.decide("a+b+").program).accepts("aab")
        True
        """
        if self.accept != "last":
            return self.under("last").program
        if not self.definable:
            raise AbacistError(f"{self.name} is not in the logic. {self.explanation}")
        if self.unwritable:
            raise AbacistError(f"{self.name} is in the logic, but its program cannot be written. {self.unwritable}")
        if self._proved is None:
            self._proved = self._if_proved(self.draft or self._extract(FULL_PATIENCE), FULL_PROOF)
        if self._proved is None:
            raise AbacistError(f"{self.name} is in the logic, but its program is too large to build and prove.")
        return self._proved

    @property
    def depth_lower(self) -> int | None:
        """A depth below which no program defines the language under `last`, or None if none does at all.

        >>> abacist.decide("a+b+a+").depth_lower
        3
        """
        last = self.under("last")
        if not last._checked_verdict():
            return None
        depth = least_depth(last._machine.over_classes, last.rounds)
        other = last._letter_tests.other_letter
        if depth == 0 and other is not None and last._machine.outputs[0][other] != self.automaton.accepting[0]:
            return 1  # without a count, the empty word looks like a token that the program does not mention
        return depth

    @property
    def depth_upper(self) -> int | None:
        """The depth of the proved program. It is None for a no, and if no program is quick to build and prove.

        Asking for `program` tries harder, and its depth is given here from then on.

        >>> abacist.decide("(bc*ac)*").depth_upper
        3
        """
        if self.accept != "last":
            return self.under("last").depth_upper
        if self._checked_verdict() and self._proved is None and not self._quick_proof_tried:
            self._proved = self._if_proved(self.draft, QUICK_PROOF)
            self._quick_proof_tried = True
        return None if self._proved is None else self._proved.depth

    @cached_property
    def certificate(self) -> checker.Certificate | None:
        """For a no: data that the independent checker, `abacist.logic.checker`, has accepted.

        >>> abacist.decide("(aa)*").certificate["blocks"]
        [[0, 1]]
        """
        from abacist.logic.regular.certificate import certify

        if self._stuck is None:
            return None
        found = certify(self._machine, self._stuck, self.accept)
        if not checker.check(self.automaton.moves, self.automaton.accepting, found):
            raise AbacistError(f"the certificate for {self.name} fails. This is a fault in Abacist; please report it.")
        return found

    @cached_property
    def explanation(self) -> str | None:
        """For a no: the argument of the certificate, with example words.

        >>> '2 times "a" has the same counts as the loop "aa"' in abacist.decide("(aa)*").explanation
        True
        """
        from abacist.logic.regular.obstacle import explain

        return None if self.certificate is None else explain(self.automaton, self.certificate)

    @property
    def summary(self) -> str:
        """The verdict and the depth in one line, with the verdict under the other convention if that differs.

        >>> abacist.decide("(bc*ac)*").summary
        'yes, at depth 2 to 3'
        """
        if not self._checked_verdict() and not self.under("last")._checked_verdict():
            return "no"
        yes = f"yes, at {self._depths()}"
        if self.under("eos")._checked_verdict():
            return yes
        if self.accept == "last":
            return f"{yes}; but no under {option('accept', 'eos')}"
        return f"no; but {yes}, under {option('accept', 'last')}"

    def info(self) -> dict[str, object]:
        """The verdicts under both conventions, the bounds on the depth and the explanation, ready for JSON.

        >>> abacist.decide("a+b+").info()["depth_upper"]
        2
        """
        return {
            "regex": self.name,
            "definable": self._checked_verdict(),
            "depth_lower": self.depth_lower,
            "depth_upper": self.depth_upper,
            "definable_last": self.under("last")._checked_verdict(),
            "definable_eos": self.under("eos")._checked_verdict(),
            "states": len(self.automaton.moves),
            "alphabet": list(self.automaton.alphabet.symbols),
            "explanation": self.explanation,
        }

    def __repr__(self) -> str:
        verdict = f"{self.name}: {self.summary}"
        return verdict if self.explanation is None else f"{verdict}\n{self.explanation}"

    def _repr_html_(self) -> str:
        parts = [f"<p><code>{escape(self.name)}</code>: <b>{escape(self.summary)}</b></p>"]
        if self.explanation is not None:
            parts.append(f"<p>{escape(self.explanation)}</p>")
        if self.depth_upper is not None and self.program.size <= MAX_SHOWN:
            parts.append(f"<pre>{escape(str(self.program))}</pre>")
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'  # a $ in a regex is no formula

    def _checked_verdict(self) -> bool:
        """`definable`, but a no is given only once the checker has accepted its certificate."""
        return self.certificate is None

    def _depths(self) -> str:
        low, high = self.depth_lower, self.depth_upper
        if high is None:
            return f"depth {low} or more (no program was quick to build and prove)"
        return f"depth {low}" if low == high else f"depth {low} to {high}"

    @cached_property
    def _letter_tests(self) -> LetterTests:
        alphabet = self.automaton.alphabet
        if self.unwritable:  # .cr text has no way to write a double quote
            alphabet = Alphabet(tuple(symbol.replace('"', "<quote>") for symbol in alphabet.symbols))
        return LetterTests.of(alphabet, self.letters)

    def _extract(self, patience: int) -> Program | None:
        from abacist.logic.regular.extract import extract

        return extract(self._machine, self._letter_tests, self.automaton.accepting[0], patience)

    def _if_proved(self, program: Program | None, budget: int) -> Program | None:
        from abacist.logic.regular.invariants import prove

        if program is not None and prove(program, self._letter_tests.over_tokens(self.automaton), budget):
            return program
        return None
