"""What the constructions in F_{0,s} share: signed codes, a head that sums its matches, and the parity of a count.

B is the largest number of F_{0,s}. The gadgets rely on every sum being taken from left to right, and saturating at B.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from abacist.construct.builder import Layer, ScoreTerm, Stream
from abacist.construct.signals import Linear, total
from abacist.errors import AbacistError, option
from abacist.model.model import MAX_S, Iterated
from abacist.model.network import Latent, Network, Thinking, Tokens
from abacist.words import Array

MAX_WORK = 4_000_000_000
"""The most products of a query and a key on one word: steps times positions times key width."""
LEAST_S = 2
# A member of F_{0,s} has 2s bits. These are the largest s for which each float holds them all.
_FLOAT32_S = 12
_FLOAT64_S = 26

Prompt = list[int | list[int]]
"""For each position, a fixed token, or the token for each symbol that the word may have there."""


@dataclass(frozen=True, eq=False)
class Thinker:
    """Weights that think, with the prompt that they read."""

    network: Network[Array]
    arithmetic: Iterated
    directions: tuple[str, ...]
    prompt: Prompt
    answers: tuple[int, int]
    """The outputs for false and true."""
    tokens: list[str] | None
    """The name of each token that it writes, if it thinks in tokens."""


@dataclass(frozen=True)
class Precision:
    """The number system F_{0,s}, with the gadgets whose weights depend on it."""

    s: int

    @classmethod
    def at_least(cls, needed: int, asked: int | None, advice: str = "") -> "Precision":
        """The precision that was asked for, or else the least that will do."""
        if asked is None:
            return cls(needed)
        if not needed <= asked <= MAX_S:
            problem = f"this construction needs {option('precision', needed)} to {MAX_S}, not {asked}."
            raise AbacistError(f"{problem} {advice}".rstrip())
        return cls(asked)

    @property
    def big(self) -> float:
        """B, the largest number. Where float64 cannot hold it, its whole part serves as well."""
        step = 2**-self.s if self.s <= _FLOAT64_S else 1
        return float(2**self.s - step)

    @property
    def match_score(self) -> float:
        """A score whose exp saturates: ln B, rounded up to a half."""
        return math.ceil(2 * math.log(self.big)) / 2

    def equality(
        self, queries: Sequence[Linear], keys: Sequence[Linear], asks: Linear, offers: Linear
    ) -> list[ScoreTerm]:
        """Terms of a score that is `match_score` where two signed codes agree, and B less elsewhere.

        After each pair of terms the sum is 0 while all bits have matched, and -B for ever after (Lemma B.3). The exp of
        a match saturates, and so does the denominator, so every match has weight 1 and the head adds up their values.
        `asks` and `offers` are 1 at the positions that do so. Where `offers` is 0, so must key and value be.
        """
        terms = []
        for query, key in zip(queries, keys, strict=True):
            terms.append(ScoreTerm(query, self.big * key))  # B if the bits agree, and -B if not
            terms.append(ScoreTerm(asks, -self.big * offers))
        return [*terms, ScoreTerm(asks, self.match_score * offers)]

    def answer_scores(self, bit: Linear) -> list[Linear]:
        """Scores for the outputs false and true: 0 for the right one, and -B for the other."""
        return [-self.big * bit, self.big * bit - self.big]

    def thinker(
        self, stream: Stream, readouts: Sequence[Linear], steps: int, prompt: Prompt, tokens: list[str] | None = None
    ) -> Thinker:
        """The finished model. Without names for tokens, a thought is the whole last state, as in the paper's chain."""
        network = stream.network(readouts, "float32" if self.s <= _FLOAT32_S else "float64")
        thinking = Thinking[Array](Tokens() if tokens else Latent(), steps)
        return Thinker(
            network=replace(network, thinking=thinking),
            arithmetic=Iterated(0, self.s),
            directions=tuple(stream.names),
            prompt=prompt,
            answers=(0, 1),
            tokens=tokens,
        )


def code_length(count: int) -> int:
    """The length of a binary code for `count` things."""
    return (count - 1).bit_length()


def signed_code(numbers: Array, length: int, where: Array | bool = True) -> Array:
    """For each number, a row of its bits as -1 and 1, lowest first. The row is 0 where `where` is false."""
    bits = (numbers[:, None] >> np.arange(length) & 1).astype(np.int8)
    return np.where(np.reshape(where, (-1, 1)), 2 * bits - 1, np.int8(0))


def one_hot(numbers: Array, length: int, where: Array) -> Array:
    """For each number, a row that is 1 in that place alone. The row is 0 where `where` is false."""
    rows: Array = where[:, None] & (numbers[:, None] == np.arange(length))
    return rows


def zigzag(layer: Layer, count: Linear, most: int) -> Linear:
    """The parity of a count from 0 to `most`, and 0 for a negative one. It needs 2 * (most - 1) <= B.

    The slope starts at 1, and one more unit turns it round at each whole number.
    """
    return layer.relu(count) + total(2 * (-1) ** turn * layer.relu(count - turn) for turn in range(1, most))


def divide_up(count: int, size: int) -> int:
    """How many parts of this size hold `count` things."""
    return -(-count // size)


def check_work(steps: int, positions: int, key_width: int, advice: str) -> None:
    work = steps * positions * key_width
    if work > MAX_WORK:
        raise AbacistError(f"each word would take {work:,} products, and the limit is {MAX_WORK:,}. {advice}")
