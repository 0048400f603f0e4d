"""Building expressions and programs from Python."""

import copy

import numpy as np
import pytest

from abacist import AbacistError, Program
from abacist.logic import TRUE, constant, count, eq, guarded, letter, position_mod


@pytest.mark.parametrize("symbol", ['"', 'a"b', " ", "a b", "a\n", "\u00a0", "", 7])
def test_symbols_that_text_cannot_spell_are_refused(symbol):
    with pytest.raises(AbacistError, match="cannot be a symbol"):
        letter(symbol)


@pytest.mark.parametrize("symbol", ['"', "a b"])
def test_a_declared_alphabet_must_be_spellable(symbol):
    with pytest.raises(AbacistError, match="cannot be a symbol"):
        Program.of(TRUE, ["a", symbol])


def test_building_from_python():
    a, b = count(letter("a")), count(letter("b"))
    program = Program.of({"lead": a - 2 * b, "ok": eq(a - 2 * b, np.int64(0))}, alphabet="ab")
    assert str(program) == '#alphabet "a" "b"\nlead = #"a" - 2 * #"b"\nok = lead == 0\n'
    assert (program.depth, program.size) == (1, 9)
    assert copy.deepcopy(program).result is program.result
    with pytest.raises(AttributeError):
        a.depth = 7


@pytest.mark.parametrize(
    "mistake",
    [
        lambda a: 0 < a < 3,
        lambda a: (a == a) & TRUE,
        lambda a: Program.of(a == 1),
        lambda a: a * 0.5,
        lambda a: Program.of(TRUE, alphabet=""),
        lambda a: constant(0.5),
        lambda a: position_mod(2.0, 1),
        lambda a: guarded(a > 0, "1"),
        lambda a: Program.of({"min": a}),
        lambda a: Program.of(a, alphabet="b"),
    ],
)
def test_python_slips_are_refused(mistake):
    with pytest.raises(AbacistError):
        mistake(count(letter("a")))
