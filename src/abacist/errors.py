"""The one exception that Abacist raises for bad input or a limit passed, and helpers for its messages."""

from collections.abc import Callable
from contextvars import ContextVar


class AbacistError(ValueError):
    """Bad input, or a limit passed. The message gives the cause and the fix.

    >>> abacist.load("blocks-0")
    Traceback (most recent call last):
    abacist.errors.AbacistError: blocks-0: the number of blocks must be between 1 and 100,000.
    """


def _as_keyword(name: str, value: object) -> str:
    return name if value is None else f"{name}={value!r}"


option_spelling: ContextVar[Callable[[str, object], str]] = ContextVar("option_spelling", default=_as_keyword)
"""How messages write an option. The command line puts its own spelling here."""


def option(name: str, value: object = None) -> str:
    """An option as its user would type it: in Python, `option("format", "hf")` is format='hf'."""
    return option_spelling.get()(name, value)


def shorten(text: str, limit: int = 60) -> str:
    """Cut a user's text down to a size that suits a message or a label."""
    return text if len(text) <= limit else text[: limit - 3] + "..."


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
