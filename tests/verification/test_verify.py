import pytest

import abacist
from abacist import AbacistError

DYCK, ABC = (f"cr:{abacist.load(name).program}" for name in ("dyck1", "anbncn"))
AB = 'cr:#alphabet "a" "b"\nx = '


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("a", "b", "shortest"),
    [
        ("majority", AB + '#"a" >= #"b"', 0),
        ("anbncn", ABC + 'x = anbncn && #"a" < 50', 150),
        ("anbncn", ABC + 'x = anbncn && #"c" != 333', 999),
        (AB + '1009 * #"a" == 997 * #"b" && #"a" > 0', AB + "false", 2006),
        ("anbncn", ABC + 'x = anbncn || #misplaced == 0 && #"a" > 20 && #"a" == #"b" && #"c" == #"b" + 1', 64),
        ("dyck1", DYCK + "x = dyck1 && #(opened - closed > 100) == 0", 202),
        ("dyck1", DYCK + "x = dyck1 && #balanced < 40", 80),
        ("blocks-30", "blocks-31", 30),
        (AB + '#"a" >= 100000', AB + '#"a" > 100000', 100_000),
        (AB + '97 * #"a" == 89 * #"b" + 5', AB + "false", 71),
        (AB + '1009 * #"a" == 997 * #"b" + 1', AB + "false", 1839),
        ('cr:x = #"a" < 30', 'cr:x = #!"b" < 30', 30),
        (AB + '#(#>="a" > 40) > 0', AB + "false", 41),
        (AB + 'min(#"a", 500)', AB + '#"a"', 501),
    ],
    ids=lambda value: str(value)[-25:],
)
def test_finds_and_shrinks_a_difference(a, b, shortest, seed):
    comparison = abacist.verify(a, b, seed=seed)
    assert comparison.verdict == "differ"
    assert not comparison
    word = comparison.counterexample
    assert abacist.load(a).result(word) != abacist.load(b).result(word)
    assert len(word) == shortest


def test_agreement_is_only_tested():
    comparison = abacist.verify(AB + '#(#"a" > #"b") > #"b"', AB + '#(2 * #"a" > #true) + #"a" > #true')
    assert (comparison.verdict, comparison.counterexample) == ("tested", None)
    assert comparison.longest > 10_000


def test_the_same_formula_is_proved():
    assert abacist.verify("majority", 'cr:a = #"a"\nx = a > #"b"').verdict == "proved"


def test_only_the_common_domain_counts():
    assert "prefix_of_blocks_6" in abacist.verify("blocks-6", "blocks-6-next").domain
    assert abacist.verify("blocks-6", abacist.compile("blocks-6-next", check=False).model)
    assert abacist.verify("last-a", 'cr:x = !"b" && #true > 0').verdict == "proved"
    assert abacist.verify('cr:x = "a"', 'cr:x = !"b" && #true > 0').counterexample == "x"


def test_models_are_steered_by_the_programs_that_they_record():
    a, b = (abacist.compile(s, check=False).model for s in ("anbncn", ABC + 'x = anbncn && #"a" < 50'))
    assert abacist.verify(a, b).counterexample == "a" * 50 + "b" * 50 + "c" * 50


@pytest.mark.parametrize(("b", "cause"), [("dyck1", "no words to compare"), ('cr:x = #"a"', "gives a count")])
def test_sources_that_cannot_be_compared(b, cause):
    with pytest.raises(AbacistError, match=cause):
        abacist.verify("majority", b)
