"""The ways in. torch and transformers take seconds to import, so that waits until a card has been checked."""

import json
from pathlib import Path

from abacist import files
from abacist.errors import AbacistError
from abacist.model.hf import pretrained
from abacist.sources.checkpoints.card import Card, as_name, read_card
from abacist.sources.source import Source

_SAMPLE_CARD = """\
  model = {folder}
  symbols = {{ "0" = 0, "1" = 1 }}  # each symbol's token; leave this out to let the tokenizer read the word
  before = [2]                    # the tokens, or the text, in front of the word
  after = [3]                     # and behind it
  answer = "choice"               # or "next", or "generate"
  accept = 1                      # true where this token's logit is above that of reject
  reject = 0"""


def open_card(card: Card, name: str | None = None, base: Path = Path()) -> Source:
    pretrained.require_transformers()
    from abacist.sources.checkpoints.card_source import card_source

    return card_source(card, name or as_name(card.model) or f"the {type(card.model).__name__}", base)


def holds_checkpoint(folder: Path) -> bool:
    try:
        return "model_type" in pretrained.read_json(folder / files.CONFIG)
    except AbacistError:  # whoever opens it as a model of ours says what is wrong
        return False


def open_checkpoint_folder(folder: Path) -> Source:
    config = pretrained.read_json(folder / files.CONFIG)
    if not config.keys() & {"abacist_guarantee", "abacist_codec"}:
        card = _SAMPLE_CARD.format(folder=json.dumps(str(folder), ensure_ascii=False))
        raise AbacistError(
            f"{folder} is a Hugging Face checkpoint, so it needs a card that says how it reads a word and answers. "
            f"Write a file such as card.toml, with your own tokens, and name that as the source:\n{card}"
        )
    pretrained.require_transformers()
    from abacist.sources.checkpoints.exports import open_export

    return open_export(folder, config)


def open_card_file(text: str, name: str) -> Source:
    try:
        return open_card(read_card(text), name, Path(name).parent)
    except AbacistError as error:
        raise AbacistError(f"{name}: {error}") from None
