"""The options of `compile`. Each construction says which it takes, and any other that is given is refused."""

from dataclasses import dataclass, fields

from abacist.errors import AbacistError, option

FORMATS = ("abacist", "hf")


@dataclass(frozen=True)
class Options:
    format: str = "abacist"
    arithmetic: str | None = None
    max_length: int | None = None
    thinking: str | None = None
    width: int | None = None
    heads: int | None = None
    hidden: int | None = None
    precision: int | None = None
    code: str | None = None

    def __post_init__(self) -> None:
        if self.format not in FORMATS:
            raise AbacistError(f"the format must be {' or '.join(FORMATS)}, not {self.format!r}.")

    def allow_only(self, *names: str, of: str) -> None:
        """Refuse any option but these. `of` says what is being compiled."""
        for field in fields(self):
            if field.name not in names and getattr(self, field.name) != field.default:
                raise AbacistError(f"{option(field.name)} does not apply to {of}.")
