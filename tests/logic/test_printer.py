"""Programs as text."""

import abacist
from abacist import Program, parse
from abacist.logic import count, letter


def test_latex_escapes_text():
    assert parse(r'n_1 = #("%" || "\input") >= 1').latex().split("\n")[1] == (
        r"\textit{n\_1} &:= \overleftarrow{\#}[Q_{\texttt{\%}} \lor Q_{\texttt{\textbackslash{}input}}] \ge 1"
    )


def test_sharing_and_depth_cost_linear_time():
    doubled, deep = count(letter("a")), letter("a")
    for _ in range(5000):
        doubled, deep = doubled + doubled, count(deep) > 0
    assert abacist.load(doubled).result("aaa") == 3 << 5000
    assert abacist.load(deep).prefixes("ba").tolist() == [False, True]
    for program in map(Program.of, (doubled, deep)):
        assert len(str(program)) < 150_000
        assert parse(str(program)).result is program.result
