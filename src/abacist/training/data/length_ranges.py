"""Ranges of lengths as users write them, such as 201-250."""

import re

from abacist.errors import AbacistError, shorten

MAX_LENGTH = 10_000


def parse_range(key: str, text: str) -> range:
    """`key` names the setting in a message."""
    match = re.fullmatch(r"\s*([0-9]{1,9})\s*-\s*([0-9]{1,9})\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]) <= MAX_LENGTH:
        raise AbacistError(f"{key} cannot be {shorten(text)!r}: a range is like 201-250, within 1-{MAX_LENGTH}.")
    return range(int(match[1]), int(match[2]) + 1)


def parse_ranges(key: str, text: str) -> list[range]:
    """Any number of ranges, with spaces or commas between them."""
    parts = re.sub(r"\s*-\s*", "-", text).replace(",", " ").split()
    return [parse_range(key, part) for part in parts]
