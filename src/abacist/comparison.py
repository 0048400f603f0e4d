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
    covered_length: int | None = None
    """For a trained model or a checkpoint: no word up to this length shows a difference."""
    least_margin: float | None = None
    """How near its logits came to giving another result, among the words tried on which the two agree."""
    least_margin_word: str | None = None
    thin_word: str | None = None
    """For a proof by letter counts: a shortest word whose margin is too thin to be sure of under rounding."""
    at_last_position: bool = False
    """Whether the counterexample reaches one of the model's last two positions, and no shorter one was found."""
    positions: int = 0
    """How many positions such a model has read."""

    def __bool__(self) -> bool:
        return self.verdict != "differ"

    @property
    def summary(self) -> str:
        return f"{self.verdict}: {self.evidence}"

    def __repr__(self) -> str:
        return f"{self.summary}\ndomain: {self.domain}"
