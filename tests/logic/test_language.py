import copy

import numpy as np
import pytest

import abacist
from abacist import AbacistError, Program, parse
from abacist.logic import TRUE, count, eq, letter
from abacist.logic.program_text import ParseError

PRELUDE = '#import pred\np = "p"\nq = "q"\nr = "r"\na = #p\nb = #q\nc = #r\nx = '


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("!p && q", "(!p) && q"),
        ("p || q && r", "p || (q && r)"),
        ("a - b + c", "(a - b) + c"),
        ("2*a + b", "(2*a) + b"),
        ("a * 2", "2 * a"),
        ("(1 + 2) * a", "3 * a"),
        ("-a + b", "(-a) + b"),
        ("#p < #q && r", "((#p) < (#q)) && r"),
        ("# !p + 1", "(#(!p)) + 1"),
        ("#[pred] p == 1", "(#[pred] p) == 1"),
        ("a + 1 if p || q else b if r else c + 1", "(a + 1) if (p || q) else (b if r else (c + 1))"),
        ("#<=p", "#p"),
        ("a<#<p", "a < (#< p)"),
        ("pos % 2 != 1 && p", "!(pos % 2 == 1) && p"),
        ('1if"p"else 0', "1 if p else 0"),
    ],
)
def test_precedence(text, meaning):
    assert parse(PRELUDE + text).result is parse(PRELUDE + meaning).result


@pytest.mark.parametrize(
    ("text", "word", "expected"),
    [
        ('x = #"a"', "aba", [1, 1, 2]),
        ('x = #<"a"', "aba", [0, 1, 1]),
        ('x = #>="a"', "aba", [2, 1, 1]),
        ('x = #>"a"', "aba", [1, 1, 0]),
        ('#import pred2\nx = #[pred2] "a"', "abab", [0, 0, 1, 0]),
        ("x = pos_even\n#import pos_even", "aaa", [1, 0, 1]),
        ("x = pos % 3 == 2", "aaaa", [0, 0, 1, 0]),
        ('x = #"a"\nx = x + x // again\nx = x + 1', "aa", [3, 5]),
        ('alphabet = "a"\nimportant = "b"\npos = #alphabet + #important\niffy = pos', "abc", [1, 2, 2]),
        ('x = "//" || "" || "b c"', "// b", [1, 0]),
        ('größe = #"\u00e9"', "e\u0301x\u00e9", [1, 1, 2]),
        ('x = 4611686018427387904 * #"a"', "aaa", [2**62, 2**63, 3 * 2**62]),
        ('x = 1073741824 * #"a"', "aaa", [2**30, 2**31, 3 * 2**30]),
    ],
)
def test_meaning(text, word, expected):
    assert abacist.load(f"cr:{text}").prefixes(word).tolist() == expected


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


@pytest.mark.parametrize("symbol", ['"', 'a"b', " ", "a b", "a\n", "\u00a0", "", 7])
def test_symbols_that_text_cannot_spell_are_refused(symbol):
    with pytest.raises(AbacistError, match="cannot be a symbol"):
        letter(symbol)


@pytest.mark.parametrize("symbol", ['"', "a b"])
def test_a_declared_alphabet_must_be_spellable(symbol):
    with pytest.raises(AbacistError, match="cannot be a symbol"):
        Program.of(TRUE, ["a", symbol])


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


def test_sharing_and_depth_cost_linear_time():
    doubled, deep = count(letter("a")), letter("a")
    for _ in range(5000):
        doubled, deep = doubled + doubled, count(deep) > 0
    assert abacist.load(doubled).result("aaa") == 3 << 5000
    assert abacist.load(deep).prefixes("ba").tolist() == [False, True]
    for program in map(Program.of, (doubled, deep)):
        assert len(str(program)) < 150_000
        assert parse(str(program)).result is program.result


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
        lambda a: Program.of({"min": a}),
        lambda a: Program.of(a, alphabet="b"),
    ],
)
def test_python_slips_are_refused(mistake):
    with pytest.raises(AbacistError):
        mistake(count(letter("a")))


def test_latex_escapes_text():
    assert parse(r'n_1 = #("%" || "\input") >= 1').latex().split("\n")[1] == (
        r"\textit{n\_1} &:= \overleftarrow{\#}[Q_{\texttt{\%}} \lor Q_{\texttt{\textbackslash{}input}}] \ge 1"
    )
