"""How the run of a machine ended."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Outcome:
    """The end of a run.

    >>> abacist.compile("tm:1RB1LB_1LA1RZ").run()
    Outcome(result='halted', halted=True, steps=6, state='Z', tape='1111')
    """

    result: bool | str
    """True in an accepting state and false in a rejecting one. Otherwise "halted" or "running"."""
    halted: bool
    steps: int
    state: str
    tape: str
