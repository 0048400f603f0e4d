"""The prover of programs against automata."""

import random

from generators import all_words, random_program

import abacist
from abacist import Automaton
from abacist.logic.regular import invariants


def test_the_prover_accepts_no_wrong_program():
    rng, proved = random.Random(0), 0
    for _ in range(400):
        program = random_program(rng, positions=True, largest=5, steps=rng.randint(1, 8))
        source = abacist.load(program)
        # The automaton that remembers up to three letters, and then gives the answer for those.
        prefixes = all_words("abc", 3)
        transitions = {word: {s: (word + s)[:3] for s in "abc"} for word in prefixes}
        automaton = Automaton.of(
            transitions, "", [w for w, ok in zip(prefixes, source.results(prefixes), strict=True) if ok]
        ).minimal
        if invariants.prove(program, automaton, 20_000):
            proved += 1
            assert (
                abacist.load(automaton).results(all_words("abc", 7)).tolist()
                == source.results(all_words("abc", 7)).tolist()
            )
    assert 30 < proved < 350


def test_symbols_are_merged_only_if_both_sides_treat_them_alike():
    def proves(text, pattern):
        return invariants.prove(abacist.parse(text), abacist.load(f"re:{pattern}", "abc").automaton, 10_000)

    assert proves('x = #("b" || "c") == 0', "a*")
    assert not proves('x = #"b" == 0', "a*")
    assert not proves('x = #("b" || "c") == 0', "[ac]*")
