"""What the constructions in F_{0,s} share: signed codes, a head that sums its matches, and the parity of a count."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from abacist.construct.builder import Layer, Linear, Stream, total
from abacist.errors import AbacistError
from abacist.model.model import MAX_S, Iterated
from abacist.model.network import Latent, Network, Thinking, Tokens
from abacist.words import Array

MAX_WORK = 4_000_000_000
"""The most products of a query and a key on one word: steps times positions times key width."""


@dataclass(frozen=True, eq=False)
class Thinker:
    """Weights that think, with the prompt that they read and the tokens for false and true."""

    network: Network[Array]
    arithmetic: Iterated
    directions: tuple[str, ...]
    prompt: list[int | list[int]]
    answers: tuple[int, int]
    tokens: list[str] | None
    """The name of each token that it writes, if it thinks in tokens."""


@dataclass(frozen=True)
class Precision:
    s: int

    @classmethod
    def at_least(cls, needed: int, asked: int | None, advice: str = "") -> "Precision":
        if asked is not None and not needed <= asked <= MAX_S:
            raise AbacistError(f"this construction needs --precision {needed} to {MAX_S}, not {asked}.{advice}")
        return cls(asked or needed)

    @property
    def big(self) -> float:
        """B, the largest number. Where float64 cannot hold it, its whole part serves as well."""
        return float(2**self.s - (2**-self.s if self.s <= 26 else 1))

    @property
    def lift(self) -> float:
        """A score whose exp saturates: ln B, rounded up to a half."""
        return math.ceil(2 * math.log(self.big)) / 2

    def equality(
        self, queries: Sequence[Linear], keys: Sequence[Linear], asks: Linear, offers: Linear
    ) -> list[tuple[Linear, Linear]]:
        """Terms of a score that is `lift` where two signed codes agree, and `lift` - B elsewhere.

        After each pair of terms the sum is 0 while all bits have matched, and -B for ever after (Lemma B.3). The exp of
        a match saturates, and so does the denominator, so every match has weight 1 and the head adds up their values.
        `asks` and `offers` are 1 at the positions that do so. Where `offers` is 0, so must key and value be.
        """
        pairs = [
            ((query, self.big * key), (asks, -self.big * offers)) for query, key in zip(queries, keys, strict=True)
        ]
        return [*(term for pair in pairs for term in pair), (asks, self.lift * offers)]

    def truth(self, bit: Linear) -> list[Linear]:
        """Scores for the tokens false and true: 0 for the right one, and -B for the other."""
        return [-self.big * bit, self.big * bit - self.big]

    def finish(
        self,
        stream: Stream,
        readouts: Sequence[Linear],
        steps: int,
        prompt: list[int | list[int]],
        tokens: list[str] | None = None,
    ) -> Thinker:
        """Without names for tokens, the thought is the whole last state, as in the paper's latent chain."""
        network = stream.network(readouts, "float32" if self.s <= 12 else "float64")
        thinking = Thinking[Array](Tokens() if tokens else Latent(), steps)
        return Thinker(
            replace(network, thinking=thinking), Iterated(0, self.s), tuple(stream.names), prompt, (0, 1), tokens
        )


def digits(count: int) -> int:
    """The length of a binary code for `count` things."""
    return (count - 1).bit_length()


def signed(numbers: Array, length: int, where: Array | bool = True) -> Array:
    """A row of -1 and 1 for each number, or of 0 where `where` is false."""
    code: Array = (2 * (numbers[:, None] >> np.arange(length) & 1) - 1).astype(np.int8) * np.reshape(where, (-1, 1))
    return code


def zigzag(layer: Layer, count: Linear, most: int) -> Linear:
    """The parity of a count from 0 to `most`, and 0 for a negative one. It needs 2 * (most - 1) <= B."""
    return layer.relu(count) + total(2 * (-1) ** t * layer.relu(count - t) for t in range(1, most))


def check_work(steps: int, positions: int, key_width: int, advice: str) -> None:
    if (work := steps * positions * key_width) > MAX_WORK:
        raise AbacistError(f"each word would take {work:,} products, and the limit is {MAX_WORK:,}. {advice}")
