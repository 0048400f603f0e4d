"""`.cr` text to a checked program. Every mistake gets its file, line, column and a caret."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from typing import Any

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from abacist.errors import AbacistError, shorten
from abacist.logic import syntax
from abacist.logic.program import KEYWORDS, Program
from abacist.logic.syntax import Expr
from abacist.words import Alphabet, normalise

MAX_CHARACTERS = 5_000_000
MAX_BRACKETS = 1_000

_CONNECTIVES = {"&&": "and", "||": "or"}
_HINTS = {
    '"': 'A symbol needs a closing " on the same line.',
    **dict.fromkeys("'\u2018\u2019\u201c\u201d", 'Symbols go in straight double quotes: "a".'),
    **dict.fromkeys(("&", "and"), "Write && for and."),
    **dict.fromkeys(("|", "or"), "Write || for or."),
    "=": "Write == to compare, and give each statement a line of its own.",
    "%": "The only use of % is a position test: pos % 3 == 1.",
    **dict.fromkeys("./", "Counts are whole numbers. Multiply the other side in place of dividing."),
}


class ParseError(AbacistError):
    def __init__(self, origin: str, text: str, line: int, column: int, cause: str) -> None:
        source = re.sub(r"\s", " ", text.split("\n")[line - 1])
        start = max(0, column - 61)
        excerpt = f"    {source[start : start + 100]}\n    {' ' * (column - 1 - start)}^"
        super().__init__(f"{origin}:{line}:{column}: {cause}\n{excerpt}")
        self.line, self.column = line, column


def parse(text: str, origin: str = "<program>") -> Program:
    if not isinstance(text, str):
        raise AbacistError(f"a program is text, not {shorten(repr(text))}.")
    if len(text) > MAX_CHARACTERS:
        raise AbacistError(f"{origin} is longer than {MAX_CHARACTERS:,} characters, which is the limit.")
    text = normalise(text)
    try:
        tree = _lark().parse(text + "\n")
    except UnexpectedCharacters as error:
        raise ParseError(origin, text, error.line, error.column, _explain(error.char, error.allowed)) from None
    except UnexpectedToken as error:
        raise ParseError(origin, text, error.line, error.column, _explain(error.token, error.accepts)) from None
    return _Reader(text, origin).program(tree.children)


@cache
def _lark() -> Lark:
    return Lark(files(__package__).joinpath("grammar.lark").read_text("utf-8"), parser="lalr")


def _explain(found: str, expected: set[str]) -> str:
    if found in _HINTS:
        hint = _HINTS[found]
    elif found == "#" and "ALPHABET" in expected:
        hint = "A comment starts with //."
    elif "ALPHABET" in expected:
        hint = "That is a keyword." if found in KEYWORDS else "A statement looks like: NAME = expression"
    elif "EQUAL" in expected:
        hint = "A statement looks like: NAME = expression"
    elif "BOOL" in expected:
        hint = "A value should come here."
    elif found in syntax.COMPARISONS and "RELATION" not in expected:
        hint = "Comparisons do not chain: join them with &&."
    else:
        wanted = {
            "_ELSE": "else",
            "RPAR": ")",
            "RSQB": "]",
            "STRING": "a symbol in double quotes",
            "COMMA": "a comma",
            "INT": "a number",
            "NAME": "a name",
            "OPEN": "(",
            "_NEWLINE": "an operator or the end of the line",
        }
        hint = f"Expected {next((wanted[t] for t in wanted if t in expected), 'a comparison')}."
    what = "end of line" if found == "\n" else repr(shorten(str(found)))
    return f"unexpected {what}. {hint}"


class _Reader:
    """Resolves names and checks types, statement by statement."""

    def __init__(self, text: str, origin: str) -> None:
        self.text, self.origin = text, origin
        self.names: dict[str, Expr] = {}
        self.guards: dict[str, int] = {}
        self.alphabet: Alphabet | None = None

    def program(self, statements: list[Any]) -> Program:
        # Imports and the alphabet hold for the whole file, wherever they stand.
        for statement in statements:
            if statement.data == "import":
                self.read_import(*statement.children)
            elif statement.data == "alphabet":
                self.read_alphabet(*statement.children)
        definitions = []
        for name, body in (s.children for s in statements if s.data == "assignment"):
            self.names[str(name)] = value = self.expression(body)
            definitions.append((str(name), value))
        try:
            return Program(tuple(definitions), self.alphabet)
        except AbacistError as error:
            raise ParseError(self.origin, self.text, 1, 1, str(error)) from None

    @contextmanager
    def at(self, token: Token) -> Iterator[None]:
        try:
            yield
        except AbacistError as error:
            raise ParseError(self.origin, self.text, token.line or 1, token.column or 1, str(error)) from None

    def read_import(self, name: Token) -> None:
        with self.at(name):
            if name == "pos_even":
                self.names[name] = syntax.position_mod(2, 0)
            elif guard := re.fullmatch("pred([0-9]*)", name):
                self.guards[name] = _integer(guard[1] or "1")
            else:
                raise AbacistError(f"cannot import {name}. There are pos_even, pred and predN, as in pred4.")

    def read_alphabet(self, keyword: Token, *symbols: Token) -> None:
        with self.at(keyword):
            if self.alphabet:
                raise AbacistError("the alphabet is declared twice.")
            self.alphabet = Alphabet(tuple(symbol[1:-1] for symbol in symbols))

    def expression(self, body: Tree[Token] | Token) -> Expr:
        values: list[Expr] = []
        pending: list[tuple[Any, int, int | None]] = [(body, 0, None)]  # node, brackets, operands if ready
        while pending:
            node, brackets, operands = pending.pop()
            if isinstance(node, Token):
                with self.at(node):
                    values.append(self.leaf(node))
                continue
            operator, children = _parts(node)
            brackets += node.data in ("group", "extreme")
            if operands is None and brackets <= MAX_BRACKETS:
                pending.append((node, 0, len(children)))
                pending.extend((child, brackets, None) for child in reversed(children))
                continue
            with self.at(operator):
                if operands is None:
                    raise AbacistError(f"brackets nest more than {MAX_BRACKETS:,} deep. Name the inner part.")
                values[-operands:] = [self.apply(node, operator, values[-operands:])]
        return values[0]

    def leaf(self, token: Token) -> Expr:
        if token.type == "INT":
            return syntax.constant(_integer(token))
        if token.type == "BOOL":
            return syntax.TRUE if token == "true" else syntax.FALSE
        if token.type == "STRING":
            symbol = token[1:-1]
            if self.alphabet and symbol not in self.alphabet.ids:
                raise AbacistError(f"{shorten(token)} is not in the declared alphabet: {self.alphabet}")
            # Words are split on spaces, so no token is empty or has one.
            return syntax.letter(symbol) if symbol.split() == [symbol] else syntax.FALSE
        if token in self.names:
            return self.names[token]
        raise AbacistError(f"{shorten(token)} is not defined. {self.suggest(token)}")

    def suggest(self, name: str) -> str:
        from difflib import get_close_matches

        if name in self.guards:
            return f"It is a guard: write #[{name}] before a formula."
        if name == "pos_even":
            return "Add the line: #import pos_even"
        if name == "pos":
            return "The position is #true - 1, and pos stands only in tests like pos % 3 == 1."
        close = get_close_matches(name, [*self.names, "true", "false"], n=1)
        return f"Did you mean {close[0]}?" if close else f'For the symbol, write "{shorten(name)}".'

    def apply(self, node: Tree[Token], operator: Token, args: list[Expr]) -> Expr:
        op = str(operator)
        match node.data:
            case "group":
                return args[0]
            case "choice":
                return syntax.where(args[1], args[0], args[2])
            case "position" if op in ("==", "!="):
                test = syntax.position_mod(args[0].data, args[1].data)
                return test if op == "==" else ~test
            case "position":
                raise AbacistError("a position test uses == or !=, as in: pos % 3 == 1")
            case "guard" if node.children[0] != "#":
                raise AbacistError(f"a guard goes with a plain #, not with {node.children[0]}.")
            case "guard" if op not in self.guards:
                raise AbacistError(f"{op} is not an imported guard. Guards are imported as in: #import pred4")
            case "guard":
                return syntax.guarded(args[0], self.guards[op])
            case "unary" if operator.type == "COUNT":
                return syntax.count(args[0], op[1:] or "<=")
            case "unary":
                return syntax.negate(args[0]) if op == "!" else syntax.minus(args[0])
        if op in _CONNECTIVES:
            return syntax.connect(_CONNECTIVES[op], *args)
        return syntax.compare(op, *args) if op in syntax.COMPARISONS else syntax.combine(op, *args)


_LAYOUT = {
    # rule: the place of its operator among its children, and the places of its operands
    "choice": (1, (0, 2, 3)),
    "binary": (1, (0, 2)),
    "position": (2, (1, 3)),
    "unary": (0, (1,)),
    "guard": (2, (4,)),
    "group": (0, (1,)),
    "extreme": (0, (2, 3)),
}


def _parts(node: Any) -> tuple[Token, list[Any]]:
    operator, operands = _LAYOUT[node.data]
    return node.children[operator], [node.children[place] for place in operands]


def _integer(digits: str) -> int:
    return int(digits) if len(digits) <= syntax.MAX_DIGITS else syntax.MAX_INTEGER
