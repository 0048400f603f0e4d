"""Brings the config.json of an older model folder up to the current format. The folder itself is left as it is."""

from typing import Any

from abacist.errors import AbacistError


def migrate(config: dict[str, Any]) -> dict[str, Any]:
    try:
        return _from_version_1(config) if config.get("format_version") == 1 else config
    except (KeyError, TypeError, AttributeError) as error:
        raise AbacistError(f"config.json is not in format 1 ({type(error).__name__}: {error})") from None


def _from_version_1(config: dict[str, Any]) -> dict[str, Any]:
    """Version 1 gave each head an offset in place of a mask."""
    for block in config["network"]["blocks"]:
        for head in block["attention"]["heads"]:
            offset = head.pop("offset", None)
            head["mask"] = {"kind": "causal"} if offset is None else {"kind": "offset", "back": offset}
    return config | {"format_version": 2, "trained": not config["directions"]}
