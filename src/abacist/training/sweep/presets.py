"""The presets: TOML files in the package. Each experiment keeps its own, and training/ has the general ones."""

from functools import cache
from importlib import resources
from importlib.resources.abc import Traversable


def preset_names() -> list[str]:
    return sorted(_preset_files())


def preset_text(name: str) -> str:
    return _preset_files()[name].read_text("utf-8")


def presets() -> dict[str, str]:
    """Each preset's name, with the comment on its first line."""
    return {name: preset_text(name).partition("\n")[0].removeprefix("# ") for name in preset_names()}


@cache
def _preset_files() -> dict[str, Traversable]:
    package = resources.files("abacist")
    owners = [package / "training", *(package / "experiments").iterdir()]
    folders = [owner / "presets" for owner in owners if (owner / "presets").is_dir()]
    paths = [path for folder in folders for path in folder.iterdir() if path.name.endswith(".toml")]
    return {path.name.removesuffix(".toml"): path for path in paths}
