"""Proofs of agreement."""

import pytest

import abacist

CONTAINS_AA = 'cr:#import pred\nx = #("a" && #[pred] "a" > 0) > 0'


AB = 'cr:#alphabet "a" "b"\nx = '


@pytest.mark.parametrize(
    ("a", "b", "reason"),
    [
        ("re:(ab)*a", "re:a(ba)*", "automata"),
        ("blocks-4", "re:a+b+a+b+", "invariant"),
        ("blocks-4-next", "re:a+b+a+b+", "invariant"),
        (CONTAINS_AA, "re:(a|b)*aa(a|b)*", "invariant"),
        ("cr:x = pos % 2 == 1", "re:((a|b)(a|b))*", "invariant"),
        ("majority", AB + '2 * #"a" > #true', "z3"),
        (AB + 'min(#"a", #"b") + max(#<"a", 0)', AB + 'min(2 * #"a", #true) - (1 if "a" else 0)', "z3"),
        (CONTAINS_AA + "|model", "re:(a|b)*aa(a|b)*", "after decompiling"),
    ],
    ids=lambda value: value[-20:],
)
def test_proofs(a, b, reason):
    comparison = abacist.verify(abacist.compile(a[:-6]) if a.endswith("|model") else a, b, alphabet="ab")
    assert (comparison.verdict, reason in comparison.evidence) == ("proved", True)


def test_z3_finds_what_the_search_does_not():
    assert abacist.verify("re:a{0,70}", "re:a*").counterexample == "a" * 71
    assert abacist.verify(AB + '#"a" > 1000000000000', AB + "false").counterexample == "a^1000000000000 a^1"
    needle = "abbabaababbbaababaab"
    found = abacist.verify(f"re:(a|b)*{needle}", AB + "false")
    assert (found.counterexample, "No shorter" in found.evidence) == (needle, True)
