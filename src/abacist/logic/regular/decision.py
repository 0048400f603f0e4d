"""The verdict on a regular language, with its evidence. Each part is worked out when it is first asked for."""

from contextlib import suppress
from functools import cached_property
from typing import Any

from abacist.errors import AbacistError
from abacist.logic.program import Program
from abacist.logic.regular.automaton import Automaton
from abacist.logic.regular.refinement import Convention, Mealy, least_depth, refine

PATIENCE, PROOF_BUDGET = 12_000, 200_000_000


class Decision:
    def __init__(self, automaton: Automaton, name: str, accept: Convention = "last") -> None:
        self.automaton, self.name, self.accept = automaton, name, accept
        self.machine = Mealy.of(automaton, accept)
        self.rounds, self._stuck = refine(self.machine)
        self.definable = self._stuck is None

    def __bool__(self) -> bool:
        return self.definable

    def under(self, accept: Convention) -> "Decision":
        return self if accept == self.accept else self._other

    @cached_property
    def _other(self) -> "Decision":
        return Decision(self.automaton, self.name, "eos" if self.accept == "last" else "last")

    @cached_property
    def draft(self) -> Program | None:
        """The program under `last`, before its proof, if there is one that is quick to find."""
        from abacist.logic.regular.extract import TooSlow, extract

        if self.accept != "last":
            return self.under("last").draft
        with suppress(TooSlow):
            return extract(self.automaton, self.machine, PATIENCE) if self else None
        return None

    @cached_property
    def program(self) -> Program:
        """The program under `last`, proved equal to the automaton at all lengths."""
        from abacist.logic.regular.extract import TooSlow, extract
        from abacist.logic.regular.invariants import prove

        if not (last := self.under("last")):
            raise AbacistError(f"{self.name} is not in the logic. {last.explanation}")
        with suppress(TooSlow):
            self.draft = program = self.draft or extract(self.automaton, last.machine, 100 * PATIENCE)
            if prove(program, self.automaton, PROOF_BUDGET):
                return program
        raise AbacistError(f"{self.name} is in the logic, but its program is too large to build and prove.")

    @property
    def depth_lower(self) -> int | None:
        last = self.under("last")
        return least_depth(last.machine, last.rounds) if last else None

    @property
    def depth_upper(self) -> int | None:
        """That of the program. Without one, each component on a path costs its rounds and two more levels."""
        last = self.under("last")
        return self.draft.depth if self.draft else (last.rounds + 2) * last.machine.height if last else None

    @cached_property
    def certificate(self) -> dict[str, Any] | None:
        """For a no: data that the independent checker has accepted."""
        from abacist.logic import checker
        from abacist.logic.regular import certificate

        if self._stuck is None:
            return None
        found = certificate.certificate(self.machine, self._stuck, self.accept)
        if not checker.check(self.automaton.moves, self.automaton.accepting, found):
            raise AbacistError(f"the certificate for {self.name} fails. This is a fault in Abacist; please report it.")
        return found

    @property
    def explanation(self) -> str | None:
        from abacist.logic.regular.certificate import explain

        return explain(self.automaton, self.machine, self._stuck) if self._stuck else None

    def info(self) -> dict[str, Any]:
        verdicts = {f"definable_{accept}": self.under(accept).definable for accept in ("last", "eos")}
        bounds = {"depth_lower": self.depth_lower, "depth_upper": self.depth_upper}
        sizes = {"states": len(self.automaton.moves), "alphabet": list(self.automaton.alphabet.symbols)}
        return {
            "regex": self.name,
            "definable": self.definable,
            **bounds,
            **verdicts,
            **sizes,
            "explanation": self.explanation,
        }

    @property
    def summary(self) -> str:
        low, high = self.depth_lower, self.depth_upper
        depth = f"depth {low}" if low == high else f"depth {low} to {high}"
        if self.under("last").definable == self.under("eos").definable:
            return f"yes, at {depth}" if self else "no"
        return (
            f"yes, at {depth}; but no under --accept eos" if self else f"no; but yes, at {depth}, under --accept last"
        )

    def __repr__(self) -> str:
        return f"{self.name}: {self.summary}" + (f"\n{self.explanation}" if self.explanation else "")
