"""Settings as people type them, checked against a dataclass."""

import json
import tomllib
from collections.abc import Mapping
from dataclasses import fields
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter, ValidationError

from abacist.errors import AbacistError, shorten

S = TypeVar("S")


def build(kind: type[S], values: Mapping[str, Any], prefix: str = "") -> S:
    """An instance of the dataclass `kind`. A mistake is reported under its key, with `prefix` before that."""
    known = [field.name for field in fields(kind)]  # type: ignore[arg-type]
    for key in values:
        if key not in known:
            raise unknown(prefix + key, [prefix + name for name in known])
    try:
        return cast(S, _validator(cast(Any, kind)).validate_json(json.dumps(values, default=str), strict=True))
    except ValidationError as error:
        problem = error.errors()[0]
        if not problem["loc"]:
            raise AbacistError(prefix + problem["msg"].removeprefix("Value error, ")) from None
        key = str(problem["loc"][0])
        if key not in values:
            raise AbacistError(f"{prefix}{key} needs a value.") from None
        reason = problem["msg"].replace("Input should", "it should")
        raise AbacistError(f"{prefix}{key} cannot be {shorten(repr(values[key]))}: {reason}.") from None


@lru_cache(maxsize=64)
def _validator(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def unknown(key: str, known: list[str]) -> AbacistError:
    close = get_close_matches(key[:100], known, n=1, cutoff=0.75)
    hint = f"Did you mean {close[0]}?" if close else f"There are: {', '.join(known) or 'none'}."
    return AbacistError(f"{shorten(key)!r} is not a key. {hint}")


def assignment(text: str) -> tuple[str, Any]:
    """KEY=VALUE, where a value is as in TOML, text needs no quotes, and a list needs no brackets."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals and value):
        raise AbacistError(f"{shorten(text)!r} should look like KEY=VALUE, as in model.layers=2 or seed=[0,1].")
    verbatim = key.endswith((".alphabet", ".bins")) and not value.startswith(("[", '"', "'"))
    return key, value if verbatim else _value(value)


def _value(text: str) -> Any:
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except ValueError:
        if text.startswith(("cr:", "re:", "tm:")):  # commas are part of these
            return text
        if "," in text or (text.startswith("[") and text.endswith("]")):
            return [_value(item) for part in text.strip("[]").split(",") if (item := part.strip())]
    try:
        return float(text)  # TOML has no .5
    except ValueError:
        return text
