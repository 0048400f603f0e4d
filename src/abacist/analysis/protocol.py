"""A one-layer token model as the laconic protocol of Definition 3.2, and Lemma 3.9's guess at its transcript.

Alice has the first half of the word and Bob the rest. Charlie has the tokens so far: he runs the engine's loop with a
backend whose attention asks the other two. Each party computes only from its own tokens and from messages.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np

from abacist.analysis.transcripts import token_thinker
from abacist.errors import AbacistError
from abacist.model.forward import Cache, Reader
from abacist.model.model import Iterated, Rounded
from abacist.model.network import Attention, Head
from abacist.sources import Source
from abacist.sources.abilities import Thinks
from abacist.words import Array, Word, Words

MAX_TRIALS = 50_000


@dataclass(frozen=True, repr=False)
class Conversation:
    result: bool | int
    tokens: list[int]
    """Charlie's, with the answer last."""
    matches: bool
    """Whether they are the tokens of the model on the whole word."""
    rounds: int
    passes: int
    bits: dict[str, int]
    """What each party sent, in all."""
    kept_bits: int
    """What Charlie remembers of all that."""

    def __repr__(self) -> str:
        sent = ", ".join(f"{name} {bits:,}" for name, bits in self.bits.items())
        return (
            f"{str(self.result).lower()} after {self.rounds} rounds of {('one pass', 'two passes')[self.passes - 1]}; "
            f"the tokens {'are' if self.matches else 'are NOT'} the model's. Bits sent: {sent}. Bits kept: "
            f"{self.kept_bits:,}."
        )


@dataclass(frozen=True, repr=False)
class Guessing:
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


class _Party:
    """Holds the keys and values of some positions, and answers queries about them."""

    def __init__(self, model: Thinks, tokens: Sequence[int], start: int) -> None:
        self.model, self.sent = model, 0
        self.ops: Any = model.engine.ops
        _, self.keys, self.values = self.project(tokens, start)

    def project(self, tokens: Sequence[int], start: int) -> list[Array]:
        network, ops = self.model.model.network, self.ops
        x = ops.embed(network.embedding, np.array([tokens], np.intp))
        x = ops.normalise(network.blocks[0].norm, Reader(ops, network, start).place(x))
        attention = network.blocks[0].attention
        return [
            *(ops.project(attention, m, x, start) for m in (attention.query, attention.key)),
            ops.linear(attention.value, x),
        ]

    def hear(self, token: int, position: int, keep: bool = False) -> None:
        self.query, key, value = self.project([token], position)
        if keep:
            self.keys, self.values = (
                np.concatenate((self.keys, key), axis=2),
                np.concatenate((self.values, value), axis=2),
            )

    def float_sums(self, keys: slice, values: slice) -> tuple[float, Array]:
        """The top score, and the numerators and denominator relative to it."""
        scores = self.query[keys, 0, 0].astype(float) @ self.keys[keys, 0]
        top = scores.max(initial=-np.inf)
        sums = np.vstack((self.values[values, 0], np.ones(len(scores)))) @ np.exp(scores - top)
        self.sent += (len(sums) + 1) * 64
        return top, sums

    def exact_sums(self, keys: slice, values: slice) -> Array:
        """Sums of rd(exp(s) v) and of rd(exp(s)), and below them the plain sums that serve for a zero denominator."""
        held = np.vstack((self.values[values, 0], np.full(self.keys.shape[2], float(1 << self.ops.point))))
        sums = (
            np.array([self.ops.terms(self.query[keys, 0, 0], self.keys[keys, 0], held), held])
            .astype(np.int64)
            .astype(object)
            .sum(axis=2)
        )
        self.sent += sums.size * (self.ops.limit.bit_length() + held.shape[1].bit_length())
        return np.asarray(sums)

    def denominator(self, keys: slice) -> int:
        """The first pass. The terms are not negative, so saturating once is as saturating at each step."""
        from abacist.model.backends import iterated_kernels as rounding

        query, held = (np.ascontiguousarray(part[keys]) for part in (self.query, self.keys))
        self.exps = self.ops.set.exp_codes(rounding.scores(query, held, held.shape[2], self.ops.form)).ravel()
        self.sent += 2 * self.ops.form[0]
        return int(min(sum(self.exps.tolist()), self.ops.form[3]))

    def clamp(self, denominator: int, values: slice) -> tuple[Array, Array, Array]:
        """The second pass. Adding these terms one by one to x gives min(max(x + shift, low), high)."""
        from abacist.model.backends import iterated_kernels as rounding

        form, held = self.ops.form, self.values[values, 0]
        shift, low, high = np.zeros(len(held), object), np.full(len(held), -form[3]), np.full(len(held), form[3])
        for place in np.flatnonzero(self.exps):
            terms, weight = np.zeros(len(held), np.int64), rounding.divide(self.exps[place], denominator, form)
            for sums in (terms, low, high):
                rounding.accumulate(sums, weight, held[:, place].copy(), form)
            shift += terms.astype(object)
        self.sent += len(held) * (6 * form[0] + 4)  # a shift past 2B acts as 2B does
        return shift.clip(-2 * form[3], 2 * form[3]), low, high


