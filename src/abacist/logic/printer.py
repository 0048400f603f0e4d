"""Programs as `.cr` text and as LaTeX, in time linear in the graph."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import count

from abacist.logic.notation import CR, LATEX, Notation, Written
from abacist.logic.syntax import Expr, short_texts, walk
from abacist.words import Alphabet

Definitions = Sequence[tuple[str, Expr]]

_LINE_SIZE = 40
"""An expression of more nodes than this is cut off into a statement of its own."""
_REPEAT_SIZE = 3
"""A shared expression of at most this many nodes is written out at each use."""


def to_cr(definitions: Definitions, alphabet: Alphabet | None) -> str:
    """Text that parses back to the same graph."""
    lines = []
    if alphabet:
        lines.append(" ".join(["#alphabet", *(f'"{symbol}"' for symbol in alphabet.symbols)]))
    offsets = {node.data for node in walk(value for _, value in definitions) if node.op == "guard"}
    lines += [f"#import pred{offset}" for offset in sorted(offsets)]
    lines += [f"{name} = {text}" for name, text in _statements(definitions, CR)]
    return "\n".join(lines) + "\n"


def to_latex(definitions: Definitions) -> str:
    lines = [f"{LATEX.name(name)} &:= {text}" for name, text in _statements(definitions, LATEX)]
    return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"


def labels(definitions: Definitions, roots: Iterable[Expr]) -> dict[Expr, str]:
    """A short label for each node under `roots`: its first name, or else the start of its text."""
    names = {value: name for name, value in reversed(unique_names(definitions)) if value.args}
    return short_texts(roots, names)


def unique_names(definitions: Definitions) -> list[tuple[str, Expr]]:
    """The definitions with each redefined name numbered: x, x_2, x_3."""
    taken = {name for name, _ in definitions}
    numbers: dict[str, Iterator[int]] = {}
    renamed = []
    for name, value in definitions:
        if name in numbers:
            renamed.append((_fresh_name(f"{name}_", numbers[name], taken), value))
        else:
            numbers[name] = count(2)
            renamed.append((name, value))
    return renamed


def _fresh_name(prefix: str, numbers: Iterator[int], taken: set[str]) -> str:
    """The prefix with the next number that gives a new name, which is then taken."""
    candidates = (f"{prefix}{number}" for number in numbers)
    name = next(candidate for candidate in candidates if candidate not in taken)
    taken.add(name)
    return name


def _statements(definitions: Definitions, notation: Notation) -> Iterator[tuple[str, str]]:
    """The name and text of the given statements, and of one more for each unnamed expression that is shared or long."""
    definitions = unique_names(definitions)
    nodes = walk(value for _, value in definitions)
    uses = Counter(arg for node in nodes for arg in node.args)
    taken = {name for name, _ in definitions}
    numbers = count(1)
    written: dict[Expr, Written] = {}
    sizes: dict[Expr, int] = {}
    unwritten = iter(nodes)

    def statement(name: str, node: Expr) -> tuple[str, str]:
        text = written[node].text
        if node.args:  # from here on, the name stands for the node
            written[node] = Written(notation.name(name))
            sizes[node] = 1
        return name, text

    for name, value in definitions:
        while value not in written:
            node = next(unwritten)
            written[node] = notation.write(node.op, node.data, [written[arg] for arg in node.args])
            sizes[node] = 1 + sum([sizes[arg] for arg in node.args])
            largest = _REPEAT_SIZE if uses[node] > 1 else _LINE_SIZE
            if node is not value and sizes[node] > largest:
                yield statement(_fresh_name("_", numbers, taken), node)
        yield statement(name, value)
