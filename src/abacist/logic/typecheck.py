"""A parse tree to a program: names are resolved and types are checked, statement by statement."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import NamedTuple, cast

from lark import Token, Tree

from abacist.errors import AbacistError, shorten
from abacist.logic import syntax
from abacist.logic.program import Program
from abacist.logic.program_text import ProgramText
from abacist.logic.syntax import Expr
from abacist.words import Alphabet

MAX_BRACKETS = 1_000

_CONNECTIVES = {"&&": "and", "||": "or"}

_Branch = Tree[Token] | Token


class _Layout(NamedTuple):
    """Where a rule of the grammar has its operator and its operands, among its children."""

    operator: int
    operands: tuple[int, ...]


_LAYOUTS = {
    "choice": _Layout(operator=1, operands=(0, 2, 3)),
    "binary": _Layout(operator=1, operands=(0, 2)),
    "position": _Layout(operator=2, operands=(1, 3)),
    "unary": _Layout(operator=0, operands=(1,)),
    "guard": _Layout(operator=2, operands=(4,)),
    "group": _Layout(operator=0, operands=(1,)),
    "extreme": _Layout(operator=0, operands=(2, 3)),
}


class _Visit(NamedTuple):
    branch: _Branch
    brackets: int
    """How many brackets are open around it."""
    operands_done: bool = False


def to_program(tree: Tree[Token], text: ProgramText) -> Program:
    statements = cast(list[Tree[Token]], tree.children)
    scope = _Scope(text)
    # Imports and the alphabet hold for the whole file, wherever they stand.
    for statement in statements:
        tokens = cast(list[Token], statement.children)
        if statement.data == "import":
            scope.read_import(*tokens)
        elif statement.data == "alphabet":
            scope.read_alphabet(*tokens)
    definitions = [scope.define(*statement.children) for statement in statements if statement.data == "assignment"]
    try:
        return Program(tuple(definitions), scope.alphabet)
    except AbacistError as error:
        raise text.error(1, 1, str(error)) from None


class _Scope:
    """What the statements so far have defined, imported and declared."""

    def __init__(self, text: ProgramText) -> None:
        self.text = text
        self.names: dict[str, Expr] = {}
        self.guard_offsets: dict[str, int] = {}
        self.alphabet: Alphabet | None = None

    @contextmanager
    def errors_at(self, token: Token) -> Iterator[None]:
        try:
            yield
        except AbacistError as error:
            raise self.text.error(token.line or 1, token.column or 1, str(error)) from None

    def read_import(self, name: Token) -> None:
        with self.errors_at(name):
            if name == "pos_even":
                self.names[name] = syntax.position_mod(2, 0)
            elif guard := re.fullmatch("pred([0-9]*)", name):
                self.guard_offsets[name] = _integer(guard[1] or "1")
            else:
                raise AbacistError(f"cannot import {name}. There are pos_even, pred and predN, as in pred4.")

    def read_alphabet(self, keyword: Token, *symbols: Token) -> None:
        with self.errors_at(keyword):
            if self.alphabet:
                raise AbacistError("the alphabet is declared twice.")
            self.alphabet = Alphabet(tuple(symbol[1:-1] for symbol in symbols))

    def define(self, name: _Branch, body: _Branch) -> tuple[str, Expr]:
        value = self.expression(body)
        self.names[str(name)] = value
        return str(name), value

    def expression(self, body: _Branch) -> Expr:
        """Visits each operator after its operands. A long sum is a deep tree, so this does not recurse."""
        values: list[Expr] = []
        pending = [_Visit(body, brackets=0)]
        while pending:
            branch, brackets, operands_done = pending.pop()
            if isinstance(branch, Token):
                with self.errors_at(branch):
                    values.append(self.leaf(branch))
                continue
            layout = _LAYOUTS[branch.data]
            operator = cast(Token, branch.children[layout.operator])
            if operands_done:
                arity = len(layout.operands)
                with self.errors_at(operator):
                    values[-arity:] = [self.apply(branch, operator, values[-arity:])]
                continue
            if branch.data in ("group", "extreme"):
                brackets += 1
            if brackets > MAX_BRACKETS:
                with self.errors_at(operator):
                    raise AbacistError(f"brackets nest more than {MAX_BRACKETS:,} deep. Name the inner part.")
            pending.append(_Visit(branch, brackets, operands_done=True))
            pending += [_Visit(branch.children[place], brackets) for place in reversed(layout.operands)]
        return values[0]

    def leaf(self, token: Token) -> Expr:
        match token.type:
            case "INT":
                return syntax.constant(_integer(token))
            case "BOOL":
                return syntax.TRUE if token == "true" else syntax.FALSE
            case "STRING":
                return self.letter_test(token)
        if token not in self.names:
            raise AbacistError(f"{shorten(token)} is not defined. {self.suggest(token)}")
        return self.names[token]

    def letter_test(self, quoted: Token) -> Expr:
        symbol = quoted[1:-1]
        if self.alphabet and symbol not in self.alphabet.ids:
            raise AbacistError(f"{shorten(quoted)} is not in the declared alphabet: {self.alphabet}")
        # Words are split on spaces, so no token is empty or has one.
        return syntax.letter(symbol) if symbol.split() == [symbol] else syntax.FALSE

    def suggest(self, name: str) -> str:
        if name in self.guard_offsets:
            return f"It is a guard: write #[{name}] before a formula."
        if name == "pos_even":
            return "Add the line: #import pos_even"
        if name == "pos":
            return "The position is #true - 1, and pos stands only in tests like pos % 3 == 1."
        close = get_close_matches(name, [*self.names, "true", "false"], n=1)
        return f"Did you mean {close[0]}?" if close else f'For the symbol, write "{shorten(name)}".'

    def apply(self, branch: Tree[Token], operator: Token, operands: list[Expr]) -> Expr:
        op = str(operator)
        match branch.data:
            case "group":
                return operands[0]
            case "choice":
                then, condition, otherwise = operands
                return syntax.where(condition, then, otherwise)
            case "position":
                return _position_test(op, *operands)
            case "guard":
                return self.guard(str(branch.children[0]), op, operands[0])
            case "unary":
                return _unary(op, operands[0])
        return _binary(op, *operands)

    def guard(self, count_sign: str, name: str, formula: Expr) -> Expr:
        if count_sign != "#":
            raise AbacistError(f"a guard goes with a plain #, not with {count_sign}.")
        if name not in self.guard_offsets:
            raise AbacistError(f"{name} is not an imported guard. Guards are imported as in: #import pred4")
        return syntax.guarded(formula, self.guard_offsets[name])


def _position_test(op: str, modulus: Expr, remainder: Expr) -> Expr:
    if op not in ("==", "!="):
        raise AbacistError("a position test uses == or !=, as in: pos % 3 == 1")
    test = syntax.position_mod(modulus.data, remainder.data)
    return test if op == "==" else ~test


def _unary(op: str, operand: Expr) -> Expr:
    if op == "!":
        return syntax.negate(operand)
    if op == "-":
        return syntax.minus(operand)
    return syntax.count(operand, window=op.removeprefix("#") or "<=")


def _binary(op: str, left: Expr, right: Expr) -> Expr:
    if op in _CONNECTIVES:
        return syntax.connect(_CONNECTIVES[op], left, right)
    if op in syntax.COMPARISONS:
        return syntax.compare(op, left, right)
    return syntax.combine(op, left, right)


def _integer(digits: str) -> int:
    """Python refuses to convert very long numbers, so those become the first value that is past our limit."""
    return int(digits) if len(digits) <= syntax.MAX_DIGITS else syntax.MAX_INTEGER
