"""The ways in. torch and transformers take seconds to import, so that waits until a card has been checked."""

from pathlib import Path

from abacist.errors import AbacistError
from abacist.model.hf import pretrained
from abacist.sources.checkpoints.card import Card, as_name, read_card
from abacist.sources.source import Source


def open_card(card: Card, name: str | None = None, base: Path = Path()) -> Source:
    pretrained.require_transformers()
    from abacist.sources.checkpoints.card_source import card_source

    return card_source(card, name or as_name(card.model) or f"the {type(card.model).__name__}", base)


def open_card_file(text: str, name: str) -> Source:
    try:
        return open_card(read_card(text), name, Path(name).parent)
    except AbacistError as error:
        raise AbacistError(f"{name}: {error}") from None
