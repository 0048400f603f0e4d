"""The independent checker of certificates."""

import ast
import copy
import sys
from pathlib import Path

import abacist
from abacist.logic import checker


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
