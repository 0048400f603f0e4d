"""The text of bbchallenge.org."""

import pytest

from abacist import AbacistError
from abacist.machines.formats import read_machine


@pytest.mark.parametrize(
    "text",
    [
        "1RB1LB_1LA1RZ",
        "# two states\n1rb1lb\n1la1rz\n",
        "1RB 1LB  1LA 1RZ",
        "https://bbchallenge.org/1RB1LB_1LA1RZ&status=halt",
    ],
)
def test_each_notation(outcome, text):
    assert outcome(text) == (None, "Z", 6, "1111")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1RB1LB_1LA", "m.tm:1: state B"),
        ("1RB1LB\n1LA2RZ", "m.tm:2: '2RZ'"),
        ("1RB 1LB 1LA 1RZ", "m.tm:1: this names several states"),
        ("1RB1LB_1LA1RZ\n1RB1LB_1LA1RZ", "m.tm:2: this looks like a second machine"),
        ("; nothing", "no machine"),
    ],
)
def test_mistakes_get_their_line(text, cause):
    with pytest.raises(AbacistError, match=cause):
        read_machine(text, "m.tm")
