"""A one-layer token model as the laconic protocol of Definition 3.2, and Lemma 3.9's guess at its transcript."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product

import numpy as np

from abacist.analysis.parties import Charlie
from abacist.analysis.transcripts import token_thinker
from abacist.errors import AbacistError
from abacist.model.features import Feature, check_features
from abacist.model.model import Iterated
from abacist.results import show
from abacist.sources import Source
from abacist.sources.abilities import Thinks
from abacist.words import Array, Word

MAX_TRIALS = 50_000
"""The most pairs of a word and a guess that are tried."""

_FEATURES = frozenset(
    {
        Feature.CAUSAL_MASK,
        Feature.SOFTMAX_ATTENTION,
        Feature.ROTARY,
        Feature.RMS_NORM,
        Feature.LAYER_NORM,
        Feature.TABLE_POSITIONS,
        Feature.PERIODIC_POSITIONS,
        Feature.POLYNOMIAL_POSITIONS,
        Feature.SINUSOIDAL_POSITIONS,
        Feature.TOKEN_THOUGHTS,
    }
)
"""What the parties implement."""


@dataclass(frozen=True, repr=False)
class Conversation:
    """What Alice, Bob and Charlie did on one word. `abacist.protocol` makes it.

    >>> talk = abacist.protocol(abacist.compile("parity:4", thinking="token", hidden=2), "1110")
    >>> talk.result, talk.matches, talk.rounds
    (True, True, 3)
    """

    result: bool | int
    tokens: list[int]
    """Charlie's, with the answer last."""
    matches: bool
    """Whether they are the tokens of the model on the whole word."""
    rounds: int
    passes: int
    """How many times Alice and Bob answer Charlie in each round."""
    bits: dict[str, int]
    """What each party sent in all, by its name."""
    kept_bits: int
    """What Charlie remembers of all that."""

    def __repr__(self) -> str:
        passes = "one pass" if self.passes == 1 else "two passes"
        verb = "are" if self.matches else "are NOT"
        sent = ", ".join(f"{name} {bits:,}" for name, bits in self.bits.items())
        return (
            f"{show(self.result)} after {self.rounds} rounds of {passes}; the tokens {verb} the model's. "
            f"Bits sent: {sent}. Bits kept: {self.kept_bits:,}."
        )


@dataclass(frozen=True, repr=False)
class Guessing:
    """How well Alice and Bob do by guessing a model's transcript. `abacist.guess_transcript` makes it.

    >>> found = abacist.guess_transcript(abacist.compile("parity:4", thinking="token", hidden=2))
    >>> found.success, found.predicted
    (Fraction(9, 16), Fraction(9, 16))
    """

    words: int
    guesses: int
    success: Fraction
    """The chance of the model's answer, over all words, all guesses and a coin."""
    predicted: Fraction
    """Lemma 3.9's 1/2 + 1/(2 * guesses)."""

    def __repr__(self) -> str:
        return (
            f"over {self.words:,} words and {self.guesses:,} guesses, the answer is the model's with probability "
            f"{self.success}, an advantage of {self.success - Fraction(1, 2)}. Lemma 3.9 gives {self.predicted}."
        )


def converse(source: Source, word: Word) -> Conversation:
    """Run the protocol on one word, and compare its tokens with those of the model."""
    thinker = _checked(source)
    codec = thinker.codec
    rows = thinker.rows(source.encode([word]))
    prompt = codec.tokens(rows)[0].tolist()
    charlie = Charlie(thinker, prompt)
    thoughts = []
    ranks = charlie.rank_next(prompt[-1])
    for _ in range(thinker.steps or 0):
        thoughts.append(int(ranks.argmax()))
        ranks = charlie.rank_next(thoughts[-1])
    answer = _best_answer(thinker, ranks)
    tokens = [*thoughts, *codec.answers[answer]]
    return Conversation(
        result=codec.results[answer],
        tokens=tokens,
        matches=[*thoughts, answer] == thinker.transcripts(rows)[0].tolist(),
        rounds=len(tokens),
        passes=2 if isinstance(thinker.model.arithmetic, Iterated) else 1,
        bits={"Alice": charlie.alice.sent, "Bob": charlie.bob.sent, "Charlie": charlie.sent},
        kept_bits=len(tokens) * charlie.token_bits,
    )


def guess(source: Source) -> Guessing:
    """Alice and Bob share a random transcript, so their messages need no Charlie. Bob checks it, or tosses a coin."""
    thinker = _checked(source)
    codec = thinker.codec
    outputs = thinker.model.network.readout.bias.size
    steps = thinker.steps or 0
    # Past 64 factors, any power but that of 1 is over the limit, and need not be worked out.
    trials = len(codec.symbols) ** min(codec.length, 64) * outputs ** min(steps, 64) * 2
    if len(codec.results) != 2 or trials > MAX_TRIALS:
        raise AbacistError(f"guessing needs two results, and at most {MAX_TRIALS:,} pairs of a word and a transcript.")
    rows = np.array(list(product(range(len(codec.symbols)), repeat=codec.length)))
    guesses = list(product(product(range(outputs), repeat=steps), range(2)))
    wins = Fraction(0)
    for prompt, truth in zip(codec.tokens(rows).tolist(), thinker.answers(rows).tolist(), strict=True):
        for thoughts, answer in guesses:
            if not _is_the_transcript(thinker, prompt, thoughts, answer):
                wins += Fraction(1, 2)
            elif answer == truth:
                wins += 1
    return Guessing(
        words=len(rows),
        guesses=len(guesses),
        success=wins / trials,
        predicted=Fraction(1, 2) + Fraction(1, 2 * len(guesses)),
    )


def _is_the_transcript(thinker: Thinks, prompt: Sequence[int], thoughts: Sequence[int], answer: int) -> bool:
    """Bob's check: whether Charlie would write each guessed token after those before it."""
    charlie = Charlie(thinker, prompt)
    ranks = charlie.rank_next(prompt[-1])
    for thought in thoughts:
        if ranks.argmax() != thought:
            return False
        ranks = charlie.rank_next(thought)
    return _best_answer(thinker, ranks) == answer


def _best_answer(thinker: Thinks, ranks: Array) -> int:
    """The place among the results of the one whose token ranks highest."""
    return int(ranks[thinker.codec.spellings[:, 0]].argmax())


def _checked(source: Source) -> Thinks:
    thinker = token_thinker(source)
    model = thinker.model
    if isinstance(model.arithmetic, Iterated) and model.arithmetic.e:
        raise AbacistError("for e > 0 a rounded sum cannot be split between parties, and no exact protocol is known.")
    if model.layers != 1 or len(thinker.codec.answers[0]) > 1:
        raise AbacistError("the protocol needs one layer, and an answer of one token.")
    check_features(model.network, _FEATURES, "the protocol")
    return thinker
