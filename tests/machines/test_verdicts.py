"""Which halts mean true, which false, and which neither."""

from pathlib import Path

import pytest

from abacist import AbacistError
from abacist.machines.formats import read_machine
from abacist.machines.verdicts import verdicts_by_name

CASES = Path(__file__).parents[1] / "cases"


def case(name):
    return read_machine((CASES / name).read_text(), name)


@pytest.mark.parametrize(
    "name", ["halt-accept", "q_accept", "qAccept", "accepted", "ACCEPT", "qaccept", "accept2", "accept_not_prime"]
)
def test_a_whole_word_gives_the_verdict(name):
    opposite = name.replace("accept", "reject").replace("Accept", "Reject").replace("ACCEPT", "REJECT")
    assert verdicts_by_name([name, opposite]) == ([name], [opposite])


@pytest.mark.parametrize(
    "name",
    [
        *("not_accept", "notAccepted", "non-accepting", "don't_reject", "accept_not", "!accept", "halt-no-accept"),
        *("unacceptable", "unaccepted", "acceptor", "accept_or_reject", "qa", "qr", "halt", ""),
    ],
)
def test_a_doubtful_name_gives_none(name):
    assert verdicts_by_name([name]) == ([], [])


def test_being_stuck_in_a_working_state_is_no_verdict():
    legend = case("stuck.yaml").legend
    assert sorted(legend.halting) == ["accept", "reject"]
    assert [legend.verdict(state) for state in ("accept", "reject", "maybe_accept")] == [True, False, None]


def test_users_name_the_states():
    machine = case("qa.tm")
    states = ["qa", "qr", "0"]
    assert list(map(machine.legend.verdict, states)) == [None, None, None]
    assert list(map(machine.with_verdicts(["qa"]).legend.verdict, states)) == [True, False, False]
    assert list(map(machine.with_verdicts(["qa"], ["qr"]).legend.verdict, states)) == [True, False, None]
    with pytest.raises(AbacistError, match=r"no state 'yes'\. It has qa, qr, 0"):
        machine.with_verdicts(["yes"])
    with pytest.raises(AbacistError, match="no state 'no'"):
        machine.with_verdicts(["qa"], ["no"])
    with pytest.raises(AbacistError, match="'qa' cannot both"):
        machine.with_verdicts(["qa"], ["qa"])


def test_a_state_that_only_a_wildcard_enters_has_its_verdict():
    machine = read_machine("0 a a r 0\n0 _ _ r halt-accept\n0 * * r halt-reject", "m.tm")
    assert machine.has_wildcards
    assert not case("all.tm").has_wildcards
    for wider in (machine.with_symbols("b"), machine.with_verdicts(["halt-accept"]).with_symbols("b")):
        assert wider.legend.verdict(wider.legend.transitions[wider.rules["0", "b"]].state) is False
