"""Programs as `.cr` text and as LaTeX, in time linear in the graph."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

from abacist.errors import shorten
from abacist.logic.syntax import COMPARISONS, Expr, walk
from abacist.words import Alphabet

Definitions = Sequence[tuple[str, Expr]]

_IF, _OR, _AND, _COMPARE, _SUM, _PRODUCT, _PREFIX, _ATOM = range(8)
_BINDING: dict[str, tuple[int, tuple[int, ...]]] = {
    # op: how tightly it binds, and how tightly each argument must bind to go without brackets
    "if": (_IF, (_OR, _OR, _IF)),
    "or": (_OR, (_OR, _AND)),
    "and": (_AND, (_AND, _COMPARE)),
    **dict.fromkeys(COMPARISONS, (_COMPARE, (_SUM, _SUM))),
    "mod": (_COMPARE, ()),
    **dict.fromkeys("+-", (_SUM, (_SUM, _PRODUCT))),
    "*": (_PRODUCT, (_PREFIX, _PREFIX)),
    **dict.fromkeys(("not", "neg", "count", "guard"), (_PREFIX, (_PREFIX,))),
    **dict.fromkeys(("min", "max"), (_ATOM, (_IF, _IF))),
}
_LINE_SIZE = 40
"""An expression of more nodes than this is cut off into a statement of its own."""
_REPEAT_SIZE = 3
"""A shared expression of at most this many nodes is written out at each use."""


@dataclass(frozen=True)
class _Notation:
    templates: Mapping[str, str]
    """By op, or by op and data. `{0}`, `{1}`, `{2}` are the arguments and `{data}` the node's own data."""
    name: Callable[[str], str]
    symbol: Callable[[str], str]
    enclosing: tuple[str, ...] = ()
    """Ops whose template has brackets of its own."""

    def write(self, node: Expr, written: Mapping[Expr, tuple[str, int]]) -> tuple[str, int]:
        binding, needs = _BINDING.get(node.op, (_ATOM, ()))
        args = [
            text if has >= need or node.op in self.enclosing else f"({text})"
            for (text, has), need in zip(map(written.__getitem__, node.args), needs, strict=True)
        ]
        key = f"{node.op} {node.data}" if node.op in ("bool", "count") else node.op
        data = self.symbol(node.data) if node.op == "letter" else node.data
        return self.templates[key].format(*args, data=data), binding


_CR = _Notation(
    {
        "bool True": "true",
        "bool False": "false",
        "letter": '"{data}"',
        "int": "{data}",
        "mod": "pos % {data[0]} == {data[1]}",
        "not": "!{0}",
        "and": "{0} && {1}",
        "or": "{0} || {1}",
        **{op: f"{{0}} {op} {{1}}" for op in (*COMPARISONS, "+", "-", "*")},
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
    {c: "\\" + c for c in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
)
_LATEX_RELATIONS = {"<": "<", "<=": r"\le", ">": ">", ">=": r"\ge", "==": "=", "!=": r"\ne"}
_LATEX = _Notation(
    {
        "bool True": r"\top",
        "bool False": r"\bot",
        "letter": r"Q_{{\texttt{{{data}}}}}",
        "int": "{data}",
        "mod": r"\mathit{{pos}} \bmod {data[0]} = {data[1]}",
        "not": r"\lnot {0}",
        "and": r"{0} \land {1}",
        "or": r"{0} \lor {1}",
        **{op: f"{{0}} {sign} {{1}}" for op, sign in _LATEX_RELATIONS.items()},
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


def to_cr(definitions: Definitions, alphabet: Alphabet | None) -> str:
    """Text that parses back to the same graph."""
    offsets = {node.data for node in walk(value for _, value in definitions) if node.op == "guard"}
    lines = [" ".join(["#alphabet", *(f'"{s}"' for s in alphabet.symbols)])] if alphabet else []
    lines += [f"#import pred{offset}" for offset in sorted(offsets)]
    lines += [f"{name} = {text}" for name, text in _statements(definitions, _CR)]
    return "\n".join(lines) + "\n"


def to_latex(definitions: Definitions) -> str:
    lines = [f"{_LATEX.name(name)} &:= {text}" for name, text in _statements(definitions, _LATEX)]
    return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"


def labels(definitions: Definitions, roots: Iterable[Expr]) -> dict[Expr, str]:
    """A short label for each node under `roots`: its name, or else the start of its text."""
    names = {value: name for name, value in reversed(unique_names(definitions)) if value.args}
    written: dict[Expr, tuple[str, int]] = {}
    for node in walk(roots):
        text, binding = (names[node], _ATOM) if node in names else _CR.write(node, written)
        written[node] = shorten(text, 80), binding
    return {node: text for node, (text, _) in written.items()}


def unique_names(definitions: Definitions) -> list[tuple[str, Expr]]:
    """The definitions with each redefined name numbered: x, x_2, x_3."""
    taken = {name for name, _ in definitions}
    numbers: dict[str, Iterator[int]] = {}
    renamed = []
    for name, value in definitions:
        if name in numbers:
            renamed.append((_fresh(f"{name}_", numbers[name], taken), value))
        else:
            numbers[name] = count(2)
            renamed.append((name, value))
    return renamed


def _fresh(prefix: str, numbers: Iterator[int], taken: set[str]) -> str:
    name = next(name for number in numbers if (name := f"{prefix}{number}") not in taken)
    taken.add(name)
    return name


def _statements(definitions: Definitions, notation: _Notation) -> Iterator[tuple[str, str]]:
    """The given statements, and one more for each unnamed expression that is shared or long."""
    definitions = unique_names(definitions)
    nodes = walk(value for _, value in definitions)
    uses = Counter(arg for node in nodes for arg in node.args)
    taken, numbers = {name for name, _ in definitions}, count(1)
    written: dict[Expr, tuple[str, int]] = {}
    sizes: dict[Expr, int] = {}
    unwritten = iter(nodes)

    def bind(name: str, node: Expr) -> tuple[str, str]:
        text = written[node][0]
        if node.args:
            written[node], sizes[node] = (notation.name(name), _ATOM), 1
        return name, text

    for name, value in definitions:
        while value not in written:
            node = next(unwritten)
            written[node] = notation.write(node, written)
            sizes[node] = 1 + sum(sizes[arg] for arg in node.args)
            if node is not value and sizes[node] > (_REPEAT_SIZE if uses[node] > 1 else _LINE_SIZE):
                yield bind(_fresh("_", numbers, taken), node)
        yield bind(name, value)
