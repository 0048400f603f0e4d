"""The independent checker of certificates."""

import ast
import copy
import random
import sys
from pathlib import Path

from generators import random_automaton

import abacist
from abacist.logic import checker
from abacist.logic.regular.potentials import Edge, Potentials


def test_the_checker_rejects_what_does_not_hold():
    decision = abacist.decide("(acb|bb)*")
    moves, accepting, good = decision.automaton.moves, decision.automaton.accepting, decision.certificate
    changes = [
        lambda c: c["flows"].pop(),
        lambda c: c["flows"][0]["edges"][0].__setitem__(2, "7"),
        lambda c: c.update(pair=[c["pair"][0]] * 2),
        lambda c: c.update(suffix=[]),
        lambda c: c.update(accept="first"),
        lambda c: c.pop("flows"),
        lambda c: c["blocks"].append([next(s for s in range(len(c["moves"])) if all(s not in b for b in c["blocks"]))]),
        lambda c: c["outputs"][0].__setitem__(0, not c["outputs"][0][0]),
    ]
    assert checker.check(moves, accepting, good)
    for change in changes:
        change(bad := copy.deepcopy(good))
        assert not checker.check(moves, accepting, bad)
    other = abacist.decide("(acb)*").automaton
    assert not checker.check(other.moves, other.accepting, good)


def test_ties_that_follow_from_true_ties_are_true():
    rng, followed = random.Random(0), 0
    for _ in range(1500):
        moves = random_automaton(rng, 8).moves
        block_of = {state: rng.randrange(2) for state in range(len(moves)) if set(moves[state]) != {state} or not state}
        edges = [Edge(s, t, block_of[s], a) for s in block_of for a, t in enumerate(moves[s]) if t in block_of]
        system = Potentials(0, edges)
        values = dict(zip(system.nodes, system.basis().tolist(), strict=True))
        blocks = [[state for state in block_of if block_of[state] == block] for block in (0, 1)]
        pairs = [(p, q) for block in blocks for p in block for q in block if p < q]
        for given in (pair for pair in pairs if values[pair[0]] == values[pair[1]]):
            ties = checker.Ties(moves, blocks)
            ties.add(*given)
            for first, second in pairs:
                if (first, second) != given and ties.holds(first, second):
                    followed += 1
                    assert values[first] == values[second]
    assert followed > 100


def test_a_negative_letter_is_malformed():
    """Python reads the letter -1 as the last one."""
    automaton = abacist.decide("(aa)*").automaton
    certificate = abacist.decide("(aa)*").certificate
    for edge in certificate["flows"][0]["edges"]:
        edge[1] = -1
    assert not checker.check(automaton.moves, automaton.accepting, certificate)


def test_it_needs_the_standard_library_alone():
    nodes = list(ast.walk(ast.parse(Path(checker.__file__).read_text())))
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    modules |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    assert "fractions" in modules
    assert {module.split(".")[0] for module in modules} <= sys.stdlib_module_names
