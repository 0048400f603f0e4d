"""Telling machines from other text, and the limits on all formats."""

import pytest

from abacist import AbacistError
from abacist.machines.formats import is_machine, read_machine


@pytest.mark.parametrize(
    "text", ["x = y * 2", "x = # n > 2", '#alphabet "a"\nend = "a"\nx =\n#! end > 0', "0 1 a\n1", ""]
)
def test_other_text_is_no_machine(text):
    assert not is_machine(text, "p.txt")


def test_a_machine_with_a_mistake_is_still_one():
    assert is_machine("0 a b r 0 // a comment", "m.txt")


def test_limits():
    with pytest.raises(AbacistError, match="1,000,000 characters"):
        read_machine(" " * 1_000_001, "m.tm")
    wildcards = "".join(f"{i} * {chr(0x4E00 + i)} r {i + 1}\n" for i in range(400))
    with pytest.raises(AbacistError, match="100,000 rules"):
        read_machine(wildcards, "m.tm")
