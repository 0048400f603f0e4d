"""How each operator is written, in `.cr` text and in LaTeX, and where it needs brackets."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

LABEL_LENGTH = 80
"""The most characters in the label of an expression."""

# Levels of precedence, from the loosest to the tightest, as in grammar.lark.
_IF, _OR, _AND, _COMPARE, _SUM, _PRODUCT, _PREFIX, _ATOM = range(8)


class Written(NamedTuple):
    text: str
    level: int = _ATOM
    """The precedence of its outermost operator. A name never needs brackets."""


class _Precedence(NamedTuple):
    level: int
    operands: tuple[int, ...]
    """The level that each argument must reach to go without brackets."""


_RELATIONS = {"<": "<", "<=": r"\le", ">": ">", ">=": r"\ge", "==": "=", "!=": r"\ne"}
"""Each comparison, with its sign in LaTeX."""

_PRECEDENCE = {
    "if": _Precedence(_IF, (_OR, _OR, _IF)),
    "or": _Precedence(_OR, (_OR, _AND)),
    "and": _Precedence(_AND, (_AND, _COMPARE)),
    **dict.fromkeys(_RELATIONS, _Precedence(_COMPARE, (_SUM, _SUM))),
    "mod": _Precedence(_COMPARE, ()),
    **dict.fromkeys(("+", "-"), _Precedence(_SUM, (_SUM, _PRODUCT))),
    "*": _Precedence(_PRODUCT, (_PREFIX, _PREFIX)),
    **dict.fromkeys(("not", "neg", "count", "guard"), _Precedence(_PREFIX, (_PREFIX,))),
    **dict.fromkeys(("min", "max"), _Precedence(_ATOM, (_IF, _IF))),
    **dict.fromkeys(("bool", "int", "letter"), _Precedence(_ATOM, ())),
}


@dataclass(frozen=True)
class Notation:
    templates: Mapping[str, str]
    """By op, or by op and data. `{0}`, `{1}`, `{2}` are the arguments and `{data}` the node's own data."""
    name: Callable[[str], str]
    symbol: Callable[[str], str]
    enclosing: tuple[str, ...] = ()
    """Ops whose template has brackets of its own."""

    def write(self, op: str, data: object, args: Sequence[Written]) -> Written:
        """One node, from its arguments as they have been written."""
        precedence = _PRECEDENCE[op]
        texts = []
        for place, arg in enumerate(args):
            needs_brackets = arg.level < precedence.operands[place] and op not in self.enclosing
            texts.append(f"({arg.text})" if needs_brackets else arg.text)
        template = self.templates[f"{op} {data}" if op in ("bool", "count") else op]
        if op == "letter":
            data = self.symbol(str(data))
        return Written(template.format(*texts, data=data), precedence.level)


CR = Notation(
    {
        "bool True": "true",
        "bool False": "false",
        "letter": '"{data}"',
        "int": "{data}",
        "mod": "pos % {data[0]} == {data[1]}",
        "not": "!{0}",
        "and": "{0} && {1}",
        "or": "{0} || {1}",
        **{op: f"{{0}} {op} {{1}}" for op in (*_RELATIONS, "+", "-", "*")},
        "count <=": "#{0}",
        **{f"count {window}": f"#{window}{{0}}" for window in ("<", ">=", ">")},
        "guard": "#[pred{data}] {0}",
        "neg": "-{0}",
        "min": "min({0}, {1})",
        "max": "max({0}, {1})",
        "if": "{1} if {0} else {2}",
    },
    name=str,
    symbol=str,
)

_LATEX_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
)
LATEX = Notation(
    {
        "bool True": r"\top",
        "bool False": r"\bot",
        "letter": r"Q_{{\texttt{{{data}}}}}",
        "int": "{data}",
        "mod": r"\mathit{{pos}} \bmod {data[0]} = {data[1]}",
        "not": r"\lnot {0}",
        "and": r"{0} \land {1}",
        "or": r"{0} \lor {1}",
        **{op: f"{{0}} {sign} {{1}}" for op, sign in _RELATIONS.items()},
        "+": "{0} + {1}",
        "-": "{0} - {1}",
        "*": r"{0} \cdot {1}",
        "count <=": r"\overleftarrow{{\#}}[{0}]",
        "count <": r"\overleftarrow{{\#}}_{{<}}[{0}]",
        "count >=": r"\overrightarrow{{\#}}[{0}]",
        "count >": r"\overrightarrow{{\#}}_{{>}}[{0}]",
        "guard": r"\overleftarrow{{\#}}_{{j=i-{data}}}[{0}]",
        "neg": "-{0}",
        "min": r"\min({0}, {1})",
        "max": r"\max({0}, {1})",
        "if": r"{1} \text{{ if }} {0} \text{{ else }} {2}",
    },
    name=lambda name: rf"\textit{{{name.translate(_LATEX_ESCAPES)}}}",
    symbol=lambda symbol: symbol.translate(_LATEX_ESCAPES),
    enclosing=("count", "guard"),
)
