"""The outcome of comparing two sources."""

from dataclasses import dataclass
from typing import Literal

from abacist.results import Result

Verdict = Literal["proved", "tested", "differ"]


@dataclass(frozen=True, repr=False)
class Comparison:
    """What `verify` found. It is false if the sources differ.

    `proved` holds on the whole domain, and `tested` only on the words that were tried.

    >>> found = abacist.verify("re:a+", "re:a*")
    >>> found.verdict, found.counterexample, found.results
    ('differ', '', (False, True))
    """

    verdict: Verdict
    sources: tuple[str, str]
    domain: str
    evidence: str
    counterexample: str | None = None
    """As `run` takes it."""
    results: tuple[Result, Result] | None = None
    """What each source says of the counterexample."""
    words: int = 0
    """How many were tried."""
    longest: int = 0
    agreement: float | None = None
    """For words of one length: the share of random words on which the two agree."""

    def __bool__(self) -> bool:
        return self.verdict != "differ"

    @property
    def summary(self) -> str:
        return f"{self.verdict}: {self.evidence}"

    def __repr__(self) -> str:
        return f"{self.summary}\ndomain: {self.domain}"