class _Charlie:
    """The model's own backend, but for attention."""

    def __init__(self, model: Thinks, prompt: list[int]) -> None:
        self.model, self.sent, self.position = model, 0, len(prompt) - 1
        self.ops: Any = model.engine.ops
        middle = min(self.position, int(model.codec.places[model.codec.length // 2]))
        self.parties = [
            _Party(model, prompt[:middle], 0),
            _Party(model, prompt[middle:-1], middle),
            _Party(model, [], 0),
        ]
        last = model.codec.prompt[-1]
        self.parties[1].sent += _bits(len(last)) if isinstance(last, list) else 0  # Bob hands over his last symbol
        self.token_bits = _bits(model.model.network.readout.bias.size)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.ops, name)

    def choose(self, token: int) -> Array:
        """One round: read a token, and rank the next."""
        network = self.model.model.network
        self.sent += 2 * (self.token_bits if self.parties[2].keys.size else _bits(len(self.model.codec.symbols)))
        for party in self.parties:
            party.hear(token, self.position, keep=party is self.parties[2])
        backend: Any = self
        state = Reader(backend, network, self.position).read(np.array([[token]]))
        self.position += 1
        return np.asarray(self.ops.rank(self.ops.linear(network.readout, state))[0, 0])

    def attend(self, attention: Attention[Array], x: Array, cache: Cache, skip: int = 0) -> Array:
        results = [self.head(head, *spans) for head, spans in zip(attention.heads, attention.spans(), strict=True)]
        return np.concatenate(results).astype(self.ops.dtype)[:, None, None]

    def head(self, head: Head, keys: slice, values: slice) -> Array:
        arithmetic = self.model.model.arithmetic
        if isinstance(arithmetic, Iterated):
            total = min(sum(party.denominator(keys) for party in self.parties), self.ops.form[3])
            if not total:
                raise AbacistError(f"position {self.position}: a zero denominator.")
            self.sent += 2 * 2 * arithmetic.s
            result: Any = np.zeros(head.value_width, object)
            for shift, low, high in (party.clamp(total, values) for party in self.parties):
                result = np.minimum(np.maximum(result + shift, low), high)
        elif isinstance(arithmetic, Rounded):
            weighted, plain = np.sum([party.exact_sums(keys, values) for party in self.parties], axis=0)
            sums = weighted if weighted[-1] else plain
            result = self.ops.saturate((sums[:-1] << arithmetic.fraction_bits) // sums[-1])
        else:
            tops, parts = zip(*(party.float_sums(keys, values) for party in self.parties), strict=True)
            sums = np.exp(np.array(tops) - max(tops)) @ np.array(parts)
            result = sums[:-1] / sums[-1]
        return np.asarray(result)


def converse(source: Source, word: Word) -> Conversation:
    model = _checked(source)
    rows = model.rows(source.encode([word]))
    prompt = model.codec.tokens(rows)[0].tolist()
    charlie, tokens, spellings = _Charlie(model, prompt), prompt[-1:], model.codec.spellings[:, 0]
    for _ in range(model.steps or 0):
        tokens.append(int(charlie.choose(tokens[-1]).argmax()))
    answer = int(charlie.choose(tokens[-1])[spellings].argmax())
    matches = [*tokens[1:], answer] == model.transcripts(rows)[0].tolist()
    bits = {"Alice": charlie.parties[0].sent, "Bob": charlie.parties[1].sent, "Charlie": charlie.sent}
    passes, written = 1 + isinstance(model.model.arithmetic, Iterated), [*tokens[1:], int(spellings[answer])]
    return Conversation(
        model.codec.results[answer], written, matches, len(written), passes, bits, len(written) * charlie.token_bits
    )


def guess(source: Source) -> Guessing:
    """Alice and Bob share a random transcript, so their messages need no Charlie. Bob checks it, or tosses a coin."""
    model = _checked(source)
    layout, outputs, steps = model.codec, model.model.network.readout.bias.size, model.steps or 0
    if len(layout.results) != 2 or layout.length * math.log(len(layout.symbols)) + steps * math.log(outputs) > math.log(
        MAX_TRIALS / 2
    ):
        raise AbacistError(f"guessing needs two results, and at most {MAX_TRIALS:,} pairs of a word and a transcript.")
    rows = np.array(list(product(range(len(layout.symbols)), repeat=layout.length)))
    guesses, wins = list(product(*[range(outputs)] * steps, range(2))), Fraction(0)
    truths = model.answers(model.rows(Words.from_rows(rows + 1)))
    for prompt, truth in zip(layout.tokens(rows).tolist(), truths.tolist(), strict=True):
        for *thoughts, answer in guesses:
            charlie, read = _Charlie(model, prompt), [prompt[-1], *thoughts]
            right = all(
                charlie.choose(token).argmax() == following for token, following in zip(read, thoughts, strict=False)
            )
            right = right and charlie.choose(read[-1])[layout.spellings[:, 0]].argmax() == answer
            wins += int(answer == truth) if right else Fraction(1, 2)
    return Guessing(
        len(rows), len(guesses), wins / (len(rows) * len(guesses)), Fraction(1, 2) + Fraction(1, 2 * len(guesses))
    )


def _checked(source: Source) -> Thinks:
    model = token_thinker(source)
    network, arithmetic = model.model.network, model.model.arithmetic
    if isinstance(arithmetic, Iterated) and arithmetic.e:
        raise AbacistError("for e > 0 a rounded sum cannot be split between parties, and no exact protocol is known.")
    plain = all(head == Head(head.key_width, head.value_width) for b in network.blocks for head in b.attention.heads)
    if (
        len(network.blocks) != 1
        or not plain
        or len(model.codec.answers[0]) > 1
        or (network.thinking and network.thinking.isolated)
    ):
        raise AbacistError(
            "the protocol needs one layer of softmax heads, without ALiBi or isolation, and a one-token answer."
        )
    return model


def _bits(choices: int) -> int:
    return (choices - 1).bit_length()
