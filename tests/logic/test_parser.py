"""Reading `.cr` text, and the messages for mistakes in it."""

import subprocess
import sys

import pytest

import abacist
from abacist import AbacistError, parse
from abacist.logic.program_text import ParseError


@pytest.mark.parametrize(
    ("text", "line", "column", "cause"),
    [
        ('x = "a" &&', 1, 11, "end of line"),
        ('x = "a"\ny = (x', 2, 7, "Expected )"),
        ('x = "a" & "b"', 1, 9, "Write &&"),
        ("x = \u201ca\u201d", 1, 5, "straight double quotes"),
        ('x = "a', 1, 5, 'closing "'),
        ('x = #"a" = 1', 1, 10, "Write =="),
        ('x = 1 < #"a" < 3', 1, 14, "do not chain"),
        ('true = "a"', 1, 1, "keyword"),
        ('opened = "a"\n\n\tx = #opend', 3, 7, "Did you mean opened"),
        ('x = #"a" && "b"', 1, 10, "left side must be true or false"),
        ('x = 1 + "b"', 1, 7, "right side must be a count"),
        ('x = #"a" * #"b"', 1, 10, "must be a constant"),
        ('x = #[pred] "a"', 1, 7, "not an imported guard"),
        ("#import succ\nx = true", 1, 9, "cannot import succ"),
        ('#alphabet "a"\nx = "b"', 2, 5, "not in the declared alphabet"),
        ('#alphabet "a" "a"\nx = "a"', 1, 1, "twice"),
        ("x = pos % 0 == 0", 1, 13, "modulus"),
        ("x = pos % 2 == 2", 1, 13, "remainder"),
        ("// nothing", 1, 1, "at least one statement"),
        ("x = " + "(" * 1001 + "true" + ")" * 1001, 1, 1005, "1,000 deep"),
        ("x = " + "9" * 5000, 1, 5, "4,000 digits"),
        ("k = 10\n" + "k = k * k\n" * 50, 13, 7, "4,000 digits"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_mistakes_are_located(text, line, column, cause):
    with pytest.raises(ParseError) as caught:
        parse(text, "my.cr")
    message, _, caret = str(caught.value).split("\n")
    assert message.startswith(f"my.cr:{line}:{column}: ")
    assert cause in message
    assert caret == " " * (3 + min(column, 61)) + "^"


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ('#"a" > #"b"', 'x = #"a" > #"b"'),
        ('n = #"a"\nn == 2 // even\n\n// the end\n', 'n = #"a"\nx = n == 2'),
        ('important = "a"\r\n\t#important\r\n', 'important = "a"\nx = #important'),
        ('#[pred] "a" == 1\n#import pred', '#import pred\nx = #[pred] "a" == 1'),
        ('"="', 'x = "="'),
        ('y = "a"', 'y = "a"'),
    ],
)
def test_a_bare_expression_is_named_x(text, meaning):
    assert parse(text, bare=True) == parse(meaning)


@pytest.mark.parametrize(
    ("text", "line", "column", "cause"),
    [
        ('"a" & "b"', 1, 5, "Write &&"),
        ('#"a" = 1', 1, 6, "Write =="),
        ('#"a" >', 1, 7, "end of line"),
        ('n = #"a"\n  n && "b"', 2, 5, "left side must be true or false"),
        ('n = #"a" && "b"\nn', 1, 10, "left side must be true or false"),
        ('"a"\n"b"', 1, 1, "NAME = expression"),
        ("", 1, 1, "at least one statement"),
    ],
)
def test_mistakes_in_a_bare_expression_point_into_the_users_text(text, line, column, cause):
    with pytest.raises(ParseError) as caught:
        parse(text, bare=True)
    message, excerpt, caret = str(caught.value).split("\n")
    assert message.startswith(f"<program>:{line}:{column}: ")
    assert cause in message
    assert excerpt == "    " + text.split("\n")[line - 1]
    assert caret == " " * (3 + column) + "^"


def test_a_statement_needs_its_name_by_default():
    with pytest.raises(ParseError, match="NAME = expression"):
        parse('"a"')


def test_size_limits():
    with pytest.raises(AbacistError, match="5,000,000 characters"):
        parse("x = true\n" * 600_000)
    with pytest.raises(AbacistError, match="4,000 digits"):
        abacist.load('cr:x = #"a"\n' + f"x = {10**3000} * x\n" * 2).result("a")


def test_ten_thousand_lines():
    program = parse('x = #"a"\n' + 'x = x + #"b" - #"a" + #"a"\n' * 10_000 + "y = x == 20001")
    assert parse(str(program)).result is program.result
    for source in (abacist.load(program), abacist.compile(program, check=False)):
        assert source.results(["abb", "ab"]).tolist() == [True, False]


def test_builtins_start_without_lark():
    script = "import sys, abacist; abacist.load('dyck1').accepts('()'); sys.exit('lark' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
