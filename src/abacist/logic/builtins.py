"""The programs that have a name: standard examples of counting logic, and the languages that the field tests on."""

import re
from typing import NamedTuple

from abacist.errors import AbacistError
from abacist.logic.program import Program
from abacist.logic.syntax import TRUE, Formula, count, eq, letter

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


class Builtin(NamedTuple):
    program: Program
    promise: Program | None = None
    """If the program is meant only for some words, a program that accepts those."""


def builtin(name: str) -> Builtin | None:
    """The built-in of that name, if there is one."""
    if match := re.fullmatch("blocks-(?P<k>[0-9]{1,100})(?P<next>-next)?", name):
        k = int(match["k"])
        if not 1 <= k <= MAX_BLOCKS:
            raise AbacistError(f"{name}: the number of blocks must be between 1 and {MAX_BLOCKS:,}.")
        return Builtin(_blocks_next(k), _blocks_promise(k)) if match["next"] else Builtin(_blocks(k))
    if name == "dyck1":
        return Builtin(_dyck1())
    if name == "anbncn":
        return Builtin(_anbncn())
    formula = {
        "majority": count(A) > count(B),
        "last-a": A,
        "equal": eq(count(A), count(B)),
        "only-a": _a_at_start(),
        "first-a": _first_a(),
        "never-behind": _never(count(A) < count(B)),
    }.get(name)
    return None if formula is None else Builtin(Program.of({name.replace("-", "_"): formula}, "ab"))


def _never(formula: Formula) -> Formula:
    return eq(count(formula), 0)


def _a_at_start() -> Formula:
    """This is the first position, and it holds a."""
    return eq(count(TRUE), 1) & A


def _first_a() -> Formula:
    return eq(count(_a_at_start()), 1)


def _dyck1() -> Program:
    opened = count(letter("("))
    closed = count(letter(")"))
    underflow = opened < closed
    balanced = eq(opened, closed)
    dyck1 = _never(underflow) & balanced
    return Program.of(
        {"opened": opened, "closed": closed, "underflow": underflow, "balanced": balanced, "dyck1": dyck1}, "()"
    )


def _anbncn() -> Program:
    misplaced = (A & (count(B | C) > 0)) | (B & (count(C) > 0))
    matched = eq(count(A), count(B)) & eq(count(B), count(C))
    anbncn = _never(misplaced) & matched
    return Program.of({"misplaced": misplaced, "matched": matched, "anbncn": anbncn}, "abc")


def _alternations(first: str, longest: int) -> dict[str, Formula]:
    """Tests A1, A2, A3, ... for the subsequences a, ab, aba, ..., or B1, B2, B3, ... for b, ba, bab, ...

    Neighbouring letters differ, so no position can serve twice and inclusive counts are safe.
    """
    letters = (A, B) if first == "a" else (B, A)
    tests = {}
    seen = None
    for j in range(longest):
        extends = letters[j % 2] if seen is None else seen & letters[j % 2]
        seen = count(extends) >= 1
        tests[f"{first.upper()}{j + 1}"] = seen
    return tests


def _blocks(k: int) -> Program:
    """A_k says that there are enough blocks. B_k would mean one too many, or a start with b."""
    tests = _alternations("a", k) | _alternations("b", k)
    return Program.of({**tests, f"blocks_{k}": tests[f"A{k}"] & ~tests[f"B{k}"]}, "ab")


def _blocks_next(k: int) -> Program:
    """Under the promise, B_{k-2} says that this block is number k - 1 or k, and the letter says which."""
    tests = _alternations("b", k - 2)
    last_letter = A if k % 2 == 1 else B
    in_last_block = tests[f"B{k - 2}"] & last_letter if k > 2 else last_letter
    return Program.of({**tests, f"blocks_{k}_next": in_last_block}, "ab")


def _blocks_promise(k: int) -> Program:
    """The prefixes of words in L_k."""
    tests = _alternations("b", k)
    is_empty = eq(count(TRUE), 0)
    return Program.of({**tests, f"prefix_of_blocks_{k}": (_first_a() | is_empty) & ~tests[f"B{k}"]}, "ab")
