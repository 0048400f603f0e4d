"""The one exception that Abacist raises for bad input or a limit passed."""


class AbacistError(ValueError):
    """Bad input, or a limit passed. The message gives the cause and the fix."""


def shorten(text: str, limit: int = 60) -> str:
    """Cut a user's text down to a size that suits a message or a label."""
    return text if len(text) <= limit else text[: limit - 3] + "..."


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
