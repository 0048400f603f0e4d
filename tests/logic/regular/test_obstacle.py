"""Each claim in the explanation of a no, checked by running words."""

import random
import re
from collections import Counter

import pytest
from generators import random_automaton

import abacist
from abacist import Automaton
from abacist.logic.regular.obstacle import find_obstacle


def run(moves, state, word):
    states = [state]
    for letter in word:
        states.append(moves[states[-1]][letter])
    return states


def counts(certificate, state, word):
    """Of each (block, letter). It fails on a word that leaves the blocks."""
    block_of = {member: index for index, block in enumerate(certificate["blocks"]) for member in block}
    states = run(certificate["moves"], state, word)
    return Counter((block_of[source], letter) for source, letter in zip(states, word, strict=False))


def refusals(accept):
    """Random automata seldom stick with several blocks, so stars of random words are added."""
    rng = random.Random(0)
    languages = [random_automaton(rng, 9) for _ in range(300)]
    for _ in range(150):
        words = ["".join(rng.choices("abc", k=rng.randint(2, 5))) for _ in range(2)]
        languages.append(abacist.load(f"re:({'|'.join(words)})*", "abc").automaton)
    decisions = (abacist.decide(language, accept) for language in languages)
    return [decision for decision in decisions if not decision]


@pytest.mark.parametrize("accept", ["last", "eos"])
def test_the_obstacle_is_real(accept):
    kinds = Counter()
    for decision in refusals(accept):
        automaton, certificate = decision.automaton, decision.certificate
        obstacle, moves = find_obstacle(certificate), certificate["moves"]
        assert automaton.accepting[run(automaton.moves, 0, obstacle.accepted)[-1]]
        assert not automaton.accepting[run(automaton.moves, 0, obstacle.rejected)[-1]]
        shorter, longer = sorted((obstacle.accepted, obstacle.rejected), key=len)
        suffix = shorter[len(obstacle.prefix) :]
        assert (shorter, longer) == (obstacle.prefix + suffix, obstacle.prefix + obstacle.bridge + suffix)
        assert len(suffix) >= (1 if accept == "last" else 0)

        first = run(moves, 0, obstacle.prefix)[-1]
        second = run(moves, first, obstacle.bridge)[-1]
        assert any({first, second} <= set(block) for block in certificate["blocks"])
        assert run(moves, second, obstacle.way_back)[-1] == first

        total = Counter()
        for loop, weight in obstacle.loops.items():
            assert run(moves, first, loop)[-1] == first
            total.update({label: weight * n for label, n in counts(certificate, first, loop).items()})
        bridge = counts(certificate, first, obstacle.bridge)
        assert obstacle.copies > 0
        assert total == Counter({label: obstacle.copies * n for label, n in bridge.items()})
        kinds[len(obstacle.loops) > 1, len(certificate["blocks"]) > 1] += 1
    assert len(kinds) == 4


def test_the_printed_equation_holds():
    equations = 0
    for decision in refusals("last"):
        if found := re.search(r"from the first state, (.*) has the same counts.* as (.*?), so", decision.explanation):
            equations += 1
            total = Counter()
            for sign, times, word in re.findall(r'(minus )?(?:(\d+) times )?(?:the loop )?"(\w+)"', found[2]):
                for symbol in word:
                    total[symbol] += int(times or 1) * (-1 if sign else 1)
            times, word = re.fullmatch(r'(?:(\d+) times )?"(\w+)"', found[1]).groups()
            assert total == Counter(word * int(times or 1))
    assert equations > 100


def test_a_long_flow_is_not_written_out():
    assert "which a flow in the certificate gives" in abacist.decide("(a{400}b|a{401}bb)*").explanation


def test_cycle_navigation():
    table = {p: {"<": (p - 1) % 5, ">": (p + 1) % 5, "=": p, str(p): "end"} for p in range(5)}
    explanation = abacist.decide(Automaton.of(table, 0, ["end"])).explanation
    assert '5 times "<" has the same counts as the loop "<<<<<"' in explanation
