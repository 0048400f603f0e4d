"""The programs that have a name: the slides' formulas, and the languages that the field tests on."""

import re

from abacist.errors import AbacistError
from abacist.logic.program import Program
from abacist.logic.syntax import TRUE, Expr, Formula, count, eq, letter

MAX_BLOCKS = 100_000

DESCRIPTIONS = {
    "dyck1": "well-nested brackets",
    "majority": "more a's than b's",
    "anbncn": "n a's, then n b's, then n c's, for any n from 0",
    "blocks-K": "L_k: exactly K alternating blocks of a's and b's, starting with a",
    "blocks-K-next": "whether a prefix of a word in L_k is itself in L_k, at depth K - 2",
    "last-a": "the last letter is a",
    "equal": "as many a's as b's",
    "only-a": "the first position is the last, and it holds a",
    "first-a": "the first letter is a",
    "never-behind": "no prefix has more b's than a's",
}

A, B, C = map(letter, "abc")


def builtin(name: str) -> tuple[Program, Program | None] | None:
    """The program of that name and the promise that it makes about words, if there is such a program."""
    if match := re.fullmatch("blocks-([0-9]{1,100})(-next)?", name):
        k = int(match[1])
        if not 1 <= k <= MAX_BLOCKS:
            raise AbacistError(f"{name}: the number of blocks must be between 1 and {MAX_BLOCKS:,}.")
        return (_blocks_next(k), _blocks_promise(k)) if match[2] else (_blocks(k), None)
    if name == "dyck1":
        return _dyck1(), None
    if name == "anbncn":
        return _anbncn(), None
    formula = {
        "majority": count(A) > count(B),
        "last-a": A,
        "equal": eq(count(A), count(B)),
        "only-a": eq(count(TRUE), 1) & A,
        "first-a": _first_a(),
        "never-behind": eq(count(count(A) < count(B)), 0),
    }.get(name)
    return None if formula is None else (Program.of({name.replace("-", "_"): formula}, "ab"), None)


def _first_a() -> Formula:
    return eq(count(eq(count(TRUE), 1) & A), 1)


def _dyck1() -> Program:
    opened, closed = count(letter("(")), count(letter(")"))
    underflow, balanced = opened < closed, eq(opened, closed)
    dyck1 = eq(count(underflow), 0) & balanced
    return Program.of(
        {"opened": opened, "closed": closed, "underflow": underflow, "balanced": balanced, "dyck1": dyck1}, "()"
    )


def _anbncn() -> Program:
    misplaced = (A & (count(B | C) > 0)) | (B & (count(C) > 0))
    matched = eq(count(A), count(B)) & eq(count(B), count(C))
    anbncn = eq(count(misplaced), 0) & matched
    return Program.of({"misplaced": misplaced, "matched": matched, "anbncn": anbncn}, "abc")


def _alternation(first: str, length: int) -> tuple[dict[str, Expr], Formula]:
    """Tests for the subsequences a, ab, aba, ... (or b, ba, ...) up to `length`, and the last of them.

    Neighbouring letters differ, so no position can serve twice and inclusive counts are safe.
    """
    letters = (A, B) if first == "a" else (B, A)
    named: dict[str, Expr] = {}
    seen = TRUE
    for j in range(length):
        seen = count(seen & letters[j % 2] if j else letters[0]) >= 1
        named[f"{first.upper()}{j + 1}"] = seen
    return named, seen


def _blocks(k: int) -> Program:
    (from_a, enough), (from_b, too_many) = _alternation("a", k), _alternation("b", k)
    return Program.of({**from_a, **from_b, f"blocks_{k}": enough & ~too_many}, "ab")


def _blocks_next(k: int) -> Program:
    """Under the promise, B_{k-2} says that this block is number k - 1 or k, and the letter says which."""
    named, late = _alternation("b", k - 2)
    last_letter = A if k % 2 else B
    return Program.of({**named, f"blocks_{k}_next": late & last_letter if named else last_letter}, "ab")


def _blocks_promise(k: int) -> Program:
    named, too_many = _alternation("b", k)
    promise = (_first_a() | eq(count(TRUE), 0)) & ~too_many
    return Program.of({**named, f"prefix_of_blocks_{k}": promise}, "ab")
