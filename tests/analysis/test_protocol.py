"""The laconic protocol of a token model."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from generators import random_network

import abacist
from abacist import AbacistError
from abacist.model.model import Floating, Iterated, Model, Rounded
from abacist.model.network import Sinusoids, Thinking, Tokens
from abacist.sources.models.codecs import PromptCodec


def random_thinker(rng, arithmetic):
    network = random_network(rng, lambda shape: rng.integers(-6, 7, shape) / 4)
    network = replace(network, blocks=network.blocks[:1], thinking=Thinking(Tokens(), 3))
    layout = PromptCodec(["0", "1"], [[2, 3], [0, 3], [1, 2], [3, 0], [2, 3]], [False, True], [[0], [1]])
    return abacist.load(Model(network, arithmetic, layout))


@pytest.mark.parametrize("arithmetic", [Iterated(0, 2), Iterated(0, 3), Rounded(7, 2), Floating("float64")], ids=str)
def test_three_parties_write_the_models_tokens(arithmetic):
    rng, seen = np.random.default_rng(0), set()
    for _ in range(40):
        try:
            talk = abacist.protocol(random_thinker(rng, arithmetic), rng.choice(["0", "1"], 5).tolist())
        except AbacistError as error:
            if "zero denominator" not in str(error):
                raise
            continue
        assert (talk.matches, talk.passes) == (True, 1 + isinstance(arithmetic, Iterated))
        seen.add(tuple(talk.tokens))
    assert len(seen) > 3


def test_the_protocol_counts_bits_and_refuses_exponents():
    talk = abacist.protocol(abacist.compile("pointers:2x2", thinking="token"), "21122112")
    assert (talk.matches, talk.rounds, talk.kept_bits) == (True, 9, 18)
    assert talk.bits["Alice"] == 9 * (4 + 2 * 16)  # a denominator, and three numbers for each of two values, at s = 2
    with pytest.raises(AbacistError, match="for e > 0"):
        abacist.protocol(random_thinker(np.random.default_rng(0), Iterated(2, 3)), "01010")


def test_guessing_the_transcript_has_the_advantage_of_lemma_3_9():
    found = abacist.guess_transcript(abacist.compile("parity:4", thinking="token", hidden=2))
    assert found.success == found.predicted == Fraction(9, 16)


def changed(source, **parts):
    return abacist.load(replace(source.model, network=replace(source.model.network, **parts)))


def test_the_parties_follow_norms_and_positions():
    rng = np.random.default_rng(1)
    for _ in range(20):
        source = random_thinker(rng, Floating("float64"))
        block = replace(source.model.network.blocks[0], norm="layer")
        source = changed(source, blocks=(block,), norm="rms", positions=Sinusoids())
        assert abacist.protocol(source, rng.choice(["0", "1"], 5).tolist()).matches


def test_the_protocol_refuses_what_the_parties_do_not_implement():
    source = random_thinker(np.random.default_rng(0), Floating())
    with pytest.raises(AbacistError, match="needs one layer"):
        abacist.protocol(changed(source, schedule=(0, 0)), "01010")
    with pytest.raises(AbacistError, match="the protocol has no isolated thoughts"):
        abacist.protocol(changed(source, thinking=Thinking(Tokens(), 3, isolated=True)), "01010")
