"""Brings the config.json of an older model folder up to the current format. The folder itself is left as it is."""

from typing import Any

from abacist.errors import AbacistError
from abacist.machines.verdicts import verdicts_by_name


def migrate(config: dict[str, Any]) -> dict[str, Any]:
    try:
        return _from_version_1(config) if config.get("format_version") == 1 else config
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        raise AbacistError(f"config.json is not in format 1 ({type(error).__name__}: {error})") from None


def _from_version_1(config: dict[str, Any]) -> dict[str, Any]:
    """Version 1 gave each head an offset in place of a mask, and called the codec its interface."""
    for block in config["network"]["blocks"]:
        for head in block["attention"]["heads"]:
            offset = head.pop("offset", None)
            head["mask"] = {"kind": "causal"} if offset is None else {"kind": "offset", "back": offset}
    codec = config.pop("interface")
    if side := codec.pop("board", None):
        codec["file_format"] = {"kind": "life", "size": side}
    if codec.get("kind") == "machine":
        _add_verdicts(codec["legend"], config["directions"])
    was_trained = not config["directions"]  # only constructions name their directions
    return config | {"format_version": 2, "codec": codec or None, "trained": was_trained}


def _add_verdicts(legend: dict[str, Any], directions: list[str]) -> None:
    """Version 1 did not record which states halt. The construction gives a direction to each state that does not."""
    named = {name.removesuffix(" from the right") for name in directions}
    entered = dict.fromkeys([legend["start"], *(state for _, _, state in legend["transitions"])])
    legend["halting"] = [state for state in entered if f"state {state}" not in named]
    legend["accepting"], legend["rejecting"] = verdicts_by_name(legend["halting"])
